"""Change which version of an entrant's bot plays: accept a new upload, or go back to an earlier one."""

import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection

from referee.common.files import make_folder, sync
from referee.common.text import counted, printable
from referee.hosting import people, uploads
from referee.hosting.contest import Contest, Refusal
from referee.hosting.deadline import stored_deadline
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.uploads import MAX_UNCHECKED_UPLOADS, Upload

_DAY_S = 24 * 3600


@dataclass(frozen=True)
class UploadWindow:
    """Whether an entrant may still upload, and until when. It leaves out the limits on how often."""

    is_open: bool
    until: datetime | None
    """The entrant's own deadline, or None if the contest has none."""


def upload_window(contest: Contest, entrant: str, now: float) -> UploadWindow:
    """Say whether this entrant may still upload at the time `now`, and until when.

    Raises Refusal if they were removed or renamed after their request was let in.
    """
    if people.find_entrant(contest.database, entrant) is None:
        raise _no_longer_entrant_error()
    is_open = contest_phase(contest, now, entrant) is Phase.OPEN
    return UploadWindow(is_open, stored_deadline(contest.database).of_entrant(entrant).at)


def _no_longer_entrant_error() -> Refusal:
    """Return the refusal for a request whose sender has just been removed or renamed."""
    return Refusal(403, "The organiser has just removed or renamed you, so nothing was stored.")


def why_cannot_upload(contest: Contest, entrant: str, now: float) -> Refusal | None:
    """Return why this entrant cannot upload at the time `now`, or None if they can."""
    if not upload_window(contest, entrant, now).is_open:
        return Refusal(403, "The deadline has passed. You cannot upload any more.")
    return _daily_limit_refusal(contest, entrant, now) or _full_queue_refusal(contest, entrant)


def _daily_limit_refusal(contest: Contest, entrant: str, now: float) -> Refusal | None:
    """Return a refusal if the entrant has uploaded or gone back too often in the last 24 hours."""
    daily_limit = contest.terms.uploads_per_day
    recent_times = uploads.counted_times(contest.database, entrant, since=now - _DAY_S)
    if len(recent_times) < daily_limit:
        return None
    wait_s = recent_times[-daily_limit] + _DAY_S - now
    hours, minutes = divmod(int(wait_s) // 60 + 1, 60)
    return Refusal(
        429,
        f"You have reached the limit of {counted(daily_limit, 'upload')} a day. "
        f"Try again in {hours} h {minutes} min. Going back to an earlier upload counts too.",
    )


def _full_queue_refusal(contest: Contest, entrant: str) -> Refusal | None:
    """Return a refusal if the entrant may put no more uploads in the queue."""
    earlier_uploads = uploads.uploads_of(contest.database, entrant)
    unchecked_uploads = [upload for upload in earlier_uploads if upload.is_unchecked]
    if len(unchecked_uploads) >= MAX_UNCHECKED_UPLOADS:
        return Refusal(
            429,
            f"You have {MAX_UNCHECKED_UPLOADS} uploads in the queue, which is the limit. "
            "Wait until one of them has been checked.",
        )
    return None


def require_before_deadline(contest: Contest, entrant: str, arrived: float) -> None:
    """Raise Refusal if a file whose last byte came at this time has missed the entrant's deadline."""
    if not upload_window(contest, entrant, arrived).is_open:
        raise Refusal(403, "The deadline has passed. The end of your file arrived too late.")


def receive(
    contest: Contest,
    entrant: str,
    joined: float,
    file_name: str,
    temporary_path: Path,
    sha256: str,
    arrived: float,
) -> tuple[Upload, bool]:
    """Store a file that has arrived, and put it in the queue. Raises Refusal.

    Returns its upload, and whether that is new. It is not new if the entrant last chose the same file.
    `joined` is when the sender became an entrant. It tells them from a later entrant with the same name.
    """
    database = contest.database
    size = temporary_path.stat().st_size
    sync(temporary_path)
    with database.changing() as connection:
        owner_of_name = people.find_entrant(database, entrant)
        if owner_of_name is None or owner_of_name.joined != joined:
            raise _no_longer_entrant_error()
        require_before_deadline(contest, entrant, arrived)
        last_chosen = uploads.last_chosen(database, entrant)
        if last_chosen is not None and last_chosen.sha256 == sha256:
            return last_chosen, False
        refusal = why_cannot_upload(contest, entrant, arrived)
        if refusal is not None:
            raise refusal
        path = uploads.upload_path(database, sha256, file_name)
        make_folder(path.parent)
        temporary_path.replace(path)
        sync(path.parent)
        shown_name = printable(Path(file_name).stem, 80) + path.suffix
        upload = uploads.add_upload(
            connection, entrant=entrant, file_name=shown_name, sha256=sha256, size=size, arrived=arrived
        )
        return upload, True


def choose(contest: Contest, upload: Upload) -> None:
    """Go back to an earlier upload. This counts against the daily limit. Raises Refusal.

    If its build is kept, it plays at once. Otherwise its file is put in the queue as a new upload.
    Choosing the entrant's last choice again does nothing, so a double click counts once.
    """
    if upload.status != "passed":
        raise Refusal(409, "Only an upload that has passed its check can play.")
    database = contest.database
    with database.changing() as connection:
        now = time.time()
        if not upload_window(contest, upload.entrant, now).is_open:
            raise Refusal(403, "The deadline has passed. You can no longer change which upload plays.")
        # It is read again, because its build may have been deleted a moment ago.
        current = uploads.find_upload(database, upload.id)
        last_chosen = uploads.last_chosen(database, upload.entrant)
        assert current is not None and last_chosen is not None
        if current.build_deleted:
            if last_chosen.sha256 != upload.sha256:
                _queue_again(contest, connection, upload, now)
        elif last_chosen.id != upload.id:
            _play_again(contest, connection, upload, now)


def _play_again(contest: Contest, connection: Connection, upload: Upload, now: float) -> None:
    """Make an upload whose build is kept the one that plays. Raises Refusal."""
    refusal = _daily_limit_refusal(contest, upload.entrant, now)
    if refusal is not None:
        raise refusal
    connection.execute("UPDATE uploads SET chosen = ? WHERE id = ?", (now, upload.id))
    connection.execute("INSERT INTO goings_back VALUES (?, ?)", (upload.id, now))


def _queue_again(contest: Contest, connection: Connection, upload: Upload, now: float) -> None:
    """Put an upload's file in the queue as a new upload. Raises Refusal."""
    refusal = why_cannot_upload(contest, upload.entrant, now)
    if refusal is not None:
        raise refusal
    uploads.add_upload(
        connection,
        entrant=upload.entrant,
        file_name=upload.file_name,
        sha256=upload.sha256,
        size=upload.size,
        arrived=now,
    )
