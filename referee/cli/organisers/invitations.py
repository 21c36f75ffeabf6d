"""The command `invite`, which gives out sign-in links and the sign-up link."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from referee.cli import options
from referee.cli.terminal.output import format_table, note, say, say_json, warn, wrapped
from referee.common.errors import InputError
from referee.common.text import counted, listed
from referee.hosting import people, signup
from referee.hosting.class_list import Roster, read_roster
from referee.hosting.csv_table import csv_beside_roster
from referee.hosting.database import ContestDatabase, is_contest_folder
from referee.hosting.people import RosterRows
from referee.tournament.record.plan import MAX_ENTRANTS


@dataclass
class _Invitations:
    """What the command has done. The fields are the keys of its JSON."""

    entrants: list[dict[str, Any]] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    organiser: dict[str, str] | None = None
    signup: dict[str, Any] | None = None


def invite(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The contest's folder.", show_default=False)],
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]", help="The entrants' names. Someone who already has a token gets a new one."
        ),
    ] = None,
    *,
    class_list: Annotated[
        Path | None,
        typer.Option(
            "--roster", metavar="FILE.csv", help="Invite everyone in this file who has no token yet."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column",
            metavar="HEADING",
            help="The roster's column of public names. Give it twice to join two columns.",
        ),
    ] = None,
    skip: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Leave out the roster's row with this name. You can use this more than once."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Change nothing. Print the names that would be invited.")
    ] = False,
    new_signup_link: Annotated[
        bool,
        typer.Option("--signup", help="Create one link with which a whole class can sign up, or replace it."),
    ] = False,
    seats: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            max=MAX_ENTRANTS,
            help="How many may sign up. Without --signup, the link stays the same. 0 closes the link.",
        ),
    ] = None,
    organiser: Annotated[
        bool, typer.Option("--organiser", help="Create a new token for the organiser's page.")
    ] = False,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print the new links beside the roster's columns, for a mail merge.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """A token works like a password, and it is shown only once. When someone gets a new token, their old one
    stops working. You can run this command while `host` is running.
    """
    has_entrants = bool(names or class_list)
    changes_signup = new_signup_link or seats is not None
    if (names and class_list) or not (has_entrants or organiser or changes_signup):
        raise InputError(
            "Either name the entrants, or give a --roster. For a link with which they sign up themselves, "
            "give --signup. For your own token, give --organiser."
        )
    if (columns or skip) and not class_list:
        raise InputError("--column and --skip are only for a roster. Add --roster FILE.csv.")
    if (dry_run or as_csv) and not has_entrants:
        raise InputError(
            "--dry-run and --csv are only for invitations. Name the entrants, or give a --roster."
        )
    if as_csv and as_json:
        raise InputError("Give either --csv or --json.")
    roster = read_roster(class_list, columns or (), skip or ()) if class_list else None
    for sentence in roster.notes if roster else ():
        note(sentence)

    with _open_database(folder, dry_run) as database:
        if seats and not new_signup_link and not dry_run:
            signup.set_seats(database, seats)  # This can be refused, so it comes before any token is made.
        done = _invite_entrants(database, names or [], roster, dry_run)
        if organiser and not dry_run:
            done.organiser = _token_and_link(database, people.invite_organiser(database))
        if changes_signup and not dry_run:
            done.signup = _change_signup(database, new_signup_link, seats)
        if database.fact("address") is None and not dry_run:
            note(
                f"Nothing has been hosted in {folder} yet, so the links use the address "
                f"{people.DEFAULT_ADDRESS}."
            )
        roster_rows = {entrant.name: entrant.roster_rows for entrant in people.all_entrants(database)}

    if as_json:
        say_json(asdict(done))
        return
    if as_csv:
        rows = {**roster_rows, **(roster.rows_by_name if roster and dry_run else {})}
        lines = [(entrant, rows.get(entrant["name"], [])) for entrant in done.entrants]
        print(csv_beside_roster(["name", "link"], lines), end="")
    elif done.entrants:
        say(_table(done.entrants, dry_run))
    show = note if as_csv else say
    for line in _remarks(done, dry_run):
        show(line)


@contextmanager
def _open_database(folder: Path, dry_run: bool) -> Iterator[ContestDatabase]:
    """Yield the contest's database. A dry run must not create a contest, so it may get a temporary one."""
    if dry_run and not is_contest_folder(folder):
        with tempfile.TemporaryDirectory() as temporary:
            yield ContestDatabase(Path(temporary))
    else:
        yield ContestDatabase(folder)


