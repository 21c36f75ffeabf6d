"""Results folders after some harm."""

import sqlite3
from contextlib import closing

from referee.tournament.record.layout import replay_name
from tests.service.bots import script, source


def sql(folder, statements):
    with closing(sqlite3.connect(folder / "private/results.sqlite")) as database:
        database.executescript(statements)


def delete_rows(folder, where):
    sql(folder, "".join(f"DELETE FROM {table} WHERE {where};" for table in ("games", "seats", "faults")))


def unfinish(folder, kept):
    """Make a finished event look like one that was stopped when only these games had been played."""
    for name in (
        "manifest.txt",
        "event.json",
        "standings.json",
        "standings.csv",
        "report.html",
        "chain.jsonl",
    ):
        (folder / "public" / name).unlink()
    for path in folder.rglob("*.replay"):
        if int(path.stem) not in kept:
            path.unlink()
    delete_rows(folder, f"game NOT IN ({', '.join(map(str, kept))})")
    sql(folder, "DELETE FROM links WHERE number > 0")


def replay_of(folder, game):
    return folder / "public" / replay_name(game)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def flaky_bot(folder):
    """It crashes for as long as the second of these files exists. It needs --no-sandbox to see that."""
    (broken := folder / "broken").touch()
    return script(
        folder, source(f"if os.path.exists({str(broken)!r}): raise SystemExit(1)"), "flaky.py"
    ), broken


def fixed_files(out):
    changing = ("standings.json", "standings.csv", "report.html", "chain.jsonl")
    return {path: content for path, content in files_in(out / "public").items() if path.name not in changing}
