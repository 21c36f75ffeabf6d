"""Playing a contest's ladders and finals. What is due follows from the desk and their own records."""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

import trio

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.common.errors import Error, InputError, cause_of, ungrouped
from referee.common.files import sync
from referee.common.text import counted
from referee.hosting import uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.notices import SetNotice
from referee.hosting.phase import Phase, contest_phase, finalists, head_of, note_finished
from referee.play.workers.batch import Played
from referee.service.extending import take_in, usual_playoff_deals
from referee.service.progress import LegBegins, Note, Progress, ProgressCallback
from referee.service.request import fill_table
from referee.service.running import Run, running
from referee.tournament.formats.playoff import playoff_draw, playoff_size
from referee.tournament.formats.round_robin import plan_event
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegSchedule, new_secret
from referee.tournament.standings.remarks import leg_text
from referee.tournament.standings.standings import tally
from referee.tournament.storage.folder import Busy, create_results

_POLL_S, _RETRY_S = 0.25, 15
_LADDER_GAMES_A_TABLE = 4
_PLAYOFF_DEALS_A_DEAL = 8
_MOST_CONTENDERS = 8


async def keep_playing(
    contest: Contest, use_every_core: Callable[[], None], set_notice: SetNotice, on_progress: ProgressCallback
) -> None:
    """Play whatever is due, for ever. A ladder waits while a final has games to play."""
    finals = [_EventRunner(contest, event, set_notice, on_progress) for event in contest.events("final")]
    ladders = [_EventRunner(contest, event, set_notice, on_progress) for event in contest.events("ladder")]

    def a_final_is_due() -> bool:
        return contest_phase(contest) is Phase.FINAL and any(final.has_news() for final in finals)

    async def play_ladders() -> None:
        while True:
            await trio.sleep(_POLL_S)
            for ladder in ladders:
                await ladder.run_if_needed()

    while True:
        with ungrouped():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(play_ladders)
                while not a_final_is_due():
                    await trio.sleep(_POLL_S)
                nursery.cancel_scope.cancel()
        use_every_core()  # no build is to come
        for final in finals:
            await final.run_if_needed()


class _EventRunner:
    """Plays one ladder or final. It looks into the event again only once its bots or its record change."""

    def __init__(
        self, contest: Contest, event: ContestEvent, set_notice: SetNotice, on_progress: ProgressCallback
    ) -> None:
        self._contest = contest
        self._event = event
        self._set_notice = set_notice
        self._tell = on_progress
        self._finished_state: object = None
        self._retry_at = 0.0

    def has_news(self) -> bool:
        """Say whether the event may have games to play."""
        try:
            return time.monotonic() > self._retry_at and self._state() != self._finished_state
        except (Error, OSError):
            return True

    async def run_if_needed(self) -> None:
        """Play the event's pending games. After a failure, tell the organiser and wait before a retry."""
        contest, event = self._contest, self._event
        if not self.has_news():
            return
        try:
            entries, _ = self._state()
            head = await _advance(contest, event, entries, self._on_progress)
            if head is not None:
                note_finished(contest, event, head)
        except Busy:  # a ruling from the command line is playing its fresh deals
            self._retry_at = time.monotonic() + 1
        except (Error, OSError) as error:
            self._retry_at = time.monotonic() + _RETRY_S
            problem = f"The {event.title} is held up, and is tried again. {cause_of(error)}"
            self._set_notice(event.name, problem)
        else:
            if head is not None or len(entries) < 2:
                self._finished_state = entries, head
            self._set_notice(event.name, None)

    def _state(self) -> tuple[list[Entry], str | None]:
        return _entries(self._contest, self._event), head_of(self._contest, self._event)

    def _on_progress(self, progress: Progress) -> None:
        """Pass on the start of each leg, and warnings. A server's log has no use for each game."""
        if isinstance(progress, LegBegins):
            plan = progress.leg.plan
            what = f"{leg_text(progress.leg)}; {counted(plan.games, 'game')}. Commitment: {plan.commitment}"
            self._tell(Note(f"{self._event.title}, leg {plan.number}: {what}"))
        elif isinstance(progress, Played):
            self._set_notice(self._event.name, None)  # games are being stored, so it is not held up
        elif isinstance(progress, Note) and progress.is_warning:
            self._tell(progress)


def _entries(contest: Contest, event: ContestEvent) -> list[Entry]:
    """List the bots that the event should take in. A final takes none once it has begun."""
    if event.kind == "ladder":
        return [*contest.opponents_in(event.game), *uploads.chosen_entries(contest.database, event.game)]
    if contest.folder_of(event).exists():
        return []
    return finalists(contest, event.game)


async def _advance(
    contest: Contest, event: ContestEvent, entries: Sequence[Entry], on_progress: ProgressCallback
) -> str | None:
    """Create the event if it can begin, and play its pending games.

    Returns a head at which nothing was left to play, or None if the event has not begun.
    """
    folder = contest.folder_of(event)
    if not folder.exists() and len(entries) >= 2:
        _create(contest, event, entries)
    if not folder.exists():
        return None
    async with running(folder, contest.run_options, on_progress) as run:
        while True:
            head = run.results.record().head
            await take_in(run, entries, contest.store)
            await run.play_replacement_games()
            if event.kind == "final":
                await run.play_next_leg(lambda record: _playoff(contest, run, record))
            # A ruling may have come during those games, and may make more of them due.
            if run.results.record().head == head:
                break
        await run.finish_and_publish()
    return head


def _create(contest: Contest, event: ContestEvent, entries: Sequence[Entry]) -> None:
    """Make the event's folder, which appears whole or not at all."""
    config, deals = contest.config(event.game), contest.deals
    if event.kind == "ladder":
        few = math.ceil(_LADDER_GAMES_A_TABLE / GAMES[event.game].seats)
        deals = contest.terms.ladder_deals or min(few, deals or few)
    plan = plan_event(
        config.settings, new_secret(None), fill_table(event.game, entries, contest.store), deals
    )
    scratch = contest.database.private / "scratch" / event.name
    shutil.rmtree(scratch, ignore_errors=True)
    create_results(scratch, plan, config, [], f"{contest.name}: {event.title}")
    # The deadline may have been put off meanwhile. It cannot change during this block.
    with contest.database.changing():
        if event.kind == "ladder" or _is_final_due_with(contest, event, entries):
            scratch.rename(contest.folder_of(event))
            sync(contest.folder)


def _is_final_due_with(contest: Contest, final: ContestEvent, entries: Sequence[Entry]) -> bool:
    return contest_phase(contest) is Phase.FINAL and finalists(contest, final.game) == entries


def _playoff(contest: Contest, run: Run, record: EventRecord) -> LegSchedule | None:
    """Plan the final's playoff, or return None if it needs no games."""
    standings = tally(record, run.results.database.summaries(), opponents=contest.opponent_names)
    ranks = [row.rank for row in standings.entrants()]
    most = _MOST_CONTENDERS if record.event.seats == 2 else record.event.seats
    size = playoff_size(ranks, contest.terms.playoff_top, most)
    if size < 2:
        return None
    usual = contest.deals and _PLAYOFF_DEALS_A_DEAL * contest.deals
    max_deals = contest.terms.playoff_deals or usual or usual_playoff_deals(standings.game)
    with suppress(InputError):  # too few are left for a table
        return playoff_draw(standings, size, max_deals)
    return None
