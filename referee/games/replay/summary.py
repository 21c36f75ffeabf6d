"""The summary of a game, which is all that the standings need to know about it.

The database stores these summaries, and `verify` derives them again.
"""

from dataclasses import dataclass

from pitspit_sdk.protocol.messages import Ruling
from referee.games.replay.record import GameRecord, Load
from referee.games.replay.retrace import verify
from referee.games.rulings.umpire import Umpire


@dataclass(frozen=True, slots=True)
class SeatSummary:
    """How one seat did in a game."""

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
    """One strike or forfeit. `move` is the number of its recorded move, from 1."""

    move: int
    bot: str
    ruling: str
    cause: str
    explanation: str


@dataclass(frozen=True, slots=True)
class GameSummary:
    """How each seat did in one game, and the faults in it."""

    game: int
    """Its number in the schedule."""
    seats: tuple[SeatSummary, ...]
    faults: tuple[FaultSummary, ...]
    load: Load

    @property
    def forfeiters(self) -> list[str]:
        """The names of the bots that forfeited."""
        return [seat.bot for seat in self.seats if seat.forfeited]


def summarise(replay: GameRecord, umpire: Umpire | None = None) -> GameSummary:
    """Return the summary of a game.

    `umpire`, if given, is at the end of this game. Without it, a game that has faults is played again to find
    their explanations, which may raise Disagreement.
    """
    if umpire is None and any(ruled.cause for ruled in replay.moves):
        umpire = verify(replay)
    names = [seat.name for seat in replay.seats]
    incidents = umpire.incidents if umpire else []
    strikes = umpire.strikes if umpire else [0] * len(names)
    forfeited_seats = {incident.seat for incident in incidents if incident.ruling is Ruling.FORFEIT}

    answer_times_us: list[list[int]] = [[] for _ in names]
    for ruled in replay.moves:
        if ruled.question_id:  # A failure before play answers no question.
            answer_times_us[ruled.seat].append(ruled.reply.charged_us)

    seats = tuple(
        SeatSummary(
            bot=name,
            score=float(replay.scores[seat]),
            place=replay.places[seat],
            strikes=strikes[seat],
            forfeited=seat in forfeited_seats,
            questions=len(answer_times_us[seat]),
            thinking_us=sum(answer_times_us[seat]),
            slowest_us=max(answer_times_us[seat], default=0),
        )
        for seat, name in enumerate(names)
    )
    faults = tuple(
        FaultSummary(
            move=incident.move_index + 1,
            bot=names[incident.seat],
            ruling=str(incident.ruling),
            cause=str(incident.cause),
            explanation=incident.explanation,
        )
        for incident in incidents
    )
    return GameSummary(replay.position.game, seats, faults, replay.load)
