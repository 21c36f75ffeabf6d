"""Lists the melds that a hand can play, in the order of the legal moves.

A hand is split into its wilds and its groups. A group is the natural cards of one rank. A set comes from one
group and some wilds. A run is built rank by rank, and wilds fill its gaps. The `width` of a meld is its
number of cards per rank.

This is the hot path of Pits. Different hands share most of their groups and melds, so those are cached. For
the same reason, each meld is handled as a plain tuple with its sort key, and singles need no search at all.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import combinations
from operator import itemgetter
from typing import Any

from pitspit_sdk.games.cards import ACE, DECK_WITH_JOKERS, TWO, Card
from pitspit_sdk.games.machine import is_among
from pitspit_sdk.games.pits.melds import LONGEST_RUN, SHORTEST_RUN, Meld, build, strength
from pitspit_sdk.games.pits.rules import DEFAULT_RULES, SEATS, Rules
from pitspit_sdk.games.pits.values import PASS, Pass

Cards = tuple[Card, ...]
# A meld, after the number that `Lister._order` gives it. Melds with equal numbers are always found in the
# order of their cards, and sorting keeps them in that order.
Ranked = tuple[int, Meld]
# Some natural cards of a run, and the number of gaps among them that wilds must fill.
RunPart = tuple[Cards, int]

SINGLES = {card: build((card,), 1, 1) for card in DECK_WITH_JOKERS}

_order_of = itemgetter(0)
_meld_of = itemgetter(1)
_single_of = SINGLES.__getitem__
_NATURAL_RANKS = range(3, ACE + 1)
_ACES = frozenset(card for card in DECK_WITH_JOKERS if card.rank == ACE)
ONLY_PASS = (PASS,)
_CACHE_SIZE = 20_000
# There are about 8,000 runs of up to this many cards. Larger ones are too many to keep.
_LARGEST_KEPT_RUN = 4


class _Table(dict[Cards, Any]):
    """A dict that works out a missing value, and keeps it. It is quicker to read than `functools.cache`."""

    def __init__(self, work_out: Callable[[Cards], Any]) -> None:
        self._work_out = work_out

    def __missing__(self, cards: Cards) -> Any:
        value = self[cards] = self._work_out(cards)
        return value


class Lister:
    """Lists melds under one set of house rules. Use `lister_for`, so that games share its caches."""

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._ranked_set = lru_cache(_CACHE_SIZE)(self._build_ranked)
        self._sets = lru_cache(_CACHE_SIZE)(self._find_sets)
        self._sets_of_any_size = lru_cache(_CACHE_SIZE)(self._find_sets_of_any_size)
        self._short_runs = _Table(partial(self._build_ranked, width=1))
        strengths = {card: strength(single, rules) for card, single in SINGLES.items()}
        self._single_strength = strengths.__getitem__
        # For each top card, the cards that beat it.
        self._cards_above = {
            top: frozenset(card for card in strengths if strengths[card] > strengths[top])
            for top in strengths
        }
        # For each seat, a hand that it has led from, and that hand's sets and runs.
        self._last_listed: list[tuple[frozenset[Card], list[Meld]]] = [(frozenset(), [])] * SEATS

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle and copy only the rules. The caches cannot be pickled, and all games share them."""
        return lister_for, (self._rules,)

    def moves(self, hand: Sequence[Card], top: Meld | None, seat: int = 0) -> tuple[Meld | Pass, ...]:
        """Return the legal moves of a sorted hand that is not empty. `top` is None for the leader.

        A hand that can only pass gets the very object `ONLY_PASS`. `seat` only says which cache to use.
        """
        if top is None:
            return (*map(_single_of, self.by_strength(hand)), *self._sets_and_runs(hand, seat))
        if len(top.cards) == 1:
            above = self._cards_above[top.cards[0]]
            if above.isdisjoint(hand):
                return ONLY_PASS
            moves: list[Meld | Pass] = []
            for card in self.by_strength(hand):
                if card in above:
                    moves.append(SINGLES[card])
            moves.append(PASS)
            return tuple(moves)
        if len(top.cards) > len(hand):
            return ONLY_PASS
        top_order = self._order(top)
        found = [ranked for ranked in self._melds_of_same_shape(hand, top) if ranked[0] > top_order]
        if not found:
            return ONLY_PASS
        found.sort(key=_order_of)
        return (*map(_meld_of, found), PASS)

    def melds(self, hand: Sequence[Card], top: Meld | None) -> list[Meld]:
        """Return the melds of a sorted hand that beat `top`, or all its melds if `top` is None."""
        return [move for move in self.moves(hand, top) if isinstance(move, Meld)] if hand else []

    def by_strength(self, hand: Sequence[Card]) -> Sequence[Card]:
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
        # A two may not stand in a run of single cards, so only the jokers can fill its gaps.
        found = self._runs(groups, jokers, 1, SHORTEST_RUN, LONGEST_RUN)
        spare_cards = 0  # The natural cards beyond the first of each rank.
        for group in filter(None, groups):
            spare_cards += len(group) - 1
            if wilds or len(group) > 1:
                found += self._sets_of_any_size(group, wilds)
        # Each step in width needs a spare card or a wild for each of a run's ranks.
        for width in range(2, 2 + (spare_cards + len(wilds)) // SHORTEST_RUN):
            found += self._runs(groups, wilds, width, SHORTEST_RUN, LONGEST_RUN)
        if len(wilds) > 1:
            found += self._sets_of_any_size((), wilds)
        found.sort(key=_order_of)
        return [*map(_meld_of, found)]

    def _melds_of_same_shape(self, hand: Sequence[Card], top: Meld) -> list[Ranked]:
        """Return the hand's melds with the shape of `top`. Sets of a lower rank are left out."""
        groups, wilds, jokers = _split_hand(hand)
        width = top.cards_per_rank
        if top.ranks > 1:
            return self._runs(groups, jokers if width == 1 else wilds, width, top.ranks, top.ranks)
        found: list[Ranked] = []
        for group in groups[top.top_rank : ACE + 1]:
            if group and len(group) + len(wilds) >= width:
                found += self._sets(group, wilds, width)
        return found + self._sets((), wilds, width)

    def _find_sets(self, group: Cards, wilds: Cards, size: int) -> list[Ranked]:
        """Return the sets that have a card of `group`. For an empty group, return those of wilds alone."""
        choices = combinations(group + wilds, size)
        return [self._ranked_set(cards, size) for cards in choices if not (group and cards[0].is_wild)]

    def _find_sets_of_any_size(self, group: Cards, wilds: Cards) -> list[Ranked]:
        found: list[Ranked] = []
        for size in range(2, len(group) + len(wilds) + 1):
            found += self._sets(group, wilds, size)
        return found

    def _runs(
        self, groups: list[Cards], wilds: Cards, width: int, min_ranks: int, max_ranks: int
    ) -> list[Ranked]:
        """Return the runs of this width that have `min_ranks` to `max_ranks` ranks.

        Each run is built upwards from its lowest natural card. Ranks above the ace count as empty: the wilds
        that fill them extend the run downwards instead.
        """
        wild_count = len(wilds)
        fillings = _fillings_by_group(width, wild_count)
        wild_choices = _wild_choices(wilds)
        short_runs = self._short_runs
        naturals_needed = width * SHORTEST_RUN - wild_count  # In the first three ranks.
        found: list[Ranked] = []
        for lowest in _NATURAL_RANKS:
            group = groups[lowest]
            if not group:
                continue
            if len(group) + len(groups[lowest + 1]) + len(groups[lowest + 2]) < naturals_needed:
                continue
            parts = fillings[group]
            if wild_count >= width:
                parts = parts[:-1]  # The last filling has only gaps, and a run starts with a natural card.
            for ranks in range(2, max_ranks + 1):
                next_fillings = fillings[groups[lowest + ranks - 1]]
                longer_parts = []
                for cards, gaps in parts:
                    for more_cards, more_gaps in next_fillings:
                        if gaps + more_gaps <= wild_count:
                            longer_parts.append((cards + more_cards, gaps + more_gaps))
                parts = longer_parts
                if not parts:
                    break
                if ranks < min_ranks:
                    continue
                is_short = width * ranks <= _LARGEST_KEPT_RUN
                for cards, gaps in parts:
                    for chosen_wilds in wild_choices[gaps]:
                        run = cards + chosen_wilds
                        found.append(short_runs[run] if is_short else self._build_ranked(run, width))
        return found

    def _build_ranked(self, cards: Cards, width: int) -> Ranked:
        meld = build(cards, width, len(cards) // width)
        return self._order(meld), meld

    def _order(self, meld: Meld) -> int:
        """Return a number that sorts melds by their number of cards, then of ranks, and then by strength."""
        return len(meld.cards) * 1_000_000 + meld.ranks * 10_000 + strength(meld, self._rules)


class Leads(Sequence[Meld]):
    """The legal moves of a leader in a rollout. They are listed only when more than a single is read.

    Finding the sets and runs takes about half the time of a rollout, and a policy may not look at them.
    """

    __slots__ = ("_hand", "_listed", "_lister", "_seat")

    def __init__(self, lister: Lister, hand: Sequence[Card], seat: int) -> None:
        self._lister = lister
        self._hand = tuple(hand)
        self._seat = seat
        self._listed: Sequence[Meld] = ()

    def __getitem__(self, index: Any) -> Any:
        if type(index) is int and 0 <= index < len(self._hand):  # The singles come first.
            return SINGLES[self._lister.by_strength(self._hand)[index]]
        return self._all()[index]

    def __contains__(self, move: object) -> bool:
        if type(move) is Meld and move.cards and move is SINGLES.get(move.cards[0]):
            return move.cards[0] in self._hand
        return is_among(move, self._all())

    def __iter__(self) -> Iterator[Meld]:
        return iter(self._all())

    def __reversed__(self) -> Iterator[Meld]:
        return reversed(self._all())

    def __len__(self) -> int:
        return len(self._all())

    def __eq__(self, other: object) -> bool:
        return self._all() == other

    def __repr__(self) -> str:
        return repr(self._all())

    def _all(self) -> Sequence[Meld]:
        if not self._listed:
            self._listed = self._lister.moves(self._hand, None, self._seat)  # type: ignore[assignment]
        return self._listed


def _split_hand(hand: Sequence[Card]) -> tuple[list[Cards], Cards, Cards]:
    """Split a sorted hand into its natural cards by rank, its wilds, and the jokers among those wilds."""
    groups: list[Cards] = [()] * (ACE + LONGEST_RUN)
    for card in hand:
        groups[card.rank] += (card,)
    jokers = groups[ACE + 1] + groups[ACE + 2]
    wilds = groups[TWO] + jokers
    groups[TWO] = groups[ACE + 1] = groups[ACE + 2] = ()
    return groups, wilds, jokers


@cache
def _wild_choices(wilds: Cards) -> list[list[Cards]]:
    """Return, for each number of gaps, the ways to choose that many of these wilds."""
    return [[*combinations(wilds, gaps)] for gaps in range(len(wilds) + 1)]


@cache
def _fillings_by_group(width: int, wild_count: int) -> dict[Cards, list[RunPart]]:
    return _Table(partial(_fillings, width=width, wild_count=wild_count))


def _fillings(group: Cards, width: int, wild_count: int) -> list[RunPart]:
    """Return the ways to fill one rank of a run with the cards of this group."""
    fillings = []
    for gaps in range(min(width, wild_count) + 1):
        for cards in combinations(group, width - gaps):
            fillings.append((cards, gaps))
    # In a run, a higher card comes next after a gap.
    # So a filling sorts after the longer ones that start like it.
    return sorted(fillings, key=lambda filling: (*filling[0], DECK_WITH_JOKERS[-1]))


@lru_cache(maxsize=8)
def lister_for(rules: Rules) -> Lister:
    """Return the shared Lister for these house rules."""
    return Lister(rules)


def legal_melds(hand: Iterable[Card], top: Meld | None = None, rules: Rules | None = None) -> list[Meld]:
    """Return the melds that `hand` can play on `top`, or all its melds if `top` is None.

    They are in the same order as in `turn.legal`.
    """
    return lister_for(rules or DEFAULT_RULES).melds(sorted(set(hand)), top)
