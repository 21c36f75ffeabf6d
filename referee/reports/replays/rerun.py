"""Sending a bot the messages that one seat got, and comparing its answers with the recorded ones."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pitspit_sdk.protocol.messages import Ruling
from referee.bots.runtime.log import log_tail
from referee.common.text import counted, duration, printable
from referee.games.as_json import as_json_value
from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import RetracedMove, retrace
from referee.games.rulings.records import Reply
from referee.play.table.player import Player
from referee.play.table.table import Table
from referee.play.workers.job import Job, OnResult

RERUN = "rerun"


@dataclass(frozen=True)
class Deviation:
    """An answer that differs from the recorded one."""

    step: RetracedMove | None
    """None for the start of the game."""
    reply: Reply


@dataclass
class Rerun:
    """What a rerun found."""

    answered: int = 0
    differences: list[Deviation] = field(default_factory=list)
    breakdown: Deviation | None = None
    """The failure or the silence that cut the rerun short."""

    bot: str = ""
    log: str = ""
    """The end of its log, after a breakdown."""
    log_file: Path | None = None

    @property
    def same(self) -> bool:
        return not self.differences and self.breakdown is None


@dataclass(frozen=True)
class RerunJob(Job):
    """The job that runs one bot on one seat of a replay."""

    replay: GameRecord
    seat: int

    async def run(self, table: Table, report: OnResult) -> None:
        (entry,) = self.entries
        ended_well = False
        unclocked = table.config.unclocked or entry.is_guest
        player = table.with_config(unclocked=unclocked).player(entry, RERUN)
        try:
            outcome = await rerun(self.replay, self.seat, player, clocked=not unclocked)
            ended_well = outcome.breakdown is None
        finally:
            await player.close(ended_well)
        log = "" if ended_well else log_tail(table.log_path(entry.name, RERUN))
        report(replace(outcome, bot=entry.name, log=log))


async def rerun(replay: GameRecord, seat: int, player: Player, clocked: bool = True) -> Rerun:
    """Ask a player every question that a seat was asked, and compare the answers.

    The game goes on as it was recorded, whatever the player answers, so a later crash can still be reached.
    If `clocked` is false, the player may take any time. Its questions still give the recorded time left.
    """
    umpire = replay.new_umpire()
    outcome = Rerun()
    reply = await player.begin(replay.game_id, umpire.start_notice(seat))
    if reply.failure is not None:
        return Rerun(breakdown=Deviation(None, reply))
    for step in retrace(replay, umpire):
        if step.entry.seat != seat:
            continue
        if step.question is None:
            # It is ready now, where the recorded bot was not, and that seat was sent nothing more.
            return Rerun(differences=[Deviation(step, reply)])
        question = step.question if clocked else replace(step.question, timeout_us=None)
        reply = await player.ask(question)
        if reply.move is None:
            outcome.breakdown = Deviation(step, reply)
            return outcome
        outcome.answered += 1
        if reply.move != step.entry.reply.move:
            outcome.differences.append(Deviation(step, reply))
        for notice in umpire.fault_notices(step.entry):
            player.notify_fault(notice)
        if step.entry.ruling is Ruling.FORFEIT:
            return outcome
    player.end(umpire.end_notice(seat))
    return outcome


def rerun_lines(outcome: Rerun) -> list[str]:
    """Return what a rerun found, as lines for a terminal."""
    name = outcome.bot
    if outcome.same:
        return [f"{name} gave the recorded answer to every question ({outcome.answered:,} of them)."]
    lines = []
    if outcome.differences:
        first = outcome.differences[0]
        answer = "was ready" if first.reply.move is None else f"answered {first.reply.move}"
        lines += [f"The first difference is at {_where(first)}.", f"  recorded: {_recorded(first)}"]
        lines.append(f"  now:      {answer}")
        if outcome.answered:
            lines.append(
                f"Differences: {len(outcome.differences):,} in {counted(outcome.answered, 'answer')}."
            )
    last = outcome.breakdown
    if last is not None:
        lines.append(f"At {_where(last)}, {name} {_breakdown_text(last.reply)}.")
        if last.step is not None:
            lines.append(f"  recorded: {_recorded(last)}")
        if not outcome.differences and outcome.answered:
            lines.append(f"Before that, {counted(outcome.answered, 'answer')} matched the record.")
    return [printable(line) for line in lines]


def rerun_json(outcome: Rerun) -> dict[str, Any]:
    """Return what a rerun found, as JSON values."""

    def deviation_json(deviation: Deviation) -> dict[str, Any]:
        step = deviation.step
        reply = deviation.reply
        return {
            "move": step.move if step else None,
            "recorded": as_json_value(step.entry.reply.move) if step else None,
            "sent": as_json_value(reply.move),
        }

    last = outcome.breakdown
    return {
        "bot": outcome.bot,
        "same": outcome.same,
        "answered": outcome.answered,
        "differences": [deviation_json(deviation) for deviation in outcome.differences],
        "breakdown": {**deviation_json(last), "fault": _breakdown_text(last.reply)} if last else None,
        "log": outcome.log,
        "log_file": str(outcome.log_file) if outcome.log_file else None,
    }


def _breakdown_text(reply: Reply) -> str:
    return reply.failure.detail if reply.failure else f"gave no answer in {duration(reply.charged_us)}"


def _where(deviation: Deviation) -> str:
    step = deviation.step
    if step is None or step.question is None:
        return "the start of the game"
    return f"move {step.move} (its question {step.question.number})"


def _recorded(deviation: Deviation) -> str:
    assert deviation.step is not None
    reply = deviation.step.entry.reply
    return _breakdown_text(reply) if reply.move is None else f"answered {reply.move}"
