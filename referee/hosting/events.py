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
from referee.hosting.contest import Contest, Event
from referee.packages.entry import Entry
from referee.results import layout
from referee.results.database import Database
from referee.results.folder import Busy, Results, create_results
from referee.results.plan import Draw, new_secret
from referee.results.record import EventRecord
from referee.results.standings import tally, top_bots
from referee.service.admission import fill_table
from referee.service.extending import take_in, usual_playoff_deals
from referee.service.progress import Tell, warner
from referee.service.running import Run, running

_POLL_S, _RETRY_S = 0.25, 15
_LADDER_GAMES_A_TABLE = 4
_PLAYOFF_DEALS_A_DEAL = 8


def final_is_due(contest: Contest) -> bool:
    return contest.is_closed() and not uploads.queue(contest.desk)


async def keep_playing(contest: Contest, use_every_core: Callable[[], None], tell: Tell) -> None:
    """A ladder stands aside for the finals, and catches up after them."""
    done_with: dict[Event, object] = {}
    resting: dict[Event, float] = {}

    async def attend(event: Event) -> bool:
        """Says whether there was anything to do."""
        if time.monotonic() < resting.get(event, 0):
            return False
        try:
            state = (entries := _entries(contest, event)), _links(contest, event)
            if done_with.get(event) == state:
                return False
            head = await _advance(contest, event, entries, tell)
            done_with[event] = state
            contest.desk.set_fact(f"trouble {event.name}", None)
            contest.desk.set_fact(f"settled {event.name}", head)
        except Busy:  # a ruling from the command line is playing its fresh deals
            resting[event] = time.monotonic() + 1
        except (Error, OSError) as error:
            resting[event] = time.monotonic() + _RETRY_S
            warner(tell)(f"The {event.title} is held up, and is tried again. {cause_of(error)}")
            contest.desk.set_fact(f"trouble {event.name}", cause_of(error))
        return True

    async def play_ladders() -> None:
        while True:
            for event in contest.events("ladder"):
                await attend(event)
            await trio.sleep(_POLL_S)

    with ungrouped():
        async with trio.open_nursery() as nursery:
            if not final_is_due(contest):
                nursery.start_soon(play_ladders)
            while not final_is_due(contest):
                await trio.sleep(_POLL_S)
            nursery.cancel_scope.cancel()
    use_every_core()
    while True:
        if not any([await attend(event) for event in contest.events("final")]):
            for event in contest.events("ladder"):
                await attend(event)
        await trio.sleep(_POLL_S)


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
    top = len(top_bots([row for row in standings.rows if row.games], terms.playoff_top))
    usual = contest.deals and _PLAYOFF_DEALS_A_DEAL * contest.deals
    with suppress(InputError):  # too few are left for a table
        if top > 1:
            return playoff_draw(
                standings, top, terms.playoff_deals or usual or usual_playoff_deals(standings.game)
            )
    return None
