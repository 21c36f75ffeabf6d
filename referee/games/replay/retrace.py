"""Play a replay's game again through the rules, from its key, answers and times alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from pitspit_sdk.games import chance
from pitspit_sdk.protocol.messages import Cause
from referee.common.text import duration
from referee.games.replay.record import GameRecord
from referee.games.rulings.records import Question, RuledReply
from referee.games.rulings.umpire import Umpire

_DERIVED_CAUSES = {Cause.ILLEGAL_MOVE, Cause.TIMEOUT, Cause.STRAY_MESSAGE, Cause.HUNG}


class Disagreement(Exception):
    """The replay says something that does not follow from the rules."""

    def __init__(self, move: int | None, problem: str) -> None:
        """`move` counts the entries from 1, and is None for anything outside them."""
        super().__init__(problem if move is None else f"move {move}: {problem}")
        self.move = move
        self.problem = problem


@dataclass(slots=True)
class RetracedMove:
    """One entry, just ruled on again. `question` is None for a failure before play."""

    move: int
    question: Question | None
    entry: RuledReply


def retrace(replay: GameRecord, umpire: Umpire) -> Iterator[RetracedMove]:
    """Feed the entries to `replay.new_umpire()`. Raises Disagreement at the first that does not follow."""
    for number, seat in enumerate(replay.seats):
        if seat.seed != chance.bot_seed(replay.key, number):
            raise Disagreement(None, f"the seed of seat {number} does not follow from the deal's key")
    ruled_out = -1
    in_play = False
    for move, recorded in enumerate(replay.entries, start=1):
        _check_facts(move, recorded)
        if not in_play and recorded.question_id == 0 and recorded.reply.failure is not None:
            if not ruled_out < recorded.seat < len(replay.seats):
                raise Disagreement(move, f"seat {recorded.seat} cannot forfeit here")
            ruled_out = recorded.seat
            question, derived = None, umpire.rule_out(recorded.seat, recorded.reply)
        else:
            in_play = True
            if (question := umpire.next_question()) is None:
                raise Disagreement(move, "the game was already over")
            try:
                derived = umpire.rule(question.turn.seat, recorded.reply)
            except ValueError as error:
                raise Disagreement(move, str(error)) from None
        if derived != recorded:
            raise Disagreement(move, _difference(recorded, derived, umpire))
        yield RetracedMove(move, question, derived)

    if (question := umpire.next_question()) is not None:
        problem = f"it is missing: the game goes on with a question to seat {question.turn.seat}"
        raise Disagreement(len(replay.entries) + 1, problem)
    result = umpire.result
    claims = {"score": (replay.scores, result.scores), "place": (replay.places, result.places)}
    for name, (stored, own) in claims.items():
        for number, (said, found) in enumerate(zip(stored, own, strict=True)):
            if said != found:
                raise Disagreement(
                    None, f"seat {number}'s {name} is given as {said:g}, but the rules give {found:g}"
                )


def verify(replay: GameRecord) -> Umpire:
    """The umpire at the end of the game. Raises Disagreement."""
    umpire = replay.new_umpire()
    for _ in retrace(replay, umpire):
        pass
    return umpire


def _check_facts(move: int, entry: RuledReply) -> None:
    reply = entry.reply
    if reply.charged_us > reply.measured_us:
        problem = (
            f"{duration(reply.charged_us)} is charged, but only {duration(reply.measured_us)} was measured"
        )
        raise Disagreement(move, problem)
    if reply.failure is not None and reply.move is not None:
        raise Disagreement(move, "it holds both a move and a failure")
    if reply.failure is not None and reply.failure.cause in _DERIVED_CAUSES:
        raise Disagreement(move, f"{reply.failure.cause} is no failure of a process or a stream")


def _difference(recorded: RuledReply, derived: RuledReply, umpire: Umpire) -> str:
    labels = {
        "seat": "the seat",
        "question_id": "the question's number",
        "ruling": "the ruling",
        "cause": "the cause",
        "bank_us": "the bank left, in microseconds,",
        "stamp_us": "the stamp, in microseconds,",
    }
    field = next(name for name in labels if getattr(recorded, name) != getattr(derived, name))
    said, found = (
        "none" if (value := getattr(entry, field)) is None else value for entry in (recorded, derived)
    )
    why = f": {umpire.incidents[-1].explanation}" if derived.cause and field in ("ruling", "cause") else ""
    return f"{labels[field]} is given as {said}, but the rules give {found}{why}"
