"""Keep one ladder open, up to date and published. If it fails, tell the organiser and open it again later.

A failure of one ladder does not stop the other game's.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import trio

from referee.bots.runtime import linux
from referee.common.errors import Error
from referee.common.files import is_locked
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.ladder import Ladder
from referee.hosting.ladder_folders import create_ladder_if_ready
from referee.hosting.ladder_match import RunningMatch
from referee.hosting.notices import RETRY_AFTER_FAILURE_S, SetNotice, held_up_text
from referee.play.open_match import OpenMatch
from referee.play.workers.executor import ExecutorLost
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.publishing import publish
from referee.service.running import open_run
from referee.tournament.formats.matchmaker import MatchChoice
from referee.tournament.record import layout
from referee.tournament.storage.folder import FolderBusyError, ResultsFolder

_RETRY_WHEN_BUSY_S = 1
_POLL_S = 0.25
# After the standings are published, wait this many times the processor time that it took.
_WAIT_FACTOR = 5


class LadderKeeper:
    """Owns one game's `Ladder`, its running matches, and the task that publishes its standings."""

    def __init__(
        self,
        contest: Contest,
        event: ContestEvent,
        server_cores: Sequence[int],
        set_notice: SetNotice,
        on_progress: ProgressCallback,
    ) -> None:
        self._contest = contest
        self._event = event
        self._publisher = _Publisher(contest.folder_of(event), server_cores)
        self._set_notice = set_notice
        self._on_progress = on_progress
        self.ladder: Ladder | None = None
        """None until the ladder has begun, and for a while after a failure."""
        self.matches: list[RunningMatch] = []
        self._has_failed = False
        self._retry_at = 0.0
        self._has_news = False
        self._publishing = trio.Lock()

    def close(self) -> None:
        """Let go of everything. Nothing may be running, or being published."""
        self.close_ladder()
        self._publisher.close()

    def close_ladder(self) -> None:
        """Let go of the ladder. None of its batches may be running."""
        self.matches = []
        if self.ladder is not None:
            self.ladder.close()
            self.ladder = None

    @property
    def running_batches(self) -> int:
        """How many cores are playing its games."""
        return sum(len(match.running) for match in self.matches)

    @property
    def versions_in_matches(self) -> set[int]:
        """The numbers of the versions that are in a match that has begun."""
        return {version for match in self.matches for version in match.versions}

    @property
    def is_usable(self) -> bool:
        """Whether the ladder is open, and is not waiting after a failure or for another command's lock."""
        return self.ladder is not None and not self._has_failed and trio.current_time() > self._retry_at

    @property
    def has_leg_left_open(self) -> bool:
        """Whether an earlier process left a leg open, and this one can now go on with it."""
        if self.ladder is None or not self.is_usable or self.ladder.has_leg:
            return False
        return self.ladder.has_open_leg

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        """Catch a failure of this ladder in the block. Stop its games, and tell the organiser."""
        try:
            yield
        except ExecutorLost:
            raise
        except FolderBusyError:  # A command such as `extend` is playing in the folder.
            self._retry_at = trio.current_time() + _RETRY_WHEN_BUSY_S
        except (Error, OSError) as error:
            self._has_failed = True
            self._retry_at = trio.current_time() + RETRY_AFTER_FAILURE_S
            for match in self.matches:
                match.stop()
            self._set_notice(self._event.name, held_up_text(f"The {self._event.title}", error))

    def update(self) -> None:
        """Create or open the ladder if that can be done now, and enter any new versions."""
        if self._has_failed and not self.running_batches:
            self.close_ladder()
            self._has_failed = False
        if self._has_failed or trio.current_time() < self._retry_at:
            return
        with self.reporting_failure():
            if self.ladder is None and create_ladder_if_ready(self._contest, self._event):
                self.ladder = Ladder(self._contest, self._event)
                self._has_news = True
            if self.ladder is not None:
                self.ladder.enter_versions()
                self._has_news |= self.ladder.results.record().head != self._publisher.head

    # Legs and matches

    async def finish_fixed_leg(self, ladder: Ladder) -> None:
        """Finish the leg of an `extend` or a `playoff` that was interrupted, if there is one."""
        results = ladder.results
        if results.record().open_leg is None or is_locked(results.private / layout.LOCK):
            return
        self._on_progress(Note(f"{self._event.title}: playing the rest of an interrupted leg."))
        async with open_run(results.folder, self._contest.run_options, lambda progress: None) as run:
            await run.finish_and_publish()

    async def take_leg(self) -> None:
        """Go on with the open leg, or begin one. Its commitment is published before any game is played."""
        ladder = self.ladder
        assert ladder is not None
        with self.reporting_failure():
            ladder.take_leg()
            self.matches = [self._running(ladder, match, goes_first=False) for match in ladder.matches]
            await self._publish()
            leg = ladder.results.record().all_legs[-1]
            self._on_progress(Note(f"{self._event.title}, leg {leg.number}. Commitment: {leg.commitment}"))

    def end_leg(self, ladder: Ladder) -> None:
        """End the open leg, which must have no open match."""
        ladder.end_leg()
        self._has_news = True

    def begin_match(self, choice: MatchChoice) -> None:
        """Begin a match in the open leg."""
        ladder = self.ladder
        assert ladder is not None
        with self.reporting_failure():
            match = self._running(ladder, ladder.begin_match(choice), choice.leader.goes_first)
            self.matches.append(match)
            self._has_news = True

    def end_match_if_over(self, match: RunningMatch) -> bool:
        """Stop a match that must not go on. End it once none of its batches is waiting or running.

        Returns whether it has ended.
        """
        reason = match.match.why_not_to_play()
        if reason is not None:
            match.give_up(reason)
        if match.running or match.has_waiting_batch:
            return False
        match.ladder.end_match(match.match, reason)
        self.matches.remove(match)
        self._has_news = True
        self._set_notice(self._event.name, None)
        return True

    def _running(self, ladder: Ladder, match: OpenMatch, goes_first: bool) -> RunningMatch:
        return RunningMatch(ladder, match, goes_first, make_warn(self._on_progress))

    # Publishing

    async def publish_forever(self) -> None:
        """Publish the standings whenever they have changed. A large ladder's are published less often."""
        while True:
            await trio.sleep(_POLL_S)
            if self._has_news and self.is_usable:
                with self.reporting_failure():
                    processor_s = await self._publish()
                    if not self.matches:
                        self._set_notice(self._event.name, None)
                    await trio.sleep(_WAIT_FACTOR * processor_s)

    async def _publish(self) -> float:
        """Publish on a thread, and return the processor time that it took."""
        async with self._publishing:
            self._has_news = False
            return await trio.to_thread.run_sync(self._publisher.publish)


class _Publisher:
    """Publishes a ladder from a thread, on cores where that takes no time from a game."""

    def __init__(self, folder: Path, cores: Sequence[int]) -> None:
        self._folder = folder
        self._cores = cores
        self._results: ResultsFolder | None = None
        self.head = ""
        """A head of the record that has been published."""

    def publish(self) -> float:
        """Publish the ladder, and return the processor time that it took."""
        started = time.thread_time()
        usual_cores = linux.allowed_cores()
        linux.pin_this_thread(self._cores)
        try:
            if self._results is None:
                self._results = ResultsFolder(self._folder, writable=True)
            head = self._results.record().head
            publish(self._results)
            self.head = head
        finally:
            linux.pin_this_thread(usual_cores)  # The thread is used again, also to start workers.
        return time.thread_time() - started

    def close(self) -> None:
        """Close the results folder."""
        if self._results is not None:
            self._results.database.close()
