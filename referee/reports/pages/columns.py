"""Rows as columns, in which like lies beside like, so that gzip does far better. viewer/data.js undoes it."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any


def columns(rows: Sequence[Mapping[str, Hashable]], rising: Collection[str] = ()) -> dict[str, Any]:
    """A key that a row lacks is None there. The `rising` keys hold numbers, and are kept as differences."""
    keys = dict.fromkeys(key for shape in dict.fromkeys(map(tuple, rows)) for key in shape)
    return {
        key: (_differences if key in rising else _repeats)([row.get(key) for row in rows]) for key in keys
    }


def _differences(numbers: Sequence[Any]) -> dict[str, Any]:
    rises, last = [], 0
    for number in numbers:
        rises.append(None if number is None else number - last)
        last = last if number is None else number
    return {"rises": rises}


def _repeats(cells: Sequence[Hashable]) -> dict[str, Any]:
    """Each value once. A row says how many rows back it last stood, or 0 for the next new one."""
    last_row: dict[Hashable, int] = {}
    back = []
    for row, cell in enumerate(cells):
        back.append(row - last_row.get(cell, row))
        last_row[cell] = row
    return {"values": list(last_row), "back": back}
