"""The commands under `entrants`, with which the organiser of a hosted contest manages a class."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from referee.bots.packages.names import clean_name
from referee.cli import options
from referee.cli.terminal.output import format_table, note, say, say_json, warn, wrapped
from referee.common.errors import InputError
from referee.common.files import quoted_path
from referee.common.text import counted, listed
from referee.hosting import entrant_changes, people, signup, submissions
from referee.hosting.class_results import ClassResults, EntrantResult, class_results, read_standings
from referee.hosting.database import ContestDatabase, is_contest_folder
from referee.hosting.deadline import stored_deadline
from referee.tournament.standings.remarks import rating_text

ContestFolder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The contest's folder.", show_default=False)
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The entrant's name.", show_default=False)]


def _open_database(folder: Path) -> ContestDatabase:
    """Open a contest's database. Raises InputError if the folder holds no contest."""
    if not is_contest_folder(folder):
        raise InputError(
            f"{folder} is not a contest's folder. Name the one that you gave to `host` as --dir."
        )
    return ContestDatabase(folder)


def list_entrants(
    folder: ContestFolder,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print every figure beside the roster's columns, for a gradebook.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """The list holds identifiers and the roster's columns, which are private. Do not publish it."""
    if as_csv and as_json:
        raise InputError("Give either --csv or --json.")
    database = _open_database(folder)
    results = class_results(database, read_standings(database))
    for final in results.unfinished_finals:
        warn(f"The {final.title} is not over, so nobody has a place in it yet.")
    if as_csv:
        print(results.as_csv(), end="")
        return
    removed = people.removed_entrants(database)
    signup_state = signup.signup_state(database)
    if as_json:
        say_json(
            {
                "entrants": [result.as_json() for result in results.entrants],
                "removed": [_removed_json(entrant) for entrant in removed],
                "signup": signup_state.as_json(),
            }
        )
        return
    say(_table(results) if results.entrants else "The contest has no entrants.")
    if signup_state.is_open:
        say(f"The sign-up link is open. Seats taken: {signup_state.taken} of {signup_state.seats}.")
    for entrant in removed:
        say(wrapped(f"Removed: {entrant.name}. {entrant.reason}"))


def _removed_json(entrant: people.RemovedEntrant) -> dict[str, str]:
    at = datetime.fromtimestamp(entrant.at, UTC).isoformat(timespec="seconds")
    return {"name": entrant.name, "reason": entrant.reason, "at": at}


def _table(results: ClassResults) -> str:
    """Return the table of entrants, without the columns that are empty for everyone."""
    rows = [_cells(result) for result in results.entrants]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    left = [place for place, heading in enumerate(headings) if heading in ("Name", "Identifier", "State")]
    return format_table(headings, [[row[heading] for heading in headings] for row in rows], left)


def _cells(result: EntrantResult) -> dict[str, str]:
    cells = {
        "Name": result.entrant.name,
        "Identifier": result.entrant.identifier or "",
        "State": result.state,
        "Uploads": str(result.uploads),
    }
    for game, figures in result.games.items():
        rating = figures.ladder_rating
        cells[f"{game.title()} rating"] = "" if rating is None else rating_text(rating)
        cells[f"{game.title()} final place"] = str(figures.final_place or "")
    cells["Extended until"] = result.extended_until.isoformat() if result.extended_until else ""
    return cells


def remove(
    folder: ContestFolder,
    name: Name,
    *,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="The reason. It is published if their bot has played.")
    ],
    as_json: options.Json = False,
) -> None:
    """Their link stops working, and their seat is free again. Their bot leaves the ladder and the final, and
    its games stop counting, also for its opponents. You cannot undo this.
    """
    database = _open_database(folder)
    entrants_before = people.entrants(database)
    events = entrant_changes.remove(database, name, reason)
    if clean_name(name) not in entrants_before:
        raise InputError(f"{clean_name(name)} was already removed.")
    if as_json:
        say_json({"name": name, "events": [event.name for event in events]})
        return
    say(f"{name} is removed. Their link no longer works.")
    if events:
        titles = listed([f"the {event.title}" for event in events])
        say(wrapped(f"Their games no longer count in {titles}. The public record gives your reason."))
    if any(event.kind == "final" for event in events):
        say("The final's places may change. `host` plays any games that are now missing.")


def rename(
    folder: ContestFolder,
    name: Name,
    new_name: Annotated[str, typer.Argument(metavar="NEW", help="Their new name.", show_default=False)],
    as_json: options.Json = False,
) -> None:
    """You can do this until one of their uploads has passed its check. Their link stays the same."""
    stored_name = entrant_changes.rename(_open_database(folder), name, new_name)
    if as_json:
        say_json({"name": stored_name, "old_name": name})
    else:
        say(f"{name} is now called {stored_name}. Their link stays the same.")


def extend(
    folder: ContestFolder,
    name: Name,
    *,
    until: Annotated[
        str,
        typer.Option(
            metavar="TIME",
            help='Their deadline, such as "2027-03-03 17:00 Europe/Berlin". Write none to take it back.',
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """Nobody else's deadline changes. The final waits for them, and the ladder goes on."""
    database = _open_database(folder)
    moment = entrant_changes.parse_extension(until)
    entrant_changes.extend(database, name, moment)
    if moment is not None and stored_deadline(database).at is None:
        note("The contest has no deadline yet. The extension will count if it is later than that deadline.")
    if as_json:
        say_json({"name": name, "extended_until": moment.isoformat() if moment else None})
    elif moment is None:
        say(f"{name} now has the same deadline as everyone else.")
    else:
        say(f"{name} can upload until {moment.isoformat()}. The final waits until then.")


def download(
    folder: ContestFolder,
    *,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The folder to write. It must be new or empty.")
    ],
    as_json: options.Json = False,
) -> None:
    """It writes FOLDER/NAME.zip, or FOLDER/GAME/NAME.zip for a contest of both games. `pitspit tournament`
    takes such a folder.
    """
    found = submissions.list_submissions(_open_database(folder))
    submissions.copy_submissions(found, out)
    if as_json:
        files = [{"name": each.name, "game": each.game, "file": str(out / each.path)} for each in found]
        say_json({"folder": str(out), "files": files})
        return
    say(f"Wrote {counted(len(found), 'zip')} in {quoted_path(out)}.")
    for each in found:
        if each.path.parent.name == submissions.DISQUALIFIED_FOLDER:
            say(f"{each.name} is disqualified, so their zip is {each.path}, which `tournament` ignores.")
        elif each.path.stem != each.name:
            say(f"{each.name} is not a safe file name, so their zip is {each.path}.")
