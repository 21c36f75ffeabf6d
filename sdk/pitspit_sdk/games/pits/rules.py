"""The house rules of Pits."""

from dataclasses import dataclass
from typing import Literal

from pitspit_sdk.games.options import Options, between

SEATS = 5
POINTS_BY_PLACE = (2, 1, 0, 0, 0)


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """The house rules of a game of Pits. docs/reference/pits.md explains each one."""

    rounds: int = between(1, 200, default=10)
    next_dealer: Literal["third", "left"] = "third"
    suited_runs: Literal["tiebreak", "outrank"] = "tiebreak"
    lone_wilds: Literal["aces", "high"] = "aces"


DEFAULT_RULES = Rules()
