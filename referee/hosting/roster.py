"""The entrants' names, from a CSV as a spreadsheet saves it."""

import csv
import io
import re
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text_input import typed_text

MAX_ROSTER_BYTES = 1 << 20
_SEPARATORS = "\t;,"
# The columns that make a name, the best first.
_HEADINGS = (
    *([word] for word in ("name", "entrant", "team", "team name", "full name", "student", "participant")),
    ["first name", "last name"],
    ["first name", "surname"],
    ["username"],
)


def read_roster(path: Path) -> list[str]:
    try:
        text = typed_text(read_limited(path, MAX_ROSTER_BYTES))
        tables = [_rows(text, separator) for separator in _SEPARATORS]
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from None
    # With the wrong separator a heading stands alone, and a name with a comma in it is cut.
    if headed := [found for rows in tables if (found := _under_a_heading(rows))]:
        names = max(headed, key=lambda found: found[0])[1]
    elif all(len([*filter(None, row)]) == 1 for rows in tables for row in rows):
        names = ["".join(row) for row in min(tables, key=lambda rows: len("".join(map("".join, rows))))]
    else:
        raise InputError(f'{path} has several columns, and none is headed "name". Add that heading.')
    if not any(names):
        raise InputError(f"{path} holds no names.")
    if "" in names:
        raise InputError(f"{path}: entrant {names.index('') + 1} has no name. Fill it in, or delete the row.")
    return names


def _rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    cells = ([" ".join(cell.split()) for cell in row] for row in rows)
    return [row for row in cells if re.match(r"(?!```).*[^,;\"]", "".join(row))]


def _under_a_heading(rows: list[list[str]]) -> tuple[int, list[str]] | None:
    """How many columns the table has, and its names."""
    for at, row in enumerate(rows):
        words = [" ".join(re.split(r"[\s_-]+", cell.lower())).removesuffix("s") for cell in row]
        if heading := next((each for each in _HEADINGS if set(each) <= set(words)), None):
            places = [words.index(word) for word in heading]
            cells = ([below[place] for place in places if place < len(below)] for below in rows[at + 1 :])
            return len(row), [" ".join(parts).strip() for parts in cells]
    return None
