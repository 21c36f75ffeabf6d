"""The commands that show results: `standings`, `overall` and `serve`."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.standings_text import show_results
from referee.cli.terminal.output import format_table, say, say_json, wrapped
from referee.common.errors import InputError
from referee.common.text import nth, percent
from referee.tournament.standings.export import standings_csv
from referee.tournament.standings.overall import (
    champion_doubts,
    champion_text,
    champions,
    check_count,
    check_distinct,
    doubts,
)
from referee.tournament.standings.overall import overall as overall_standings
from referee.tournament.standings.remarks import playoff_text
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.reading import read_folder

_SERVER_NICENESS = 10  # The server gives way to any bot whose clock is running.


def standings(
    folder: options.Folder,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print the standings as CSV, for a spreadsheet.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """The standings are the table of bots, with the best bot first."""
    if as_csv and as_json:
        raise InputError("You cannot use --csv and --json together. Choose one of them.")
    if as_csv:
        rows = read_folder(folder).standings.rows
        print(standings_csv(rows), end="")
    else:
        show_results(folder, as_json)


def overall(folders: options.Folders, as_json: options.Json = False) -> None:
    """Each tournament gives points for places. With n bots, the winner gets 1 point and the last bot gets
    1/n. A bot gets no points from a tournament in which it did not play.
    """
    check_count(folders)
    events = [read_folder(folder).standings for folder in folders]
    check_distinct(folders, events)
    rows = overall_standings(events)
    event_warnings = _event_warnings(folders, events)
    champion_warnings = champion_doubts(events, rows)
    if as_json:
        winners = champions(rows)
        say_json(
            {
                "champion": winners[0] if len(winners) == 1 else None,
                "standings": [asdict(row) for row in rows],
                "events": [_event_json(folder, event) for folder, event in zip(folders, events, strict=True)],
                "warnings": [*champion_warnings, *event_warnings],
            }
        )
        return

    say(wrapped(" ".join([champion_text(rows), *champion_warnings])))
    titles = _event_titles(events)
    table_rows = []
    for row in rows:
        places = [nth(place) if place else "-" for place in row.places]
        table_rows.append([row.rank, row.bot, f"{row.points:.3f}", *places, percent(row.head_to_head, 1)])
    header = ["#", "Bot", "Points", *titles, "Above rivals"]
    say(f"\n{format_table(header, table_rows, left=(1,))}\n")
    for title, folder, event in zip(titles, folders, events, strict=True):
        _describe_event(title, folder, event)
    for warning in event_warnings:
        say(wrapped(f"Warning: {warning}"))


def _event_warnings(folders: Sequence[Path], events: Sequence[Standings]) -> list[str]:
    warnings = []
    for folder, event in zip(folders, events, strict=True):
        for warning in doubts(event):
            warnings.append(f"{folder}: {warning}")
    return warnings


def _event_json(folder: Path, event: Standings) -> dict[str, Any]:
    return {"folder": str(folder), "name": event.record.name, "game": event.game, "head": event.record.head}


def _event_titles(events: Sequence[Standings]) -> list[str]:
    """Return a column title for each event: its game or, if two events have the same game, its number."""
    games = [event.game.title() for event in events]
    if len(set(games)) == len(games):
        return games
    return [f"Event {number}" for number in range(1, len(events) + 1)]


def _describe_event(title: str, folder: Path, event: Standings) -> None:
    description = f"{title}: {folder}"
    if event.record.name:
        description += f" ({event.record.name})"
    say(wrapped(description))
    if event.playoff is not None:
        say(wrapped(playoff_text(event.playoff)))


def serve(
    folder: options.Folder,
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            show_default=False,
            help="The port on which the server listens. [default: any free port]",
        ),
    ] = 0,
    notes: options.Notes = False,
) -> None:
    """It starts a web server on this computer, and prints the address to open. You can also use it while the
    tournament is still running.
    """
    from referee.reports.server import application
    from referee.reports.server.results_watcher import ResultsWatcher

    with suppress(KeyboardInterrupt), application.listen(port) as listener:
        watcher = ResultsWatcher(folder)
        if sys.platform != "win32":
            os.nice(_SERVER_NICENESS)
        chosen_port = listener.getsockname()[1]
        say(f"Serving {folder} at http://{application.HOST}:{chosen_port}/ until Ctrl-C.")
        say("Open that address in your browser.")
        web_app = application.create_application(watcher, notes)
        application.serve(web_app, listener)
