"""Spit as numbers, for a policy to learn from. docs/guides/training.md describes each, in this order."""

from collections.abc import Iterable

from pitspit_sdk.games.cards import ACE, TWO, Card
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.spit.rules import fits
from pitspit_sdk.games.spit.values import Pile, Play, Row, Shift, Slap, Turn, Wait

# Three cards that each fit both piles and shift to two spaces, or four and one space; and a wait.
MOST_MOVES = 13
_PHASES = ("play", "must_move", "slap")


def view_features(turn: Turn) -> dict[str, list[int]]:
    piles = (*turn.mine.stocks, *turn.theirs.stocks, *turn.centres)
    return {
        "ranks": _ranks(pile.top for pile in piles),
        "sizes": [pile.size for pile in piles],
        "spit_cards": [turn.mine.spit_cards, turn.theirs.spit_cards],
        "phase": [phase == turn.phase for phase in _PHASES],
        "layouts_left": [turn.rules.max_layouts - turn.layout],
    }


def move_features(turn: Turn, move: Move) -> dict[str, list[int]]:
    stock = turn.mine.stocks[move.stock] if isinstance(move, Play | Shift) else Pile(None, 0)
    on_top = move.card if isinstance(move, Play) else None

    def following(row: Row) -> int:
        return sum(fits(pile.top, on_top, turn.rules) for pile in row.stocks if pile.top)

    return {
        "kind": [isinstance(move, kind) for kind in (Play, Shift, Wait, Slap)],
        "rank": _ranks([stock.top]),
        "stock": [isinstance(move, Play | Shift) and move.stock == index for index in range(5)],
        "space": [isinstance(move, Shift) and move.space == index for index in range(5)],
        "centre": [isinstance(move, Play | Slap) and move.centre == index for index in range(2)],
        "stock_size": [stock.size],
        "centre_size": [turn.centres[move.centre].size if isinstance(move, Play | Slap) else 0],
        "followers": [following(turn.mine), following(turn.theirs)],
    }


def _ranks(cards: Iterable[Card | None]) -> list[int]:
    return [card is not None and card.rank == rank for card in cards for rank in range(TWO, ACE + 1)]
