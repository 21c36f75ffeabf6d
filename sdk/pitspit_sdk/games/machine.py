"""The state machine that every game is built on, and the values that all games share.

A game is always waiting for answers, or over. It is driven like this:
- `asking` names the seats that have an open question, and `turn(seat)` gives that question.
- `answer(seat, move)` closes the question and makes the move. `strike(seat)` makes a fallback move instead.
- The game then plays on by itself, until it needs another answer or has a `result`.

Whatever happens on the way is appended to `events`. Each question carries the events since that seat's last
one. A game subclasses `GameStateMachine` and fills in the abstract methods. It opens a question by putting
the seat's legal moves in `_open`. Time limits and counting strikes are the job of the referee's umpire.

Invariants:
- Until the game has a result, at least one seat is being asked.
- Every event is public, so any seat may be sent any event.
- A refused move changes nothing.
- All randomness comes from the key. The same key, rules, answers and thinking times give the same game.
- The state is immutable values, in lists and dicts. `copy` relies on that.

Bots may save a game with pickle, so renaming an attribute, even a private one, breaks their saved games.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from pitspit_sdk.games import chance
from pitspit_sdk.games.options import Options

RULES_VERSION = 1
_CONTAINERS = frozenset((list, dict))


class IllegalMove(ValueError):
    """The move is not legal. The message says why."""


class Move:
    """A move in any game. It prints as people write it."""

    __slots__ = ()
    rule_keys: ClassVar[tuple[str, ...]] = ()
    """The names of its methods that take the rules. A bot is sent their results with the move's fields."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self}>"


class Event:
    """Something that happened in a game. Every seat sees every event."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Malformed(Move):
    """An answer that is not a valid move in any position. `wire` keeps its bytes for the replay."""

    reason: str
    wire: bytes = b""

    def __str__(self) -> str:
        return f"no valid move ({self.reason})"


@dataclass(frozen=True, slots=True)
class Forfeit(Event):
    """A seat forfeited the game."""

    seat: int


@dataclass(frozen=True, slots=True)
class Result:
    """The result of a game: the scores and places by seat, and why the game ended."""

    scores: tuple[float, ...]
    places: tuple[int, ...]
    reason: str


def unfrozen(frozen_type: Any) -> Any:
    """Return a class with the same slots as this frozen dataclass, whose objects can be changed.

    A frozen dataclass is slow to create. It is four times quicker to fill in an object of this class, and
    then to set its `__class__` to the frozen one.
    """
    name = f"Unfrozen{frozen_type.__name__}"
    return type(name, frozen_type.__bases__, {"__slots__": frozen_type.__slots__})


def is_among(move: object, moves: Sequence[Move]) -> bool:
    """Return `move in moves`. This is much quicker when the move is one of those very objects."""
    for other in moves:
        if other is move:
            return True
    return move in moves


def places_from_scores(scores: Sequence[float]) -> tuple[int, ...]:
    """Return each seat's place, from 1 for the highest score. Seats with equal scores share a place."""
    places = []
    for score in scores:
        seats_ahead = sum(other > score for other in scores)
        places.append(seats_ahead + 1)
    return tuple(places)


@dataclass(slots=True)
class Turn:
    """A question to one seat. Each game adds what that seat sees."""

    seat: int
    """Your seat, from 0."""
    legal: tuple[Move, ...]
    """The moves that you may make. Return one of them."""
    events: tuple[Event, ...]
    """Everything that happened since your last question."""
    time_left_ms: int
    """The time allowed for this answer, including your time bank."""
    rules: Options

    def recall(self, previous: Any) -> None:
        """Fill in the fields that are not sent, because they follow from earlier events.

        `previous` is the seat's previous question in this game, or None. Such fields have `compare=False`.
        """


RulesT = TypeVar("RulesT", bound=Options)
Watcher = Callable[[Any, Event], None]


