"""What the organiser can do to one entrant: remove, rename, extend and disqualify.

All of these work while `host` runs, and none needs it.

A removal has two steps. One transaction ends the entrant's part in the contest's database. Then the removal
goes into the record of each ladder and final that has their bot. The game runner and `startup` do that second
step too. So it is also done if the command was stopped, or if the bot was just entering a ladder.
"""

import time
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.names import clean_name
from referee.common.date_input import parse_datetime
from referee.common.errors import InputError
from referee.common.text import printable
from referee.hosting import drafts, people, uploads
from referee.hosting.contest import ContestEvent, EventKind, Refusal
from referee.hosting.database import ContestDatabase
from referee.hosting.deadline import store_extension, stored_deadline
from referee.hosting.ladder_folders import enter_passed_uploads
from referee.hosting.practice import queue as practice_queue
from referee.service import rulings
from referee.service.publishing import publish
from referee.tournament.storage.folder import ResultsFolder

_MAX_TIME_LENGTH = 100


def begun_events(database: ContestDatabase, *kinds: EventKind) -> dict[ContestEvent, Path]:
    """Return the results folder of each event of these kinds that has begun. It needs no contest's file."""
    folders = {}
    for kind in kinds:
        for game in GAMES:
            event = ContestEvent(kind, game)
            folder = database.private.parent / event.name
            if folder.exists():
                folders[event] = folder
    return folders


# Removing


def remove(database: ContestDatabase, typed_name: str, reason: str) -> list[ContestEvent]:
    """Remove an entrant. Return the events whose records now show the removal. Raises InputError.

    It is not an error to remove someone twice. The second call finishes what the first one left undone.
    """
    reason = rulings.checked_reason(reason)
    name = clean_name(typed_name)
    with database.changing() as connection:
        was_removed = any(removed.name == name for removed in people.removed_entrants(database))
        if people.find_entrant(database, name) is not None or not was_removed:
            people.require_entrant(database, name)
            _delete_entrant(database, connection, name, reason)
    return [event for event, bots in record_removals(database).items() if name in bots]


def _delete_entrant(database: ContestDatabase, connection: Connection, name: str, reason: str) -> None:
    """End an entrant's token and all that they have begun, as part of the caller's transaction."""
    had_bot = bool(uploads.entries_by_upload(database, name))
    connection.execute("DELETE FROM people WHERE name = ?", (name,))
    connection.execute("INSERT INTO removed VALUES (?, ?, ?, ?)", (name, reason, time.time(), had_bot))
    # A check that is under way goes on, but its result is ignored.
    connection.execute(
        """UPDATE uploads SET status = 'failed', trouble = NULL
            WHERE entrant = ? AND status IN ('waiting', 'checking')""",
        (name,),
    )
    connection.execute("UPDATE uploads SET games = '' WHERE entrant = ?", (name,))
    if not had_bot:
        # Someone else may get this name, and must not see these uploads.
        connection.execute("UPDATE uploads SET entrant = ? WHERE entrant = ?", (people.ORGANISER, name))
    connection.execute(
        """UPDATE appeals SET verdict = 'closed', reason = 'The entrant was removed.'
            WHERE entrant = ? AND verdict IS NULL""",
        (name,),
    )
    store_extension(database, connection, name, None)
    drafts.delete_draft(connection, name)
    practice_queue.forget_entrant(connection, name)


def record_removals(database: ContestDatabase) -> dict[ContestEvent, list[str]]:
    """Put each removal in the records that lack it, and publish them. Return each event's removed bots."""
    reasons = people.reserved_names(database)
    if not reasons:
        return {}
    removed_bots = {}
    for event, folder in begun_events(database, "ladder", "final").items():
        with ResultsFolder(folder, writable=True) as results:
            rulings.record_removals(results, reasons)
            removed_bots[event] = [name for name in reasons if results.record().is_removed(name)]
            if removed_bots[event]:
                publish(results)
    return removed_bots


