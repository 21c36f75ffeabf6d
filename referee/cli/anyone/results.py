"""`standings` and `overall`."""

from dataclasses import asdict
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.standings_text import show_results
from referee.cli.terminal.output import columns, say, say_json, wrapped
from referee.common.errors import InputError
from referee.common.text import nth, percent
from referee.tournament.standings import overall as rule
from referee.tournament.standings.export import standings_csv
from referee.tournament.standings.remarks import playoff_text
from referee.tournament.storage.reading import read_folder


def standings(
    folder: options.Folder,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: options.Json = False,
) -> None:
    if as_csv and as_json:
        raise InputError("Choose one of --csv and --json.")
    if as_csv:
        print(standings_csv(read_folder(folder).standings.rows), end="")
    else:
        show_results(folder, as_json)


def overall(
    folders: options.Folders,
    as_json: options.Json = False,
) -> None:
    """An event of n bots gives 1 point to its winner, 1/n to the last, and none to a bot that it lacks."""
    rule.check_count(folders)
    events = [read_folder(folder).standings for folder in folders]
    rule.check_distinct(folders, events)
    rows = rule.overall(events)
    warnings = [
        f"{folder}: {doubt}"
        for folder, event in zip(folders, events, strict=True)
        for doubt in rule.doubts(event)
    ]
    first = rule.champions(rows)
    champion_doubts = rule.champion_doubts(events, rows)
    if as_json:
        described = [
            {"folder": str(folder), "name": event.record.name, "game": event.game, "head": event.record.head}
            for folder, event in zip(folders, events, strict=True)
        ]
        champion = first[0] if len(first) == 1 else None
        return say_json(
            {
                "champion": champion,
                "standings": list(map(asdict, rows)),
                "events": described,
                "warnings": [*champion_doubts, *warnings],
            }
        )
    say(wrapped(" ".join([rule.champion_text(rows), *champion_doubts])))
    games = [event.game.title() for event in events]
    titles = (
        games if len(set(games)) == len(games) else [f"Event {number}" for number in range(1, len(games) + 1)]
    )
    cells = [
        [
            row.rank,
            row.bot,
            f"{row.points:.3f}",
            *(nth(place) if place else "-" for place in row.places),
            percent(row.head_to_head, 1),
        ]
        for row in rows
    ]
    say(f"\n{columns(['#', 'Bot', 'Points', *titles, 'Above rivals'], cells, left=(1,))}\n")
    for title, folder, event in zip(titles, folders, events, strict=True):
        say(wrapped(f"{title}: {folder}" + f" ({event.record.name})" * bool(event.record.name)))
        if event.playoff is not None:
            say(wrapped(playoff_text(event.playoff)))
    for warning in warnings:
        say(wrapped(f"Warning: {warning}"))
