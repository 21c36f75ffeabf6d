"""Listing every meld that a hand can play, in the order that the rules give.

A hand is split into its wilds and its groups. A group is the natural cards of one rank. A set comes from one
group and some wilds. A run is built rank by rank, and wilds fill its gaps. The `width` of a meld is its
number of cards per rank.

This is the hot path of Pits. Different hands share most of their groups, so the melds of each are cached. For
the same reason, melds are handled as plain tuples, which sort quickly.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any, Final

from pitspit_sdk.games.cards import ACE, DECK_WITH_JOKERS, Card
from pitspit_sdk.games.pits.melds import LONGEST_RUN, SHORTEST_RUN, Meld, build, strength
from pitspit_sdk.games.pits.rules import Rules

Cards = tuple[Card, ...]
# A meld with its sort key in front: (number of cards, ranks, strength, cards, meld).
# These tuples sort into the order of legal moves. No two have the same key, so melds are never compared.
Ranked = tuple[int, int, int, Cards, Meld]
_STRENGTH: Final = 2
_MELD: Final = 4
_CACHE_SIZE = 20_000


class Lister:
    """Lists melds under one set of house rules."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._cached_ranked = lru_cache(_CACHE_SIZE)(self._build_ranked)
        self._sets = lru_cache(_CACHE_SIZE)(self._find_sets)
        self._singles = {card: self._build_ranked((card,), 1, 1) for card in DECK_WITH_JOKERS}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle and copy only the rules. The caches cannot be pickled, and all games share them."""
        return lister_for, (self._rules,)

    def melds(self, hand: Sequence[Card], top: Meld | None) -> list[Meld]:
        """Return the melds of a sorted hand that beat `top`, or all its melds if `top` is None."""
        singles = self._singles
        if top is None:
            found = [singles[card] for card in hand] + self._multi_card_melds(hand)
        elif len(top.cards) == 1:
            top_strength = singles[top.cards[0]][_STRENGTH]
            # Most questions come here. Binding `ranked` in place saves a second lookup for each card.
            found = [ranked for card in hand if (ranked := singles[card])[_STRENGTH] > top_strength]
        elif len(top.cards) > len(hand):
            return []
        else:
            top_strength = strength(top, self._rules)
            found = [
                ranked for ranked in self._melds_of_same_shape(hand, top) if ranked[_STRENGTH] > top_strength
            ]
        found.sort()
        return [ranked[_MELD] for ranked in found]

    def _multi_card_melds(self, hand: Sequence[Card]) -> list[Ranked]:
        """Return all the hand's melds that have more than one card."""
        groups, wilds = _split_hand(hand)
        found: list[Ranked] = []
        for group in (*groups.values(), ()):  # The empty group gives the sets of wilds alone.
            for size in range(2, len(group) + len(wilds) + 1):
                found += self._sets(group, wilds, size)
        for width in range(1, len(hand) // SHORTEST_RUN + 1):
            found += self._runs(groups, wilds, width, SHORTEST_RUN, LONGEST_RUN)
        return found

    def _melds_of_same_shape(self, hand: Sequence[Card], top: Meld) -> list[Ranked]:
        """Return the hand's melds with the shape of `top`. Sets of a lower rank are left out."""
        groups, wilds = _split_hand(hand)
        width = top.cards_per_rank
        if top.ranks > 1:
            return self._runs(groups, wilds, width, top.ranks, top.ranks)
        found: list[Ranked] = []
        for group in (*groups.values(), ()):
            if len(group) + len(wilds) >= width and (not group or group[0].rank >= top.top_rank):
                found += self._sets(group, wilds, width)
        return found

    def _find_sets(self, group: Cards, wilds: Cards, size: int) -> list[Ranked]:
        """Return the sets that have a card of `group`. For an empty group, return those of wilds alone."""
        choices = combinations(group + wilds, size)
        return [self._cached_ranked(cards, size, 1) for cards in choices if not (group and cards[0].is_wild)]

    def _runs(
        self, groups: dict[int, Cards], wilds: Cards, width: int, min_ranks: int, max_ranks: int
    ) -> list[Ranked]:
        """Return the runs of this width that have `min_ranks` to `max_ranks` ranks.

        Each run is built upwards from its lowest natural card. Ranks above the ace count as empty: the wilds
        that fill them extend the run downwards instead.
        """
        if width == 1:
            # A two may not stand in a run of single cards, so only the jokers are left.
            wilds = tuple([card for card in wilds if not card.suit])
        wild_count = len(wilds)
        usable_by_rank = [0] * (ACE + LONGEST_RUN)
        for rank, group in groups.items():
            usable_by_rank[rank] = len(group) if len(group) < width else width  # This is quicker than min().
        naturals_needed = width * min_ranks - wild_count

        found: list[Ranked] = []
        for lowest, group in groups.items():
            if sum(usable_by_rank[lowest : lowest + min_ranks]) < naturals_needed:
                continue
            # A partial run is its natural cards so far, and the number of gaps that wilds must fill.
            partial_runs = [(cards, gaps) for cards, gaps in _fillings(group, width, wild_count) if cards]
            for ranks in range(2, max_ranks + 1):
                fillings = _fillings(groups.get(lowest + ranks - 1, ()), width, wild_count)
                # Extend each partial run by one rank. This innermost loop is a comprehension for speed.
                partial_runs = [
                    (cards + more_cards, gaps + more_gaps)
                    for cards, gaps in partial_runs
                    for more_cards, more_gaps in fillings
                    if gaps + more_gaps <= wild_count
                ]
                if not partial_runs:
                    break
                if ranks >= min_ranks:
                    for cards, gaps in partial_runs:
                        for chosen_wilds in combinations(wilds, gaps):
                            found.append(self._cached_ranked(cards + chosen_wilds, width, ranks))
        return found

    def _build_ranked(self, cards: Cards, width: int, ranks: int) -> Ranked:
        """Build a meld, with its sort key in front."""
        meld = build(cards, width, ranks)
        return len(cards), ranks, strength(meld, self._rules), cards, meld


def _split_hand(hand: Sequence[Card]) -> tuple[dict[int, Cards], Cards]:
    """Split a sorted hand into its natural cards by rank, and its wilds."""
    groups: dict[int, Cards] = {}
    wilds: Cards = ()
    for card in hand:
        if card.is_wild:
            wilds += (card,)
            continue
        rank = card.rank
        if rank in groups:
            groups[rank] += (card,)
        else:
            groups[rank] = (card,)
    return groups, wilds


@lru_cache(_CACHE_SIZE)
def _fillings(group: Cards, width: int, wild_count: int) -> list[tuple[Cards, int]]:
    """Return the ways to fill one rank of a run from `group`, each with the number of wilds that it needs."""
    fillings = []
    for gaps in range(min(width, wild_count) + 1):
        for cards in combinations(group, width - gaps):
            fillings.append((cards, gaps))
    return fillings


@lru_cache(maxsize=8)
def lister_for(rules: Rules) -> Lister:
    """Return the Lister for these rules. All games with the same rules share it, and so its caches."""
    return Lister(rules)


def legal_melds(hand: Iterable[Card], top: Meld | None = None, rules: Rules | None = None) -> list[Meld]:
    """Return the melds in `hand` that beat `top`. If `top` is None, return all the melds in `hand`.

    They are in the same order as in `turn.legal`.
    """
    return lister_for(rules or Rules()).melds(sorted(set(hand)), top)
