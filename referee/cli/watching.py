"""What the terminal shows while bots are prepared and games are played. All of it goes to standard error."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from referee.bots.entries import Entry, Field
from referee.cli.output import note, quoted
from referee.tournament.batch import Played

_FAULTS_SHOWN_PER_BOT = 3
_LINES_WITHOUT_TERMINAL = 4


def announce_build(entry: Entry) -> None:
    if entry.kind in ("folder", "zip"):
        note(f"Preparing {entry.name} ...")


def show_left_out(field: Field) -> None:
    for absent in field.left_out:
        note(f"Left out: {absent.name}. {absent.reason}")
        if absent.output.strip():
            note(quoted(absent.output))


class FaultTeller:
    """Tells each bot's first faults as they happen, with the end of its log after a forfeit."""

    def __init__(self, most: int | None = _FAULTS_SHOWN_PER_BOT) -> None:
        self._most = most
        self._told: Counter[tuple[str, str]] = Counter()
        self._logs_shown: set[str] = set()

    def tell(self, played: Played, where: str = "") -> None:
        for fault in played.summary.faults:
            count = self._told[fault.bot, fault.ruling] = self._told[fault.bot, fault.ruling] + 1
            if self._most is not None and count > self._most:
                continue
            further = f" (its further {fault.ruling}s are not shown)" if count == self._most else ""
            heading = f"{fault.ruling.title()} for {fault.bot} at {where}move {fault.move}"
            note(f"{heading}: {fault.explanation}{further}")
            tail = played.log_tails.get(fault.bot, "")
            if fault.ruling == "forfeit" and tail.strip() and fault.bot not in self._logs_shown:
                self._logs_shown.add(fault.bot)
                note(f"The end of its log:\n{quoted(tail)}")


@contextmanager
def progress_bar(done: int, total: int, *, quiet: bool = False) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each game. Where there is no terminal, it prints a few plain lines."""
    if quiet or not sys.stderr.isatty():

        def count() -> None:
            nonlocal done
            done += 1
            if done * _LINES_WITHOUT_TERMINAL % total < _LINES_WITHOUT_TERMINAL <= total:
                note(f"Played {done:,} of {total:,} games.")

        yield count
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    parts = BarColumn(), MofNCompleteColumn(), TextColumn("games"), TimeRemainingColumn()
    with Progress(*parts, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda: bar.advance(task)
