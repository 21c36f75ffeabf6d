"""Helpers that damage a results folder, or look at its files."""

import sqlite3
from contextlib import closing

from referee.tournament.record.layout import replay_name
from tests.service.bots import script, source


def sql(folder, statements):
    """Run SQL statements on a results folder's database."""
    with closing(sqlite3.connect(folder / "private/results.sqlite")) as database:
        database.executescript(statements)


def delete_rows(folder, where):
    """Delete all the rows of the games that match this SQL condition."""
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
    """Return the path of a published replay."""
    return folder / "public" / replay_name(game)


def files_in(folder):
    """Return the content of every file in a folder, by relative path."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def flaky_bot(folder):
    """Write a bot that crashes while a marker file exists. Return the bot and the marker.

    The bot needs --no-sandbox to see the marker.
    """
    marker = folder / "broken"
    marker.touch()
    bot = script(folder, source(f"if os.path.exists({str(marker)!r}): raise SystemExit(1)"), "flaky.py")
    return bot, marker


def fixed_files(out):
    """Return the content of the public files that no later leg or ruling may change."""
    changing = ("standings.json", "standings.csv", "report.html", "chain.jsonl")
    return {path: content for path, content in files_in(out / "public").items() if path.name not in changing}