class GameStateMachine(ABC, Generic[RulesT]):
    """The base class of a game: its state, its open questions and its events."""

    name: ClassVar[str]
    seats: ClassVar[int]
    rules_type: ClassVar[type[Options]]

    def __init__(self, key: bytes, rules: RulesT, watcher: Watcher | None = None) -> None:
        """Deal the cards from `key`, and play on to the first question.

        `watcher` is called with the game and each event, at the moment when the state shows that event's
        effect.
        """
        self._init_state(key, rules, watcher)
        self._start_game()

    @classmethod
    def new(cls, seed: str | int | None = None, rules: RulesT | None = None) -> Self:
        """Return a new game, at its first question.

        With a seed, the cards are the same as `pitspit play --seed` deals. Without one, they are random.
        """
        if rules is None:
            rules = cast(RulesT, cls.rules_type())
        elif not isinstance(rules, cls.rules_type):
            raise TypeError(f"rules must be a {cls.name}.Rules, not {rules!r}")
        secret = chance.secret_from_seed(None if seed is None else str(seed))
        key = chance.deal_key(secret, cls.name, table=0, deal=0)
        return cls(key, rules)

    def _init_state(self, key: bytes, rules: RulesT, watcher: Watcher | None) -> None:
        """Create every attribute, without dealing. A game's `imagine` calls this instead of `__init__`."""
        self.rules = rules
        self.events: list[Event] = []
        self.result: Result | None = None
        self.forfeited: tuple[int, ...] = ()
        self._key = key
        self._watcher = watcher
        self._open: dict[int, tuple[Move, ...]] = {}  # The legal moves of each seat that is being asked.
        self._seen = [0] * self.seats  # How many events each seat had seen at its last question.

    @property
    def asking(self) -> tuple[int, ...]:
        """The seats whose answers the game needs now. Empty once it is over."""
        return tuple(self._open)

    def legal(self, seat: int) -> tuple[Move, ...]:
        """Return the moves that this seat may make now. A seat that is not being asked has none."""
        return self._open.get(seat, ())

    def unseen(self, seat: int) -> tuple[Event, ...]:
        """Return the events since this seat's last question."""
        return tuple(self.events[self._seen[seat] :])

    def refusal(self, seat: int, move: Move) -> str | None:
        """Return why this seat may not make this move now, or None if it may."""
        legal = self._open.get(seat)
        if legal is None:
            return f"seat {seat} is not being asked"
        if is_among(move, legal):
            return None
        if isinstance(move, Malformed):
            return move.reason
        return self._explain_illegal(seat, move)

    def answer(self, seat: int, move: Move, thinking_us: int = 0) -> None:
        """Make a seat's move, and play on until another answer is needed. Raises IllegalMove."""
        refusal = self.refusal(seat, move)
        if refusal is not None:
            raise IllegalMove(refusal)
        self.accept(seat, move, thinking_us)

    def accept(self, seat: int, move: Move, thinking_us: int) -> None:
        """Make a move as `answer` does, but without checking it. `refusal` must have returned None for it."""
        self._close_question(seat)
        self._take_move(seat, move, thinking_us, False)

    def strike(self, seat: int, thinking_us: int = 0) -> Move:
        """Make the fallback move for a seat that got a strike, and return that move."""
        legal = self._close_question(seat)
        move = self._fallback_move(legal)
        self._take_move(seat, move, thinking_us, struck=True)
        return move

    def copy(self) -> Self:
        """Return a copy of the game. Moves that you make in the copy do not change this game."""
        duplicate = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(duplicate, name, _copy_containers(value) if type(value) in _CONTAINERS else value)
        duplicate._watcher = None
        return duplicate

    def _close_question(self, seat: int) -> tuple[Move, ...]:
        """Close a seat's open question, and return the legal moves that it had."""
        self._seen[seat] = len(self.events)
        return self._open.pop(seat)

    def _emit(self, event: Event) -> None:
        """Record an event, and pass it to the watcher. The state must already show its effect."""
        self.events.append(event)
        if self._watcher is not None:
            self._watcher(self, event)

    def _mark_forfeits(self, seats: Sequence[int]) -> None:
        """Add these seats to `forfeited`, with an event for each."""
        for seat in seats:
            self.forfeited += (seat,)
            self._emit(Forfeit(seat))

    @classmethod
    @abstractmethod
    def top_score(cls, rules: RulesT) -> float:
        """Return the most that a seat can score in one game."""

    @property
    @abstractmethod
    def stage(self) -> str:
        """How far the game has got, such as "round 3"."""

    @property
    def last_stamp_us(self) -> int:
        """When the latest move lands on the game clock. It is 0 in a game that has no such clock."""
        return 0

    @abstractmethod
    def turn(self, seat: int, time_left_ms: int = 0) -> Turn:
        """Return this seat's question. A seat that is not being asked gets its view, with no legal moves."""

    @abstractmethod
    def forfeit(self, seats: Sequence[int]) -> None:
        """Make these seats forfeit, all at the same moment."""

    @abstractmethod
    def _start_game(self) -> None:
        """Deal the cards, and play on to the first question."""

    @abstractmethod
    def _take_move(self, seat: int, move: Move, thinking_us: int, struck: bool) -> None:
        """Make a legal move for a seat whose question was just closed, and play on to the next question."""

    @abstractmethod
    def _fallback_move(self, legal: tuple[Move, ...]) -> Move:
        """Return the move that is made for a seat that gave no usable answer."""

    @abstractmethod
    def _explain_illegal(self, seat: int, move: Move) -> str:
        """Return why a move is illegal for a seat that is being asked.

        This text is stored with results, and `verify` derives it again, so it must not be reworded.
        """


def _copy_containers(value: Any) -> Any:
    """Copy a dict, a list, or nested lists. The values inside them are immutable, so they are shared."""
    if isinstance(value, list):
        if value and isinstance(value[0], list):
            return [_copy_containers(item) for item in value]
        return [*value]
    if isinstance(value, dict):
        return dict(value)
    return value