def _invite_entrants(
    database: ContestDatabase, names: Sequence[str], roster: Roster | None, dry_run: bool
) -> _Invitations:
    """Invite the roster's entrants, or else those with these names."""
    rows_before = {entrant.name: entrant.roster_rows for entrant in people.all_entrants(database)}
    if roster is None:
        tokens = people.invite(database, names, replacing=True, dry_run=dry_run)
    else:
        rows = roster.rows_by_name
        tokens = people.invite(database, list(rows), replacing=False, roster_rows=rows, dry_run=dry_run)
        _warn_of_changed_rows(rows_before, dict(zip(tokens, rows.values(), strict=True)))
    done = _Invitations()
    for name, token in tokens.items():
        if token is None:
            done.kept.append(name)
            continue
        access = {"token": None, "link": None} if dry_run else _token_and_link(database, token)
        done.entrants.append({"name": name, **access})
        if name in rows_before:
            done.replaced.append(name)
    return done


def _warn_of_changed_rows(before: Mapping[str, RosterRows], after: Mapping[str, RosterRows]) -> None:
    """Warn of each entrant whose row has changed, because it may be another person's."""
    changed = [name for name, rows in after.items() if rows and before.get(name) and rows != before[name]]
    if changed:
        warn(
            f"The roster's other columns have changed for {listed(changed, 10)}. The new rows take the place "
            "of the old ones. If a row is another person with the same name, change that name in the roster."
        )


def _change_signup(database: ContestDatabase, wants_new_link: bool, seats: int | None) -> dict[str, Any]:
    """Close or replace the sign-up link if that was asked for, and describe it."""
    link = None
    if seats == 0:
        signup.close_link(database)
    elif wants_new_link:
        link = signup.new_link(database, seats)
    return {"link": link, **signup.signup_state(database).as_json()}


def _token_and_link(database: ContestDatabase, token: str) -> dict[str, str]:
    return {"token": token, "link": people.sign_in_link(database, token)}


def _table(entrants: Sequence[Mapping[str, Any]], dry_run: bool) -> str:
    if dry_run:
        return format_table(["Name"], [[entrant["name"]] for entrant in entrants])
    rows = [[entrant["name"], entrant["token"], entrant["link"]] for entrant in entrants]
    return format_table(["Name", "Token", "Sign-in link"], rows, left=range(3))


def _remarks(done: _Invitations, dry_run: bool) -> Iterator[str]:
    """Yield the lines that follow the table of new links."""
    if dry_run:
        yield f"Nothing was changed. {counted(len(done.entrants), 'entrant')} would get a new link."
    elif done.replaced:
        yield wrapped(f"The old tokens of these entrants no longer work: {listed(done.replaced)}.")
    if done.kept:
        yield wrapped(f"These entrants keep the tokens that they have: {listed(done.kept)}.")
    if done.signup and not done.signup["open"]:
        yield "The sign-up link is closed. Those who have signed up stay in the contest."
    elif done.signup:
        if done.signup["link"]:
            yield f"The sign-up link, for the whole class: {done.signup['link']}"
            yield "It is shown only once. Any earlier sign-up link no longer works."
        yield f"Seats taken: {done.signup['taken']} of {done.signup['seats']}."
    if done.organiser:
        yield f"The organiser's link, for you alone: {done.organiser['link']}"
