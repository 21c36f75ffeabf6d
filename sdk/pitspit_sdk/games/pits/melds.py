"""Melds: which cards make one, and which of two melds is higher.

A meld's shape is its number of cards per rank, and its number of ranks. The cards and the shape together fix
the meld, because wilds always stand for the highest ranks that they can. The same cards may fit several
shapes, and each of those melds is called a reading.

The reasons why a meld is illegal are stored with results, and `verify` derives them again. Do not reword
them.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from pitspit_sdk.games.cards import ACE, DECK_WITH_JOKERS, TWO, Card, cards_text, parse_cards, rank_letter
from pitspit_sdk.games.machine import IllegalMove, Move, unfrozen
from pitspit_sdk.games.pits.rules import DEFAULT_RULES, Rules

SHORTEST_RUN = 3
LONGEST_RUN = 12
_SUITED_BONUS = 1000  # This is more than the strength of any mixed run.
# For each suit, its cards and the jokers.
_FITTING_SUIT = {
    suit: frozenset(card for card in DECK_WITH_JOKERS if card.suit in (suit, "")) for suit in (*"cdhs", "")
}
_GROUP_NAMES = {2: "pairs", 3: "triples"}


@dataclass(frozen=True, slots=True, repr=False)
class Meld(Move):
    """Cards played together, in one shape. Make one with `Meld.of`."""

    cards: tuple[Card, ...]
    """Sorted, so wilds come last."""
    cards_per_rank: int
    ranks: int
    """How many ranks it has: 1 for a single or a set, and 3 or more for a run."""
    top_rank: int
    natural: bool
    """True if it has no wilds."""
    one_suit: bool
    """True for a run of single cards that all have the same suit. A joker fits any suit."""

    rule_keys = ("strength",)

    @staticmethod
    def of(cards: str | Iterable[Card], shape: tuple[int, int] | None = None) -> "Meld":
        """Return the meld that these cards make, as in `Meld.of("9h 9s")`.

        `shape` is (cards per rank, ranks). You need it only if the cards fit more than one shape. Raises
        IllegalMove unless exactly one meld fits.
        """
        parsed = parse_cards(cards) if isinstance(cards, str) else tuple(cards)
        if shape is not None:
            return read(parsed, *shape)
        melds = readings(parsed)
        if not melds:
            raise IllegalMove(f"{cards_text(parsed)} is not a meld")
        if len(melds) > 1:
            choices = " or ".join(f"shape={meld.shape}" for meld in melds)
            raise IllegalMove(f"{cards_text(parsed)} fits several shapes. Choose one with {choices}.")
        return melds[0]

    @property
    def shape(self) -> tuple[int, int]:
        """The pair (cards per rank, ranks). A meld can only be played on a meld of the same shape."""
        return self.cards_per_rank, self.ranks

    def strength(self, rules: Rules) -> int:
        """Return a number to compare melds by. A meld beats one of the same shape with a lower number."""
        return strength(self, rules)

    def __str__(self) -> str:
        possible = readings(self.cards)
        # A meld that a bot built without `Meld.of` may not fit its own shape.
        text = cards_text(cards_in_laying_order(self) if self in possible else self.cards)
        if len(possible) > 1:
            return f"{text} ({shape_name(*self.shape)})"
        return text


_UnfrozenMeld = unfrozen(Meld)


def build(cards: tuple[Card, ...], cards_per_rank: int, ranks: int) -> Meld:
    """Build a meld, without checking it. The cards must be sorted, and must fit the shape."""
    lowest = cards[0]
    top_rank = lowest.rank + ranks - 1
    meld = _UnfrozenMeld()
    meld.cards = cards
    meld.cards_per_rank = cards_per_rank
    meld.ranks = ranks
    meld.top_rank = ACE if top_rank > ACE or lowest.is_wild else top_rank
    meld.natural = not cards[-1].is_wild
    meld.one_suit = cards_per_rank == 1 and ranks > 1 and _FITTING_SUIT[lowest.suit].issuperset(cards)
    meld.__class__ = Meld
    return meld  # type: ignore[no-any-return]


def read(cards: Iterable[Card], cards_per_rank: int, ranks: int) -> Meld:
    """Return the meld that these cards make in this shape.

    Raises IllegalMove, which says why they make none.
    """
    ordered = tuple(sorted(cards))
    if not ordered:
        raise IllegalMove("a meld needs at least one card")
    for card, count in Counter(ordered).items():
        if count > 1:
            raise IllegalMove(f"{cards_text(ordered)} has {card} more than once")
    if cards_per_rank * ranks != len(ordered):
        raise IllegalMove(
            f"{cards_text(ordered)} does not have the shape named: cards_per_rank ({cards_per_rank}) "
            f"times ranks ({ranks}) must be {len(ordered)}"
        )
    problem = _shape_problem(ordered, cards_per_rank, ranks)
    if problem is not None:
        raise IllegalMove(f"{cards_text(ordered)} is not a {shape_name(cards_per_rank, ranks)}: {problem}")
    return build(ordered, cards_per_rank, ranks)


def _shape_problem(cards: tuple[Card, ...], cards_per_rank: int, ranks: int) -> str | None:
    """Return why the cards do not fit this shape, or None if they fit it."""
    counts = Counter(card.rank for card in cards if not card.is_wild)
    if ranks == 1:
        return "its ranks differ" if len(counts) > 1 else None
    if not SHORTEST_RUN <= ranks <= LONGEST_RUN:
        return f"a run has {SHORTEST_RUN} to {LONGEST_RUN} ranks"
    if not counts:
        return "wilds with no other card form only a single or a set"
    if cards_per_rank == 1 and any(card.rank == TWO for card in cards):
        return "a two may not stand in a run of single cards"
    rank, most = counts.most_common(1)[0]
    if most > cards_per_rank:
        return f"it has {most} cards of rank {rank_letter(rank)}"
    if max(counts) - min(counts) >= ranks:
        return "its ranks are not consecutive"
    return None


def shapes_of_size(size: int) -> list[tuple[int, int]]:
    """Return every shape that has this many cards. The shape with the fewest ranks is first."""
    if size == 0:
        return []
    rank_counts = (1, *range(SHORTEST_RUN, LONGEST_RUN + 1))
    return [(size // ranks, ranks) for ranks in rank_counts if size % ranks == 0]


def readings(cards: str | Iterable[Card]) -> list[Meld]:
    """Return every meld that uses all of these cards. The meld with the fewest ranks is first.

    There can be several, because wilds can stand for different cards. The list is empty if there is none.
    """
    ordered = tuple(sorted(parse_cards(cards) if isinstance(cards, str) else cards))
    if len(set(ordered)) < len(ordered):
        return []
    return [
        build(ordered, *shape)
        for shape in shapes_of_size(len(ordered))
        if _shape_problem(ordered, *shape) is None
    ]


def explain_no_meld(cards: Iterable[Card]) -> str:
    """Return why these cards, which make no meld, fit none of the shapes of their size."""
    ordered = tuple(sorted(cards))
    problems = [
        f"not a {shape_name(*shape)}, since {_shape_problem(ordered, *shape)}"
        for shape in shapes_of_size(len(ordered))
    ]
    return f"{cards_text(ordered)} is no meld: {'; '.join(problems)}"


def _height(meld: Meld, rules: Rules) -> int:
    """Return the rank by which a meld is compared.

    That is its top rank, except for a meld of wilds alone when the house rules put those above the ace.
    """
    lowest = meld.cards[0]
    if not lowest.is_wild or rules.lone_wilds == "aces":
        return meld.top_rank
    if len(meld.cards) == 1:  # A two is lowest, then the black joker, then the red joker.
        return ACE + 1 if lowest.rank == TWO else lowest.rank + 1
    if lowest.rank != TWO:  # The two jokers.
        return ACE + 3
    if meld.cards[-1].rank == TWO:  # Twos alone.
        return ACE + 2
    return ACE + 1  # Twos with jokers.


def strength(meld: Meld, rules: Rules) -> int:
    """Return a number that orders melds of one shape.

    Height counts first, then being natural, then having one suit. A house rule can put one suit first.
    """
    total = _height(meld, rules) * 4
    if meld.natural:
        total += 2
    if meld.one_suit:
        total += _SUITED_BONUS if rules.suited_runs == "outrank" else 1
    return total


def beats(meld: Meld, top: Meld, rules: Rules | None = None) -> bool:
    """Return whether `meld` may be played on `top`."""
    rules = rules or DEFAULT_RULES
    return meld.shape == top.shape and strength(meld, rules) > strength(top, rules)


def explain_comparison(meld: Meld, top: Meld, rules: Rules) -> str:
    """Return why `meld` does or does not beat `top`."""
    if meld.shape != top.shape:
        return f"a {shape_name(*meld.shape)} cannot be played on a {shape_name(*top.shape)}"
    height = _height(meld, rules)
    top_height = _height(top, rules)
    if meld.one_suit != top.one_suit and rules.suited_runs == "outrank":
        return "a run of one suit outranks any mixed run"
    if height != top_height:
        if height > ACE and top_height > ACE:
            if len(meld.cards) == 1:
                return "lone wilds rank two < BJ < RJ"
            return "lone wilds rank twos with jokers < twos alone < the two jokers"
        if height > ACE or top_height > ACE:
            return "lone wilds rank above the ace"
        direction = "above" if height > top_height else "below"
        return f"its top rank, {rank_letter(height)}, is {direction} {rank_letter(top_height)}"
    if meld.natural != top.natural:
        return "the top ranks are equal, and a natural meld beats one with a wild"
    if meld.one_suit != top.one_suit:
        return "the top ranks are equal, and one suit beats mixed suits"
    return "they are equal, and an equal meld does not beat"


def shape_name(cards_per_rank: int, ranks: int) -> str:
    """Return the name of a shape, such as "pair" or "run of 3 pairs"."""
    if ranks == 1:
        return {1: "single", 2: "pair"}.get(cards_per_rank, f"set of {cards_per_rank}")
    if cards_per_rank == 1:
        return f"run of {ranks}"
    groups = _GROUP_NAMES.get(cards_per_rank, f"sets of {cards_per_rank}")
    return f"run of {ranks} {groups}"


def rank_span(meld: Meld) -> range:
    """Return the ranks that a meld covers, from lowest to highest."""
    return range(meld.top_rank - meld.ranks + 1, meld.top_rank + 1)


def cards_in_laying_order(meld: Meld) -> list[Card]:
    """Return the cards in the order that a person would lay them down, with each wild in the gap it fills."""
    wilds = (card for card in meld.cards if card.is_wild)
    ordered: list[Card] = []
    for rank in rank_span(meld):
        naturals = [card for card in meld.cards if card.rank == rank]
        gaps = meld.cards_per_rank - len(naturals)
        ordered += naturals
        ordered += [next(wilds) for _ in range(gaps)]
    return ordered
