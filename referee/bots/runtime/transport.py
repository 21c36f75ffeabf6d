"""The interface of a transport, which carries messages between the referee and one bot.

There are two transports: `GrpcTransport`, and `LineTransport` for JSON lines.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from referee.games.rulings.records import Failure

MAX_MESSAGE_BYTES = 64 * 1024
# Most answers come almost at once, and a table has nothing else to do meanwhile. So a first wait of up to
# this length blocks the thread, which avoids trio's overhead.
BLOCKING_WAIT_S = 0.005
STREAM_CLOSED = Failure(Cause.STREAM_CLOSED, "closed its stream")


@dataclass(slots=True)
class Arrival:
    """Something that a transport has received from its bot."""

    received_at: float
    """When it arrived, by `time.monotonic`."""
    content: Any
    """A Failure, or a message to pass to the same transport's `is_reply`, `move_in` and `note_in`."""
    shares_line: bool = False
    """Whether there was other text on its line. If so, it may be only a print that quotes a reply."""


@dataclass(frozen=True)
class MessageEncoder:
    """The functions that encode the referee's messages for one transport. Each takes the game's id first."""

    start: Callable[[int, GameStart], bytes]
    question: Callable[[int, int, Turn], bytes]
    """Its second argument is the question's id."""
    fault: Callable[[int, Fault], bytes]
    end: Callable[[int, GameEnd, Options | None], bytes]
    """Its last argument is the game's rules."""


class Transport(ABC):
    """Sends messages to one bot, and receives its replies."""

    encoder: MessageEncoder
    has_hello: bool
    """Whether the bot begins with a `hello` message. If not, its first `ready` is its greeting."""
    games: tuple[str, ...] = ()
    """The games that the bot named in its `hello`."""
    shared_line_wait_us = 0
    """After a reply that shares its line with a print, how long to wait for a reply on a line by itself."""

    @abstractmethod
    def send(self, encoded: bytes) -> None:
        """Send an encoded message. This never waits for the bot."""

    @abstractmethod
    async def receive(self, seconds: float, *, may_block: bool = False) -> Arrival | None:
        """Return the next arrival, or None if there is none within `seconds`.

        Pass `may_block` when one is likely very soon. A short wait may then block the thread.
        """

    @abstractmethod
    def is_reply(self, message: Any, kind: str, game_id: int, question_id: int) -> bool:
        """Return whether this message is the awaited reply. `kind` is "hello", "ready" or "answer"."""

    @abstractmethod
    def move_in(self, answer: Any, turn: Turn) -> Move:
        """Return the move in an answer. It may be illegal or malformed, which is for the umpire to judge."""

    @abstractmethod
    def note_in(self, answer: Any) -> str:
        """Return the bot's note in an answer, cut to the allowed length, or "" if there is none."""

    @abstractmethod
    def end_stream(self) -> None:
        """Tell the bot that there are no more games."""

    @abstractmethod
    def close(self) -> None:
        """End the stream, and release everything that the transport holds."""

    def record_shared_line(self, was_reply: bool) -> None:  # noqa: B027
        """Record whether the last shared line turned out to be the bot's reply, or only a print."""

    def take_print_flag(self) -> bool:
        """Return whether the transport itself has written to the bot's log since the last call."""
        return False

    def end_game(self) -> None:  # noqa: B027
        """Write to the log what the bot has printed so far."""

    def begin_game(self, log: Path, replay_name: str) -> None:  # noqa: B027
        """Record what the bot prints from now on under this game, and in this log."""

    def no_reply_hint(self) -> str:
        """Return a sentence about the likely mistake of a bot that did not reply, or "" if none shows.

        Call this after `close`.
        """
        return ""
