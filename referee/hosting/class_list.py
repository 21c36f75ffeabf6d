"""Read the entrants from a roster: a CSV file, as a spreadsheet or a gradebook saves it.

A name becomes public, so nothing is guessed. If it is not certain which column holds the names, or whether a
row is a person, the file is refused with a message that says what to do.
"""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.names import lookalike_key
from referee.common.errors import InputError
from referee.common.text import listed, printable
from referee.hosting.csv_table import Row, read_tables

# Each choice has the headings of the columns that make a name. The best choice comes first.
_PLAIN_CHOICES = [["name"], ["entrant"]]
_TEAM_CHOICES = [["team"], ["team name"]]
_PERSON_CHOICES = [
    ["full name"],
    ["student"],
    ["participant"],
    ["student name"],
    ["your name"],
    ["first name", "last name"],
    ["first name", "surname"],
]
_CHOICES = [*_PLAIN_CHOICES, *_TEAM_CHOICES, *_PERSON_CHOICES, ["username"]]
_TEAM_HEADING = re.compile(r"\b(team|group)\b")
_EMAIL_ADDRESS = re.compile(r"[^@\s]@[^@\s]+\.\w")
# What gradebooks and people write in rows that are not about a person.
_NOT_A_PERSON = re.compile(
    r"""(grand\ |sub|class\ |overall\ )? (totals?|sum|average|mean|median|count) (\ (students|entrants|rows))?
        (\W+\d.*|:)?
    | date | (max\w*\ )?points(\ possible)? | test\ student | student,\ test
    | \(?\d+\ (students|entrants|teams|rows|records)\b.* | page\ \d.* | end\ of\ (report|list|file)
    | (generated|exported|printed|downloaded)\b.* | (source|notes?):.* | \#\ .* | \W+""",
    re.VERBOSE | re.IGNORECASE,
)
# Words that make the first line of a plain list look like a title or a heading.
_TITLE_WORD = re.compile(r"\b(class|course|roster|list|names?|students?|entrants?|e-?mail)\b", re.IGNORECASE)
_MAX_ITEMS_SHOWN = 20


@dataclass(frozen=True)
class Roster:
    """The entrants that a roster lists."""

    rows_by_name: dict[str, list[dict[str, str]]]
    """Each entrant's rows, with their cells by heading. There are none if the file has only names."""
    notes: list[str]
    """Sentences that tell the organiser how the file was read."""


def has_email_address(text: str) -> bool:
    """Say whether the text holds an email address."""
    return _EMAIL_ADDRESS.search(text) is not None


def read_roster(path: Path, columns: Sequence[str] = (), skip: Collection[str] = ()) -> Roster:
    """Read a roster. Raises InputError.

    `columns` are the headings of the columns that make a name. `skip` holds the names of rows to leave out.
    """
    wanted = [[_heading_key(column) for column in columns]] if columns else _CHOICES
    tables = read_tables(path)
    # With the wrong separator a heading stands alone, and a name with a comma in it is cut in two.
    table = max(tables, key=lambda table: _fit(table.rows, wanted))
    table.require_valid()
    if not table.rows:
        raise InputError(f"{path} holds no names.")
    heading = _heading_row(table.rows, wanted)
    if heading is None:
        if columns:
            problem = f"has no row with the heading {listed([_quoted(column) for column in columns])}"
            raise _unclear_column_error(path, problem, table.rows)
        return _read_plain_list(path, table.rows, skip)

    position = table.rows.index(heading)
    titles = table.rows[:position]
    rows = table.rows[position + 1 :]
    choice = next(choice for choice in wanted if _has_headings(heading, choice))
    places = [_headings(heading).index(key) for key in choice]
    doubt = None if columns else _doubt_about_column(titles, heading, rows, places)
    if doubt is not None:
        raise _unclear_column_error(path, doubt, [heading, *rows])
    if any(_headings(heading).count(key) > 1 for key in choice):
        raise InputError(f"{path}: line {heading.line} has the names' heading twice. Change one of them.")

    names = {row: " ".join(row.cell(place) for place in places).strip() for row in rows}
    names = _without_skipped(path, names, skip)
    _require_people(path, names, suspects=[row for row in names if row.cells == heading.cells])
    is_team = any(_TEAM_HEADING.search(key) for key in choice)
    rows_by_name = {}
    for name, own_rows in _group_by_name(path, names, is_team).items():
        rows_by_name[name] = [_cells_by_heading(heading, row) for row in own_rows if heading.filled > 1]
    return Roster(rows_by_name, _notes(titles, heading, places, bool(columns)))


