"""Playing a contest's ladders and finals. What is due follows from the desk and their own records."""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress

import trio

from pitspit_sdk.games.catalog import GAMES
from referee.errors import Error, InputError, cause_of, ungrouped
from referee.files import sync
from referee.formats.playoff import playoff_draw
from referee.formats.round_robin import plan_event
from referee.hosting import uploads
from referee.hosting.contest import KINDS, Contest, Event
from referee.packages.entry import Entry
from referee.results import layout
from referee.results.database import Database
from referee.results.folder import Busy, Results, create_results
from referee.results.plan import Draw, new_secret
from referee.results.record import EventRecord
from referee.results.remarks import leg_text
from referee.results.standings import tally
from referee.service.admission import fill_table
from referee.service.extending import take_in, usual_playoff_deals
from referee.service.progress import LegBegins, Note, Progress, Tell, warner
from referee.service.running import Run, running
from referee.text import counted

_POLL_S, _RETRY_S = 0.25, 15
_LADDER_GAMES_A_TABLE = 4
_PLAYOFF_DEALS_A_DEAL = 8
_MOST_CONTENDERS = 8


def final_is_due(contest: Contest) -> bool:
    return contest.is_closed() and not uploads.queue(contest.desk)


async def keep_playing(contest: Contest, use_every_core: Callable[[], None], tell: Tell) -> None:
    """A ladder stands aside whenever a final has games to play, and catches up afterwards."""
    finals, ladders = ([_Keeper(contest, event, tell) for event in contest.events(kind)] for kind in KINDS)

    def finals_wait() -> bool:
        return final_is_due(contest) and any(final.has_news() for final in finals)

    async def play_ladders() -> None:
        while True:
            await trio.sleep(_POLL_S)
            for ladder in ladders:
                await ladder.attend()

    while True:
        with ungrouped():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(play_ladders)
                while not finals_wait():
                    await trio.sleep(_POLL_S)
                nursery.cancel_scope.cancel()
        use_every_core()  # no build is to come
        for final in finals:
            await final.attend()


class _Keeper:
    """Of one event. It looks into it again only once its bots or its record have changed."""

    def __init__(self, contest: Contest, event: Event, tell: Tell) -> None:
        self._contest, self._event, self._tell = contest, event, tell
        self._done_with: object = None
        self._rested = 0.0

    def has_news(self) -> bool:
        try:
            return time.monotonic() > self._rested and self._state() != self._done_with
        except (Error, OSError):
            return True

    async def attend(self) -> None:
        desk, event = self._contest.desk, self._event
        if not self.has_news():
            return
        try:
            entries, _ = state = self._state()
            desk.set_fact(f"trouble {event.name}", None)
            desk.set_fact(
                f"settled {event.name}", await _advance(self._contest, event, entries, self._retell)
            )
            self._done_with = state
        except Busy:  # a ruling from the command line is playing its fresh deals
            self._rested = time.monotonic() + 1
        except (Error, OSError) as error:
            self._rested = time.monotonic() + _RETRY_S
            warner(self._tell)(f"The {event.title} is held up, and is tried again. {cause_of(error)}")
            desk.set_fact(f"trouble {event.name}", cause_of(error))

    def _state(self) -> tuple[list[Entry], int]:
        return _entries(self._contest, self._event), _links(self._contest, self._event)

    def _retell(self, progress: Progress) -> None:
        """A server's log has no use for each game."""
        if isinstance(progress, LegBegins):
            plan = progress.leg.plan
            what = f"{leg_text(progress.leg)}; {counted(plan.games, 'game')}. Commitment: {plan.commitment}"
            self._tell(Note(f"{self._event.title}, leg {plan.number}: {what}"))
        elif isinstance(progress, Note) and progress.is_warning:
            self._tell(progress)


def _entries(contest: Contest, event: Event) -> list[Entry]:
    """Those that should be in it. A final's are fixed once it has begun."""
    if event.kind == "final" and contest.folder_of(event).exists():
        return []
    chosen = uploads.chosen_entries(contest.desk, event.game)
    standing = [entry for entry in contest.standing if event.game in entry.games]
    if event.kind == "ladder":
        return [*standing, *chosen]
    if (ladder := contest.folder_of(Event("ladder", event.game))).exists():
        with Results(ladder) as results:
            out = results.record().out
        chosen, standing = ([entry for entry in each if entry.name not in out] for each in (chosen, standing))
    return [*chosen, *standing] if len(chosen) == 1 else chosen


def _links(contest: Contest, event: Event) -> int:
    if not (folder := contest.folder_of(event)).exists():
        return 0
    with closing(Database(folder / layout.PRIVATE / layout.DATABASE, writable=False)) as database:
        return database.link_count()


async def _advance(contest: Contest, event: Event, entries: Sequence[Entry], tell: Tell) -> str:
    """Gives its head, if it has begun."""
    if not (folder := contest.folder_of(event)).exists():
        if len(entries) < 2:
            return "too few bots"
        _create(contest, event, entries)
    async with running(folder, contest.means, tell) as run:
        await take_in(run, entries, contest.store)
        if event.kind == "final":
            await run.play_what_is_owed()
            await run.play_next_leg(lambda record: _playoff(contest, run, record))
    with Results(folder) as results:
        return results.record().head


def _create(contest: Contest, event: Event, entries: Sequence[Entry]) -> None:
    """The folder appears whole or not at all."""
    conditions, deals = contest.conditions(event.game), contest.deals
    if event.kind == "ladder":
        few = math.ceil(_LADDER_GAMES_A_TABLE / GAMES[event.game].seats)
        deals = contest.terms.ladder_deals or min(few, deals or few)
    plan = plan_event(
        conditions.settings, new_secret(None), fill_table(event.game, entries, contest.store), deals
    )
    shutil.rmtree(scratch := contest.desk.private / "scratch" / event.name, ignore_errors=True)
    create_results(scratch, plan, conditions, contest.store, [], f"{contest.name}: {event.title}")
    scratch.rename(contest.folder_of(event))
    sync(contest.folder)


def _playoff(contest: Contest, run: Run, record: EventRecord) -> Draw | None:
    standings, terms = tally(record, run.results.database.summaries()), contest.terms
    ranks = [row.rank for row in standings.rows if row.games and not row.house]
    top = contenders(
        ranks, terms.playoff_top, _MOST_CONTENDERS if record.event.seats == 2 else record.event.seats
    )
    usual = contest.deals and _PLAYOFF_DEALS_A_DEAL * contest.deals
    with suppress(InputError):  # too few are left for a table
        if top > 1:
            return playoff_draw(
                standings, top, terms.playoff_deals or usual or usual_playoff_deals(standings.game)
            )
    return None


def contenders(ranks: Sequence[int], wanted: int, most: int) -> int:
    """How many play off. The cut never parts equals: it takes them all if there is room, or else none."""
    if not (cut := ranks[:wanted][-1:]):
        return 0
    with_equals = sum(rank <= cut[0] for rank in ranks)
    return with_equals if with_equals <= most else sum(rank < cut[0] for rank in ranks)
