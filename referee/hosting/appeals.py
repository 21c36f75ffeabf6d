"""Appeals: an entrant says that a game was unfair, and the organiser answers."""

import time
from dataclasses import dataclass
from typing import Literal

from referee.common.errors import InputError
from referee.common.text import printable_lines
from referee.hosting.contest import Contest, ContestEvent, Refusal
from referee.hosting.database import ContestDatabase
from referee.service import rulings
from referee.service.progress import ProgressCallback
from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.standings import Standings
from referee.tournament.standings.voiding import why_it_no_longer_counts
from referee.tournament.storage.reading import read_folder

_MAX_OPEN_APPEALS = 10

Verdict = Literal["upheld", "rejected", "closed"]
"""An appeal is closed, with no organiser ruling, when its game no longer counts anyway."""


@dataclass(frozen=True)
class StoredAppeal:
    """A row of the table `appeals`."""

    id: int
    entrant: str
    event: str
    """The name of a `ContestEvent`."""
    game: int
    text: str
    at: float
    verdict: Verdict | None
    """None while the appeal is open."""
    reason: str | None
    """The organiser's reason for the verdict."""


def list_appeals(database: ContestDatabase, entrant: str | None = None) -> list[StoredAppeal]:
    """Return one entrant's appeals, or everyone's. Open appeals come first, and then the newest."""
    query = "SELECT * FROM appeals WHERE entrant = coalesce(?, entrant) ORDER BY verdict IS NOT NULL, id DESC"
    return [StoredAppeal(*row) for row in database.rows(query, entrant)]


def add_appeal(
    database: ContestDatabase, entrant: str, event: ContestEvent, standings: Standings, game: int, text: str
) -> None:
    """Store an appeal. `standings` are those that the entrant can see. Raises InputError.

    It is not an error to send the same appeal twice, as a double click does.
    """
    text = text.strip()
    if not text or len(text) > rulings.MAX_REASON_LENGTH:
        raise InputError(f"Say what went wrong, in 1 to {rulings.MAX_REASON_LENGTH} characters.")
    text = printable_lines(text)
    if not _played_in(standings, game, entrant):
        raise Refusal(
            403,
            f"Your bot did not play game {game} of the {event.title}, or that game is not published yet. "
            "Check the game's number.",
        )
    with database.changing() as connection:
        earlier_appeals = list_appeals(database, entrant)
        for earlier in earlier_appeals:
            is_same_game = earlier.event == event.name and earlier.game == game
            # A closed appeal was never judged, and its game counts again if a disqualification is undone.
            if is_same_game and earlier.verdict != "closed":
                if earlier.verdict is None and earlier.text == text:
                    return
                raise Refusal(409, "You have appealed against that game already. You can do so only once.")
        why_uncounted = why_it_no_longer_counts(standings, game)
        if why_uncounted:
            raise InputError(f"Game {game} no longer counts, because {why_uncounted}. It needs no appeal.")
        open_appeals = [appeal for appeal in earlier_appeals if appeal.verdict is None]
        if len(open_appeals) >= _MAX_OPEN_APPEALS:
            raise Refusal(
                429,
                f"You have {_MAX_OPEN_APPEALS} open appeals, which is the limit. "
                "Wait until the organiser has answered one of them.",
            )
        connection.execute(
            "REPLACE INTO appeals (entrant, event, game, text, at) VALUES (?, ?, ?, ?, ?)",
            (entrant, event.name, game, text, time.time()),
        )


def answer_appeal(
    contest: Contest, appeal_id: int, verdict: Verdict, reason: str, on_progress: ProgressCallback
) -> None:
    """Store the organiser's answer. If the appeal is upheld, make its deal void. Raises InputError.

    An appeal that is upheld after its game has stopped counting is closed instead. But if that game is void,
    the reason is published beside the earlier ones. The same call may be made twice: the second call finishes
    what the first one left undone.
    """
    appeal = _find_appeal(contest.database, appeal_id)
    if appeal.verdict is not None:
        _require_same_answer(appeal, verdict, reason)
        return
    if verdict != "closed" or reason.strip():  # Only a closed appeal may have no reason.
        reason = rulings.checked_reason(reason)
    if verdict != "rejected":
        folder = contest.folder / appeal.event
        standings = read_folder(folder).standings
        why_uncounted = why_it_no_longer_counts(standings, appeal.game)
        still_counts = why_uncounted is None
        is_void = standings.uncounted.get(appeal.game) is Uncounted.VOID
        if verdict == "upheld" and (still_counts or is_void):
            rulings.uphold_appeal(folder, appeal.game, reason, on_progress)
        elif still_counts:
            raise Refusal(409, f"Game {appeal.game} still counts. Uphold the appeal, or reject it.")
        else:
            verdict = "closed"
            reason = f"The game no longer counts, because {why_uncounted}. {reason}".strip()
    with contest.database.changing() as connection:
        query = "UPDATE appeals SET verdict = ?, reason = ? WHERE id = ?"
        connection.execute(query, (verdict, reason, appeal_id))


def _played_in(standings: Standings, game: int, entrant: str) -> bool:
    """Return whether this game is published, and the entrant's bot had a seat in it."""
    summary = standings.summaries.find(game)
    return summary is not None and any(seat.bot == entrant for seat in summary.seats)


def _find_appeal(database: ContestDatabase, appeal_id: int) -> StoredAppeal:
    """Return the appeal with this number. Raises Refusal if there is none."""
    for appeal in list_appeals(database):
        if appeal.id == appeal_id:
            return appeal
    raise Refusal(404, f"There is no appeal {appeal_id}.")


def _require_same_answer(appeal: StoredAppeal, verdict: Verdict, reason: str) -> None:
    """Raise Refusal unless this is the answer that the appeal already has."""
    reason = printable_lines(reason.strip())
    if appeal.verdict == "closed":
        # The stored reason starts with a sentence that `answer_appeal` added.
        stored_reason = appeal.reason or ""
        is_same = verdict != "rejected" and stored_reason.endswith(reason)
    else:
        is_same = appeal.verdict == verdict and appeal.reason == reason
    if not is_same:
        raise Refusal(409, f"Appeal {appeal.id} was already {appeal.verdict}, so this answer was not saved.")
