"""Change which version of an entrant's bot plays: accept a new upload, or go back to an earlier one."""

import time
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection

from referee.common.files import make_folder, sync
from referee.common.text import counted
from referee.hosting import people, uploads
from referee.hosting.contest import Contest, Refusal
from referee.hosting.deadline import stored_deadline
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.uploads import MAX_UNCHECKED_UPLOADS, Upload

DAY_S = 24 * 3600


@dataclass(frozen=True)
class ArrivedFile:
    """A bot's file that has arrived in full, and is decompressed."""

    sender: people.Entrant
    name: str
    """The name that its sender gave it."""
    path: Path
    """Its temporary path. It is deleted unless it is moved away."""
    sha256: str
    arrived: float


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
        raise no_longer_entrant_error()
    is_open = contest_phase(contest, now, entrant) is Phase.OPEN
    return UploadWindow(is_open, stored_deadline(contest.database).of_entrant(entrant).at)


def no_longer_entrant_error() -> Refusal:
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
    recent_times = uploads.counted_times(contest.database, entrant, since=now - DAY_S)
    wait = wait_for_daily_limit(recent_times, daily_limit, now)
    if wait is None:
        return None
    return Refusal(
        429,
        f"You have reached the limit of {counted(daily_limit, 'upload')} a day. "
        f"Try again in {wait}. Going back to an earlier upload counts too.",
    )


def wait_for_daily_limit(recent_times: list[float], daily_limit: int, now: float) -> str | None:
    """Say how long it is until the limit allows one more, such as "3 h 5 min". Return None if it does now.

    `recent_times` are the times of the last 24 hours that count, with the earliest first.
    """
    if len(recent_times) < daily_limit:
        return None
    wait_s = recent_times[-daily_limit] + DAY_S - now
    hours, minutes = divmod(int(wait_s) // 60 + 1, 60)
    return f"{hours} h {minutes} min"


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


def require_same_sender(contest: Contest, file: ArrivedFile) -> None:
    """Raise Refusal if the file's sender was removed or renamed while it was arriving.

    The time of joining tells the sender from a later entrant with the same name.
    """
    owner_of_name = people.find_entrant(contest.database, file.sender.name)
    if owner_of_name is None or owner_of_name.joined != file.sender.joined:
        raise no_longer_entrant_error()


def receive(contest: Contest, file: ArrivedFile) -> tuple[Upload, bool]:
    """Store a file that has arrived, and put it in the queue. Raises Refusal.

    Returns its upload, and whether that is new. It is not new if the entrant last chose the same file.
    """
    database = contest.database
    entrant = file.sender.name
    size = file.path.stat().st_size
    sync(file.path)
    with database.changing() as connection:
        require_same_sender(contest, file)
        require_before_deadline(contest, entrant, file.arrived)
        last_chosen = uploads.last_chosen(database, entrant)
        if last_chosen is not None and last_chosen.sha256 == file.sha256:
            return last_chosen, False
        refusal = why_cannot_upload(contest, entrant, file.arrived)
        if refusal is not None:
            raise refusal
        path = uploads.upload_path(database, file.sha256, file.name)
        make_folder(path.parent)
        file.path.replace(path)
        sync(path.parent)
        upload = uploads.add_upload(
            connection,
            entrant=entrant,
            file_name=uploads.shown_file_name(file.name),
            sha256=file.sha256,
            size=size,
            arrived=file.arrived,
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
