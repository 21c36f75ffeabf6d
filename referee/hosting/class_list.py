"""Read the entrants' names from a class list: a CSV file, as a spreadsheet saves it."""

import csv
import io
import re
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text_input import decode_text

_MAX_BYTES = 1 << 20
_SEPARATORS = "\t;,"
# The headings of the columns that make a name. The best choice comes first.
_NAME_HEADINGS = (
    ["name"],
    ["entrant"],
    ["team"],
    ["team name"],
    ["full name"],
    ["student"],
    ["participant"],
    ["first name", "last name"],
    ["first name", "surname"],
    ["username"],
)
# A row has content if it is not a Markdown fence, and holds more than separators and quotes.
_HAS_CONTENT = re.compile(r"(?!```).*[^,;\"]")

_Table = list[list[str]]


def read_roster(path: Path) -> list[str]:
    """Return the names in a class list. Raises InputError."""
    try:
        text = decode_text(read_limited(path, _MAX_BYTES))
        tables = [_parse(text, separator) for separator in _SEPARATORS]
    except (UnicodeDecodeError, csv.Error):
        raise InputError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from None
    names = _find_names(tables)
    if names is None:
        raise InputError(f'{path} has several columns, and none is headed "name". Add that heading.')
    if not any(names):
        raise InputError(f"{path} holds no names.")
    if "" in names:
        raise InputError(f"{path}: entrant {names.index('') + 1} has no name. Fill it in, or delete the row.")
    return names


def _parse(text: str, separator: str) -> _Table:
    """Split the text into rows and cells. Rows with no content are left out."""
    table = []
    for row in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True):
        cells = [" ".join(cell.split()) for cell in row]
        if _HAS_CONTENT.match("".join(cells)):
            table.append(cells)
    return table


def _find_names(tables: list[_Table]) -> list[str] | None:
    """Return the names, given the table that each separator makes. Return None if their column is unclear."""
    # With the wrong separator a heading stands alone, and a name with a comma in it is cut in two.
    # So the table with the most columns wins.
    best_names = None
    best_width = 0
    for table in tables:
        width, names = _names_under_heading(table)
        if width > best_width:
            best_width = width
            best_names = names
    if best_names is not None:
        return best_names

    # With no heading, each row must be a single name. The right separator leaves the shortest text.
    candidates = []
    for table in tables:
        for row in table:
            if len(row) - row.count("") != 1:
                return None
        candidates.append(["".join(row) for row in table])
    return min(candidates, key=lambda names: len("".join(names)))


def _names_under_heading(table: _Table) -> tuple[int, list[str]]:
    """Return how many columns the row of headings has, and the names below it. With none, return (0, [])."""
    for row_number, row in enumerate(table):
        columns = _name_columns(row)
        if not columns:
            continue
        names = []
        for cells in table[row_number + 1 :]:
            parts = [cells[column] for column in columns if column < len(cells)]
            names.append(" ".join(parts).strip())
        return len(row), names
    return 0, []


def _name_columns(row: list[str]) -> list[int]:
    """Return the columns that make a name, if this is a row of headings."""
    headings = [re.sub(r"[\s_-]+", " ", cell.lower()).removesuffix("s") for cell in row]
    for wanted in _NAME_HEADINGS:
        if all(heading in headings for heading in wanted):
            return [headings.index(heading) for heading in wanted]
    return []
