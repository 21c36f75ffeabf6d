"""What the service reports while it works. The caller's `on_progress` decides how to show each report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from referee.bots.packages.entry import LeftOut
from referee.bots.packages.packing import PackingList
from referee.common.errors import Warn
from referee.play.workers.played_game import PlayedGame

if TYPE_CHECKING:  # These are slow to import, and a single game does not need them.
    from referee.tournament.record.event_record import Leg
    from referee.tournament.standings.comparison import ComparisonTest


@dataclass(frozen=True)
class Note:
    """A message for the user."""

    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class AwaitingBot:
    """The referee waits until the user starts this bot by hand, with this address and token."""

    name: str
    address: str
    token: str


@dataclass(frozen=True)
class LegBegins:
    """The games of a leg are about to be played."""

    leg: "Leg"
    played: int
    """How many of its games an earlier run has played."""
    comparison: "ComparisonTest | None" = None
    """The test, if the leg is a comparison. It is updated before each game is reported."""


@dataclass(frozen=True)
class Interrupted:
    """The user stopped the run before it was finished."""

    played: int
    resume_command: str | None
    """None if the results are not kept."""


@dataclass(frozen=True)
class Counting:
    """How far a long task has come, such as "Wrote 50 of 200 zips". The first report has `done` = 0."""

    verb: str
    done: int
    total: int
    noun: str


Progress = Note | Counting | PackingList | LeftOut | AwaitingBot | LegBegins | PlayedGame | Interrupted
ProgressCallback = Callable[[Progress], None]


def report_warning(on_progress: ProgressCallback, text: str) -> None:
    """Report this text as a warning."""
    on_progress(Note(text, is_warning=True))


def make_warn(on_progress: ProgressCallback) -> Warn:
    """Return a function that reports a warning, for code that knows nothing of `Progress`."""
    return lambda text: report_warning(on_progress, text)
