"""Plays the legs of a stored event, while holding the lock on its results folder.

    async with open_run(folder, run_options, on_progress) as run:
        await run.play_next_leg(...)  # if the command adds a leg
        await run.finish_and_publish()

Only one run at a time holds a folder. But the organiser may record a ruling at any moment, from another
process. A ruling changes the record's head, and can make more games due. So a run reads the record again
after each slow step, and it stops only when it has seen a head at which no game is due.
"""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import Error, InputError, MachineError, describe_error
from referee.common.files import quoted_path
from referee.common.text import counted
from referee.play.pending_games import PendingGames
from referee.play.workers.played_game import PlayedGame
from referee.service import ladders
from referee.service.preparing import PreparedBots, prepare_bots
from referee.service.progress import Interrupted, LegBegins, Note, ProgressCallback, report_warning
from referee.service.publishing import publish, restore_ladder_legs
from referee.service.request import RunOptions, require_all
from referee.tournament.formats.extension import replacement_games
from referee.tournament.formats.playoff import schedule_playoff
from referee.tournament.record.chain import LegBegun, now
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.leg_files import new_leg
from referee.tournament.record.plan import LegSchedule, new_secret
from referee.tournament.standings.playoff import playoff_legs
from referee.tournament.storage.folder import FolderBusyError, ResultsFolder
from referee.tournament.storage.repair import check_match_replays, repair

LegScheduler = Callable[[EventRecord], LegSchedule | None]
"""Returns the schedule of the leg that should follow this record, or None if no leg is needed."""


class EventRun:
    """One command's use of a locked results folder, through which it plays the event's legs."""

    def __init__(self, results: ResultsFolder, options: RunOptions, on_progress: ProgressCallback) -> None:
        self.results = results
        self.options = options
        self._on_progress = on_progress
        self.lock = ExitStack()
        """Holds the folder's lock, which keeps other runs out."""
        self.legs_played = 0

    def repair(self, legs: Iterable[Leg]) -> None:
        """Make the database and the replays of these legs agree, and report what that took."""
        outcome = repair(self.results, legs)
        if outcome.rows_rebuilt:
            games = counted(outcome.rows_rebuilt, "game")
            self._on_progress(Note(f"Restored {games} to the database from the replays."))
        if outcome.to_play_again:
            games = counted(outcome.to_play_again, "game")
            report_warning(
                self._on_progress,
                f"Playing {games} again, since a replay is missing or damaged. The standings will say so.",
            )

    async def finish_open_leg(self) -> None:
        """Play the rest of the leg that an earlier run left open, if there is one."""
        leg = self.results.record().open_leg
        if leg is None:
            return
        self.repair([leg])
        pending = PendingGames(self.results)
        if pending.end_leg_if_done():
            return
        async with self._prepare(pending.entries()) as prepared:
            require_all(prepared.bots)
            await self.play_open_leg(prepared)

    async def resume_ladder(self) -> None:
        """Check a ladder's matches, play the rest of those that its host left open, and end their leg."""
        check_match_replays(self.results)
        restore_ladder_legs(self.results)
        if self.results.record().open_ladder_leg is None:
            return
        self.legs_played += 1
        for match in ladders.open_matches(self.results):
            if match.games_left and match.why_not_to_play() is None:
                self._on_progress(Note(f"Playing the rest of match {match.match.match} ..."))
                async with self._prepare(list(match.plan.entries)) as prepared:
                    require_all(prepared.bots)
                    await prepared.play(match.batches(), match.store_game)
        ladders.end_leg(self.results)

    async def play_open_leg(self, prepared: PreparedBots) -> None:
        """Play the open leg's pending games with bots that are already built, and end the leg."""
        pending = PendingGames(self.results)

        def record_game(played: PlayedGame) -> None:
            if pending.comparison and pending.comparison.is_decided():
                return  # The game was still being played when the verdict came.
            pending.store_game(played)
            self._on_progress(played)

        self.legs_played += 1
        leg = self.results.record().legs[-1]
        self._on_progress(LegBegins(leg, pending.played_count, pending.comparison))
        # This is a loop because undoing a ruling in the meantime brings games back.
        while not pending.end_leg_if_done():
            await prepared.play(pending.batches(), record_game, pending.is_wanted)

    async def play_next_leg(self, scheduler: LegScheduler) -> bool:
        """Begin and play the leg that the scheduler chooses. Return False if it chooses none.

        The leg's secret is made only after its bots are built.
        """
        while True:
            record = self.results.checked_record()
            schedule = scheduler(record)
            if schedule is None:
                return False
            positions = sorted(set().union(*schedule.tables))
            entries = [schedule.entries[position] for position in positions]
            async with self._prepare(entries) as prepared:
                require_all(prepared.bots)
                if self._begin_leg(schedule, record):
                    publish(self.results)
                    await self.play_open_leg(prepared)
                    return True
            # A ruling came during the builds, so the leg must be scheduled again.

    def _begin_leg(self, schedule: LegSchedule, record: EventRecord) -> bool:
        """Add a leg to the record. Return False, and add nothing, if `record` is out of date."""
        with self.results.publishing():
            if self.results.record().head != record.head:
                return False
            plan = new_leg(schedule, new_secret(self.options.seed, record.next_leg), record)
            self.results.append(record, LegBegun(commitment=plan.commitment, at=now()), plan)
        return True

    async def play_due_games(self) -> None:
        """Play the games that rulings have made due.

        Those are new deals for void and incomplete ones, the deals that a bot missed before it was let back
        in, and the rest of the playoff that decides the top places.
        """
        played_a_leg = True
        while played_a_leg:
            played_a_leg = await self.play_next_leg(self._schedule_due_games)

    def _schedule_due_games(self, record: EventRecord) -> LegSchedule | None:
        replacements = replacement_games(record)
        if replacements is not None:
            return replacements
        return self._schedule_rest_of_playoff(record)

    def _schedule_rest_of_playoff(self, record: EventRecord) -> LegSchedule | None:
        if not playoff_legs(record) or record.open_ladder_leg is not None:
            return None
        standings = self.results.standings()
        playoff = standings.playoff
        if playoff is None:
            return None
        return schedule_playoff(standings, len(playoff.order), playoff.max_deals)

    async def finish_and_publish(self) -> None:
        """Play every game that is still due, publish, and release the folder. Call this last."""
        head = await self._finish_pending()
        self.lock.close()
        # A ruling that came since then found the folder locked, and left its games to this run.
        with suppress(FolderBusyError):
            while self.results.record().head != head:
                with self.results.exclusive_run():
                    head = await self._finish_pending()

    async def _finish_pending(self) -> str:
        """Play every game that is due, and publish. Return a head at which no game was due."""
        await self.finish_open_leg()
        while True:
            head = self.results.record().head
            await self.play_due_games()
            if self.results.record().head == head:
                publish(self.results)
                return head

    def _prepare(self, entries: list[Entry]) -> AbstractAsyncContextManager[PreparedBots]:
        """Build these entries from the packages that the results folder keeps."""
        self.results.check_packages(entries)
        return prepare_bots(GatheredBots(entries), self.results.config, self.options, self._on_progress)


