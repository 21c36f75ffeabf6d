"""What is a meld, and which is higher. Cards and shape fix a meld: wilds stand as high as they can."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from pitspit_sdk.games.cards import ACE, TWO, Card, cards_text, parse_cards, rank_letter
from pitspit_sdk.games.machine import IllegalMove, Move
from pitspit_sdk.games.pits.rules import Rules

SHORTEST_RUN = 3
LONGEST_RUN = 12
_SUITED_BONUS = 1000
_GROUP_NAMES = {2: "pairs", 3: "triples"}


@dataclass(frozen=True, slots=True, repr=False)
class Meld(Move):
    """Cards played together, in one shape. Make one with `Meld.of`."""

    cards: tuple[Card, ...]
    """Sorted, so wilds come last."""
    cards_per_rank: int
    ranks: int
    top_rank: int
    natural: bool
    one_suit: bool

    @staticmethod
    def of(cards: str | Iterable[Card], shape: tuple[int, int] | None = None) -> "Meld":
        """The meld that these cards make. `shape` is (cards per rank, ranks), needed only if several fit."""
        held = parse_cards(cards) if isinstance(cards, str) else tuple(cards)
        if shape is not None:
            return read(held, *shape)
        found = readings(held)
        if len(found) != 1:
            problem = "fits several shapes: name one" if found else "is not a meld"
            raise IllegalMove(f"{cards_text(held)} {problem}")
        return found[0]

    @property
    def shape(self) -> tuple[int, int]:
        return self.cards_per_rank, self.ranks

    def __str__(self) -> str:
        possible = readings(self.cards)
        # One that was made by hand may not fit its own shape.
        text = cards_text(as_laid(self) if self in possible else self.cards)
        return f"{text} ({shape_name(*self.shape)})" if len(possible) > 1 else text


def build(cards: tuple[Card, ...], cards_per_rank: int, ranks: int) -> Meld:
    """The meld of sorted cards that are known to fit the shape."""
    lowest = cards[0]
    top_rank = ACE if lowest.is_wild else min(lowest.rank + ranks - 1, ACE)
    one_suit = cards_per_rank == 1 and ranks > 1 and all(card.suit in (lowest.suit, "") for card in cards)
    return Meld(cards, cards_per_rank, ranks, top_rank, not cards[-1].is_wild, one_suit)


def read(cards: Iterable[Card], cards_per_rank: int, ranks: int) -> Meld:
    """The meld that these cards make in this shape. Raises IllegalMove, which says why they make none."""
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
    if (flaw := _flaw(ordered, cards_per_rank, ranks)) is not None:
        raise IllegalMove(f"{cards_text(ordered)} is not a {shape_name(cards_per_rank, ranks)}: {flaw}")
    return build(ordered, cards_per_rank, ranks)


def _flaw(cards: tuple[Card, ...], cards_per_rank: int, ranks: int) -> str | None:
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


def shapes_of(size: int) -> list[tuple[int, int]]:
    """Every shape with this many cards, fewest ranks first."""
    lengths = (1, *range(SHORTEST_RUN, LONGEST_RUN + 1))
    return [(size // ranks, ranks) for ranks in lengths if size and size % ranks == 0]


def readings(cards: str | Iterable[Card]) -> list[Meld]:
    """Every meld that these cards make together, fewest ranks first."""
    ordered = tuple(sorted(parse_cards(cards) if isinstance(cards, str) else cards))
    if len(set(ordered)) < len(ordered):
        return []
    return [build(ordered, *shape) for shape in shapes_of(len(ordered)) if _flaw(ordered, *shape) is None]


def why_no_meld(cards: Iterable[Card]) -> str:
    """Why these cards, which have no reading, fit none of the shapes of their size."""
    ordered = tuple(sorted(cards))
    flaws = [
        f"not a {shape_name(*shape)}, since {_flaw(ordered, *shape)}" for shape in shapes_of(len(ordered))
    ]
    return f"{cards_text(ordered)} is no meld: {'; '.join(flaws)}"


def _height(meld: Meld, rules: Rules) -> int:
    lowest = meld.cards[0]
    if not lowest.is_wild or rules.lone_wilds == "aces":
        return meld.top_rank
    if len(meld.cards) == 1:
        return ACE + 1 if lowest.rank == TWO else lowest.rank + 1
    if lowest.rank != TWO:
        return ACE + 3
    return ACE + 2 if meld.cards[-1].rank == TWO else ACE + 1


def strength(meld: Meld, rules: Rules) -> int:
    """A number that orders melds of one shape."""
    suited = meld.one_suit and (_SUITED_BONUS if rules.suited_runs == "outrank" else 1)
    return _height(meld, rules) * 4 + meld.natural * 2 + suited


def beats(meld: Meld, top: Meld, rules: Rules | None = None) -> bool:
    """Whether `meld` may be played on `top`."""
    rules = rules or Rules()
    return meld.shape == top.shape and strength(meld, rules) > strength(top, rules)


def comparison(meld: Meld, top: Meld, rules: Rules) -> str:
    """Why `meld` does or does not beat `top`."""
    if meld.shape != top.shape:
        return f"a {shape_name(*meld.shape)} cannot be played on a {shape_name(*top.shape)}"
    own, other = _height(meld, rules), _height(top, rules)
    if meld.one_suit != top.one_suit and rules.suited_runs == "outrank":
        return "a run of one suit outranks any mixed run"
    if own != other:
        if min(own, other) > ACE:
            singles = "two < BJ < RJ"
            sets = "twos with jokers < twos alone < the two jokers"
            return f"lone wilds rank {singles if len(meld.cards) == 1 else sets}"
        if max(own, other) > ACE:
            return "lone wilds rank above the ace"
        return (
            f"its top rank, {rank_letter(own)}, is {'above' if own > other else 'below'} {rank_letter(other)}"
        )
    if meld.natural != top.natural:
        return "the top ranks are equal, and a natural meld beats one with a wild"
    if meld.one_suit != top.one_suit:
        return "the top ranks are equal, and one suit beats mixed suits"
    return "they are equal, and an equal meld does not beat"


def shape_name(cards_per_rank: int, ranks: int) -> str:
    if ranks == 1:
        return {1: "single", 2: "pair"}.get(cards_per_rank, f"set of {cards_per_rank}")
    if cards_per_rank == 1:
        return f"run of {ranks}"
    return f"run of {ranks} {_GROUP_NAMES.get(cards_per_rank, f'sets of {cards_per_rank}')}"


def rank_span(meld: Meld) -> range:
    return range(meld.top_rank - meld.ranks + 1, meld.top_rank + 1)


def as_laid(meld: Meld) -> list[Card]:
    """The cards as a person lays them down, each wild in the place that it fills."""
    wilds = (card for card in meld.cards if card.is_wild)
    laid: list[Card] = []
    for rank in rank_span(meld):
        own = [card for card in meld.cards if card.rank == rank]
        laid += own + [next(wilds) for _ in range(meld.cards_per_rank - len(own))]
    return laid
