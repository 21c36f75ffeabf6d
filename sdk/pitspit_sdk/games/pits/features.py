"""Pits as numbers, for a policy to learn from. docs/guides/training.md describes each, in this order."""

from collections.abc import Iterable

from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.melds import Meld
from pitspit_sdk.games.pits.rules import SEATS
from pitspit_sdk.games.pits.values import Choice, Pass, Turn

MOST_MOVES = 1484  # a test tries every kind of hand
_PHASES = ("play", "give", "pick", "discard")


def view_features(turn: Turn) -> dict[str, list[int]]:
    seats = [(turn.seat + step) % SEATS for step in range(SEATS)]
    return {
        "hand": _marked(turn.hand),
        "played": _marked(turn.played),
        "offered": _marked(turn.offered),
        "top_cards": _marked(turn.top.cards if turn.top else ()),
        "top": _described(turn.top),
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
    cards = move.cards if isinstance(move, Meld) else (move.card,) if isinstance(move, Choice) else ()
    ranks = {card.rank for card in cards}
    kept = [card for card in turn.hand if card not in cards]
    return {
        "cards": _marked(cards),
        "pass": [isinstance(move, Pass)],
        "meld": _described(move if isinstance(move, Meld) else None),
        "wilds": [sum(card.is_wild for card in cards)],
        "kept": [len(kept)],
        "kept_alike": [sum(card.rank in ranks for card in kept)],
        "kept_lower": [sum(card < cards[0] for card in kept) if cards else 0],
    }


def _marked(cards: Iterable[Card]) -> list[int]:
    marks = [0] * len(DECK_WITH_JOKERS)
    for card in cards:
        marks[card - 1] = 1
    return marks


def _described(meld: Meld | None) -> list[int]:
    return [meld.cards_per_rank, meld.ranks, meld.top_rank, meld.natural, meld.one_suit] if meld else [0] * 5


def _place(seat: int, order: tuple[int, ...]) -> int:
    return order.index(seat) + 1 if seat in order else 0
