"""Spit as numbers, for a policy to learn from. docs/reference/environment.md lists them in this order."""

from collections.abc import Iterable

from pitspit_sdk.games.cards import ACE, TWO, Card
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.spit.rules import fits
from pitspit_sdk.games.spit.values import Pile, Play, Row, Shift, Slap, Turn, Wait

# The most legal moves that a question can have: 12 and a wait. Three cards can each fit both centre piles and
# shift to two spaces, or four cards can each fit both piles and shift to one space.
MAX_LEGAL_MOVES = 13
_PHASES = ("play", "must_move", "slap")


def view_features(turn: Turn) -> dict[str, list[int]]:
    """Return what the seat sees, as named lists of numbers."""
    piles = (*turn.mine.stocks, *turn.theirs.stocks, *turn.centres)
    return {
        "ranks": _rank_flags(pile.top for pile in piles),
        "sizes": [pile.size for pile in piles],
        "spit_cards": [turn.mine.spit_cards, turn.theirs.spit_cards],
        "phase": [phase == turn.phase for phase in _PHASES],
        "layouts_left": [turn.rules.max_layouts - turn.layout],
    }


def move_features(turn: Turn, move: Move) -> dict[str, list[int]]:
    """Return a description of one move, as named lists of numbers."""
    stock = turn.mine.stocks[move.stock] if isinstance(move, Play | Shift) else Pile(None, 0)
    played_card = move.card if isinstance(move, Play) else None

    def playable_next(row: Row) -> int:
        """Return how many face-up cards of this row could be played on the card that the move plays."""
        return sum(fits(pile.top, played_card, turn.rules) for pile in row.stocks if pile.top)

    return {
        "kind": [isinstance(move, kind) for kind in (Play, Shift, Wait, Slap)],
        "rank": _rank_flags([stock.top]),
        "stock": [isinstance(move, Play | Shift) and move.stock == index for index in range(5)],
        "space": [isinstance(move, Shift) and move.space == index for index in range(5)],
        "centre": [isinstance(move, Play | Slap) and move.centre == index for index in range(2)],
        "stock_size": [stock.size],
        "centre_size": [turn.centres[move.centre].size if isinstance(move, Play | Slap) else 0],
        "followers": [playable_next(turn.mine), playable_next(turn.theirs)],
    }


def _rank_flags(cards: Iterable[Card | None]) -> list[int]:
    """Return 13 numbers for each card: 1 for its rank, and 0 for the other ranks. None gives only zeros."""
    # This runs for every legal move in training, so it is a single comprehension.
    return [card is not None and card.rank == rank for card in cards for rank in range(TWO, ACE + 1)]
