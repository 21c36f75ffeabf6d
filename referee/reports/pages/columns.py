"""Storing a list of rows column by column, to make the viewer's data small.

Similar values then lie next to each other, so gzip compresses them far better. `decodeRows` in
assets/viewer/data.js turns the columns back into rows.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any


def encode_columns(
    rows: Sequence[Mapping[str, Hashable]], increasing: Collection[str] = ()
) -> dict[str, Any]:
    """Return one encoded column for each key of `rows`. A row that lacks a key gets None there.

    The keys named in `increasing` hold numbers that mostly go up. They are stored as differences.
    """
    columns = {}
    for key in _keys_in_order(rows):
        cells = [row.get(key) for row in rows]
        if key in increasing:
            columns[key] = _encode_differences(cells)
        else:
            columns[key] = _encode_repeats(cells)
    return columns


def _keys_in_order(rows: Sequence[Mapping[str, Hashable]]) -> list[str]:
    """List every key that any row has, in the order in which they first appear."""
    keys: dict[str, object] = {}
    for row in rows:
        keys.update(row)
    return list(keys)


def _encode_differences(numbers: Sequence[Any]) -> dict[str, Any]:
    """Store each number as its difference from the number before it. None stays None."""
    differences: list[int | None] = []
    previous = 0
    for number in numbers:
        if number is None:
            differences.append(None)
        else:
            differences.append(number - previous)
            previous = number
    return {"differences": differences}


def _encode_repeats(cells: Sequence[Hashable]) -> dict[str, Any]:
    """Store each value once. For each row, store how many rows ago its value was last used.

    A distance of 0 means that the row holds the next value that has not been used yet.
    """
    last_row_of: dict[Hashable, int] = {}
    distances = []
    for row, cell in enumerate(cells):
        distances.append(row - last_row_of.get(cell, row))
        last_row_of[cell] = row
    return {"values": list(last_row_of), "distances": distances}
