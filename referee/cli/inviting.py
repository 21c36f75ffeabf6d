"""`invite`."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli import options
from referee.cli.terminal.output import columns, note, say, say_json, wrapped
from referee.common.errors import InputError
from referee.common.text import listed
from referee.hosting import people
from referee.hosting.database import ContestDatabase
from referee.hosting.roster import read_roster


def invite(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The contest's folder.", show_default=False)],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]", help="Entrants. A known one gets a new token.")
    ] = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help='Those in its column "name" who have no token yet.'),
    ] = None,
    organiser: Annotated[bool, typer.Option("--organiser", help="A new token for your own page.")] = False,
    as_json: options.Json = False,
) -> None:
    """A token is shown only this once, and a new one ends the old. It works while `host` runs."""
    if (names and roster) or not (names or roster or organiser):
        raise InputError("Name the entrants, or give a --roster. For your own token, give --organiser.")
    wanted, database = read_roster(roster) if roster else names or [], ContestDatabase(folder)
    before, tokens = people.entrants(database), people.invite(database, wanted, replacing=roster is None)
    replaced = [name for name, token in tokens.items() if token and name in before]
    given = [{"name": name, **_access(database, token)} for name, token in tokens.items() if token]
    kept, own = [name for name, token in tokens.items() if token is None], None
    if organiser:
        own = _access(database, people.invite_organiser(database))
    if database.fact("address") is None:
        note(f"Nothing has been hosted in {folder} yet, so the links suppose {people.USUAL_ADDRESS}.")
    if as_json:
        return say_json({"entrants": given, "kept": kept, "replaced": replaced, "organiser": own})
    if given:
        say(columns(["Name", "Token", "Sign-in link"], [list(row.values()) for row in given], left=range(3)))
    if replaced:
        say(wrapped(f"The old tokens of these no longer work: {listed(replaced)}."))
    if kept:
        say(wrapped(f"These keep the tokens that they have: {listed(kept)}."))
    if own:
        say(f"The organiser's link, for you alone: {own['link']}")


def _access(database: ContestDatabase, token: str) -> dict[str, str]:
    return {"token": token, "link": people.sign_in_link(database, token)}
