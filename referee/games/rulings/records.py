"""What goes into a ruling, and what comes out."""

from dataclasses import dataclass, field

from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.games.options import Options, between
from pitspit_sdk.protocol.messages import Cause, Ruling

FORFEITS_TO_WITHDRAW = 3
"""After this many forfeits in a row, a bot forfeits the rest of its batch without being asked."""


@dataclass(frozen=True, kw_only=True)
class ResourceLimits(Options):
    """For one bot with all its children."""

    memory_mb: int = between(16, 1_048_576, default=1024)
    processes: int = between(1, 4096, default=16)
    threads: int = between(16, 65_536, default=256)
    log_kb: int = between(16, 1_048_576, default=256)


@dataclass(frozen=True, slots=True)
class Failure:
    """A failure of a bot's process or stream. `detail` is in the referee's words, never the bot's."""

    cause: Cause
    detail: str


@dataclass(slots=True)
class Question:
    number: int
    """Counts per seat: gaps in a shared count would show who could not play."""
    turn: Turn
    patience_us: int | None
    """How long to wait for the answer, the grace included. None for a seat with no clock."""
    strays_allowed: int


@dataclass(slots=True)
class Reply:
    """The facts of one wait for a bot. With no move and no failure, the patience ran out."""

    move: Move | None = None
    failure: Failure | None = None
    measured_us: int = 0
    charged_us: int = 0
    strays: int = 0
    note: str = field(default="", compare=False)
    """The bot's own. It bears on no ruling, and goes into no replay."""
    printed: str = field(default="", compare=False)
    """What the bot printed since its last reply. Like the note, it goes into no replay."""


@dataclass(slots=True)
class RuledReply:
    """A reply and the ruling on it, as a replay keeps them. Question 0 is a failure before play."""

    seat: int
    question_id: int
    reply: Reply
    ruling: Ruling
    cause: Cause | None
    bank_us: int
    stamp_us: int


@dataclass(frozen=True, slots=True)
class Incident:
    """A strike or a forfeit. It follows from the entries, so a replay does not store it."""

    entry: int
    """Index into the game's entries."""
    seat: int
    ruling: Ruling
    cause: Cause
    explanation: str
    made: Move | None
    """The move that the referee made for the seat after a strike."""
