"""The moves, events and question of Pits, melds apart. proto/pitspit/v1/pits.proto comments each field."""

from dataclasses import dataclass
from typing import Literal

from pitspit_sdk.games import machine
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.pits.melds import Meld
from pitspit_sdk.games.pits.rules import Rules

Phase = Literal["play", "give", "pick", "discard"]


@dataclass(frozen=True, slots=True, repr=False)
class Pass(Move):
    def __str__(self) -> str:
        return "pass"

    def __reduce__(self) -> str | tuple[type, tuple[()]]:
        """Pickle and copy PASS by its name, so that `move is PASS` stays true in a copy of a game."""
        return "PASS" if self is PASS else (type(self), ())


PASS = Pass()


@dataclass(frozen=True, slots=True, repr=False)
class Choice(Move):
    """The card to give, pick or discard in the exchange."""

    card: Card

    def __str__(self) -> str:
        return str(self.card)


@dataclass(frozen=True, slots=True)
class RoundStart(Event):
    round: int
    dealer: int


@dataclass(frozen=True, slots=True)
class Transfer(Event):
    """A card left a hand (give, discard) or joined it (pick)."""

    seat: int
    phase: Phase
    card: Card


@dataclass(frozen=True, slots=True)
class TrickMove(Event):
    """A seat played a meld, or passed if `meld` is None."""

    seat: int
    meld: Meld | None


@dataclass(frozen=True, slots=True)
class TrickEnd(Event):
    winner: int
    leader: int


@dataclass(frozen=True, slots=True)
class Finish(Event):
    seat: int
    place: int
    points: int


@dataclass(frozen=True, slots=True)
class RoundEnd(Event):
    round: int
    order: tuple[int, ...]
    scores: tuple[int, ...]


@dataclass(slots=True)
class Turn(machine.Turn):
    """A question in Pits."""

    legal: tuple[Meld | Pass | Choice, ...]
    rules: Rules
    phase: Phase
    round: int
    dealer: int
    hand: tuple[Card, ...]
    hand_sizes: tuple[int, ...]
    scores: tuple[int, ...]
    top: Meld | None
    top_seat: int | None
    played: tuple[Card, ...]
    out: tuple[int, ...]
    last_order: tuple[int, ...]
    offered: tuple[Card, ...]
    forfeited: tuple[int, ...]
