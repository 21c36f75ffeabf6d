"""A decision in Pits, as the columns of a table."""

from pitspit_sdk import pits
from pitspit_sdk.games.cards import cards_text
from pitspit_sdk.games.machine import Move

_MELD_FIELDS = ("cards_per_rank", "ranks", "top_rank", "natural", "one_suit")


def view_columns(turn: pits.Turn) -> dict[str, object]:
    """Return what a seat saw, by column. Every question has the same columns."""
    columns: dict[str, object] = {
        "phase": turn.phase,
        "round": turn.round,
        "dealer": turn.dealer,
        "hand": cards_text(turn.hand),
        "top": None if turn.top is None else cards_text(turn.top.cards),
        **_meld_columns("top", turn.top),
        "top_seat": turn.top_seat,
        "played": cards_text(turn.played),
        "offered": cards_text(turn.offered),
    }
    seats = range(len(turn.hand_sizes))
    columns |= {f"hand_size_{seat}": turn.hand_sizes[seat] for seat in seats}
    columns |= {f"points_{seat}": turn.scores[seat] for seat in seats}
    columns |= {f"out_{seat}": _place_in(turn.out, seat) for seat in seats}
    columns |= {f"last_place_{seat}": _place_in(turn.last_order, seat) for seat in seats}
    columns |= {f"forfeited_{seat}": seat in turn.forfeited for seat in seats}
    return columns


def move_columns(move: Move | None) -> dict[str, object]:
    """Return the parts of a move, by column. Every move has the same columns."""
    cards = None
    if isinstance(move, pits.Meld):
        cards = cards_text(move.cards)
    elif isinstance(move, pits.Choice):
        cards = str(move.card)
    return {"made_cards": cards, **_meld_columns("made", move)}


def _meld_columns(prefix: str, move: Move | None) -> dict[str, object]:
    """Return the shape and the strength of a meld. For anything else, the columns are empty."""
    return {f"{prefix}_{name}": getattr(move, name, None) for name in _MELD_FIELDS}


def _place_in(order: tuple[int, ...], seat: int) -> int:
    """Return a seat's place in a list of seats, from 1. It is 0 if the seat is not in the list."""
    return order.index(seat) + 1 if seat in order else 0
