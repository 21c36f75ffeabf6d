"""Listing every meld that a hand can play, in the order that the rules give.

A hand is split into its wilds and its groups. A group is the natural cards of one rank. A set comes from one
group and some wilds. A run is built rank by rank, and wilds fill its gaps. The `width` of a meld is its
number of cards per rank.

This is the hot path of Pits. Different hands share most of their groups and melds, so those are cached. For
the same reason, each meld is handled as a plain tuple with its sort key, and singles need no search at all.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from operator import itemgetter
from typing import Any

from pitspit_sdk.games.cards import ACE, DECK_WITH_JOKERS, TWO, Card
from pitspit_sdk.games.pits.melds import LONGEST_RUN, SHORTEST_RUN, Meld, build, strength
from pitspit_sdk.games.pits.rules import DEFAULT_RULES, SEATS, Rules
from pitspit_sdk.games.pits.values import PASS, Pass

Cards = tuple[Card, ...]
# A meld, after the number that `Lister._order` gives it. Melds with equal numbers are always found in the
# order of their cards, and sorting keeps them in that order.
Ranked = tuple[int, Meld]
_order_of = itemgetter(0)
_meld_of = itemgetter(1)
_NATURAL_RANKS = range(3, ACE + 1)
_ACES = frozenset(card for card in DECK_WITH_JOKERS if card.rank == ACE)
_ONLY_PASS = (PASS,)
_CACHE_SIZE = 20_000
_LARGEST_CACHED_RUN = 4  # Runs with more cards are too many, and a cache would seldom have the right one.


class Lister:
    """Lists melds under one set of house rules."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._cached_ranked = lru_cache(_CACHE_SIZE)(self._build_ranked)
        self._sets = lru_cache(_CACHE_SIZE)(self._find_sets)
        self._sets_of_any_size = lru_cache(_CACHE_SIZE)(self._find_sets_of_any_size)
        singles = {card: build((card,), 1, 1) for card in DECK_WITH_JOKERS}
        strengths = {card: strength(single, rules) for card, single in singles.items()}
        self._single = singles.__getitem__
        self._single_strength = strengths.__getitem__
        # For each top card, the singles that beat it, by card.
        self._singles_above = {
            top: {card: singles[card] for card in singles if strengths[card] > strengths[top]}
            for top in singles
        }
        # For each seat, a hand that it has led from, and that hand's sets and runs.
        self._last_listed: list[tuple[frozenset[Card], list[Meld]]] = [(frozenset(), [])] * SEATS

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle and copy only the rules. The caches cannot be pickled, and all games share them."""
        return lister_for, (self._rules,)

    def moves(self, hand: Sequence[Card], top: Meld | None, seat: int = 0) -> tuple[Meld | Pass, ...]:
        """Return the legal moves of a sorted hand that is not empty. `top` is None for the leader.

        `seat` does not change the result. It only says which cache to use.
        """
        if top is None:
            return (*map(self._single, self._by_strength(hand)), *self._sets_and_runs(hand, seat))
        if len(top.cards) == 1:
            above = self._singles_above[top.cards[0]]
            if above.keys().isdisjoint(hand):
                return _ONLY_PASS
            return (*filter(None, map(above.get, self._by_strength(hand))), PASS)
        if len(top.cards) > len(hand):
            return _ONLY_PASS
        top_order = self._order(top)
        found = [ranked for ranked in self._melds_of_same_shape(hand, top) if ranked[0] > top_order]
        found.sort(key=_order_of)
        return (*map(_meld_of, found), PASS)

    def melds(self, hand: Sequence[Card], top: Meld | None) -> list[Meld]:
        """Return the melds of a sorted hand that beat `top`, or all its melds if `top` is None."""
        return [move for move in self.moves(hand, top) if isinstance(move, Meld)] if hand else []

    def _by_strength(self, hand: Sequence[Card]) -> Sequence[Card]:
        """Return a sorted hand in the order of its singles. Only aces and wilds can change places."""
        if hand[-1].is_wild and not _ACES.isdisjoint(hand):
            return sorted(hand, key=self._single_strength)
        return hand

    def _sets_and_runs(self, hand: Sequence[Card], seat: int) -> list[Meld]:
        """Return all the hand's melds that have more than one card, in order.

        A hand only loses cards during the tricks, so it usually has some of the melds that it had before.
        """
        listed_hand, melds = self._last_listed[seat]
        if listed_hand.issuperset(hand):
            is_held = listed_hand.difference(hand).isdisjoint
            return [meld for meld in melds if is_held(meld.cards)]
        melds = self._find_sets_and_runs(hand)
        self._last_listed[seat] = frozenset(hand), melds
        return melds

    def _find_sets_and_runs(self, hand: Sequence[Card]) -> list[Meld]:
        groups, wilds, jokers = _split_hand(hand)
        found: list[Ranked] = []
        for rank in _NATURAL_RANKS:
            group = groups[rank]
            if not group:
                continue
            if wilds or len(group) > 1:
                found += self._sets_of_any_size(group, wilds)
            sizes = len(group), len(groups[rank + 1]), len(groups[rank + 2])
            for width in _run_widths(sizes, len(wilds), len(jokers)):
                usable_wilds = jokers if width == 1 else wilds
                found += self._runs(groups[rank : rank + LONGEST_RUN], usable_wilds, width, SHORTEST_RUN)
        if len(wilds) > 1:
            found += self._sets_of_any_size((), wilds)
        found.sort(key=_order_of)
        return [*map(_meld_of, found)]

    def _melds_of_same_shape(self, hand: Sequence[Card], top: Meld) -> list[Ranked]:
        """Return the hand's melds with the shape of `top`. Sets of a lower rank are left out."""
        groups, wilds, jokers = _split_hand(hand)
        width = top.cards_per_rank
        found: list[Ranked] = []
        if top.ranks == 1:
            for group in groups[top.top_rank : ACE + 1]:
                if group and len(group) + len(wilds) >= width:
                    found += self._sets(group, wilds, width)
            return found + self._sets((), wilds, width)
        usable_wilds = jokers if width == 1 else wilds
        for rank in _NATURAL_RANKS:
            if groups[rank]:
                sizes = len(groups[rank]), len(groups[rank + 1]), len(groups[rank + 2])
                if width in _run_widths(sizes, len(wilds), len(jokers)):
                    found += self._runs(groups[rank : rank + top.ranks], usable_wilds, width, top.ranks)
        return found

    def _find_sets(self, group: Cards, wilds: Cards, size: int) -> list[Ranked]:
        """Return the sets that have a card of `group`. For an empty group, return those of wilds alone."""
        choices = combinations(group + wilds, size)
        return [self._cached_ranked(cards, size) for cards in choices if not (group and cards[0].is_wild)]

    def _find_sets_of_any_size(self, group: Cards, wilds: Cards) -> list[Ranked]:
        found: list[Ranked] = []
        for size in range(2, len(group) + len(wilds) + 1):
            found += self._sets(group, wilds, size)
        return found

    def _runs(self, groups: list[Cards], wilds: Cards, width: int, min_ranks: int) -> list[Ranked]:
        """Return the runs of this width whose lowest natural card is in the first of `groups`.

        `groups` has a group for each rank that the run may cover. Ranks above the ace count as empty: the
        wilds that fill them extend the run downwards instead.
        """
        wild_count = len(wilds)
        found: list[Ranked] = []
        # A partial run is its natural cards so far, and the number of gaps that wilds must fill.
        partial_runs = _fillings(groups[0], width, min(wild_count, width - 1))
        for ranks, group in enumerate(groups[1:], start=2):
            fillings = _fillings(group, width, wild_count)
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
                make = self._cached_ranked if width * ranks <= _LARGEST_CACHED_RUN else self._build_ranked
                for cards, gaps in partial_runs:
                    if gaps:
                        for chosen_wilds in combinations(wilds, gaps):
                            found.append(make(cards + chosen_wilds, width))
                    else:
                        found.append(make(cards, width))
        return found

    def _build_ranked(self, cards: Cards, width: int) -> Ranked:
        meld = build(cards, width, len(cards) // width)
        return self._order(meld), meld

    def _order(self, meld: Meld) -> int:
        """Return a number that sorts melds by their number of cards, then of ranks, and then by strength."""
        return len(meld.cards) * 1_000_000 + meld.ranks * 10_000 + strength(meld, self._rules)


def _split_hand(hand: Sequence[Card]) -> tuple[list[Cards], Cards, Cards]:
    """Split a sorted hand into its natural cards by rank, its wilds, and the jokers among those wilds."""
    groups: list[Cards] = [()] * (ACE + LONGEST_RUN)
    for card in hand:
        groups[card.rank] += (card,)
    jokers = groups[ACE + 1] + groups[ACE + 2]
    wilds = groups[TWO] + jokers
    groups[TWO] = groups[ACE + 1] = groups[ACE + 2] = ()
    return groups, wilds, jokers


@cache  # There are fewer than 2,000 possible arguments.
def _run_widths(sizes: tuple[int, int, int], wild_count: int, joker_count: int) -> list[int]:
    """Return the widths of the runs that can begin with three groups of these sizes."""
    widths = []
    for width in range(1, (sum(sizes) + wild_count) // SHORTEST_RUN + 1):
        gaps = sum(max(0, width - size) for size in sizes)
        # A two may not stand in a run of single cards, so only the jokers can fill its gaps.
        if gaps <= (joker_count if width == 1 else wild_count):
            widths.append(width)
    return widths


@lru_cache(_CACHE_SIZE)
def _fillings(group: Cards, width: int, wild_count: int) -> list[tuple[Cards, int]]:
    """Return the ways to fill one rank of a run from `group`, each with the number of wilds that it needs."""
    fillings = []
    for gaps in range(min(width, wild_count) + 1):
        for cards in combinations(group, width - gaps):
            fillings.append((cards, gaps))
    # In a run, a higher card comes next after a gap.
    # So a filling sorts after the longer ones that start like it.
    return sorted(fillings, key=lambda filling: (*filling[0], DECK_WITH_JOKERS[-1]))


@lru_cache(maxsize=8)
def lister_for(rules: Rules) -> Lister:
    """Return the Lister for these rules. All games with the same rules share it, and so its caches."""
    return Lister(rules)


def legal_melds(hand: Iterable[Card], top: Meld | None = None, rules: Rules | None = None) -> list[Meld]:
    """Return the melds in `hand` that beat `top`. If `top` is None, return all the melds in `hand`.

    They are in the same order as in `turn.legal`.
    """
    return lister_for(rules or DEFAULT_RULES).melds(sorted(set(hand)), top)
