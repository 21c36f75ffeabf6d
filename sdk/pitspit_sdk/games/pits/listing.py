"""Every meld that a hand can play, in the order that the rules give.

This is the hot path of Pits. Hands share most of their parts, so the melds of one rank are cached.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

from pitspit_sdk.games.cards import ACE, DECK_WITH_JOKERS, Card
from pitspit_sdk.games.pits.melds import LONGEST_RUN, SHORTEST_RUN, Meld, build, strength
from pitspit_sdk.games.pits.rules import Rules

Cards = tuple[Card, ...]
# Tuples that sort into the legal order: size, ranks, strength, cards. The meld never decides.
Ranked = tuple[int, int, int, Cards, Meld]
_CACHE_SIZE = 20_000


class Lister:
    """Lists melds under one set of house rules."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._ranked = lru_cache(_CACHE_SIZE)(self._rank)
        self._sets = lru_cache(_CACHE_SIZE)(self._find_sets)
        self._singles = {card: self._rank((card,), 1, 1) for card in DECK_WITH_JOKERS}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle and copy only the rules. The caches cannot be pickled, and all games share them."""
        return lister_for, (self._rules,)

    def melds(self, hand: Sequence[Card], top: Meld | None) -> list[Meld]:
        """The melds of a sorted hand that beat `top`, or all of them for a lead."""
        singles = self._singles
        if top is None:
            found = [singles[card] for card in hand] + self._larger_leads(hand)
        elif len(top.cards) == 1:
            floor = singles[top.cards[0]][2]
            found = [ranked for card in hand if (ranked := singles[card])[2] > floor]
        elif len(top.cards) > len(hand):
            return []
        else:
            floor = strength(top, self._rules)
            found = [ranked for ranked in self._of_shape(hand, top) if ranked[2] > floor]
        found.sort()
        return [ranked[4] for ranked in found]

    def _larger_leads(self, hand: Sequence[Card]) -> list[Ranked]:
        groups, wilds = _split(hand)
        found: list[Ranked] = []
        for group in (*groups.values(), ()):
            for size in range(2, len(group) + len(wilds) + 1):
                found += self._sets(group, wilds, size)
        for width in range(1, len(hand) // SHORTEST_RUN + 1):
            found += self._runs(groups, wilds, width, SHORTEST_RUN, LONGEST_RUN)
        return found

    def _of_shape(self, hand: Sequence[Card], top: Meld) -> list[Ranked]:
        groups, wilds = _split(hand)
        width = top.cards_per_rank
        if top.ranks > 1:
            return self._runs(groups, wilds, width, top.ranks, top.ranks)
        found: list[Ranked] = []
        for group in (*groups.values(), ()):
            if len(group) + len(wilds) >= width and (not group or group[0].rank >= top.top_rank):
                found += self._sets(group, wilds, width)
        return found

    def _find_sets(self, group: Cards, wilds: Cards, size: int) -> list[Ranked]:
        """The sets with at least one card of `group`; for an empty group, those of wilds alone."""
        choices = combinations(group + wilds, size)
        return [self._ranked(cards, size, 1) for cards in choices if not (group and cards[0].is_wild)]

    def _runs(
        self, groups: dict[int, Cards], wilds: Cards, width: int, least: int, most: int
    ) -> list[Ranked]:
        """Runs of `least` to `most` ranks, found from their lowest natural card upwards.

        Ranks past the ace count as empty: the wilds that fill them extend the run downwards instead.
        """
        if width == 1:
            wilds = tuple([card for card in wilds if not card.suit])
        spare = len(wilds)
        filled = [0] * (ACE + LONGEST_RUN)
        for rank, group in groups.items():
            filled[rank] = len(group) if len(group) < width else width
        needed = width * least - spare
        found: list[Ranked] = []
        for lowest, group in groups.items():
            if sum(filled[lowest : lowest + least]) < needed:
                continue
            partial = [(cards, gaps) for cards, gaps in _fillings(group, width, spare) if cards]
            for ranks in range(2, most + 1):
                fillings = _fillings(groups.get(lowest + ranks - 1, ()), width, spare)
                partial = [
                    (cards + more, gaps + more_gaps)
                    for cards, gaps in partial
                    for more, more_gaps in fillings
                    if gaps + more_gaps <= spare
                ]
                if not partial:
                    break
                if ranks >= least:
                    for cards, gaps in partial:
                        for stand_ins in combinations(wilds, gaps):
                            found.append(self._ranked(cards + stand_ins, width, ranks))
        return found

    def _rank(self, cards: Cards, width: int, ranks: int) -> Ranked:
        meld = build(cards, width, ranks)
        return len(cards), ranks, strength(meld, self._rules), cards, meld


def _split(hand: Sequence[Card]) -> tuple[dict[int, Cards], Cards]:
    """A sorted hand's natural cards by rank, and its wilds."""
    groups: dict[int, Cards] = {}
    wilds: Cards = ()
    for card in hand:
        if card.is_wild:
            wilds += (card,)
        elif (rank := card.rank) in groups:
            groups[rank] += (card,)
        else:
            groups[rank] = (card,)
    return groups, wilds


@lru_cache(_CACHE_SIZE)
def _fillings(group: Cards, width: int, spare: int) -> list[tuple[Cards, int]]:
    """The ways to fill one rank of a run from `group`, each with the number of wilds that it needs."""
    gap_counts = range(min(width, spare) + 1)
    return [(cards, gaps) for gaps in gap_counts for cards in combinations(group, width - gaps)]


@lru_cache(maxsize=8)
def lister_for(rules: Rules) -> Lister:
    return Lister(rules)


def legal_melds(hand: Iterable[Card], top: Meld | None = None, rules: Rules | None = None) -> list[Meld]:
    """The melds in `hand` that beat `top`, or all of them if it is None, in the order of `turn.legal`."""
    return lister_for(rules or Rules()).melds(sorted(set(hand)), top)
