"""Play a contest's ladders and finals.

There is no list of work to do. What an event has to play follows from two things: the bots that should be in
it, and its own record. The record is summed up by its *head*, the hash of its last chain link. When either of
the two changes, the event is opened, and played until nothing is left. So a restart needs no special care.
"""

import math
import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial

import trio

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.common.errors import Error, InputError, describe_error, unwrap_exception_group
from referee.common.files import sync
from referee.common.text import counted
from referee.hosting import uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.final_size import max_playoff_deals
from referee.hosting.notices import SetNotice
from referee.hosting.phase import Phase, contest_phase, current_head, finalists, store_finished_head
from referee.play.workers.batch import PlayedGame
from referee.service.extending import add_entries
from referee.service.progress import LegBegins, Note, Progress, ProgressCallback
from referee.service.request import fill_table
from referee.service.running import EventRun, open_run
from referee.tournament.formats.playoff import playoff_size, schedule_playoff
from referee.tournament.formats.round_robin import plan_event
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegSchedule, new_secret
from referee.tournament.standings.remarks import leg_text
from referee.tournament.standings.standings import compute_standings
from referee.tournament.storage.folder import FolderBusyError, create_results

_POLL_S = 0.25
_RETRY_AFTER_FAILURE_S = 15
_RETRY_WHEN_BUSY_S = 1
_LADDER_GAMES_PER_TABLE = 4
_MAX_PLAYOFF_BOTS = 8


async def play_forever(
    contest: Contest, use_every_core: Callable[[], None], set_notice: SetNotice, on_progress: ProgressCallback
) -> None:
    """Play each event's games as they become due. The ladders pause while a final has games to play."""
    finals = [_EventRunner(contest, event, set_notice, on_progress) for event in contest.events("final")]
    ladders = [_EventRunner(contest, event, set_notice, on_progress) for event in contest.events("ladder")]

    def is_a_final_due() -> bool:
        if contest_phase(contest) is not Phase.FINAL:
            return False
        return any(final.needs_to_run() for final in finals)

    async def play_ladders() -> None:
        while True:
            await trio.sleep(_POLL_S)
            for ladder in ladders:
                await ladder.run_if_needed()

    while True:
        with unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(play_ladders)
                while not is_a_final_due():
                    await trio.sleep(_POLL_S)
                nursery.cancel_scope.cancel()
        use_every_core()  # No more uploads will be built, so the checkers' cores are free.
        for final in finals:
            await final.run_if_needed()


class _EventRunner:
    """Plays one ladder or final. It opens the event again only when its bots or its record have changed."""

    def __init__(
        self, contest: Contest, event: ContestEvent, set_notice: SetNotice, on_progress: ProgressCallback
    ) -> None:
        self._contest = contest
        self._event = event
        self._set_notice = set_notice
        self._on_progress = on_progress
        self._finished_state: tuple[list[Entry], str | None] | None = None
        """The wanted entries and the head, at the last time that nothing was left to play."""
        self._retry_at = 0.0

    def needs_to_run(self) -> bool:
        """Return whether the event may have games to play, and is not waiting to retry."""
        if time.monotonic() <= self._retry_at:
            return False
        try:
            return self._current_state() != self._finished_state
        except (Error, OSError):
            return True  # `run_if_needed` will meet the same error, and report it.

    async def run_if_needed(self) -> None:
        """Play the event's pending games. After a failure, tell the organiser and wait before a retry."""
        if not self.needs_to_run():
            return
        event = self._event
        try:
            entries, _ = self._current_state()
            head = await _play_pending_games(self._contest, event, entries, self._log_progress)
            if head is not None:
                store_finished_head(self._contest, event, head)
        except FolderBusyError:
            # An organiser ruling from the command line is playing its replacement games.
            self._retry_at = time.monotonic() + _RETRY_WHEN_BUSY_S
        except (Error, OSError) as error:
            self._retry_at = time.monotonic() + _RETRY_AFTER_FAILURE_S
            problem = (
                f"The {event.title} is held up by a problem. It will be tried again. {describe_error(error)}"
            )
            self._set_notice(event.name, problem)
        else:
            # A final with enough bots and no head was not created, because the deadline moved. Try it again.
            if head is not None or len(entries) < 2:
                self._finished_state = (entries, head)
            self._set_notice(event.name, None)

    def _current_state(self) -> tuple[list[Entry], str | None]:
        """Return the entries that the event should take in, and its head."""
        return _wanted_entries(self._contest, self._event), current_head(self._contest, self._event)

    def _log_progress(self, progress: Progress) -> None:
        """Pass on the start of each leg, and warnings. A server's log does not need a line for each game."""
        if isinstance(progress, LegBegins):
            plan = progress.leg.plan
            heading = f"{self._event.title}, leg {plan.number}"
            description = f"{leg_text(progress.leg)}; {counted(plan.games, 'game')}"
            self._on_progress(Note(f"{heading}: {description}. Commitment: {plan.commitment}"))
        elif isinstance(progress, PlayedGame):
            self._set_notice(self._event.name, None)  # Games are being stored, so any problem is over.
        elif isinstance(progress, Note) and progress.is_warning:
            self._on_progress(progress)


