"""The base class of all jobs, and the job that checks whether a bot starts."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pitspit_sdk.protocol.messages import Cause, GameStart
from referee.bots.packages.entry import Entry, EntryKind, LeftOut
from referee.bots.runtime.log import log_tail
from referee.play.table.remote import RemotePlayer
from referee.play.table.table import Table

OnResult = Callable[[Any], None]
"""A function that is called with each result of a job."""

_STARTUP_LOG_NAME = "startup-check"


@dataclass(frozen=True)
class Job(ABC):
    """A piece of work for one table. It is pickled to wherever it runs, and its results are pickled back."""

    entries: tuple[Entry, ...]
    """The bots that it needs."""

    @abstractmethod
    async def run(self, table: Table, on_result: OnResult, /) -> None:
        """Do the work, and pass on each result as it comes. Raises only for a failure of the machine."""

    def remaining_after(self, result: Any) -> "Job | None":
        """Return the job that is left to do after this result, or None if nothing is left."""
        return None

    def may_blame_a_bot(self, result: Any) -> bool:
        """Return whether this result may count against a bot that could not run."""
        return True

    def __str__(self) -> str:
        return " and ".join(entry.name for entry in self.entries)


@dataclass(frozen=True)
class StartupCheck(Job):
    """Starts one bot and waits for its greeting. Its result is a `LeftOut` if the bot must not play.

    A zip that sends no greeting is left out. The user's own bot still plays, and forfeits its games.
    Any bot whose greeting is wrong is left out.
    """

    async def run(self, table: Table, on_result: OnResult) -> None:
        (entry,) = self.entries
        player = table.player(entry, _STARTUP_LOG_NAME)
        if not isinstance(player, RemotePlayer):
            return
        settings = table.config.settings
        # No game follows the greeting, so the seat and the seed do not matter.
        game_start = GameStart(settings.game, 0, 0, settings.rules, settings.time)
        try:
            greeting = await player.start_bot(1, game_start)
        finally:
            await player.close(gently=False)
        log = table.log_path(entry.name, _STARTUP_LOG_NAME)
        tail = log_tail(log)
        log.unlink(missing_ok=True)
        failure = greeting.failure
        if failure is None:
            return
        if entry.kind == EntryKind.ZIP or failure.cause is Cause.BAD_GREETING:
            on_result(LeftOut(entry.name, f"It {failure.detail}.", tail))