@asynccontextmanager
async def open_run(
    folder: Path, run_options: RunOptions, on_progress: ProgressCallback, is_kept: bool = True
) -> AsyncIterator[EventRun]:
    """Lock the folder for a run. If the run is interrupted or the machine fails, say how to continue.

    `is_kept` is False for a temporary folder, which nobody can resume.
    """
    with ResultsFolder(folder, writable=True) as results:
        resume_command = f"pitspit resume {quoted_path(results.folder)}{run_options.cluster.as_flags()}"
        run = EventRun(results, run_options, on_progress)
        try:
            with run.lock:
                run.lock.enter_context(results.exclusive_run())
                yield run
        except (KeyboardInterrupt, trio.Cancelled):
            if _can_resume(results):
                on_progress(Interrupted(results.database.game_count(), resume_command if is_kept else None))
            raise
        except (OSError, MachineError) as error:
            raise _stopped_error(error, run, resume_command, is_kept) from None


def _stopped_error(
    error: OSError | MachineError, run: EventRun, resume_command: str, is_kept: bool
) -> MachineError:
    """Return the error that tells the user why a run stopped, and what they can do now."""
    cause = (
        f"Cannot write the results: {describe_error(error)}." if isinstance(error, OSError) else str(error)
    )
    if not is_kept:
        return MachineError(cause)
    message = f"{cause} Finished games are kept."
    if not run.legs_played and not _can_resume(run.results):
        return MachineError(message)
    resumable_error = MachineError(f"{message} Fix this problem, then run: {resume_command}")
    resumable_error.remedy = resume_command
    return resumable_error


def _can_resume(results: ResultsFolder) -> bool:
    """Return whether `resume` has work to do. If no leg was begun, the user needs the same command again."""
    try:
        record = results.record()
        return not record.is_over or not results.is_published(record)
    except Error:
        return True


def require_not_trial(results: ResultsFolder) -> None:
    """Raise InputError if the folder holds a gauntlet or a comparison, which cannot be changed."""
    if results.event.trial is not None:
        raise InputError(
            f"{results.folder} holds a gauntlet or a comparison. You cannot add games or rulings to it. "
            "Play a new one."
        )


def require_no_ladder_leg(results: ResultsFolder) -> None:
    """Raise InputError if a ladder's leg of matches is open, because no other leg can begin then."""
    if results.record().open_ladder_leg is not None:
        raise InputError(
            "This ladder's host was interrupted, and left its games open. Finish them first, with: "
            f"pitspit resume {quoted_path(results.folder)}"
        )
