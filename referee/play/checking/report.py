"""The report of a check. The field names here are the keys of `pitspit check --json`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from pitspit_sdk.games.machine import Turn
from referee.bots.packages.entry import Entry, LeftOut
from referee.common.errors import InputError
from referee.games.catalog import GUIDES
from referee.games.settings.values import Settings
from referee.play.table.human import seat_names

StepStatus = Literal["pass", "fail", "not_reached", "skipped"]

# The names of the steps. They are stored and printed as JSON, so they must not change.
BUILDS = "builds"
STARTS = "starts"
GREETS = "greets"
PLAYS = "plays whole games"
ANSWERS = "answers every kind of question"
PLAYS_AGAIN = "plays a second game in one process"
IN_TIME = "stays in time"
EXITS = "exits cleanly"
GAME_STEPS = (STARTS, GREETS, PLAYS, ANSWERS, PLAYS_AGAIN, IN_TIME, EXITS)

_MAX_GAME_EVENTS_SHOWN = 6
_MAX_MOVES_SHOWN = 12


@dataclass
class CheckStep:
    """The result of one step of a check."""

    step: str
    game: str | None
    """None for the build, which all games share."""
    status: StepStatus = "not_reached"
    """`skipped` means that the step does not apply, such as the time step when the clock is off."""
    detail: str = ""
    question: str | None = None
    """The question at which the bot failed, if it failed at one."""
    answer: str | None = None
    ruling: str | None = None
    log: str | None = None
    """The end of what the bot or its build printed. This text is untrusted."""


@dataclass(frozen=True)
class ThinkingStats:
    """How long a bot took to answer in Pits or in Spit, beside the limits."""

    game: str
    answers: int
    p50_ms: float
    p90_ms: float
    p99_ms: float
    max_ms: float
    move_ms: int
    bank_ms: int
    over_move_ms: int
    """How many answers took longer than `move_ms`. With the clock on, they used time from the bank."""
    free_ms: int | None
    """How long the bot may think before its move is delayed. None if thinking never delays a move."""
    over_free_ms: int | None
    """How many answers took longer than `free_ms`."""


@dataclass
class CheckReport:
    """Everything that the check of one bot found."""

    bot: str
    author: str = ""
    sha256: str = ""
    steps: list[CheckStep] = field(default_factory=list)
    thinking: list[ThinkingStats] = field(default_factory=list)

    def joined(self, other: "CheckReport") -> "CheckReport":
        """Return this report combined with the same bot's report for another event.

        Raises InputError if the two are about different versions of the bot.
        """
        if other.sha256 != self.sha256:
            raise InputError(f"The files of {self.bot} changed while it was being checked. Try again.")
        # Both reports have a build step. It is listed only once if the two are equal.
        new_steps = [step for step in other.steps if step.game or step not in self.steps]
        return replace(self, steps=self.steps + new_steps, thinking=self.thinking + other.thinking)

    @property
    def failures(self) -> list[CheckStep]:
        """The steps that failed."""
        return [step for step in self.steps if step.status == "fail"]

    @property
    def passed(self) -> bool:
        """Whether every step passed or was skipped."""
        return all(step.status in ("pass", "skipped") for step in self.steps)


def thinking_stats(times_us: Sequence[int], settings: Settings) -> ThinkingStats:
    """Summarise the times that a bot took to answer. There must be at least one."""
    times_ms = sorted(time / 1000 for time in times_us)
    limits = settings.time
    free_ms = GUIDES[settings.game].free_ms(settings.rules)
    return ThinkingStats(
        game=settings.game,
        answers=len(times_ms),
        p50_ms=_percentile(times_ms, 50),
        p90_ms=_percentile(times_ms, 90),
        p99_ms=_percentile(times_ms, 99),
        max_ms=times_ms[-1],
        move_ms=limits.move_ms,
        bank_ms=limits.bank_ms,
        over_move_ms=sum(time > limits.move_ms for time in times_ms),
        free_ms=free_ms,
        over_free_ms=None if free_ms is None else sum(time > free_ms for time in times_ms),
    )


def _percentile(sorted_values: Sequence[float], percent: int) -> float:
    """Return a percentile by the nearest-rank method."""
    rank = math.ceil(len(sorted_values) * percent / 100)
    return sorted_values[rank - 1]


def question_text(game: str, turn: Turn) -> str:
    """Describe a question as a human player would see it: the latest game events, the table, the moves."""
    guide = GUIDES[game]
    names = seat_names(game, turn.seat)
    lines = [guide.describe_event(game_event, names) for game_event in turn.events[-_MAX_GAME_EVENTS_SHOWN:]]
    lines += guide.table_lines(turn, names)
    moves = "; ".join(str(move) for move in turn.legal[:_MAX_MOVES_SHOWN])
    if len(turn.legal) > _MAX_MOVES_SHOWN:
        moves += f"; and {len(turn.legal) - _MAX_MOVES_SHOWN:,} more"
    lines.append(f"Legal: {moves}")
    return "\n".join(line.rstrip() for line in lines)


def failed_build_report(left_out: LeftOut, entry: Entry | None, games: Sequence[Settings]) -> CheckReport:
    """Return the report for a bot that could not be built. `entry` is None if its files could not be read."""
    build_step = CheckStep(BUILDS, game=None, status="fail", detail=left_out.reason)
    report = CheckReport(left_out.name, steps=[build_step])
    if entry is not None:
        build_step.log = left_out.output
        report.author = entry.author
        report.sha256 = entry.sha256
    for settings in games:
        if entry is None or settings.game in entry.games:
            report.steps += [CheckStep(name, settings.game) for name in GAME_STEPS]
    return report
