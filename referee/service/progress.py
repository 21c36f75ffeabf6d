"""What the service reports while it works."""

from collections.abc import Callable
from dataclasses import dataclass

from referee.bots.packages.entry import LeftOut
from referee.bots.packages.packing import Packed
from referee.play.workers.batch import Played
from referee.play.workers.executor import Warn
from referee.tournament.record.event_record import Leg
from referee.tournament.standings.comparison import ComparisonTest


@dataclass(frozen=True)
class Note:
    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class AwaitingBot:
    """Nothing happens until the user starts this bot by hand."""

    name: str
    address: str
    token: str


@dataclass(frozen=True)
class LegBegins:
    leg: Leg
    played: int
    comparison: ComparisonTest | None = None
    """It is up to date at each game that is then reported."""


@dataclass(frozen=True)
class Interrupted:
    played: int
    resume_command: str | None


@dataclass(frozen=True)
class Counting:
    """Told with none done, and then as the work goes on. As text: "Drew 50 of 200 games"."""

    verb: str
    done: int
    total: int
    noun: str


Progress = Note | Counting | Packed | LeftOut | AwaitingBot | LegBegins | Played | Interrupted
ProgressCallback = Callable[[Progress], None]


def warner(on_progress: ProgressCallback) -> Warn:
    return lambda text: on_progress(Note(text, is_warning=True))
