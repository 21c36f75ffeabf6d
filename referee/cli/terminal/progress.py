"""Shows the service's progress on standard error.

Rich and the statistics are slow to import, and a single game needs neither. So they are imported on use.
"""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from typing import TYPE_CHECKING

from referee.bots.packages.entry import LeftOut
from referee.cli.terminal.output import note, quoted, warn
from referee.common.text import counted
from referee.play.workers.played_game import PlayedGame
from referee.service.progress import AwaitingBot, Counting, Interrupted, LegBegins, Note, Progress

if TYPE_CHECKING:
    from referee.tournament.record.event_record import Leg
    from referee.tournament.standings.comparison import ComparisonTest

_FAULTS_SHOWN_PER_BOT = 3
_LINES_WITHOUT_TERMINAL = 4
_DEALS_BEFORE_FIRST_LINE = 10
_REFRESHES_PER_SECOND = 4

ShowCount = Callable[[int], None]
"""Shows how many things are done so far."""


class Reporter(ExitStack):
    """An `on_progress` callback that prints. Use it in a `with` block, whose end removes any progress bar."""

    def __init__(self) -> None:
        super().__init__()
        self._fault_counts: Counter[tuple[str, str]] = Counter()
        """By bot and ruling."""
        self._bots_with_log_shown: set[str] = set()
        self._comparison: ComparisonTest | None = None
        self._show_count: ShowCount = lambda done: None
        self._on_game_played: Callable[[], None] | None = None
        """Updates the display of a leg. It is None for a single game, which belongs to no leg."""

    def __call__(self, progress: Progress) -> None:
        """Show one report of progress."""
        match progress:
            case Note(text, is_warning=True):
                warn(text)
            case Note(text):
                note(text)
            case LeftOut(name, reason, output):
                note(f"Left out: {name}. {reason}")
                if output.strip():
                    note(quoted(output))
            case AwaitingBot(name, address, token):
                note(f"Waiting for {name}. Start your bot with these environment variables:")
                note(f"  PITSPIT_ADDRESS={address} PITSPIT_TOKEN={token}")
            case LegBegins(leg, played, comparison):
                self.close()
                self._comparison = comparison
                if comparison is None:
                    self._start_leg(leg, played)
                else:
                    self._start_comparison(comparison)
            case Counting(done=0):
                self.close()
                self._show_count = self._start_counter(progress)
            case Counting(done=done):
                self._show_count(done)
            case PlayedGame():
                self._show_faults(progress)
                if self._on_game_played is not None:
                    self._on_game_played()
            case Interrupted():
                self.close()
                self._show_interruption(progress)

    def _show_interruption(self, interruption: Interrupted) -> None:
        if self._comparison is None:
            message = f"Stopped after {counted(interruption.played, 'game')}."
        else:
            message = f"Stopped with no verdict. {_share_so_far(self._comparison)}"
        if interruption.resume_command:
            message += f" To go on: {interruption.resume_command}"
        note(f"\n{message}")

    def _show_faults(self, played: PlayedGame) -> None:
        """Show a game's faults. In an event, only each bot's first few strikes and forfeits are shown."""
        is_in_event = self._on_game_played is not None
        game = f"game {played.summary.game}, " if is_in_event else ""
        for fault in played.summary.faults:
            self._fault_counts[fault.bot, fault.ruling] += 1
            fault_count = self._fault_counts[fault.bot, fault.ruling]
            if is_in_event and fault_count > _FAULTS_SHOWN_PER_BOT:
                continue
            message = (
                f"{fault.ruling.title()} for {fault.bot} at {game}move {fault.move}: {fault.explanation}"
            )
            if is_in_event and fault_count == _FAULTS_SHOWN_PER_BOT:
                message += f" (its further {fault.ruling}s are not shown)"
            note(message)
            if fault.ruling == "forfeit":
                self._show_log_once(fault.bot, played.log_tails.get(fault.bot, ""))

    def _show_log_once(self, bot: str, log_tail: str) -> None:
        if log_tail.strip() and bot not in self._bots_with_log_shown:
            self._bots_with_log_shown.add(bot)
            note(f"The end of its log:\n{quoted(log_tail)}")

    def _start_leg(self, leg: "Leg", already_played: int) -> None:
        """Announce a leg, and start to count its games."""
        plan = leg.plan
        note(_describe_leg(leg, already_played))
        note(f"Commitment: {plan.commitment}")
        note("  If you publish this code now, anyone can check later that the deals were fixed in advance.")
        has_guests = any(entry.is_guest for entry in plan.entries)
        start = Counting("Played", already_played, plan.games, "games")
        show_count = self._start_counter(start, allow_bar=not has_guests)
        games_played = count(already_played + 1)
        self._on_game_played = lambda: show_count(next(games_played))

    def _start_counter(self, start: Counting, allow_bar: bool = True) -> ShowCount:
        """Return a function that moves a progress bar or, without a terminal, prints a few lines."""
        if not (allow_bar and sys.stderr.isatty()):
            return _line_counter(start)
        import rich.progress
        from rich.console import Console

        bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            start.noun,
            rich.progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=_REFRESHES_PER_SECOND,
        )
        self.enter_context(bar)
        task = bar.add_task("", total=start.total, completed=start.done)
        return lambda done: bar.update(task, completed=done)

    def _start_comparison(self, comparison: "ComparisonTest") -> None:
        """Announce a comparison, and start to show the new bot's share of the wins."""
        note(f"Comparing {comparison.new} (new) with {comparison.old} (old) ...")
        if not sys.stderr.isatty():
            self._on_game_played = _comparison_line_printer(comparison)
            return
        from rich.console import Console

        status = Console(stderr=True).status("Starting the bots", refresh_per_second=_REFRESHES_PER_SECOND)
        self.enter_context(status)
        games_played = count(1)

        def update_status() -> None:
            games = counted(next(games_played), "game")
            status.update(f"Played {games}. {_share_so_far(comparison)}")

        self._on_game_played = update_status