# Finding the column


def _heading_key(cell: str) -> str:
    """Return a heading without the differences that do not matter, such as "Team_Names:" and "team name"."""
    words = re.sub(r"[\s_-]+", " ", cell.lower())
    return words.strip(" :*").removesuffix("s")


def _headings(row: Row) -> list[str]:
    return [_heading_key(cell) for cell in row.cells]


def _has_headings(row: Row, choice: Sequence[str]) -> bool:
    return set(choice).issubset(_headings(row))


def _says_name(row: Row) -> bool:
    """Say whether the row has a heading such as "name", which nobody would be called."""
    return any(_has_headings(row, choice) and "name" in choice[0] for choice in _CHOICES)


def _heading_row(rows: Sequence[Row], wanted: Sequence[Sequence[str]]) -> Row | None:
    """Return the first row that has one of these choices of headings. A title, such as "Students", is not."""
    candidates = [row for row in rows if any(_has_headings(row, choice) for choice in wanted)]
    if len(candidates) > 1 and candidates[0].filled == 1:
        is_title = candidates[1].filled > 1 or (_says_name(candidates[1]) and not _says_name(candidates[0]))
        if is_title:
            return candidates[1]
    return candidates[0] if candidates else None


def _fit(rows: Sequence[Row], wanted: Sequence[Sequence[str]]) -> tuple[int, int, int]:
    """Return a key that is highest for the rows that the right separator gives."""
    heading = _heading_row(rows, wanted)
    if heading is not None:
        return 1, heading.filled, len(heading.cells)
    rows_with_columns = sum(row.filled > 1 for row in rows)
    text_length = sum(len(cell) for row in rows for cell in row.cells)
    return 0, rows_with_columns, -text_length


def _doubt_about_column(
    titles: Sequence[Row], heading: Row, rows: Sequence[Row], places: Sequence[int]
) -> str | None:
    """Say why these columns may not be the right ones. Return None if they are."""
    chosen = [_headings(heading)[place] for place in places]
    cells = [row.cell(place) for row in rows for place in places]
    if not _says_name(heading):
        # A word such as "Team" or "Student" could also be a title, a name, or another cell of someone's row.
        follows_like_row = any(title.filled >= heading.filled for title in titles)
        if follows_like_row and titles[-1].line + 1 == heading.line:
            return (
                f"has {_quoted(heading.cell(places[0]))} on line {heading.line}, which may not be a heading"
            )
        if heading.filled == 1 and any(re.search(r"[,;]\S", cell) for cell in cells):
            return f"seems to have several columns, but line {heading.line} has only one heading"
    if any(map(has_email_address, cells)):
        return f"has email addresses under {_quoted(heading.cell(places[0]))}, and names are public"
    if chosen == ["username"] and sum("name" in key for key in _headings(heading)) > 1:
        return "has more than one column of names"
    has_people_too = any(_has_headings(heading, choice) for choice in _PERSON_CHOICES)
    if chosen in _TEAM_CHOICES and has_people_too and len(set(cells)) < len(cells):
        return "lists both teams and people, and either could be the entrants"
    return None


def _unclear_column_error(path: Path, problem: str, rows: Sequence[Row]) -> InputError:
    """Build the error that lists the columns, with a sample of each."""
    widest = max(row.filled for row in rows)
    heading = next(row for row in rows if row.filled > 1 or widest == 1)
    below = rows[rows.index(heading) + 1 :]
    lines = [f"{path} {problem}. If line {heading.line} holds the headings, these are its columns:"]
    for place, cell in enumerate(heading.cells[:_MAX_ITEMS_SHOWN]):
        samples = [_quoted(row.cell(place)) for row in below if row.cell(place)]
        lines.append(f"  {_quoted(cell)}: {', '.join(samples[:2]) or 'empty'}")
    lines.append(
        "Choose the column of public names with --column HEADING. Give it twice to join two columns. "
        'If the file has no headings, add a first row that has "name" above the names.'
    )
    return InputError("\n".join(lines))


