"""The service's progress, on standard error."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count

import rich.progress
from rich.console import Console

from referee.bots.packages.entry import LeftOut
from referee.cli.terminal.output import note, quoted, warn
from referee.common.text import counted
from referee.play.workers.batch import Played
from referee.service.progress import AwaitingBot, Counting, Interrupted, LegBegins, Note, Progress
from referee.tournament.record.event_record import Leg
from referee.tournament.standings.comparison import ComparisonTest
from referee.tournament.standings.remarks import leg_text, share_so_far

_FAULTS_SHOWN_PER_BOT = 3
_LINES_WITHOUT_TERMINAL = 4
_FIRST_PLAIN_LINE = 10


class Reporter(ExitStack):
    """A `on_progress` for the service. Use it in a `with` block, whose end takes down any progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self._faults: Counter[tuple[str, str]] = Counter()
        self._logs_shown: set[str] = set()
        self._comparison: ComparisonTest | None = None
        self._show_count: Callable[[int], None] = lambda done: None
        self._after_a_game: Callable[[], None] | None = None
        """None for a single game, all of whose faults are told."""

    def __call__(self, progress: Progress) -> None:
        match progress:
            case Note(text, is_warning):
                (warn if is_warning else note)(text)
            case LeftOut(name, reason, output):
                note(f"Left out: {name}. {reason}" + (f"\n{quoted(output)}" if output.strip() else ""))
            case AwaitingBot(name, address, token):
                note(f"Waiting for {name}. Start your bot with these in its environment:")
                note(f"  PITSPIT_ADDRESS={address} PITSPIT_TOKEN={token}")
            case LegBegins(leg, played, comparison):
                self.close()
                self._comparison = comparison
                if comparison is None:
                    self._follow_leg(leg, played)
                else:
                    self._follow_comparison(comparison)
            case Counting(done=0):
                self.close()
                self._show_count = self._counter(progress)
            case Counting(done=done):
                self._show_count(done)
            case Played():
                self._tell_faults(progress)
                if self._after_a_game is not None:
                    self._after_a_game()
            case Interrupted(played, command):
                self.close()
                how = f"after {counted(played, 'game')}."
                if self._comparison is not None:
                    how = f"with no verdict. {share_so_far(self._comparison.test)}"
                note(f"\nStopped {how}" + f" To go on: {command}" * bool(command))

    def _tell_faults(self, played: Played) -> None:
        most = self._after_a_game and _FAULTS_SHOWN_PER_BOT
        where = f"game {played.summary.game}, " if most else ""
        for fault in played.summary.faults:
            self._faults[fault.bot, fault.ruling] += 1
            if most and self._faults[fault.bot, fault.ruling] > most:
                continue
            last = self._faults[fault.bot, fault.ruling] == most
            further = f" (its further {fault.ruling}s are not shown)" if last else ""
            heading = f"{fault.ruling.title()} for {fault.bot} at {where}move {fault.move}"
            note(f"{heading}: {fault.explanation}{further}")
            tail = played.log_tails.get(fault.bot, "")
            if fault.ruling == "forfeit" and tail.strip() and fault.bot not in self._logs_shown:
                self._logs_shown.add(fault.bot)
                note(f"The end of its log:\n{quoted(tail)}")

    def _follow_leg(self, leg: Leg, done: int) -> None:
        event, total, tables = leg.plan, leg.plan.games, counted(len(leg.plan.tables), "table")
        what = f"{counted(len(event.entries), 'bot')}, {tables}, {counted(event.deals, 'deal')} a table"
        if event.number > 1:
            what = f"leg {event.number}, {leg_text(leg)}: {tables}"
        size = "up to " * bool(event.playoff) + counted(total, "game")
        note(
            f"{event.settings.game.title()}: {what}, {size}"
            + (f", of which {done:,} are played." if done else ".")
        )
        note(f"Commitment: {event.commitment}")
        show = self._counter(
            Counting("Played", done, total, "games"), not any(e.is_guest for e in event.entries)
        )
        games = count(done + 1)
        self._after_a_game = lambda: show(next(games))

    def _counter(self, start: Counting, may_draw: bool = True) -> Callable[[int], None]:
        """Gives a function of how many are done. It moves a bar or, with no terminal, prints a few lines."""
        total, last = start.total, start.done

        def print_if_due(done: int) -> None:
            nonlocal last
            due = done * _LINES_WITHOUT_TERMINAL // total > last * _LINES_WITHOUT_TERMINAL // total
            if due and total >= _LINES_WITHOUT_TERMINAL:
                note(f"{start.verb} {done:,} of {total:,} {start.noun}.")
            last = done

        if not (sys.stderr.isatty() and may_draw):
            return print_if_due
        parts = (
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            start.noun,
            rich.progress.TimeRemainingColumn(),
        )
        bar = rich.progress.Progress(
            *parts, console=Console(stderr=True), transient=True, refresh_per_second=4
        )
        task = self.enter_context(bar).add_task("", total=total, completed=start.done)
        return lambda done: bar.update(task, completed=done)

    def _follow_comparison(self, comparison: ComparisonTest) -> None:
        """With no terminal it prints a line each time the deals double."""
        note(f"Comparing {comparison.new} (new) with {comparison.old} (old) ...")
        test, games, due = comparison.test, count(1), _FIRST_PLAIN_LINE

        def print_if_due() -> None:
            nonlocal due
            if test.deals >= due and test.verdict is None:
                note(share_so_far(test))
                due = 2 * test.deals

        self._after_a_game = print_if_due
        if sys.stderr.isatty():
            status = self.enter_context(
                Console(stderr=True).status("Starting the bots", refresh_per_second=4)
            )
            self._after_a_game = lambda: status.update(
                f"Played {counted(next(games), 'game')}. {share_so_far(test)}"
            )
