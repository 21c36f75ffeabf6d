"""The moves, events and question of Pits. Melds are in melds.py.

proto/pitspit/v1/pits.proto explains each field.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from pitspit_sdk.games import machine
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.pits.melds import Meld
from pitspit_sdk.games.pits.rules import Rules

Phase = Literal["play", "give", "pick", "discard"]


@dataclass(frozen=True, slots=True, repr=False)
class Pass(Move):
    """The move that plays no cards. Use the constant `PASS`."""

    def __str__(self) -> str:
        return "pass"

    def __reduce__(self) -> str | tuple[type, tuple[()]]:
        """Pickle and copy PASS by its name, so that `move is PASS` stays true in a copy of a game."""
        if self is PASS:
            return "PASS"
        return type(self), ()


PASS = Pass()


@dataclass(frozen=True, slots=True, repr=False)
class Choice(Move):
    """The card to give, pick or discard in the exchange."""

    card: Card

    def __str__(self) -> str:
        return str(self.card)


@dataclass(frozen=True, slots=True)
class RoundStart(Event):
    """The cards of a new round were dealt. Rounds are numbered from 1."""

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
    """The seat `winner` won the trick. The seat `leader` starts the next one."""

    winner: int
    leader: int


@dataclass(frozen=True, slots=True)
class Finish(Event):
    """A seat played its last card. It took this place in the round, and scored these points."""

    seat: int
    place: int
    points: int


@dataclass(frozen=True, slots=True)
class RoundEnd(Event):
    """A round ended. `order` lists the seats from first place to last. `scores` are the totals by seat."""

    round: int
    order: tuple[int, ...]
    scores: tuple[int, ...]


@dataclass(slots=True)
class Turn(machine.Turn):
    """A question in Pits: what your seat can see, and the moves that it may make."""

    legal: tuple[Meld | Pass | Choice, ...]
    rules: Rules
    phase: Phase
    """`play`, or a step of the exchange: `give`, `pick` or `discard`."""
    round: int
    dealer: int
    hand: tuple[Card, ...]
    """Your cards, from lowest to highest."""
    hand_sizes: tuple[int, ...]
    """How many cards each seat holds."""
    scores: tuple[int, ...]
    top: Meld | None
    """The meld that you must beat, or None when you lead."""
    top_seat: int | None
    """The seat that played `top`."""
    played: tuple[Card, ...]
    """The cards that were played in this round."""
    out: tuple[int, ...]
    """The seats that have played all their cards in this round, in the order that they finished."""
    last_order: tuple[int, ...]
    """The seats from first place to last in the round before. It is empty in the first round."""
    offered: tuple[Card, ...]
    """The cards to pick from in the exchange."""
    forfeited: tuple[int, ...]
    """The seats that have forfeited. The referee moves for them."""
    exchange: tuple[Transfer, ...] = field(default=(), compare=False, repr=False)
    """The cards that changed hands in this round. It is not sent, because it follows from earlier events."""

    def recall(self, previous: "Turn | None") -> None:
        if previous is not None:
            self.exchange = previous.exchange
            if previous.phase == "play" and previous.round == self.round:
                return  # The exchange was already over.
        for event in self.events:
            if type(event) is RoundStart:
                self.exchange = ()
            elif type(event) is Transfer:
                self.exchange += (event,)

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """Load a pickled turn. One that an older version pickled has no `exchange`."""
        self.exchange = ()
        for name, value in state[1].items():
            setattr(self, name, value)
