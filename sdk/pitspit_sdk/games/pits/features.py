"""Pits as numbers, for a policy to learn from. docs/reference/environment.md lists them in this order."""

from collections.abc import Iterable

from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.melds import Meld
from pitspit_sdk.games.pits.rules import SEATS
from pitspit_sdk.games.pits.values import Choice, Pass, Turn

# The most legal moves that a question can have. A test checks this against every kind of hand.
MAX_LEGAL_MOVES = 1484
_PHASES = ("play", "give", "pick", "discard")


def view_features(turn: Turn) -> dict[str, list[int]]:
    """Return what the seat sees, as named lists of numbers. Lists by seat start with its own seat."""
    seats = [(turn.seat + step) % SEATS for step in range(SEATS)]
    return {
        "hand": _card_flags(turn.hand),
        "played": _card_flags(turn.played),
        "offered": _card_flags(turn.offered),
        "top_cards": _card_flags(turn.top.cards if turn.top else ()),
        "top": _meld_features(turn.top),
        "top_seat": [seat == turn.top_seat for seat in seats],
        "dealer": [seat == turn.dealer for seat in seats],
        "hand_sizes": [turn.hand_sizes[seat] for seat in seats],
        "scores": [turn.scores[seat] for seat in seats],
        "out": [_place(seat, turn.out) for seat in seats],
        "last_order": [_place(seat, turn.last_order) for seat in seats],
        "phase": [phase == turn.phase for phase in _PHASES],
        "rounds_left": [turn.rules.rounds - turn.round],
    }


def move_features(turn: Turn, move: Move) -> dict[str, list[int]]:
    """Return a description of one move, as named lists of numbers."""
    if isinstance(move, Meld):
        cards = move.cards
    elif isinstance(move, Choice):
        cards = (move.card,)
    else:
        cards = ()
    ranks = {card.rank for card in cards}
    kept = [card for card in turn.hand if card not in cards]
    return {
        "cards": _card_flags(cards),
        "pass": [isinstance(move, Pass)],
        "meld": _meld_features(move if isinstance(move, Meld) else None),
        "wilds": [sum(card.is_wild for card in cards)],
        "kept": [len(kept)],
        "kept_alike": [sum(card.rank in ranks for card in kept)],
        "kept_lower": [sum(card < cards[0] for card in kept) if cards else 0],
    }


def _card_flags(cards: Iterable[Card]) -> list[int]:
    """Return one number for each of the 54 cards: 1 if it is among `cards`, and otherwise 0."""
    marks = [0] * len(DECK_WITH_JOKERS)
    for card in cards:
        marks[card - 1] = 1
    return marks


def _meld_features(meld: Meld | None) -> list[int]:
    """Return five numbers that describe a meld. They are all 0 for no meld."""
    if meld is None:
        return [0] * 5
    return [meld.cards_per_rank, meld.ranks, meld.top_rank, meld.natural, meld.one_suit]


def _place(seat: int, order: tuple[int, ...]) -> int:
    """Return the seat's place in `order`, from 1, or 0 if it has none yet."""
    return order.index(seat) + 1 if seat in order else 0