# Renaming


def rename(database: ContestDatabase, typed_name: str, typed_new_name: str) -> str:
    """Give an entrant another name, and return it. Their token stays the same. Raises InputError."""
    new_name = people.clean_entrant_name(typed_new_name)
    with database.changing() as connection:
        name = people.require_entrant(database, typed_name).name
        refusal = why_cannot_rename(database, name)
        if refusal is not None:
            raise refusal
        people.require_distinct(new_name, set(people.entrants(database)) - {name})
        people.require_not_reserved(database, new_name)
        people.check_names_fit([new_name], people.opponent_names(database))
        connection.execute("UPDATE people SET name = ? WHERE name = ?", (new_name, name))
        connection.execute("UPDATE uploads SET entrant = ? WHERE entrant = ?", (new_name, name))
        drafts.rename_entrant(connection, name, new_name)
        practice_queue.rename_entrant(connection, name, new_name)
        extension = stored_deadline(database).extensions.get(name)
        store_extension(database, connection, new_name, extension, old_name=name)
    return new_name


def why_cannot_rename(database: ContestDatabase, name: str) -> Refusal | None:
    """Return why this entrant cannot be renamed now, or None if they can."""
    statuses = {upload.status for upload in uploads.uploads_of(database, name)}
    if "passed" in statuses:
        return Refusal(
            409,
            f"{name} cannot be renamed, because an upload of theirs has passed its check. "
            "That bot plays under this name, and the record of its games cannot change.",
        )
    if "checking" in statuses:
        return Refusal(409, f"{name} cannot be renamed while an upload of theirs is being checked.")
    return None


# Extending


def parse_extension(text: str) -> datetime | None:
    """Read the end of an extension, or the word "none". Raises InputError."""
    if text.strip().lower() == "none":
        return None
    problem = f"it has more than {_MAX_TIME_LENGTH} characters"
    if len(text) <= _MAX_TIME_LENGTH:
        try:
            until = parse_datetime(text)
            until.astimezone()  # Every page must be able to show it in another time zone.
            return until
        except (ValueError, OverflowError) as error:
            problem = str(error)
    raise InputError(
        f'"{printable(text, 80)}" cannot be used, because {printable(problem, 100)}. Write a date and a time '
        'with its time zone, such as "2027-03-03 17:00 Europe/Berlin" or "2027-03-03 17:00 UTC+1".'
    )


def extend(database: ContestDatabase, typed_name: str, until: datetime | None) -> None:
    """Give an entrant a later deadline. With None, take their extension back. Raises InputError."""
    with database.changing() as connection:  # A final cannot begin during this block.
        name = people.require_entrant(database, typed_name).name
        finals = list(begun_events(database, "final"))
        if finals:
            raise Refusal(409, f"The {finals[0].title} has begun, so nobody's deadline can change.")
        deadline = stored_deadline(database).at
        if until is not None and until.timestamp() <= time.time():
            raise InputError(f"{until.isoformat()} is in the past. Give a later time.")
        if until is not None and deadline is not None and until <= deadline:
            raise InputError(
                f"{until.isoformat()} is not after the contest's deadline, {deadline.isoformat()}. "
                "Give a later time."
            )
        store_extension(database, connection, name, until)


# Disqualifying


def disqualify(database: ContestDatabase, name: str, events: Collection[str], reason: str) -> None:
    """Disqualify an entrant's bot in each of these events that it is still in. Raises InputError.

    `events` holds the events' names. It is not an error to do this twice.
    """
    is_known = False
    for event, folder in begun_events(database, "ladder", "final").items():
        if event.name not in events:
            continue
        enter_passed_uploads(folder)
        with ResultsFolder(folder) as results:
            record = results.record()
        is_known = is_known or name in record.known
        if name in record.known and name not in record.disqualified:
            rulings.disqualify(folder, name, reason)
    if not is_known:
        raise Refusal(409, f"Choose a ladder or a final in which {name} has a bot.")