def _wanted_entries(contest: Contest, event: ContestEvent) -> list[Entry]:
    """Return the entries that the event should take in. A final takes none after it has begun."""
    if event.kind == "ladder":
        return contest.opponents_in(event.game) + uploads.chosen_entries(contest.database, event.game)
    if contest.has_begun(event):
        return []
    return finalists(contest, event.game)


async def _play_pending_games(
    contest: Contest, event: ContestEvent, entries: Sequence[Entry], on_progress: ProgressCallback
) -> str | None:
    """Create the event if it can begin, and play its pending games.

    Returns a head at which nothing was left to play, or None if the event has not begun.
    """
    if not contest.has_begun(event) and len(entries) >= 2:
        _create_event(contest, event, entries)
    if not contest.has_begun(event):
        return None
    async with open_run(contest.folder_of(event), contest.run_options, on_progress) as run:
        while True:
            head = run.results.record().head
            # With more than two seats, this also gives the seats of disqualified bots to house bots.
            # So it has work to do even when there are no new entries.
            await add_entries(run, entries, contest.store)
            await run.play_due_games()
            if event.kind == "final":
                await run.play_next_leg(partial(_plan_playoff, contest, run))
            # An organiser ruling may have come during those games, and it may make more games due.
            if run.results.record().head == head:
                break
        await run.finish_and_publish()
    return head


def _create_event(contest: Contest, event: ContestEvent, entries: Sequence[Entry]) -> None:
    """Create the event's results folder. It appears complete, or not at all."""
    config = contest.run_config(event.game)
    roster = fill_table(event.game, entries, contest.store)
    plan = plan_event(config.settings, new_secret(None), roster, _deals_per_table(contest, event))
    draft_folder = contest.scratch / event.name
    shutil.rmtree(draft_folder, ignore_errors=True)
    create_results(draft_folder, plan, config, [], f"{contest.name}: {event.title}")
    # The deadline may have been moved meanwhile. It cannot change during this block.
    with contest.database.changing():
        if event.kind == "ladder" or _is_final_still_due(contest, event, entries):
            draft_folder.rename(contest.folder_of(event))
            sync(contest.folder)


def _deals_per_table(contest: Contest, event: ContestEvent) -> int | None:
    """Return how many deals each table plays in this event, or None for the default."""
    if event.kind == "final":
        return contest.final_deals
    if contest.terms.ladder_deals:
        return contest.terms.ladder_deals
    # A deal is played once for each seat.
    deals = math.ceil(_LADDER_GAMES_PER_TABLE / GAMES[event.game].seats)
    if contest.final_deals:
        return min(deals, contest.final_deals)
    return deals


def _is_final_still_due(contest: Contest, final: ContestEvent, entries: Sequence[Entry]) -> bool:
    """Return whether the final should begin now, with exactly these entries."""
    return contest_phase(contest) is Phase.FINAL and finalists(contest, final.game) == entries


def _plan_playoff(contest: Contest, run: EventRun, record: EventRecord) -> LegSchedule | None:
    """Return the schedule of the final's playoff, or None if it needs no games."""
    standings = compute_standings(record, run.results.database.summaries(), opponents=contest.opponent_names)
    ranks = [row.rank for row in standings.entrants()]
    # In a game with more than two seats, the playoff is a single table.
    max_bots = _MAX_PLAYOFF_BOTS if record.event.seats == 2 else record.event.seats
    size = playoff_size(ranks, contest.terms.playoff_top, max_bots)
    if size < 2:
        return None
    max_deals = max_playoff_deals(contest.terms, contest.final_deals, standings.game)
    try:
        return schedule_playoff(standings, size, max_deals)
    except InputError:
        return None  # Too few bots are left to fill a table.
