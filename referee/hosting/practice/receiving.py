"""Accept a file for practice."""

from collections.abc import Sequence

from referee.common.files import make_folder, sync
from referee.common.text import counted
from referee.hosting import uploads
from referee.hosting.contest import Contest, Refusal
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.practice import queue
from referee.hosting.practice.queue import Opponent, PracticeRun
from referee.hosting.receiving import DAY_S, ArrivedFile, require_same_sender, wait_for_daily_limit


def is_open_for(contest: Contest, entrant: str, now: float) -> bool:
    """Return whether this entrant's deadline is still to come at the time `now`."""
    return contest_phase(contest, now, entrant) is Phase.OPEN


def why_cannot_practise(contest: Contest, entrant: str, now: float) -> Refusal | None:
    """Return why this entrant cannot begin a practice run at the time `now`, or None if they can."""
    daily_limit = contest.terms.practice_per_day
    if daily_limit == 0:
        return Refusal(403, "This contest has no practice games.")
    if not is_open_for(contest, entrant, now):
        return Refusal(403, "The deadline has passed, so there are no more practice games.")
    recent_times = queue.arrival_times(contest.database, entrant, since=now - DAY_S)
    wait = wait_for_daily_limit(recent_times, daily_limit, now)
    if wait is None:
        return None
    return Refusal(
        429,
        f"You have reached the limit of {counted(daily_limit, 'practice run')} a day. Try again in {wait}. "
        "You can still enter a bot.",
    )


def receive(contest: Contest, against: Sequence[Opponent], file: ArrivedFile) -> PracticeRun:
    """Store a file that has arrived, and put its run in the queue. Raises Refusal."""
    database = contest.database
    entrant = file.sender.name
    sync(file.path)
    with database.changing() as connection:
        require_same_sender(contest, file)
        refusal = why_cannot_practise(contest, entrant, file.arrived)
        if refusal is not None:
            raise refusal
        run = queue.add_run(connection, entrant, uploads.shown_file_name(file.name), against, file.arrived)
        path = queue.sent_path(database, run)
        make_folder(path.parent)
        file.path.replace(path)
        sync(path.parent)
        return run
