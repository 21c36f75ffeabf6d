"""All that standings need to know of one game. The database keeps these, and `verify` derives them again."""

from dataclasses import dataclass

from pitspit_sdk.protocol.messages import Ruling
from referee.games.replay.record import GameRecord, Load
from referee.games.replay.retrace import verify
from referee.games.rulings.umpire import Umpire


@dataclass(frozen=True, slots=True)
class SeatSummary:
    bot: str
    score: float
    place: int
    strikes: int
    forfeited: bool
    questions: int
    thinking_us: int
    """Charged time, summed over its questions."""
    slowest_us: int


@dataclass(frozen=True, slots=True)
class FaultSummary:
    move: int
    bot: str
    ruling: str
    cause: str
    explanation: str


@dataclass(frozen=True, slots=True)
class GameSummary:
    game: int
    """Its number in the schedule."""
    seats: tuple[SeatSummary, ...]
    faults: tuple[FaultSummary, ...]
    load: Load

    @property
    def forfeiters(self) -> list[str]:
        return [seat.bot for seat in self.seats if seat.forfeited]


def summarise(replay: GameRecord, umpire: Umpire | None = None) -> GameSummary:
    """`umpire` is at the end of the replay's game. With none, only a game with faults is played again."""
    if umpire is None and any(entry.cause for entry in replay.entries):
        umpire = verify(replay)
    names = [seat.name for seat in replay.seats]
    incidents, strikes = (umpire.incidents, umpire.strikes) if umpire else ([], [0] * len(names))
    times: list[list[int]] = [[] for _ in names]
    for entry in replay.entries:
        if entry.question_id:
            times[entry.seat].append(entry.reply.charged_us)
    forfeited = {incident.seat for incident in incidents if incident.ruling is Ruling.FORFEIT}
    seats = tuple(
        SeatSummary(
            name,
            float(replay.scores[seat]),
            replay.places[seat],
            strikes[seat],
            seat in forfeited,
            len(times[seat]),
            sum(times[seat]),
            max(times[seat], default=0),
        )
        for seat, name in enumerate(names)
    )
    faults = tuple(
        FaultSummary(
            found.entry + 1, names[found.seat], str(found.ruling), str(found.cause), found.explanation
        )
        for found in incidents
    )
    return GameSummary(replay.place.game, seats, faults, replay.load)
