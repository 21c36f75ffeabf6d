"""Work out which phase a contest is in. The pages, the routes and the game runner all ask `contest_phase`.

The phase is not stored. It follows from the deadline, the queue, and the finals' results folders.
"""

import time
from contextlib import closing
from enum import StrEnum, auto

from referee.bots.packages.entry import Entry
from referee.common.files import sha256_of
from referee.hosting import uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.database import ContestDatabase
from referee.hosting.deadline import stored_deadline
from referee.tournament.record import layout
from referee.tournament.storage.database import Database
from referee.tournament.storage.folder import ResultsFolder


class Phase(StrEnum):
    """A contest's phase. The pages' templates compare it with its name in lower case."""

    OPEN = auto()
    """Uploads are taken."""
    EXTENDED = auto()
    """The deadline has passed, but some entrant has an extension. For that entrant, the phase is OPEN."""
    HELD = auto()
    """The deadline has passed, but the server was down before it. The final waits for the organiser."""
    LAST_CHECKS = auto()
    """The deadline has passed. The final waits for the uploads that met it."""
    TOO_FEW_BOTS = auto()
    """The deadline has passed, and no final has two bots. A later deadline opens the contest again."""
    FINAL = auto()
    """A final has games to play. An organiser ruling can bring a contest that was over back to this phase."""
    OVER = auto()
    """Every final has been played."""


def contest_phase(contest: Contest, now: float | None = None, entrant: str | None = None) -> Phase:
    """Work out the phase at the time `now`, which is the present by default.

    With `entrant`, work it out as that entrant sees it, who may have an extension.
    """
    if now is None:
        now = time.time()
    begun_finals = contest.begun_events("final")
    if not begun_finals:
        deadline = stored_deadline(contest.database)
        if not deadline.closed and now <= deadline.of_entrant(entrant).timestamp:
            return Phase.OPEN
        if not deadline.closed and now <= deadline.all_timestamps[-1]:
            return Phase.EXTENDED
        if deadline.outage is not None:
            return Phase.HELD
        if not deadline.closed or uploads.queue(contest.database):
            return Phase.LAST_CHECKS
    for final in begun_finals:
        if _finished_head(contest, final) != current_head(contest, final):
            return Phase.FINAL
    for final in contest.events("final"):
        if final not in begun_finals and len(finalists(contest, final.game)) >= 2:
            return Phase.FINAL
    return Phase.OVER if begun_finals else Phase.TOO_FEW_BOTS


def finalists(contest: Contest, game: str) -> list[Entry]:
    """Return the bots that this game's final would have if it began now.

    A bot that is disqualified from the ladder is left out. The standing opponents play only if there is a
    single entrant.
    """
    entrants = uploads.chosen_entries(contest.database, game)
    opponents = contest.opponents_in(game)
    ladder = contest.folder_of(ContestEvent("ladder", game))
    if ladder.exists():
        with ResultsFolder(ladder) as results:
            disqualified = results.record().disqualified
        entrants = [entry for entry in entrants if entry.name not in disqualified]
        opponents = [entry for entry in opponents if entry.name not in disqualified]
    if len(entrants) == 1:
        return entrants + opponents
    return entrants


def current_head(contest: Contest, event: ContestEvent) -> str | None:
    """Return the hash that stands for an event's record so far, or None if the event has not begun."""
    folder = contest.folder_of(event)
    if not folder.exists():
        return None
    path = folder / layout.PRIVATE / layout.DATABASE
    with closing(Database(path, writable=False)) as database:
        return sha256_of(database.last_chain_line())


def _finished_head(contest: Contest, event: ContestEvent) -> str | None:
    """Return the head at which the event last had nothing left to play."""
    head: str | None = contest.database.fact(f"settled {event.name}")
    return head


def has_ever_finished(database: ContestDatabase, event: ContestEvent) -> bool:
    """Say whether the event has ever had nothing left to play. A later ruling may have added games."""
    return database.fact(f"settled {event.name}") is not None


def store_finished_head(contest: Contest, event: ContestEvent, head: str) -> None:
    """Record that the event has nothing left to play at this head."""
    contest.database.set_fact(f"settled {event.name}", head)
