"""Carrying an event on: holding its folder, playing its open leg, and opening the next."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import Field
from referee.common.errors import Error, InputError, MachineError, cause_of
from referee.common.files import quoted_path
from referee.common.text import counted
from referee.play.pending_games import Agenda
from referee.play.workers.batch import Played
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.preparing import Lineup, assemble
from referee.service.progress import Interrupted, LegBegins, Note, Tell, warner
from referee.service.publishing import publish
from referee.service.request import Request, require_all
from referee.tournament.formats.extension import owed
from referee.tournament.formats.playoff import playoff_draw
from referee.tournament.record.chain import LegBegun, now
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.leg_files import new_leg
from referee.tournament.record.plan import Draw, new_secret
from referee.tournament.standings.playoff import playoff_legs
from referee.tournament.standings.standings import tally
from referee.tournament.storage.folder import Busy, Results
from referee.tournament.storage.repair import mend

Format = Callable[[EventRecord], Draw | None]


@dataclass(frozen=True)
class Means:
    """How a command that goes on with an event is to play. All else is the event's own."""

    jobs: int | None = None
    cluster: ClusterAccess = field(default_factory=ClusterAccess)
    seed: str | None = None

    def __post_init__(self) -> None:
        new_secret(self.seed)  # a bad one is refused before anything is recorded


class Run:
    def __init__(self, results: Results, means: Means, tell: Tell) -> None:
        self.results, self._tell = results, tell
        self.request = Request(results.event.settings, (), means.seed, jobs=means.jobs, cluster=means.cluster)
        self.legs_played = 0

    def mend(self, legs: Iterable[Leg]) -> None:
        mended = mend(self.results, legs)
        if mended.rows_rebuilt:
            self._tell(
                Note(f"Took {counted(mended.rows_rebuilt, 'game')} into the database from the replays.")
            )
        if mended.to_play_again:
            again = counted(mended.to_play_again, "game")
            warner(self._tell)(
                f"Playing {again} again, since a replay is missing or damaged. The standings will say so."
            )

    async def finish_open_leg(self) -> None:
        if (leg := self.results.record().open_leg) is None:
            return
        self.mend([leg])
        agenda = Agenda(self.results)
        if not agenda.end_if_done():
            async with self._assembled(agenda.entries()) as lineup:
                require_all(lineup.field)
                await self.play_open_leg(lineup)

    async def play_open_leg(self, lineup: Lineup) -> None:
        agenda = Agenda(self.results)

        def take(played: Played) -> None:
            if not (agenda.comparison and agenda.comparison.is_decided()):
                agenda.take(played)
                self._tell(played)

        self.legs_played += 1
        self._tell(LegBegins(self.results.record().legs[-1], agenda.played, agenda.comparison))
        while not agenda.end_if_done():  # a ruling that is undone meanwhile brings games back
            await lineup.play(agenda.batches(), take, agenda.wants)

    async def play_next_leg(self, next_draw: Format) -> bool:
        """False if the format has none. The secret is made once the bots are built."""
        while (draw := next_draw(record := self.results.read()[0])) is not None:
            seated = sorted(set().union(*draw.tables))
            async with self._assembled([draw.entries[index] for index in seated]) as lineup:
                require_all(lineup.field)
                with self.results.publishing():
                    if self.results.record().head != record.head:  # a ruling came during the builds
                        continue
                    last = record.legs[-1].plan
                    plan = new_leg(draw, new_secret(self.request.seed, last.number + 1), last, record.head)
                    self.results.append(record, LegBegun(commitment=plan.commitment, at=now()), plan)
                publish(self.results)
                await self.play_open_leg(lineup)
            return True
        return False

    async def play_what_is_owed(self) -> None:
        while await self.play_next_leg(lambda record: owed(record) or self._rest_of_playoff(record)):
            pass

    async def wind_up(self) -> str:
        """Gives a head at which nothing was owed."""
        await self.finish_open_leg()
        while True:
            head = self.results.record().head
            await self.play_what_is_owed()
            if self.results.record().head == head:
                publish(self.results)
                return head

    def _rest_of_playoff(self, record: EventRecord) -> Draw | None:
        if not playoff_legs(record):
            return None
        standings = tally(record, self.results.database.summaries())
        if (playoff := standings.playoff) is None:
            return None
        return playoff_draw(standings, len(playoff.order), playoff.max_deals)

    def _assembled(self, entries: list[Entry]) -> AbstractAsyncContextManager[Lineup]:
        self.results.check_packages(entries)
        return assemble(self.request, self._tell, (Field(entries), self.results.stage))


@asynccontextmanager
async def running(folder: Path, means: Means, tell: Tell, is_kept: bool = True) -> AsyncIterator[Run]:
    """Hold the folder. Then play what rulings have made due, and publish; or say how to go on."""
    with Results(folder, writable=True) as results:
        resume = f"pitspit resume {quoted_path(results.folder)}{means.cluster.as_flags()}"
        run = Run(results, means, tell)
        try:
            with results.sole_run():
                yield run
                head = await run.wind_up()
            # A ruling that came since then found the folder held, and left its games to this run.
            with suppress(Busy):
                while results.record().head != head:
                    with results.sole_run():
                        head = await run.wind_up()
        except (KeyboardInterrupt, trio.Cancelled):
            if _can_resume(results):
                tell(Interrupted(results.database.count(), resume if is_kept else None))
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


def _can_resume(results: Results) -> bool:
    """If no leg was begun, it takes the same command again."""
    with suppress(Error):
        return not (record := results.record()).is_over or not results.is_published(record)
    return True


def refuse_a_trial(results: Results) -> None:
    if results.event.trial is not None:
        raise InputError(
            f"{results.folder} holds a gauntlet or a comparison, which takes no more legs and no rulings. "
            "Play a new one."
        )
