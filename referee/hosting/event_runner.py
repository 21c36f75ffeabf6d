"""Play a contest's games: its ladders (`ladder_runner`) and, after the deadline, its finals.

There is no list of work to do. What a final has to play follows from its own record. That is summed up by its
*head*, the hash of its last chain link. When the head changes, the final is opened, and played until nothing
is left. So a restart needs no special care.
"""

import shutil
import time
from collections.abc import Callable, Sequence
from functools import partial

import trio

from referee.bots.packages.entry import Entry
from referee.common.errors import Error, InputError, unwrap_exception_group
from referee.common.files import sync
from referee.common.text import counted
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.final_size import max_playoff_deals
from referee.hosting.ladder_folders import end_open_legs
from referee.hosting.ladder_runner import play_ladders
from referee.hosting.notices import RETRY_AFTER_FAILURE_S, SetNotice, held_up_text
from referee.hosting.people import reserved_names
from referee.hosting.phase import Phase, contest_phase, current_head, finalists, store_finished_head
from referee.play.workers.played_game import PlayedGame
from referee.service.extending import replace_disqualified
from referee.service.progress import LegBegins, Note, Progress, ProgressCallback
from referee.service.request import fill_table
from referee.service.rulings import record_removals
from referee.service.running import EventRun, open_run
from referee.tournament.formats.playoff import playoff_size, schedule_playoff
from referee.tournament.formats.round_robin import plan_event
from referee.tournament.record.event_record import EventRecord
from referee.tournament.record.plan import LegSchedule, new_secret
from referee.tournament.standings.remarks import leg_text
from referee.tournament.standings.standings import compute_standings
from referee.tournament.storage.creating import create_results
from referee.tournament.storage.folder import FolderBusyError

_POLL_S = 0.25
_RETRY_WHEN_BUSY_S = 1
_MAX_PLAYOFF_BOTS = 8


async def play_forever(
    contest: Contest,
    server_cores: Sequence[int],
    use_every_core: Callable[[], None],
    set_notice: SetNotice,
    on_progress: ProgressCallback,
) -> None:
    """Play each event's games as they become due. The ladders pause while a final has games to play."""
    finals = [_FinalRunner(contest, event, set_notice, on_progress) for event in contest.events("final")]

    def is_a_final_due() -> bool:
        if contest_phase(contest) is not Phase.FINAL:
            return False
        return any(final.needs_to_run() for final in finals)

    while True:
        with unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(play_ladders, contest, server_cores, set_notice, on_progress)
                while not is_a_final_due():
                    await trio.sleep(_POLL_S)
                nursery.cancel_scope.cancel()
        end_open_legs(contest)
        use_every_core()  # No more uploads will be built, so the checkers' cores are free.
        for final in finals:
            await final.run_if_needed()


class _FinalRunner:
    """Plays one final. It opens the final again only when its record has changed."""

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
            self._retry_at = time.monotonic() + RETRY_AFTER_FAILURE_S
            self._set_notice(event.name, held_up_text(f"The {event.title}", error))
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
    """Return the entries that the final should take in. It takes none after it has begun."""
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
        _create_final(contest, event, entries)
    if not contest.has_begun(event):
        return None
    async with open_run(contest.folder_of(event), contest.run_options, on_progress) as run:
        while True:
            record_removals(run.results, reserved_names(contest.database))
            head = run.results.record().head
            await replace_disqualified(run)
            await run.play_due_games()
            await run.play_next_leg(partial(_plan_playoff, contest, run))
            # An organiser ruling may have come during those games, and it may make more games due.
            if run.results.record().head == head:
                break
        await run.finish_and_publish()
    return head


def _create_final(contest: Contest, event: ContestEvent, entries: Sequence[Entry]) -> None:
    """Create the event's results folder. It appears complete, or not at all."""
    config = contest.run_config(event.game)
    roster = fill_table(event.game, entries, contest.store)
    plan = plan_event(config.settings, new_secret(None), roster, contest.final_deals)
    draft_folder = contest.scratch / event.name
    shutil.rmtree(draft_folder, ignore_errors=True)
    create_results(draft_folder, plan, config, [], f"{contest.name}: {event.title}")
    # The deadline may have been moved meanwhile. It cannot change during this block.
    with contest.database.changing():
        if _is_final_still_due(contest, event, entries):
            draft_folder.rename(contest.folder_of(event))
            sync(contest.folder)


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
