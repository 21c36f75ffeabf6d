"""Prints and lays out text.

Results go to standard output, and everything else goes to standard error. Control characters are always
escaped, so that a bot's name or output cannot change the terminal.
"""

import json
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.cells import cell_len

from referee.common.text import printable, printable_lines

_WIDTH_WITHOUT_TERMINAL = 120
_MIN_WIDTH = 40


def say(text: str = "") -> None:
    """Print part of a command's result, on standard output."""
    print(printable_lines(text), flush=True)


def say_json(document: Any) -> None:
    """Print a command's result as JSON, on standard output."""
    print(json.dumps(document, indent=2, allow_nan=False))


def note(text: str = "") -> None:
    """Print a message that is not part of the result, on standard error."""
    print(printable_lines(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    """Print a warning, on standard error."""
    note(f"warning: {text}")


def quoted(output: str) -> str:
    """Mark each line that a bot or its build printed, so that nobody takes it for the referee's words."""
    lines = printable_lines(output.rstrip()).split("\n")
    return "\n".join(f"  | {line}" for line in lines)


def wrapped(text: str) -> str:
    """Wrap the text to the terminal's width.

    Lines after the first are indented, so that a line of someone's reason cannot look like the referee's.
    """
    # These are slow to import, and most commands wrap nothing.
    from rich.console import Console
    from rich.text import Text

    lines = Text(printable_lines(text)).wrap(Console(), terminal_width() - 2)
    return "\n  ".join(line.plain.rstrip(" ") for line in lines)


def format_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)
) -> str:
    """Return a plain table, which is never cut to the terminal's width.

    `left` has the indexes of the columns to align left. The others are aligned right.
    """
    printable_rows = []
    for row in (header, *rows):
        printable_rows.append([printable(str(cell)) for cell in row])
    widths = [max(map(cell_len, column)) for column in zip(*printable_rows, strict=True)]

    lines = []
    for cells in printable_rows:
        padded_cells = []
        for index, cell in enumerate(cells):
            padding = " " * (widths[index] - cell_len(cell))
            padded_cells.append(cell + padding if index in left else padding + cell)
        lines.append("  ".join(padded_cells).rstrip())
    return "\n".join(lines)


def terminal_width() -> int:
    """Return the terminal's width. A file or a pipe counts as a wide terminal."""
    size = shutil.get_terminal_size((_WIDTH_WITHOUT_TERMINAL, 0))
    return max(_MIN_WIDTH, size.columns)


def text_width(text: str) -> int:
    """Return the width of the text's longest line, as a terminal shows it."""
    return max(cell_len(line) for line in text.split("\n"))


def fits_terminal(text: str) -> bool:
    """Return whether every line of the text fits in the terminal's width."""
    return text_width(text) <= terminal_width()
