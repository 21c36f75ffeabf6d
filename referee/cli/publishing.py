"""Writing, printing and serving a results folder's standings."""

import os
from pathlib import Path

from referee.cli.output import say, say_json
from referee.cli.standings_text import standings_text
from referee.errors import InputError
from referee.files import write_whole
from referee.tournament import layout, standings_formats
from referee.tournament.results import Results, quoted_path

_MOST_FOLDERS_NAMED = 10
_SERVER_NICENESS = 10


def publish(results: Results) -> None:
    from referee.web.report import read_report, report_page

    report = read_report(results, results.publish(), results.database.summaries())
    write_whole(results.public / layout.REPORT, report_page(report).encode())


def show_csv(folder: Path) -> None:
    with Results(folder) as results:
        print(standings_formats.as_csv(results.standings()), end="")


def show_results(folder: Path, as_json: bool, *, with_places: bool = True) -> None:
    with Results(folder) as results:
        standings, digest = results.standings(), results.digest()
    if as_json:
        return say_json(
            {**standings_formats.as_json(standings), "digest": digest, "folder": str(results.folder)}
        )
    say(standings_text(standings))
    if with_places:
        say(f"\nDigest:  {digest}" if digest else "")
        if (results.public / layout.REPORT).exists():
            say(f"Report:  {results.public / layout.REPORT}")
        say(f"Replays: {results.public / layout.REPLAYS}")
        say(f"Browse:  pitspit serve {quoted_path(results.folder)}")


def serve_results(folder: Path, port: int) -> None:
    from referee.web import server
    from referee.web.server_watch import Watch

    _refuse_folder_of_results(folder)
    with server.listen(port) as listener:
        watch = Watch(folder)
        os.nice(_SERVER_NICENESS)  # a bot whose clock is running comes first
        say(f"Serving {folder} at http://{server.HOST}:{listener.getsockname()[1]}/ until Ctrl-C.")
        server.serve(watch, listener)


def _refuse_folder_of_results(folder: Path) -> None:
    database = f"{layout.PRIVATE}/{layout.DATABASE}"
    if (folder / database).exists():
        return
    if inner := sorted(path.parents[1] for path in folder.glob(f"*/{database}")):
        commands = [f"  pitspit serve {quoted_path(path)}" for path in inner[:_MOST_FOLDERS_NAMED]]
        more = [f"  and {len(inner) - len(commands):,} more"] if len(inner) > len(commands) else []
        heading = f"{folder} is not a results folder itself. Name one of those that it holds:"
        raise InputError("\n".join([heading, *commands, *more]))
