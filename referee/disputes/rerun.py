"""Feed a player the messages that one seat got, and compare its answers with the recorded ones."""

from dataclasses import dataclass, field, replace

from pitspit_sdk._messages import Ruling
from referee.disputes.retrace import Step, retrace
from referee.replay.record import Replay
from referee.rulings.records import Reply
from referee.table.player import Player


@dataclass(frozen=True)
class Deviation:
    step: Step | None
    """None for the start of the game."""
    reply: Reply


@dataclass
class Rerun:
    answered: int = 0
    differences: list[Deviation] = field(default_factory=list)
    breakdown: Deviation | None = None
    """The failure or the silence that cut the rerun short."""

    @property
    def same(self) -> bool:
        return not self.differences and self.breakdown is None


async def rerun(replay: Replay, seat: int, player: Player, clocked: bool = True) -> Rerun:
    """The game goes on as recorded whatever the player answers, so a later crash can still be reached.

    Without `clocked` the player may take any time, though its questions still give the recorded time left.
    """
    umpire, outcome = replay.new_umpire(), Rerun()
    reply = await player.begin(replay.game_id, umpire.start_notice(seat))
    if reply.failure is not None:
        return Rerun(breakdown=Deviation(None, reply))
    for step in retrace(replay, umpire):
        if step.entry.seat != seat:
            continue
        if step.question is None:
            # It is ready now, where the recorded bot was not, and that seat was sent nothing more.
            return Rerun(differences=[Deviation(step, reply)])
        reply = await player.ask(step.question if clocked else replace(step.question, patience_us=None))
        if reply.move is None:
            outcome.breakdown = Deviation(step, reply)
            return outcome
        outcome.answered += 1
        if reply.move != step.entry.reply.move:
            outcome.differences.append(Deviation(step, reply))
        for notice in umpire.fault_notices(step.entry):
            player.tell(notice)
        if step.entry.ruling is Ruling.FORFEIT:
            return outcome
    player.end(umpire.end_notice(seat))
    return outcome
