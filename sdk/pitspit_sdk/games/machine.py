"""What all games share.

A game is a state machine. Until it has a result, at least one seat is being asked. Every event is public, so
that any seat may be sent any event. A refused move changes nothing.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from pitspit_sdk.games import chance
from pitspit_sdk.games.options import Options

RULES_VERSION = 1


class IllegalMove(ValueError):
    """The move is not legal. The message says why."""


class Move:
    """A move in any game. It prints as people write it."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


class Event:
    """Something that happened in sight of every seat."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Malformed(Move):
    """An answer that is no move in any position. `wire` keeps it for the replay."""

    reason: str
    wire: bytes = b""

    def __str__(self) -> str:
        return f"no valid move ({self.reason})"


@dataclass(frozen=True, slots=True)
class Forfeit(Event):
    seat: int


@dataclass(frozen=True, slots=True)
class Result:
    """Scores and places by seat, and why the game ended."""

    scores: tuple[float, ...]
    places: tuple[int, ...]
    reason: str


def places_by(standing: Sequence[float]) -> tuple[int, ...]:
    """Places from 1, highest first; equals share one."""
    return tuple(1 + sum(other > own for other in standing) for own in standing)


@dataclass(slots=True)
class Turn:
    """A question to one seat. Each game adds what that seat sees."""

    seat: int
    legal: tuple[Move, ...]
    events: tuple[Event, ...]
    time_left_ms: int
    rules: Options


RulesT = TypeVar("RulesT", bound=Options)
Watcher = Callable[[Any, Event], None]


class Machine(ABC, Generic[RulesT]):
    name: ClassVar[str]
    seats: ClassVar[int]
    rules_type: ClassVar[type[Options]]

    def __init__(self, key: bytes, rules: RulesT, watcher: Watcher | None = None) -> None:
        """`watcher` is called with the game and each event, when the state shows that event's effect."""
        self._prepare(key, rules, watcher)
        self._begin()

    @classmethod
    def new(cls, seed: str | int | None = None, rules: RulesT | None = None) -> Self:
        """A game at its first question. A seed deals what `pitspit play --seed` deals; none, any cards."""
        if not isinstance(rules, cls.rules_type | None):
            raise TypeError(f"rules must be a {cls.name}.Rules, not {rules!r}")
        secret = chance.secret_from(None if seed is None else str(seed))
        return cls(chance.deal_key(secret, cls.name, 0, 0), rules or cast(RulesT, cls.rules_type()))

    def _prepare(self, key: bytes, rules: RulesT, watcher: Watcher | None) -> None:
        self.rules = rules
        self.events: list[Event] = []
        self.result: Result | None = None
        self.forfeited: tuple[int, ...] = ()
        self._key = key
        self._watcher = watcher
        self._open: dict[int, tuple[Move, ...]] = {}
        self._seen = [0] * self.seats

    @property
    def asking(self) -> tuple[int, ...]:
        """The seats whose answers the game needs now. Empty once it is over."""
        return tuple(self._open)

    def legal(self, seat: int) -> tuple[Move, ...]:
        return self._open.get(seat, ())

    def unseen(self, seat: int) -> tuple[Event, ...]:
        """The events since this seat's last question."""
        return tuple(self.events[self._seen[seat] :])

    def refusal(self, seat: int, move: Move) -> str | None:
        """Why this seat may not make this move now, or None if it may."""
        if move in self._open.get(seat, ()):
            return None
        if seat not in self._open:
            return f"seat {seat} is not being asked"
        return move.reason if isinstance(move, Malformed) else self._why_not(seat, move)

    def answer(self, seat: int, move: Move, thinking_us: int = 0) -> None:
        """Take a seat's move, and play on until another answer is needed. Raises IllegalMove."""
        if (refusal := self.refusal(seat, move)) is not None:
            raise IllegalMove(refusal)
        self.accept(seat, move, thinking_us)

    def accept(self, seat: int, move: Move, thinking_us: int) -> None:
        """Like `answer`, for a move that `refusal` has already passed."""
        self._close(seat)
        self._take(seat, move, thinking_us, struck=False)

    def strike(self, seat: int, thinking_us: int = 0) -> Move:
        """Move for a seat whose answer was struck, and return that move."""
        move = self._fallback(self._close(seat))
        self._take(seat, move, thinking_us, struck=True)
        return move

    def copy(self) -> Self:
        """The same position, to play on apart from this one."""
        twin = copy.copy(self)
        vars(twin).update({name: _copy_containers(value) for name, value in vars(self).items()})
        twin._watcher = None
        return twin

    def _close(self, seat: int) -> tuple[Move, ...]:
        self._seen[seat] = len(self.events)
        return self._open.pop(seat)

    def _emit(self, event: Event) -> None:
        self.events.append(event)
        if self._watcher is not None:
            self._watcher(self, event)

    def _mark_forfeits(self, seats: Sequence[int]) -> None:
        for seat in seats:
            self.forfeited += (seat,)
            self._emit(Forfeit(seat))

    @classmethod
    @abstractmethod
    def top_score(cls, rules: RulesT) -> float:
        """The most that a seat can score in one game."""

    @property
    @abstractmethod
    def stage(self) -> str:
        """Where the game stands, such as "round 3"."""

    @property
    def last_stamp_us(self) -> int:
        """The stamp of the last move taken, in a game that has a game clock."""
        return 0

    @abstractmethod
    def turn(self, seat: int, time_left_ms: int = 0) -> Turn:
        """The open question of this seat or, if it has none, its view with no moves."""

    @abstractmethod
    def forfeit(self, seats: Sequence[int]) -> None:
        """These seats forfeit, all at the same moment."""

    @abstractmethod
    def _begin(self) -> None: ...

    @abstractmethod
    def _take(self, seat: int, move: Move, thinking_us: int, struck: bool) -> None: ...

    @abstractmethod
    def _fallback(self, legal: tuple[Move, ...]) -> Move: ...

    @abstractmethod
    def _why_not(self, seat: int, move: Move) -> str: ...


def _copy_containers(value: Any) -> Any:
    """Copy lists and dicts; what they finally hold is immutable."""
    if isinstance(value, list):
        return (
            [_copy_containers(item) for item in value] if value and isinstance(value[0], list) else [*value]
        )
    return dict(value) if isinstance(value, dict) else value
