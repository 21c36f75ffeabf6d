"""Printing. Results go to standard output, all else to standard error, and whatever is printed stays text."""

import json
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from referee.common.text import printable, printable_lines

_WIDE = 120
_NARROWEST = 40


def say(text: str = "") -> None:
    print(printable_lines(text), flush=True)


def note(text: str = "") -> None:
    print(printable_lines(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"warning: {text}")


def say_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def quoted(output: str) -> str:
    """What a bot or its build printed, marked so that it cannot pass for the referee's words."""
    return "\n".join(f"  | {line}" for line in printable_lines(output.rstrip()).split("\n"))


def columns(header: Sequence[str], rows: Iterable[Sequence[object]], left: Collection[int] = (0,)) -> str:
    """A plain table, never cut to the terminal's width. Columns not in `left` are aligned right."""
    lines = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(index: int, cell: str) -> str:
        padding = " " * (widths[index] - cell_len(cell))
        return cell + padding if index in left else padding + cell

    return "\n".join("  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines)


def width() -> int:
    """Of the terminal or, for a file or a pipe, of a wide one."""
    return max(_NARROWEST, shutil.get_terminal_size((_WIDE, 0)).columns)


def fits(text: str) -> bool:
    return max(map(cell_len, text.split("\n"))) <= width()


def wrapped(text: str) -> str:
    """Lines after the first are indented, so that a line of a reason cannot pass for the referee's own."""
    lines = Text(printable_lines(text)).wrap(Console(), width() - 2)
    return "\n  ".join(line.plain.rstrip(" ") for line in lines)
