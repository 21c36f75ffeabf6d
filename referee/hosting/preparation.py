"""Prepare the ladders' bots in the background, so that no core waits for a build.

To prepare a bot is to unpack the build that passed its check, wherever it will play. If that fails, the bot
gets no games for a while, the others play on, and the organiser is told. The same happens to a bot in
whose matches the machine keeps failing.
"""

from collections import Counter
from collections.abc import Iterable

import trio

from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import Error, describe_error
from referee.common.text import printable
from referee.hosting.ladder import Ladder
from referee.hosting.notices import SetNotice
from referee.play.workers.executor import Executor, ExecutorLost

_MAX_AT_ONCE = 4
_RETRY_S = 60
_FAILED_MATCHES_TO_REST = 2
_RETRY_AFTER_FAILED_MATCHES_S = 300
# The first match waits this long at most for the other bots, so that it is not played against house bots.
_MAX_START_S = 2
_MAX_REASON_LENGTH = 500


class Preparation:
    """Knows which bots are ready on the executor that is open, and which could not be prepared."""

    def __init__(self, set_notice: SetNotice) -> None:
        self._set_notice = set_notice
        self._ready: set[Entry] = set()
        self._in_progress: set[Entry] = set()
        self._retry_at: dict[Entry, float] = {}
        self._failed_matches: Counter[Entry] = Counter()
        """How many matches in a row the machine could not play, for each bot."""
        self._started_at = 0.0
        self._limiter = trio.CapacityLimiter(_MAX_AT_ONCE)

    def forget_builds(self) -> None:
        """Start again, for an executor that has just been opened."""
        self._ready = set()
        self._in_progress = set()
        self._started_at = trio.current_time()

    @property
    def is_starting(self) -> bool:
        """Whether the executor has just been opened, and some bots are not ready yet."""
        return bool(self._in_progress) and trio.current_time() < self._started_at + _MAX_START_S

    def is_ready(self, entry: Entry) -> bool:
        """Say whether this bot can play at once."""
        return entry in self._ready

    def has_failed(self, entry: Entry) -> bool:
        """Say whether this bot could not be prepared a short while ago."""
        return trio.current_time() < self._retry_at.get(entry, 0)

    def prepare(self, ladders: Iterable[Ladder], executor: Executor, nursery: trio.Nursery) -> None:
        """Begin to prepare the ladders' bots that are not ready, and forget those that have been replaced."""
        needed = {entry: ladder.config for ladder in ladders for entry in ladder.entries_in_play()}
        for entry in self._ready - needed.keys():
            self._ready.remove(entry)
            executor.forget_bot(entry)
        for entry in self._retry_at.keys() - needed.keys():
            self._clear_failure(entry)
        for entry, config in needed.items():
            if entry not in self._ready and entry not in self._in_progress and not self.has_failed(entry):
                self._in_progress.add(entry)
                nursery.start_soon(self._prepare_one, entry, config, executor)

    def note_match(self, entries: Iterable[Entry], has_failed: bool) -> None:
        """Note whether the machine could play a match of these bots. Any of them may be why it could not."""
        for entry in entries:
            if not has_failed or entry.house:
                self._failed_matches.pop(entry, None)
                continue
            self._failed_matches[entry] += 1
            if self._failed_matches[entry] >= _FAILED_MATCHES_TO_REST:
                self._ready.discard(entry)
                self._fail(entry, "The server failed in its last matches.", _RETRY_AFTER_FAILED_MATCHES_S)

    async def _prepare_one(self, entry: Entry, config: RunConfig, executor: Executor) -> None:
        try:
            async with self._limiter:
                left_out = await executor.prepare_bot(entry, config, check_startup=False)
            problem = left_out.reason if left_out else None
        except ExecutorLost:
            raise
        except (Error, OSError) as error:
            problem = describe_error(error)
        self._in_progress.discard(entry)
        if problem is None:
            self._ready.add(entry)
            self._clear_failure(entry)
        else:
            self._fail(entry, problem, _RETRY_S)

    def _fail(self, entry: Entry, problem: str, retry_s: float) -> None:
        self._retry_at[entry] = trio.current_time() + retry_s
        self._set_notice(
            _topic(entry),
            f"The bot of {entry.name} gets no ladder games, because the server cannot run it. It will be "
            f"tried again. {printable(problem, _MAX_REASON_LENGTH)}",
        )

    def _clear_failure(self, entry: Entry) -> None:
        if self._retry_at.pop(entry, None) is not None:
            self._set_notice(_topic(entry), None)


def _topic(entry: Entry) -> str:
    return f"preparing {entry.name} {entry.sha256}"
