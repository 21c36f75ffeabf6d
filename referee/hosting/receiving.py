"""Changing which version of a bot plays: taking a new upload, or going back to an old one."""

import time
from pathlib import Path

from referee.common.files import make_folder, sync
from referee.common.text import counted, printable
from referee.hosting import uploads
from referee.hosting.contest import Contest
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.uploads import MOST_WAITING, Refusal, Upload

_DEADLINE_PASSED = "The deadline has passed."
_DAY_S = 24 * 3600


def refusal_for(contest: Contest, entrant: str, now: float) -> Refusal | None:
    """Return why this entrant cannot upload at the time `now`, or None if they can."""
    if contest_phase(contest, now) is not Phase.OPEN:
        return Refusal(403, f"{_DEADLINE_PASSED} No more uploads are taken.")
    own = uploads.uploads_of(contest.database, entrant)
    allowed = contest.terms.uploads_per_day
    today = sorted(upload.arrived for upload in own if upload.arrived > now - _DAY_S)
    if len(today) >= allowed:
        wait_s = today[-allowed] + _DAY_S - now
        hours, minutes = divmod(int(wait_s) // 60 + 1, 60)
        limit = counted(allowed, "upload")
        return Refusal(
            429, f"You have reached the limit of {limit} a day. Try again in {hours} h {minutes} min."
        )
    if sum(upload.is_unchecked for upload in own) >= MOST_WAITING:
        return Refusal(
            429, f"You have {MOST_WAITING} uploads in the queue, which is the limit. Wait for one."
        )
    return None


def check_in_time(contest: Contest, arrived: float) -> None:
    """Raise Refusal if a file whose last byte came at this time has missed the deadline."""
    if contest_phase(contest, arrived) is not Phase.OPEN:
        raise Refusal(403, f"{_DEADLINE_PASSED} The last of the file came too late.")


def receive(
    contest: Contest, entrant: str, file_name: str, arrival: Path, sha256: str, arrived: float
) -> tuple[Upload, bool]:
    """Store a file that has arrived. Return its upload, and whether that is new. Raises Refusal."""
    database = contest.database
    size = arrival.stat().st_size
    sync(arrival)
    with database.changing() as connection:
        check_in_time(contest, arrived)
        last = uploads.last_chosen(database, entrant)
        if last is not None and last.sha256 == sha256:
            return last, False
        if refusal := refusal_for(contest, entrant, arrived):
            raise refusal
        path = uploads.file_of(database, sha256, file_name)
        make_folder(path.parent)
        arrival.replace(path)
        sync(path.parent)
        shown_name = printable(Path(file_name).stem, 80) + path.suffix
        return uploads.add(connection, entrant, shown_name, sha256, size, arrived), True


def choose(contest: Contest, upload: Upload) -> None:
    """Make an earlier upload the one that plays. Raises Refusal."""
    if upload.status != "passed":
        raise Refusal(409, "Only an upload that has passed its check can play.")
    with contest.database.changing() as connection:
        now = time.time()
        if contest_phase(contest, now) is not Phase.OPEN:
            raise Refusal(403, f"{_DEADLINE_PASSED} Your choice stands.")
        connection.execute("UPDATE uploads SET chosen = ? WHERE id = ?", (now, upload.id))
