"""The moves, events and question of Spit. proto/pitspit/v1/spit.proto comments each field."""

from dataclasses import dataclass
from typing import Literal

from pitspit_sdk.games import machine
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.spit.rules import Rules

Phase = Literal["play", "must_move", "slap"]


@dataclass(frozen=True, slots=True, repr=False)
class Play(Move):
    """The move that plays the face-up card of one of your stocks on a centre pile."""

    card: Card
    stock: int
    centre: int

    def __str__(self) -> str:
        return f"{self.card} from stock {self.stock} to centre {self.centre}"


@dataclass(frozen=True, slots=True, repr=False)
class Shift(Move):
    """The move that takes the face-up card of one of your stocks to a space, which is an empty stock."""

    card: Card
    stock: int
    space: int

    def __str__(self) -> str:
        return f"{self.card} from stock {self.stock} to space {self.space}"


@dataclass(frozen=True, slots=True, repr=False)
class Wait(Move):
    """The move that plays no card for now. Use the constant `WAIT`."""

    def __str__(self) -> str:
        return "wait"

    def __reduce__(self) -> str | tuple[type, tuple[()]]:
        """Pickle and copy WAIT by its name, so that `move is WAIT` stays true in a copy of a game."""
        if self is WAIT:
            return "WAIT"
        return type(self), ()


WAIT = Wait()


@dataclass(frozen=True, slots=True, repr=False)
class Slap(Move):
    """The move that claims a centre pile at the end of a layout."""

    centre: int

    def __str__(self) -> str:
        return f"slap centre {self.centre}"


@dataclass(frozen=True, slots=True)
class Pile:
    """What you can see of a pile: its top card and its size. `top` is None when the pile is empty."""

    top: Card | None
    size: int


@dataclass(frozen=True, slots=True)
class Row:
    """What you can see of one seat's cards: its five stocks, and how many spit cards it has."""

    stocks: tuple[Pile, ...]
    spit_cards: int


@dataclass(frozen=True, slots=True)
class LayoutStart(Event):
    """A new layout was dealt. Layouts are numbered from 1, and `rows` has one row for each seat."""

    layout: int
    rows: tuple[Row, ...]
    time_us: int


@dataclass(frozen=True, slots=True)
class SpitCall(Event):
    """Each seat turned a spit card onto its centre pile. A seat that had no spit card has None."""

    cards: tuple[Card | None, ...]
    time_us: int


@dataclass(frozen=True, slots=True)
class Landing(Event):
    """A seat's move reached the table.

    If `too_late` is true, the card no longer fitted, and it stayed on its stock. `revealed` is the card that
    the move uncovered, or None.
    """

    seat: int
    move: Play | Shift
    too_late: bool
    revealed: Card | None
    time_us: int


@dataclass(frozen=True, slots=True)
class LayoutEnd(Event):
    """A layout ended. `seat` won the slap and took the pile `centre`. `card_counts` is by seat."""

    layout: int
    seat: int
    centre: int
    card_counts: tuple[int, ...]
    time_us: int


@dataclass(slots=True)
class Turn(machine.Turn):
    """A question in Spit: what your seat can see, and the moves that it may make."""

    legal: tuple[Play | Shift | Wait | Slap, ...]
    rules: Rules
    phase: Phase
    """`play`; `must_move`, when every seat that could move has waited; or `slap`."""
    layout: int
    time_us: int
    """The time on the game clock, in microseconds."""
    mine: Row
    theirs: Row
    centres: tuple[Pile, ...]
