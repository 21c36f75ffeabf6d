"""An entrant's appeal on a game, and the organiser's answer."""

import time
from dataclasses import dataclass
from typing import Literal

from referee.common.errors import InputError
from referee.common.text import printable_lines
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.database import ContestDatabase
from referee.hosting.uploads import Refusal
from referee.service import rulings
from referee.service.progress import ProgressCallback
from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.voiding import why_it_no_longer_counts
from referee.tournament.storage.reading import read_folder

MOST_OPEN = 10
Verdict = Literal["upheld", "rejected", "closed"]
"""An appeal is closed, with no ruling, when its game no longer counts anyway."""


@dataclass(frozen=True)
class StoredAppeal:
    id: int
    entrant: str
    event: str
    game: int
    text: str
    at: float
    verdict: Verdict | None
    reason: str | None


def appeals(database: ContestDatabase, entrant: str | None = None) -> list[StoredAppeal]:
    """One entrant's, or all. Open ones come first, then the latest."""
    query = "SELECT * FROM appeals WHERE entrant = coalesce(?, entrant) ORDER BY verdict IS NOT NULL, id DESC"
    return [StoredAppeal(*row) for row in database.rows(query, entrant)]


def lodge(
    database: ContestDatabase, entrant: str, event: ContestEvent, standings: Standings, game: int, text: str
) -> None:
    """Store an appeal. `standings` are those that the entrant can see. Raises InputError.

    Sending the same appeal twice, as a double click does, is no error.
    """
    if not 0 < len(text.strip()) <= rulings.MAX_REASON_LENGTH:
        raise InputError(f"Say what went wrong, in 1 to {rulings.MAX_REASON_LENGTH} characters.")
    text = printable_lines(text.strip())
    seats = (seat for summary in standings.summaries if summary.game == game for seat in summary.seats)
    if all(seat.bot != entrant for seat in seats):
        raise Refusal(
            403,
            f"Your bot did not play game {game} of the {event.title}, or that game is not published yet. "
            "Check the game's number.",
        )
    with database.changing() as connection:
        own = appeals(database, entrant)
        earlier = next((each for each in own if (each.event, each.game) == (event.name, game)), None)
        # A closed appeal was never judged, and its game counts again if a disqualification is undone.
        if earlier is not None and earlier.verdict != "closed":
            if earlier.verdict is None and earlier.text == text:
                return
            raise Refusal(409, "You have appealed against that game already.")
        if why := why_it_no_longer_counts(standings, game):
            raise InputError(f"Game {game} no longer counts, because {why}. It needs no appeal.")
        if sum(appeal.verdict is None for appeal in own) >= MOST_OPEN:
            raise Refusal(
                429, f"You have {MOST_OPEN} open appeals, which is the limit. Wait for an answer to one."
            )
        connection.execute(
            "REPLACE INTO appeals (entrant, event, game, text, at) VALUES (?, ?, ?, ?, ?)",
            (entrant, event.name, game, text, time.time()),
        )


def decide(
    contest: Contest, number: int, verdict: Verdict, reason: str, on_progress: ProgressCallback
) -> None:
    """Answer an appeal. Raises InputError.

    An appeal that is upheld after its game has stopped counting is closed instead. If that game is void, the
    reason is published beside the earlier ones. The same call may be made twice: it then finishes what the
    first call left undone.
    """
    appeal = next((each for each in appeals(contest.database) if each.id == number), None)
    if appeal is None:
        raise Refusal(404, f"There is no appeal {number}.")
    if appeal.verdict is not None:
        _check_same_answer(appeal, verdict, reason)
        return
    if verdict != "closed" or reason.strip():
        reason = rulings.tidy_reason(reason)
    if verdict != "rejected":
        folder = contest.folder / appeal.event
        standings = read_folder(folder).standings
        why = why_it_no_longer_counts(standings, appeal.game)
        is_void = standings.uncounted.get(appeal.game) is Uncounted.VOID
        if verdict == "upheld" and (why is None or is_void):
            rulings.uphold_appeal(folder, appeal.game, reason, on_progress)
        elif why is None:
            raise Refusal(409, f"Game {appeal.game} still counts. Uphold the appeal, or reject it.")
        else:
            verdict = "closed"
            reason = f"The game no longer counts, because {why}. {reason}".strip()
    with contest.database.changing() as connection:
        query = "UPDATE appeals SET verdict = ?, reason = ? WHERE id = ?"
        connection.execute(query, (verdict, reason, number))


def _check_same_answer(appeal: StoredAppeal, verdict: Verdict, reason: str) -> None:
    """Raise Refusal unless this is the answer that the appeal already has."""
    reason = printable_lines(reason.strip())
    if appeal.verdict == "closed":
        is_same = verdict != "rejected" and (appeal.reason or "").endswith(reason)
    else:
        is_same = (appeal.verdict, appeal.reason) == (verdict, reason)
    if not is_same:
        raise Refusal(409, f"Appeal {appeal.id} was already {appeal.verdict}, so this answer was not saved.")
