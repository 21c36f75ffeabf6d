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
    card: Card
    stock: int
    centre: int

    def __str__(self) -> str:
        return f"{self.card} from stock {self.stock} to centre {self.centre}"


@dataclass(frozen=True, slots=True, repr=False)
class Shift(Move):
    card: Card
    stock: int
    space: int

    def __str__(self) -> str:
        return f"{self.card} from stock {self.stock} to space {self.space}"


@dataclass(frozen=True, slots=True, repr=False)
class Wait(Move):
    def __str__(self) -> str:
        return "wait"

    def __reduce__(self) -> str | tuple[type, tuple[()]]:
        """Pickle and copy WAIT by its name, so that `move is WAIT` stays true in a copy of a game."""
        return "WAIT" if self is WAIT else (type(self), ())


WAIT = Wait()


@dataclass(frozen=True, slots=True, repr=False)
class Slap(Move):
    centre: int

    def __str__(self) -> str:
        return f"slap centre {self.centre}"


@dataclass(frozen=True, slots=True)
class Pile:
    """`top` is None when the pile is empty."""

    top: Card | None
    size: int


@dataclass(frozen=True, slots=True)
class Row:
    stocks: tuple[Pile, ...]
    spit_cards: int


@dataclass(frozen=True, slots=True)
class LayoutStart(Event):
    layout: int
    rows: tuple[Row, ...]
    time_us: int


@dataclass(frozen=True, slots=True)
class SpitCall(Event):
    cards: tuple[Card | None, ...]
    time_us: int


@dataclass(frozen=True, slots=True)
class Landing(Event):
    seat: int
    move: Play | Shift
    too_late: bool
    revealed: Card | None
    time_us: int


@dataclass(frozen=True, slots=True)
class LayoutEnd(Event):
    """`seat` settled the slap and took the pile `centre`."""

    layout: int
    seat: int
    centre: int
    card_counts: tuple[int, ...]
    time_us: int


@dataclass(slots=True)
class Turn(machine.Turn):
    """A question in Spit."""

    legal: tuple[Play | Shift | Wait | Slap, ...]
    rules: Rules
    phase: Phase
    layout: int
    time_us: int
    mine: Row
    theirs: Row
    centres: tuple[Pile, ...]
