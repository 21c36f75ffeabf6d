"""Play a replay's game again through the rules, from its key, answers and times alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pitspit_sdk.games import chance
from pitspit_sdk.protocol.messages import Cause
from referee.common.text import duration
from referee.games.replay.record import GameRecord
from referee.games.rulings.records import Question, RuledReply
from referee.games.rulings.umpire import Umpire

# The umpire works these causes out itself. They are never the cause of a `Failure`.
_DERIVED_CAUSES = {Cause.ILLEGAL_MOVE, Cause.TIMEOUT, Cause.STRAY_MESSAGE, Cause.HUNG}


class Disagreement(Exception):
    """The replay says something that does not follow from the rules."""

    def __init__(self, move: int | None, problem: str) -> None:
        """`move` is the number of a recorded move, from 1. It is None if the problem is not in a move."""
        super().__init__(problem if move is None else f"move {move}: {problem}")
        self.move = move
        self.problem = problem


@dataclass(slots=True)
class RetracedMove:
    """A recorded move that has just been ruled on again. `question` is None for a failure before play."""

    move: int
    question: Question | None
    entry: RuledReply


def retrace(replay: GameRecord, umpire: Umpire) -> Iterator[RetracedMove]:
    """Give each recorded move to `umpire`, and yield it once it has been ruled on again.

    `umpire` comes from `replay.new_umpire()`. Raises Disagreement at the first thing that does not follow
    from the rules.
    """
    _check_seeds(replay)
    last_forfeited_seat = -1  # Forfeits before play are recorded in the order of their seats.
    in_play = False
    for move, recorded in enumerate(replay.moves, start=1):
        _check_reply(move, recorded)
        if not in_play and recorded.question_id == 0 and recorded.reply.failure is not None:
            if recorded.seat <= last_forfeited_seat or recorded.seat >= len(replay.seats):
                raise Disagreement(move, f"seat {recorded.seat} cannot forfeit here")
            last_forfeited_seat = recorded.seat
            question = None
            derived = umpire.forfeit_before_play(recorded.seat, recorded.reply)
        else:
            in_play = True
            question = umpire.next_question()
            if question is None:
                raise Disagreement(move, "the game was already over")
            try:
                derived = umpire.rule(question.turn.seat, recorded.reply)
            except ValueError as error:
                raise Disagreement(move, str(error)) from None
        if derived != recorded:
            raise Disagreement(move, _describe_difference(recorded, derived, umpire))
        yield RetracedMove(move, question, derived)

    question = umpire.next_question()
    if question is not None:
        problem = f"it is missing: the game goes on with a question to seat {question.turn.seat}"
        raise Disagreement(len(replay.moves) + 1, problem)
    _check_result("score", replay.scores, umpire.result.scores)
    _check_result("place", replay.places, umpire.result.places)


def verify(replay: GameRecord) -> Umpire:
    """Play the whole game again, and return the umpire at its end. Raises Disagreement."""
    umpire = replay.new_umpire()
    for _ in retrace(replay, umpire):
        pass
    return umpire


def _check_seeds(replay: GameRecord) -> None:
    """Raise Disagreement unless every seat's seed follows from the key."""
    for number, seat in enumerate(replay.seats):
        if seat.seed != chance.bot_seed(replay.key, number):
            raise Disagreement(None, f"the seed of seat {number} does not follow from the deal's key")


def _check_result(label: str, recorded: Sequence[float], derived: Sequence[float]) -> None:
    """Raise Disagreement if the recorded scores, or places, are not those that the rules give."""
    for seat, (recorded_value, derived_value) in enumerate(zip(recorded, derived, strict=True)):
        if recorded_value != derived_value:
            problem = (
                f"seat {seat}'s {label} is given as {recorded_value:g}, but the rules give {derived_value:g}"
            )
            raise Disagreement(None, problem)


def _check_reply(move: int, recorded: RuledReply) -> None:
    """Raise Disagreement if the reply could not have happened in any game."""
    reply = recorded.reply
    if reply.charged_us > reply.measured_us:
        problem = (
            f"{duration(reply.charged_us)} is charged, but only {duration(reply.measured_us)} was measured"
        )
        raise Disagreement(move, problem)
    if reply.failure is not None and reply.move is not None:
        raise Disagreement(move, "it holds both a move and a failure")
    if reply.failure is not None and reply.failure.cause in _DERIVED_CAUSES:
        raise Disagreement(move, f"{reply.failure.cause} is no failure of a process or a stream")


def _describe_difference(recorded: RuledReply, derived: RuledReply, umpire: Umpire) -> str:
    """Describe the first field in which a recorded move differs from what the umpire derived."""
    labels = {
        "seat": "the seat",
        "question_id": "the question's number",
        "ruling": "the ruling",
        "cause": "the cause",
        "bank_us": "the bank left, in microseconds,",
        "stamp_us": "the stamp, in microseconds,",
    }
    field = next(name for name in labels if getattr(recorded, name) != getattr(derived, name))
    recorded_text = _value_text(getattr(recorded, field))
    derived_text = _value_text(getattr(derived, field))
    description = f"{labels[field]} is given as {recorded_text}, but the rules give {derived_text}"
    if derived.cause and field in ("ruling", "cause"):
        description += f": {umpire.incidents[-1].explanation}"
    return description


def _value_text(value: object) -> str:
    return "none" if value is None else str(value)
