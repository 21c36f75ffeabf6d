"""A Spit answer on its way to the table: the facts that settle a dispute over a race."""

from dataclasses import dataclass
from typing import Literal

from pitspit_sdk.games.machine import Move

Outcome = Literal["landed", "too_late", "dropped"]


@dataclass(slots=True, eq=False)
class Flight:
    seat: int
    move: Move
    struck: bool
    asked_us: int
    thinking_us: int
    """The part of the thinking time that is in the stamp."""
    reach_us: int
    stamp_us: int


@dataclass(frozen=True, slots=True)
class Fate:
    """What became of a flight. `rival` is the move that made it too late, or ended the layout before it."""

    outcome: Outcome
    rival: Flight | None = None


LANDED = Fate("landed")
