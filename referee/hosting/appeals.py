"""An entrant's appeal on a game, and the organiser's answer."""

import time
from dataclasses import dataclass
from typing import Literal

from referee.errors import InputError
from referee.hosting.contest import Contest, Event
from referee.hosting.desk import Desk
from referee.hosting.uploads import Refusal
from referee.results.appeals import games_to_void
from referee.results.standings import Standings
from referee.service import rulings
from referee.service.progress import Tell
from referee.text import printable_lines

MOST_OPEN = 10


@dataclass(frozen=True)
class Appeal:
    id: int
    entrant: str
    event: str
    game: int
    text: str
    at: float
    verdict: Literal["upheld", "rejected"] | None
    reason: str | None


def appeals(desk: Desk, entrant: str | None = None) -> list[Appeal]:
    """One entrant's, or all. Open ones come first, then the latest."""
    query = "SELECT * FROM appeals WHERE entrant = coalesce(?, entrant) ORDER BY verdict IS NOT NULL, id DESC"
    return [Appeal(*row) for row in desk.rows(query, entrant)]


def lodge(desk: Desk, entrant: str, event: Event, standings: Standings, game: int, text: str) -> None:
    """`standings` are those that the entrant can see. Raises InputError."""
    if not 0 < len(text := text.strip()) <= rulings.MAX_REASON_LENGTH:
        raise InputError(f"Say what went wrong, in 1 to {rulings.MAX_REASON_LENGTH} characters.")
    seats = (seat for summary in standings.summaries if summary.game == game for seat in summary.seats)
    if all(seat.bot != entrant for seat in seats):
        raise Refusal(403, f"Your bot did not play game {game} of the {event.title}, or its leg is not over.")
    games_to_void(standings, [game])  # which refuses one that counts for nothing
    with desk.changing() as connection:
        own = appeals(desk, entrant)
        if any((appeal.event, appeal.game) == (event.name, game) for appeal in own):
            raise Refusal(409, "You have appealed against that game already.")
        if sum(appeal.verdict is None for appeal in own) >= MOST_OPEN:
            raise Refusal(429, f"You have {MOST_OPEN} open appeals, which is the limit.")
        connection.execute(
            "INSERT INTO appeals (entrant, event, game, text, at) VALUES (?, ?, ?, ?, ?)",
            (entrant, event.name, game, printable_lines(text), time.time()),
        )


def decide(contest: Contest, number: int, upheld: bool, reason: str, tell: Tell) -> None:
    """If it is stopped between the ruling and the desk, the same call finishes it."""
    appeal = next((each for each in appeals(contest.desk) if each.id == number), None)
    if appeal is None or appeal.verdict is not None:
        raise Refusal(404, f"There is no open appeal {number}.")
    reason = rulings.tidy_reason(reason.replace("\r\n", "\n"))
    if upheld:
        rulings.declare_void(contest.folder / appeal.event, rulings.Appeal([appeal.game]), reason, tell)
    with contest.desk.changing() as connection:
        query = "UPDATE appeals SET verdict = ?, reason = ? WHERE id = ?"
        connection.execute(query, ("upheld" if upheld else "rejected", reason, number))