def _read_plain_list(path: Path, rows: Sequence[Row], skip: Collection[str]) -> Roster:
    """Read a file that has no headings. Each row must be a single name."""
    if any(row.filled > 1 for row in rows):
        raise _unclear_column_error(path, 'has several columns, and none is headed "name"', rows)
    names = _without_skipped(path, {row: row.first_cell for row in rows}, skip)
    if any(map(has_email_address, names.values())):
        raise _unclear_column_error(path, "has email addresses, and names are public", rows)
    _require_people(path, names, suspects=rows[:1] if _may_begin_with_title(rows) else [])
    return Roster({name: [] for name in _group_by_name(path, names, is_team=False)}, notes=[])


def _may_begin_with_title(rows: Sequence[Row]) -> bool:
    """Say whether a plain list's first row has a title's words, or is set apart by an empty line."""
    if _TITLE_WORD.search(rows[0].first_cell):
        return True
    if len(rows) < 3:
        return False
    first, second, third = (row.line for row in rows[:3])
    return second - first > third - second


def _notes(titles: Sequence[Row], heading: Row, places: Sequence[int], was_chosen: bool) -> list[str]:
    notes = [f"The names are those under {listed([_quoted(heading.cell(place)) for place in places])}."]
    if titles:
        skipped = listed([_quoted(title.first_cell) for title in titles], 3)
        notes.append(f"The lines above that heading are left out: {skipped}.")
    for place, key in enumerate(_headings(heading)):
        if [key] in _TEAM_CHOICES and place not in places and not was_chosen:
            notes.append(f"To invite the teams instead, use --column {_quoted(heading.cell(place))}.")
    return notes


# Reading the rows


def _without_skipped(path: Path, names: dict[Row, str], skip: Collection[str]) -> dict[Row, str]:
    """Leave out the rows that `skip` names. A row that has no name goes by its first cell."""
    labels = {row: lookalike_key(name or row.first_cell) for row, name in names.items()}
    skipped = {lookalike_key(" ".join(name.split())): name for name in skip}
    for label, name in skipped.items():
        if label not in labels.values():
            raise InputError(f"{path} has no row with the name {_quoted(name)}. Check that --skip.")
    return {row: name for row, name in names.items() if labels[row] not in skipped}


def _require_people(path: Path, names: dict[Row, str], suspects: Collection[Row]) -> None:
    """Raise InputError if there are no rows, or if some row may not be a person."""
    if not names:
        raise InputError(f"{path} holds no names.")
    lines = []
    flags = []
    for row, name in names.items():
        # A total may have its word in the first column, and a number under the names.
        is_summary = name.isdigit() and _NOT_A_PERSON.fullmatch(row.first_cell)
        if not name:
            lines.append(f"  line {row.line} has no name, and begins with {_quoted(row.first_cell)}")
        elif is_summary or row in suspects or _NOT_A_PERSON.fullmatch(name):
            lines.append(f"  line {row.line} has the name {_quoted(name)}")
        else:
            continue
        flags.append(f"--skip {shlex.quote(printable(name or row.first_cell))}")
    if lines:
        shown_lines = "\n".join(lines[:_MAX_ITEMS_SHOWN])
        raise InputError(
            f"{path} has rows that may not be people:\n{shown_lines}\n"
            f"To leave them out, add: {' '.join(flags[:_MAX_ITEMS_SHOWN])}\n"
            "If one of them is an entrant, change its name in the file, or choose another --column."
        )


def _group_by_name(path: Path, names: dict[Row, str], is_team: bool) -> dict[str, list[Row]]:
    """Return the rows of each entrant. Raises InputError if two people have one name."""
    groups: dict[str, list[Row]] = defaultdict(list)
    for row, name in names.items():
        groups[lookalike_key(name) if is_team else name].append(row)
    for first, *others in groups.values():
        if others and not is_team:
            raise InputError(
                f"{path}: line {first.line} and line {others[0].line} both have the name "
                f"{_quoted(names[first])}. If they are two people, change one name, for example with an "
                "initial. Or give --column twice, to add another column to all the public names. "
                'If they are one person, delete a row. If they are a team, head the column "team".'
            )
    return {names[rows[0]]: rows for rows in groups.values()}


def _cells_by_heading(heading: Row, row: Row) -> dict[str, str]:
    """Return a row's cells by heading. A column with no heading, or with a repeated one, gets its number."""
    cells = {}
    for place in range(max(len(heading.cells), len(row.cells))):
        title = heading.cell(place)
        if not title and not row.cell(place):
            continue
        if not title or title in cells:
            title = f"{title or 'column'} {place + 1}"
        cells[title] = row.cell(place)
    return cells


def _quoted(text: str) -> str:
    return f'"{printable(text, 40)}"'
