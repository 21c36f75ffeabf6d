"""What the referee tells a bot, apart from questions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from pitspit_sdk.games.machine import Event
from pitspit_sdk.games.options import Options, between

PROTOCOL_VERSION = 1
MAX_NOTE = 500
_HOUR_MS = 3_600_000


@dataclass(frozen=True, kw_only=True)
class TimeLimits(Options):
    """The `time.` settings. docs/reference/settings.md explains each one."""

    start_ms: int = between(1, _HOUR_MS, default=20_000)
    ready_ms: int = between(1, _HOUR_MS, default=5000)
    move_ms: int = between(1, _HOUR_MS, default=1000)
    bank_ms: int = between(0, _HOUR_MS, default=2000)
    grace_ms: int = between(0, _HOUR_MS, default=5000)
    strikes: int = between(1, 1000, default=3)


class Ruling(StrEnum):
    """What the umpire decided about a message or an answer from a bot."""

    ACCEPTED = auto()
    DISCARDED = auto()
    STRIKE = auto()
    FORFEIT = auto()


class Cause(StrEnum):
    """The reason for a ruling against a bot. proto/pitspit/v1/referee.proto says what each one means."""

    ILLEGAL_MOVE = auto()
    TIMEOUT = auto()
    STRAY_MESSAGE = auto()
    FLOOD = auto()
    HUNG = auto()
    NO_GREETING = auto()
    BAD_GREETING = auto()
    NOT_READY = auto()
    CRASH = auto()
    STREAM_CLOSED = auto()
    OVERSIZED_MESSAGE = auto()
    UNREADABLE_MESSAGE = auto()
    MEMORY_LIMIT = auto()
    PROCESS_LIMIT = auto()
    WITHDRAWN = auto()


@dataclass(frozen=True)
class GameStart:
    """Tells your bot that a game is about to begin. `rules` is a `pits.Rules` or a `spit.Rules`."""

    game: str
    seat: int
    seed: int
    rules: Options
    limits: TimeLimits
    params: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Fault:
    """A ruling against your bot, such as a strike for an illegal move.

    `strikes` is how many strikes it has in this game so far. `cause` is None if the referee is newer than
    this SDK and gives a cause that the SDK does not know.
    """

    question_id: int
    ruling: Ruling
    cause: Cause | None
    explanation: str
    strikes: int

    def __str__(self) -> str:
        return f"{self.ruling}: {self.explanation}"


@dataclass(frozen=True)
class GameEnd:
    """The result of a game: the scores and places by seat, and the events since your last question."""

    scores: tuple[float, ...]
    places: tuple[int, ...]
    events: tuple[Event, ...]


def truncate_note(text: str) -> str:
    """Cut a note to the limit, and replace any half of a surrogate pair, which UTF-8 cannot hold."""
    if len(text) > MAX_NOTE:
        text = text[: MAX_NOTE - 1] + "…"
    return text.encode(errors="replace").decode()
