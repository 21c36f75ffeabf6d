"""A move of Spit on its way to the table, and what became of it.

These facts settle a dispute about a race.
"""

from dataclasses import dataclass
from typing import Literal

from pitspit_sdk.games.machine import Move

Outcome = Literal["landed", "too_late", "dropped"]


@dataclass(slots=True, eq=False)
class Flight:
    """A move from the moment it is answered until it lands. Times are on the game clock."""

    seat: int
    move: Move
    struck: bool
    """True if the seat got a strike, so that this is the fallback move."""
    asked_us: int
    thinking_us: int
    """The part of the thinking time that is in the stamp."""
    reach_us: int
    """The random time that the hand takes to reach the pile."""
    stamp_us: int
    """When the move lands: `asked_us + thinking_us + reach_us`."""


@dataclass(frozen=True, slots=True)
class Fate:
    """What became of a flight. `rival` is the move that made it too late, or ended the layout before it."""

    outcome: Outcome
    rival: Flight | None = None


LANDED = Fate("landed")
