"""A decision in Spit, as the columns of a table."""

from collections.abc import Sequence

from pitspit_sdk import spit
from pitspit_sdk.games.machine import Move


def view_columns(turn: spit.Turn) -> dict[str, object]:
    """Return what a seat saw, by column. Every question has the same columns."""
    return {
        "phase": turn.phase,
        "layout": turn.layout,
        "time_us": turn.time_us,
        **_pile_columns("centre", turn.centres),
        **_pile_columns("mine", turn.mine.stocks),
        "mine_spit_cards": turn.mine.spit_cards,
        **_pile_columns("theirs", turn.theirs.stocks),
        "theirs_spit_cards": turn.theirs.spit_cards,
    }


def move_columns(move: Move | None) -> dict[str, object]:
    """Return the parts of a move, by column. Every move has the same columns."""
    return {
        "made_cards": str(move.card) if isinstance(move, spit.Play | spit.Shift) else None,
        "made_stock": getattr(move, "stock", None),
        "made_centre": getattr(move, "centre", None),
        "made_space": getattr(move, "space", None),
    }


def _pile_columns(prefix: str, piles: Sequence[spit.Pile]) -> dict[str, object]:
    columns: dict[str, object] = {}
    for number, pile in enumerate(piles):
        columns[f"{prefix}_top_{number}"] = None if pile.top is None else str(pile.top)
        columns[f"{prefix}_size_{number}"] = pile.size
    return columns
