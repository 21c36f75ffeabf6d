"""Making up positions of Pits for the test vectors. They have cases that real games seldom reach.

A position is made in three steps:
1. Choose the round, with a past that fits it: the scores, the last round's order and the dealer.
2. Give the seat that moves some special cards, and perhaps put a meld on the table.
3. Choose the size of each hand, and let `Game.imagine` deal the rest.
"""

from dataclasses import dataclass, field, replace
from random import Random

from pitspit_sdk import pits
from pitspit_sdk.games.cards import ACE, DECK_WITH_JOKERS, Card
from pitspit_sdk.games.pits.melds import shapes_of_size
from pitspit_sdk.games.pits.rules import POINTS_BY_PLACE, SEATS

_LOWEST_RANK = 3
_MAX_HAND = 11
_MAX_SET = 10
_WILDS = [card for card in DECK_WITH_JOKERS if card.is_wild]
_JOKERS = [card for card in _WILDS if not card.suit]
_CARDS_BY_RANK = {
    rank: [card for card in DECK_WITH_JOKERS if card.rank == rank] for rank in range(_LOWEST_RANK, ACE + 1)
}
_SHAPES = [
    shape for size in range(1, _MAX_HAND + 1) for shape in shapes_of_size(size) if shape[0] <= _MAX_SET
]
# A set of eight or more cannot be beaten, because two such sets need more wilds than the pack has.
_SHAPES_TO_BEAT = [shape for shape in _SHAPES if shape[0] < 8]
_RUNS_OF_SETS = [(width, ranks) for width, ranks in _SHAPES if width > 1 and ranks > 1]


@dataclass
class _SpecialCards:
    """The cards that make a position worth testing."""

    hand: list[Card] = field(default_factory=list)
    """The seat that moves holds at least these."""
    top: pits.Meld | None = None


def random_position(rules: pits.Rules, random: Random) -> pits.Game:
    """Return a game in a position that was made up. It may be over, if all its moves were forced."""
    while True:
        start = _start_of_round(rules, random)
        if start.last_order and random.random() < 0.05:
            return _exchange(start, random)
        special = _special_cards(random)
        game = _trick(start, special, random) if special else None
        if game is not None:
            return game


def _start_of_round(rules: pits.Rules, random: Random) -> pits.Turn:
    """Return seat 0's view of a new round, without its cards. The last round is more likely than others."""
    number = rules.rounds if random.random() < 0.2 else random.randint(1, rules.rounds)
    scores = [0] * SEATS
    order: list[int] = []
    for _ in range(number - 1):
        order = random.sample(range(SEATS), SEATS)
        for seat, points in zip(order, POINTS_BY_PLACE, strict=True):
            scores[seat] += points
    dealer = order[2] if order and rules.next_dealer == "third" else (number - 1) % SEATS
    return pits.Turn(
        seat=0,
        legal=(),
        events=(),
        time_left_ms=0,
        rules=rules,
        phase="play",
        round=number,
        dealer=dealer,
        hand=(),
        hand_sizes=tuple(_MAX_HAND - 1 if seat == dealer else _MAX_HAND for seat in range(SEATS)),
        scores=tuple(scores),
        top=None,
        top_seat=None,
        played=(),
        out=(),
        last_order=tuple(order),
        offered=(),
        forfeited=(),
    )


def _exchange(start: pits.Turn, random: Random) -> pits.Game:
    """Return a game at the start of its exchange."""
    giver = random.choice(start.last_order[3:])
    hand = random.sample(DECK_WITH_JOKERS, start.hand_sizes[giver])
    return pits.Game.imagine(replace(start, seat=giver, phase="give", hand=tuple(sorted(hand))), random)


def _special_cards(random: Random) -> _SpecialCards | None:
    """Choose a kind of position, and return its special cards. Returns None if they could not be found."""
    weights = {
        _ordinary_lead: 2,
        _many_wilds: 3,
        _lead_of_any_shape: 4,
        _close_melds: 12,
        _close_runs: 4,
        _close_runs_of_sets: 4,
        _wilds_and_aces: 6,
    }
    (kind,) = random.choices(list(weights), list(weights.values()))
    return kind(random)


def _ordinary_lead(random: Random) -> _SpecialCards:
    return _SpecialCards(random.sample(DECK_WITH_JOKERS, 1))


def _many_wilds(random: Random) -> _SpecialCards:
    return _SpecialCards(random.sample(_WILDS, random.randint(3, len(_WILDS))))


def _lead_of_any_shape(random: Random) -> _SpecialCards | None:
    shape = random.choice(_SHAPES)
    cards = _meld_cards(shape, _random_top_rank(shape, random), [], random)
    return None if cards is None else _SpecialCards(cards)


