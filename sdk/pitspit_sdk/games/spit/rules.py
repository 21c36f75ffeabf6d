"""The house rules of Spit, and which cards may be played on which."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from pitspit_sdk.games.cards import ACE, TWO, Card
from pitspit_sdk.games.options import Options, between

SEATS = 2
STOCK_SIZES = (5, 4, 3, 2, 1)


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """The house rules of a game of Spit. docs/reference/spit.md explains each one."""

    ace_wraps: bool = True
    win: Literal["any_layout", "short_layout"] = "any_layout"
    slap: Literal["race", "finisher"] = "race"
    max_layouts: int = between(1, 400, default=200)
    thinking: Literal["measured", "ignored"] = "measured"
    free_ms: int = between(0, 60_000, default=10)
    reach_min_ms: int = between(0, 60_000, default=150)
    reach_max_ms: int = between(0, 60_000, default=250)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reach_min_ms > self.reach_max_ms:
            raise ValueError(
                f"reach_min_ms ({self.reach_min_ms}) must not be above reach_max_ms ({self.reach_max_ms})"
            )


def _neighbours(ace_wraps: bool) -> dict[int, frozenset[int]]:
    """Return, for each rank, the ranks that are one above it or one below it."""
    ranks = [ACE, *range(TWO, ACE)]
    if ace_wraps:
        ranks.append(ACE)  # The ace is next to the king as well as the two.
    neighbours: dict[int, frozenset[int]] = {rank: frozenset() for rank in ranks}
    for lower, higher in pairwise(ranks):
        neighbours[lower] |= {higher}
        neighbours[higher] |= {lower}
    return neighbours


NEIGHBOURS = {ace_wraps: _neighbours(ace_wraps) for ace_wraps in (True, False)}


def fits(card: Card, top: Card | None, rules: Rules | None = None) -> bool:
    """Return whether `card` may be played on a centre pile whose top card is `top`."""
    if top is None:
        return False
    ace_wraps = True if rules is None else rules.ace_wraps
    return card.rank in NEIGHBOURS[ace_wraps][top.rank]
