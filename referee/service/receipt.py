"""The result of submitting a bot, to a folder or to a contest."""

from dataclasses import dataclass

from referee.bots.packages.packing import PackingList
from referee.bots.packages.submission import SavedEntry
from referee.play.checking.report import CheckReport


@dataclass(frozen=True)
class Receipt:
    """The result of submitting a bot."""

    report: CheckReport
    packed: PackingList | None
    """None if the bot could not be packed."""
    filed: SavedEntry | None
    """None if the bot was not put into a folder of entries."""