def _share_so_far(comparison: "ComparisonTest") -> str:
    from referee.tournament.standings.remarks import share_so_far

    return share_so_far(comparison.test)


def _describe_leg(leg: "Leg", already_played: int) -> str:
    from referee.tournament.standings.remarks import leg_text

    plan = leg.plan
    tables = counted(len(plan.tables), "table")
    if plan.number == 1:
        schedule = f"{counted(len(plan.entries), 'bot')}, {tables}, {counted(plan.deals, 'deal')} a table"
    else:
        schedule = f"leg {plan.number}, {leg_text(leg)}: {tables}"
    games = counted(plan.games, "game")
    if plan.playoff:
        games = f"up to {games}"
    if already_played:
        games += f", of which {already_played:,} are played"
    return f"{plan.settings.game.title()}: {schedule}, {games}."


def _line_counter(start: Counting) -> ShowCount:
    """Return a function that prints a line each time another quarter of the work is done."""
    previous = start.done

    def lines_due(done: int) -> int:
        return done * _LINES_WITHOUT_TERMINAL // start.total

    def print_if_due(done: int) -> None:
        nonlocal previous
        if start.total >= _LINES_WITHOUT_TERMINAL and lines_due(done) > lines_due(previous):
            note(f"{start.verb} {done:,} of {start.total:,} {start.noun}.")
        previous = done

    return print_if_due


def _comparison_line_printer(comparison: "ComparisonTest") -> Callable[[], None]:
    """Return a function that prints a line each time the number of deals has doubled."""
    test = comparison.test
    deals_at_next_line = _DEALS_BEFORE_FIRST_LINE

    def print_if_due() -> None:
        nonlocal deals_at_next_line
        if test.deals >= deals_at_next_line and test.verdict is None:
            note(_share_so_far(comparison))
            deals_at_next_line = 2 * test.deals

    return print_if_due
