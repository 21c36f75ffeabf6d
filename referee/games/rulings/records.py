"""The values that the umpire takes and gives: questions, replies, rulings and incidents."""

from dataclasses import dataclass, field

from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.games.options import Options, between
from pitspit_sdk.protocol.messages import Cause, Ruling

FORFEITS_TO_WITHDRAW = 3
"""After this many forfeits in a row, a bot forfeits the rest of its batch without being asked."""


@dataclass(frozen=True, kw_only=True)
class ResourceLimits(Options):
    """The limits on one bot, together with all its child processes."""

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
    """A question that the umpire wants a seat to answer."""

    number: int
    """Each seat has its own count, because gaps in a shared count would show who could not play."""
    turn: Turn
    timeout_us: int | None
    """How long to wait for the answer, including the grace period. None for a seat with no clock."""
    strays_allowed: int
    """How many more stray messages the bot may send. A stray message answers no open question."""


@dataclass(slots=True)
class Reply:
    """What happened while the referee waited for one answer.

    If it has no move and no failure, the wait timed out.
    """

    move: Move | None = None
    failure: Failure | None = None
    measured_us: int = 0
    """The time from the question to the answer."""
    charged_us: int = 0
    """The part of the measured time that counts against the bot."""
    strays: int = 0
    note: str = field(default="", compare=False)
    """The bot's note on its answer. It affects no ruling, and is not stored in the replay."""
    printed: str = field(default="", compare=False)
    """What the bot printed since its last reply. Like the note, it is not stored in the replay."""


@dataclass(slots=True)
class RuledReply:
    """A recorded move: a reply and the ruling on it, as a replay stores them."""

    seat: int
    question_id: int
    """The question's number, or 0 for a failure before the first question."""
    reply: Reply
    ruling: Ruling
    cause: Cause | None
    bank_us: int
    """What is left in the seat's time bank afterwards."""
    stamp_us: int
    """When the move lands on the game clock. It is 0 for a forfeit, and in a game that has no such clock."""


@dataclass(frozen=True, slots=True)
class Incident:
    """A strike or a forfeit. It follows from the recorded moves, so a replay does not store it."""

    move_index: int
    """The index of its recorded move, from 0."""
    seat: int
    ruling: Ruling
    cause: Cause
    explanation: str
    made: Move | None
    """The move that the referee made for the seat after a strike."""