def _close_melds(random: Random) -> _SpecialCards | None:
    return _two_melds(random.choice(_SHAPES_TO_BEAT), random)


def _close_runs(random: Random) -> _SpecialCards | None:
    return _two_melds((1, random.randint(3, 5)), random)


def _close_runs_of_sets(random: Random) -> _SpecialCards | None:
    return _two_melds(random.choice(_RUNS_OF_SETS), random)


def _two_melds(shape: tuple[int, int], random: Random) -> _SpecialCards | None:
    """Return a meld on the table, and one in the hand with the same shape and nearly the same rank."""
    top_rank = _random_top_rank(shape, random)
    own_rank = top_rank + random.choice((-1, 0, 0, 1, 1, 2))
    top_cards = _meld_cards(shape, top_rank, [], random)
    if top_cards is None:
        return None
    hand = _meld_cards(shape, own_rank, top_cards, random)
    return None if hand is None else _SpecialCards(hand, pits.Meld.of(top_cards, shape))


def _wilds_and_aces(random: Random) -> _SpecialCards:
    """Return a single or a set on the table, and a hand. Both are made of wilds and aces."""
    size = random.choice((1, 1, 2, 2, 2, 3))
    aces = random.sample(_CARDS_BY_RANK[ACE], random.randint(0, 3))
    cards = _WILDS + aces
    random.shuffle(cards)
    held = random.randint(size, size + 2)
    return _SpecialCards(cards[size : size + held], pits.Meld.of(cards[:size], (size, 1)))


def _random_top_rank(shape: tuple[int, int], random: Random) -> int:
    """Return a rank at which a meld of this shape can end. The ace is more likely than others."""
    _, ranks = shape
    return ACE if random.random() < 0.2 else random.randint(_LOWEST_RANK + ranks - 1, ACE)


def _meld_cards(
    shape: tuple[int, int], top_rank: int, taken: list[Card], random: Random
) -> list[Card] | None:
    """Return cards that fit a shape and are not in `taken`, or None if there are too few."""
    width, ranks = shape
    lowest_rank = top_rank - ranks + 1
    if lowest_rank < _LOWEST_RANK or top_rank > ACE:
        return None
    is_run_of_singles = width == 1 and ranks > 1
    wilds = [card for card in (_JOKERS if is_run_of_singles else _WILDS) if card not in taken]
    random.shuffle(wilds)
    suits = random.choice("cdhs") if is_run_of_singles and random.random() < 0.5 else "cdhs"
    wild_share = random.choice((0, 0.1, 0.3))

    cards = []
    for rank in range(lowest_rank, top_rank + 1):
        naturals = [card for card in _CARDS_BY_RANK[rank] if card.suit in suits and card not in taken]
        random.shuffle(naturals)
        for _ in range(width):
            use_wild = not naturals or random.random() < wild_share
            source = wilds if use_wild and wilds else naturals
            if not source:
                return None
            cards.append(source.pop())
    if ranks > 1 and all(card.is_wild for card in cards):
        return None
    return cards


def _trick(start: pits.Turn, special: _SpecialCards, random: Random) -> pits.Game | None:
    """Return a game in a trick that has these cards, or None if the hands have no room for them."""
    seat, *others = random.sample(range(SEATS), SEATS)
    out = others[: random.choice((0, 0, 1, 2, 3))]
    top_cards = special.top.cards if special.top else ()
    room = list(start.hand_sizes)
    top_seat = None
    if special.top:
        top_seat = random.choice(others)
        room[top_seat] -= len(top_cards)
        if top_seat in out:  # It went out with that meld, so it was the last to go out.
            out.remove(top_seat)
            out.append(top_seat)

    sizes = [0] * SEATS
    for holder in (seat, *others):
        fewest = len(special.hand) if holder == seat else int(holder not in out)
        if fewest > room[holder]:
            return None
        if holder not in out:
            # A small hand lets its seat go out soon.
            sizes[holder] = fewest if random.random() < 0.3 else random.randint(fewest, room[holder])

    rest = [card for card in DECK_WITH_JOKERS if card not in special.hand and card not in top_cards]
    random.shuffle(rest)
    hand = special.hand + [rest.pop() for _ in range(sizes[seat] - len(special.hand))]
    hidden_count = sum(sizes) - len(hand)
    scores = list(start.scores)
    for finisher, points in zip(out, POINTS_BY_PLACE, strict=False):
        scores[finisher] += points
    played = (*rest[hidden_count:], *top_cards)
    if not played and seat != start.dealer:
        return None
    turn = replace(
        start,
        seat=seat,
        hand=tuple(sorted(hand)),
        hand_sizes=tuple(sizes),
        scores=tuple(scores),
        top=special.top,
        top_seat=top_seat,
        played=played,
        out=tuple(out),
    )
    return pits.Game.imagine(turn, random)
