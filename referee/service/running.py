"""Carrying an event on: holding its folder, playing its open leg, and opening the next."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, suppress
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import Error, InputError, MachineError, cause_of
from referee.common.files import quoted_path
from referee.common.text import counted
from referee.play.pending_games import PendingGames
from referee.play.workers.batch import Played
from referee.service.preparing import PreparedBots, prepare_bots
from referee.service.progress import Interrupted, LegBegins, Note, ProgressCallback, warner
from referee.service.publishing import publish
from referee.service.request import RunOptions, require_all
from referee.tournament.formats.extension import replacement_games
from referee.tournament.formats.playoff import playoff_draw
from referee.tournament.record.chain import LegBegun, now
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.leg_files import new_leg
from referee.tournament.record.plan import LegSchedule, new_secret
from referee.tournament.standings.playoff import playoff_legs
from referee.tournament.standings.standings import tally
from referee.tournament.storage.folder import Busy, ResultsFolder
from referee.tournament.storage.repair import repair

Format = Callable[[EventRecord], LegSchedule | None]


class Run:
    """One command's hold on a results folder, through which it plays the event's legs."""

    def __init__(self, results: ResultsFolder, options: RunOptions, on_progress: ProgressCallback) -> None:
        self.results = results
        self.options = options
        self._on_progress = on_progress
        self.lock = ExitStack()
        """It holds the folder's lock, which keeps other runs out."""
        self.legs_played = 0

    def repair(self, legs: Iterable[Leg]) -> None:
        mended = repair(self.results, legs)
        if mended.rows_rebuilt:
            self._on_progress(
                Note(f"Took {counted(mended.rows_rebuilt, 'game')} into the database from the replays.")
            )
        if mended.to_play_again:
            again = counted(mended.to_play_again, "game")
            warner(self._on_progress)(
                f"Playing {again} again, since a replay is missing or damaged. The standings will say so."
            )

    async def finish_open_leg(self) -> None:
        if (leg := self.results.record().open_leg) is None:
            return
        self.repair([leg])
        pending = PendingGames(self.results)
        if not pending.end_if_done():
            async with self._assembled(pending.entries()) as prepared:
                require_all(prepared.field)
                await self.play_open_leg(prepared)

    async def play_open_leg(self, prepared: PreparedBots) -> None:
        pending = PendingGames(self.results)

        def take(played: Played) -> None:
            if not (pending.comparison and pending.comparison.is_decided()):
                pending.take(played)
                self._on_progress(played)

        self.legs_played += 1
        self._on_progress(LegBegins(self.results.record().legs[-1], pending.played, pending.comparison))
        while not pending.end_if_done():  # a ruling that is undone meanwhile brings games back
            await prepared.play(pending.batches(), take, pending.wants)

    async def play_next_leg(self, next_draw: Format) -> bool:
        """False if the format has none. The secret is made once the bots are built."""
        while (draw := next_draw(record := self.results.read()[0])) is not None:
            seated = sorted(set().union(*draw.tables))
            async with self._assembled([draw.entries[index] for index in seated]) as prepared:
                require_all(prepared.field)
                with self.results.publishing():
                    if self.results.record().head != record.head:  # a ruling came during the builds
                        continue
                    last = record.legs[-1].plan
                    plan = new_leg(draw, new_secret(self.options.seed, last.number + 1), last, record.head)
                    self.results.append(record, LegBegun(commitment=plan.commitment, at=now()), plan)
                publish(self.results)
                await self.play_open_leg(prepared)
            return True
        return False

    async def play_replacement_games(self) -> None:
        while await self.play_next_leg(
            lambda record: replacement_games(record) or self._rest_of_playoff(record)
        ):
            pass

    async def finish_and_publish(self) -> None:
        """Play every game that is still due, publish, and release the folder. Call this last."""
        head = await self._finish_pending()
        self.lock.close()
        # A ruling that came since then found the folder held, and left its games to this run.
        with suppress(Busy):
            while self.results.record().head != head:
                with self.results.sole_run():
                    head = await self._finish_pending()

    async def _finish_pending(self) -> str:
        """Play every game that is due, and publish. Return a head at which no game was due."""
        await self.finish_open_leg()
        while True:
            head = self.results.record().head
            await self.play_replacement_games()
            if self.results.record().head == head:
                publish(self.results)
                return head

    def _rest_of_playoff(self, record: EventRecord) -> LegSchedule | None:
        if not playoff_legs(record):
            return None
        standings = tally(record, self.results.database.summaries())
        if (playoff := standings.playoff) is None:
            return None
        return playoff_draw(standings, len(playoff.order), playoff.max_deals)

    def _assembled(self, entries: list[Entry]) -> AbstractAsyncContextManager[PreparedBots]:
        self.results.check_packages(entries)
        return prepare_bots(GatheredBots(entries), self.results.config, self.options, self._on_progress)


@asynccontextmanager
async def running(
    folder: Path, run_options: RunOptions, on_progress: ProgressCallback, is_kept: bool = True
) -> AsyncIterator[Run]:
    """Lock the folder for a run. If the run is interrupted or the machine fails, say how to go on."""
    with ResultsFolder(folder, writable=True) as results:
        resume = f"pitspit resume {quoted_path(results.folder)}{run_options.cluster.as_flags()}"
        run = Run(results, run_options, on_progress)
        try:
            with run.lock:
                run.lock.enter_context(results.sole_run())
                yield run
        except (KeyboardInterrupt, trio.Cancelled):
            if _can_resume(results):
                on_progress(Interrupted(results.database.count(), resume if is_kept else None))
            raise
        except (OSError, MachineError) as error:
            cause = f"Cannot write the results: {cause_of(error)}." if isinstance(error, OSError) else error
            if not is_kept:
                raise MachineError(str(cause)) from None
            stopped = MachineError(f"{cause} Finished games are kept.")
            if run.legs_played or _can_resume(results):
                stopped = MachineError(f"{stopped} Mend that, then run: {resume}")
                stopped.remedy = resume
            raise stopped from None


def _can_resume(results: ResultsFolder) -> bool:
    """If no leg was begun, it takes the same command again."""
    with suppress(Error):
        return not (record := results.record()).is_over or not results.is_published(record)
    return True


def refuse_a_trial(results: ResultsFolder) -> None:
    if results.event.trial is not None:
        raise InputError(
            f"{results.folder} holds a gauntlet or a comparison, which takes no more legs and no rulings. "
            "Play a new one."
        )
