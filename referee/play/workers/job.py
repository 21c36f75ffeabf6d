"""What a command asks to be played. A job is pickled to wherever it runs, and so are its results."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pitspit_sdk.protocol.messages import Cause, GameStart
from referee.bots.packages.entry import Entry, EntryKind, LeftOut
from referee.bots.runtime.log import log_tail
from referee.games.settings.values import Settings
from referee.play.table.remote import RemotePlayer
from referee.play.table.table import Table

OnResult = Callable[[Any], None]


@dataclass(frozen=True)
class Job(ABC):
    entries: tuple[Entry, ...]

    @abstractmethod
    async def run(self, table: Table, report: OnResult) -> None:
        """Report each result as it comes. Only a failure of the machine is raised."""

    def after(self, result: Any) -> "Job | None":
        """What is left to do once this result is in."""
        return None

    def blames(self, result: Any) -> bool:
        """Whether this result may count against a bot that could not run."""
        return True

    def __str__(self) -> str:
        return " and ".join(entry.name for entry in self.entries)


def any_start(settings: Settings) -> GameStart:
    """For a greeting that no game follows."""
    return GameStart(settings.game, 0, 0, settings.rules, settings.time)


@dataclass(frozen=True)
class StartupCheck(Job):
    """Starts one entry. A zip that does not greet is left out; the user's own bot plays, and forfeits."""

    async def run(self, table: Table, report: OnResult) -> None:
        (entry,) = self.entries
        player = table.player(entry, "audition")
        if not isinstance(player, RemotePlayer):
            return
        try:
            failure = (await player.greet(1, any_start(table.config.settings))).failure
        finally:
            await player.close(gently=False)
        tail = log_tail(log := table.log(entry.name, "audition"))
        log.unlink(missing_ok=True)
        if failure is not None and (entry.kind == EntryKind.ZIP or failure.cause is Cause.BAD_GREETING):
            report(LeftOut(entry.name, f"It {failure.detail}.", tail))
