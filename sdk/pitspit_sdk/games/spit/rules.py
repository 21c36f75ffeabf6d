"""The house rules of Spit, and how its moves are stamped."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from pitspit_sdk.games.cards import ACE, TWO, Card
from pitspit_sdk.games.options import Options, between

SEATS = 2
STOCK_SIZES = (5, 4, 3, 2, 1)


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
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
    ladder = [ACE, *range(TWO, ACE), *([ACE] if ace_wraps else [])]
    steps = [*pairwise(ladder), *pairwise(reversed(ladder))]
    return {rank: frozenset(to for start, to in steps if start == rank) for rank in ladder}


NEIGHBOURS = {ace_wraps: _neighbours(ace_wraps) for ace_wraps in (True, False)}


def fits(card: Card, top: Card | None, rules: Rules | None = None) -> bool:
    """Whether `card` may be played on a centre pile whose top card is `top`."""
    return top is not None and card.rank in NEIGHBOURS[rules is None or rules.ace_wraps][top.rank]
