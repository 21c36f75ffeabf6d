"""Split a CSV file into rows and cells, and write the tables that an organiser takes to a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text_input import decode_text
from referee.tournament.standings.export import csv_cell

_MAX_BYTES = 1 << 20
_MAX_COLUMNS = 1000
_SEPARATORS = "\t;,"
# A row has content if it is not a Markdown fence or Excel's "sep=", and has more than separators and quotes.
_HAS_CONTENT = re.compile(r"(?!```|sep=).*[^,;\"]")


@dataclass(frozen=True)
class Row:
    """A row of a CSV file that is not empty."""

    line: int
    """The number of the line on which it begins."""
    cells: tuple[str, ...]

    @property
    def filled(self) -> int:
        """How many of its cells are not empty."""
        return len(self.cells) - self.cells.count("")

    @property
    def first_cell(self) -> str:
        """Its first cell that is not empty."""
        return next(cell for cell in self.cells if cell)

    def cell(self, place: int) -> str:
        """Return the cell with this index, or "" if the row is too short."""
        return self.cells[place] if place < len(self.cells) else ""


class Table:
    """A file's rows, as one separator gives them."""

    def __init__(self, path: Path, text: str, separator: str) -> None:
        self._path = path
        self._separator = separator
        # People put spaces after a closing quote, which CSV does not allow.
        self._text = re.sub(f'" +(?={separator}|$)', '"', text, flags=re.MULTILINE)
        self.rows = list(self._parse(strict=False))

    def require_valid(self) -> None:
        """Raise InputError if a row is too wide, or if a stray quote may have joined several rows."""
        for row in self._parse(strict=True):
            if len(row.cells) > _MAX_COLUMNS:
                raise InputError(f"{self._path}: line {row.line} has more than {_MAX_COLUMNS:,} columns.")

    def _parse(self, strict: bool) -> Iterator[Row]:
        lines = io.StringIO(self._text)
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for fields in reader:
                cells = tuple(" ".join(field.split()) for field in fields)
                if _HAS_CONTENT.match("".join(cells)):
                    yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f'{self._path}: line {line} has a cell that is too long, or a quote (") that is not closed '
                "at the end of its cell. Correct that line."
            ) from None


def read_tables(path: Path) -> list[Table]:
    """Read a file once with each separator that it may have. Raises InputError."""
    try:
        text = decode_text(read_limited(path, _MAX_BYTES))
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".') from None
    return [Table(path, text, separator) for separator in _SEPARATORS]


def csv_beside_roster(
    headings: Sequence[str], entrants: Sequence[tuple[Mapping[str, object], Sequence[Mapping[str, str]]]]
) -> str:
    """Return a CSV table of our own columns, followed by those of the roster. No cell is a formula.

    Each entrant has our values by heading, and their rows of the roster. A team gets a line for each row.
    """
    lines = []
    for values, roster_rows in entrants:
        lines += [(values, row) for row in roster_rows or [{}]]
    roster_headings = list(dict.fromkeys(heading for _, row in lines for heading in row))
    if all(row.get("name", values["name"]) == values["name"] for values, row in lines):
        roster_headings = [heading for heading in roster_headings if heading != "name"]

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    titles = [f"roster {heading}" if heading in headings else heading for heading in roster_headings]
    writer.writerow(map(csv_cell, [*headings, *titles]))
    for values, row in lines:
        own_cells = [values.get(heading) for heading in headings]
        roster_cells = [row.get(heading) for heading in roster_headings]
        writer.writerow(map(csv_cell, [*own_cells, *roster_cells]))
    return text.getvalue()
