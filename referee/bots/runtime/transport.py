"""What the table needs of a link to a bot, whether that is gRPC or JSON lines."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from referee.games.rulings.records import Failure

MAX_MESSAGE_BYTES = 64 * 1024
# Most answers come at once. A table has nothing else to do, so it waits for those without trio's overhead.
BLOCKING_WAIT_S = 0.005
CLOSED = Failure(Cause.STREAM_CLOSED, "closed its stream")


@dataclass(slots=True)
class Arrival:
    at: float
    content: Any
    """A Failure, or a message for the link's own `is_reply` and `move_in`."""
    shares_line: bool = False
    """Whether other text was on its line. Then it may be only a print that quotes a reply."""


@dataclass(frozen=True)
class Dialect:
    """Each encodes a message, and takes the game's id first."""

    start: Callable[[int, GameStart], bytes]
    question: Callable[[int, int, Turn], bytes]
    fault: Callable[[int, Fault], bytes]
    end: Callable[[int, GameEnd], bytes]


class Transport(ABC):
    dialect: Dialect
    has_hello: bool
    """Without one, the bot's first `ready` is its greeting."""
    games: tuple[str, ...] = ()
    """Those that the bot named in a hello."""
    own_line_wait_us = 0
    """After a reply that shares its line, how long to wait for one on a line of its own."""

    @abstractmethod
    def send(self, wire: bytes) -> None:
        """It never waits for the bot."""

    @abstractmethod
    async def receive(self, seconds: float, *, at_once: bool = False) -> Arrival | None:
        """The next arrival, or None after `seconds`. `at_once` says that one is likely very soon."""

    @abstractmethod
    def is_reply(self, message: Any, wanted: str, game_id: int, question_id: int) -> bool:
        """`wanted` is hello, ready or answer."""

    @abstractmethod
    def move_in(self, answer: Any, turn: Turn) -> Move: ...

    @abstractmethod
    def note_in(self, answer: Any) -> str: ...

    @abstractmethod
    def end_stream(self) -> None:
        """Tell the bot that there are no more games."""

    @abstractmethod
    def close(self) -> None: ...

    def settle_shared_line(self, was_reply: bool) -> None:  # noqa: B027
        """Record whether the last shared line turned out to be the bot's reply, or only a print."""

    def take_print_flag(self) -> bool:
        """Say whether the link itself has written to the bot's log since the last call."""
        return False

    def end_game(self) -> None:  # noqa: B027
        """Log what the bot has printed so far."""

    def begin_game(self, log: Path, replay_name: str) -> None:  # noqa: B027
        """From now on, what it prints belongs to this game and this log."""

    def why_silent(self) -> str:
        """After `close`: the likely mistake of a bot that did not reply, as a sentence, if one shows."""
        return ""
