"""What a check found. The field names are the keys of `pitspit check --json`."""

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

Status = Literal["pass", "fail", "not_reached", "skipped"]

BUILDS = "builds"
STARTS = "starts"
GREETS = "greets"
PLAYS = "plays whole games"
ANSWERS = "answers every kind of question"
PLAYS_AGAIN = "plays a second game in one process"
IN_TIME = "stays in time"
EXITS = "exits cleanly"
GAME_STEPS = (STARTS, GREETS, PLAYS, ANSWERS, PLAYS_AGAIN, IN_TIME, EXITS)

_EVENTS_SHOWN = 6
_MOVES_SHOWN = 12


@dataclass
class CheckStep:
    step: str
    game: str | None
    """None for the build, which all games share."""
    status: Status = "not_reached"
    """`skipped` is for a step that does not apply, such as the time with no clock."""
    detail: str = ""
    question: str | None = None
    answer: str | None = None
    ruling: str | None = None
    log: str | None = None
    """The end of what the bot or its build printed. Untrusted text."""


@dataclass(frozen=True)
class Thinking:
    game: str
    answers: int
    p50_ms: float
    p90_ms: float
    p99_ms: float
    max_ms: float
    move_ms: int
    bank_ms: int
    over_move_ms: int
    """How many answers drew on the bank, or would have."""
    free_ms: int | None
    """None where thinking does not delay a move."""
    over_free_ms: int | None


@dataclass
class CheckReport:
    bot: str
    author: str = ""
    sha256: str = ""
    steps: list[CheckStep] = field(default_factory=list)
    thinking: list[Thinking] = field(default_factory=list)

    def joined(self, other: "CheckReport") -> "CheckReport":
        """With the same bot's check for another event."""
        if other.sha256 != self.sha256:
            raise InputError(f"The files of {self.bot} changed while it was being checked. Try again.")
        further = [step for step in other.steps if step.game or step not in self.steps]
        return replace(self, steps=self.steps + further, thinking=self.thinking + other.thinking)

    @property
    def failures(self) -> list[CheckStep]:
        return [step for step in self.steps if step.status == "fail"]

    @property
    def passed(self) -> bool:
        return all(step.status in ("pass", "skipped") for step in self.steps)


def thinking_of(times_us: Sequence[int], settings: Settings) -> Thinking:
    """Percentiles by nearest rank, of at least one time."""
    times_ms = sorted(time / 1000 for time in times_us)
    p50, p90, p99 = (times_ms[math.ceil(len(times_ms) * percent / 100) - 1] for percent in (50, 90, 99))
    limits, free_ms = settings.time, GUIDES[settings.game].free_ms(settings.rules)
    return Thinking(
        game=settings.game,
        answers=len(times_ms),
        p50_ms=p50,
        p90_ms=p90,
        p99_ms=p99,
        max_ms=times_ms[-1],
        move_ms=limits.move_ms,
        bank_ms=limits.bank_ms,
        over_move_ms=sum(time > limits.move_ms for time in times_ms),
        free_ms=free_ms,
        over_free_ms=None if free_ms is None else sum(time > free_ms for time in times_ms),
    )


def question_text(game: str, turn: Turn) -> str:
    """The latest events, the table and the legal moves, as a person at the table is shown them."""
    guide, names = GUIDES[game], seat_names(game, turn.seat)
    events = [guide.narrate(event, names) for event in turn.events[-_EVENTS_SHOWN:]]
    moves = "; ".join(map(str, turn.legal[:_MOVES_SHOWN]))
    more = f"; and {len(turn.legal) - _MOVES_SHOWN:,} more" if len(turn.legal) > _MOVES_SHOWN else ""
    return "\n".join(map(str.rstrip, [*events, *guide.table_lines(turn, names), f"Legal: {moves}{more}"]))


def unbuilt(absent: LeftOut, entry: Entry | None, games: Sequence[Settings]) -> CheckReport:
    """`entry` is None for a bot whose files could not be read."""
    steps = [CheckStep(BUILDS, None, "fail", absent.reason, log=absent.output if entry else None)]
    played = [each.game for each in games if entry is None or each.game in entry.games]
    steps += [CheckStep(name, game) for game in played for name in GAME_STEPS]
    return CheckReport(absent.name, entry.author if entry else "", entry.sha256 if entry else "", steps)
