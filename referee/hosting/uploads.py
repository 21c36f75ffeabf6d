"""The stored uploads: their size limits, the queue for a check, and which of them play.

An upload's status goes from "waiting" to "checking", and then to "passed" or "failed". If the machine fails
during the check, the upload goes back to "waiting". The column `chosen` is the time at which the entrant sent
the upload, or last went back to it. The column `package` is its package's hash, once its check has begun.

A *version* is an `Entry`. Two uploads are the same version if their entries are equal.
"""

import json
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Literal

from referee.bots.packages.contents import MIB
from referee.bots.packages.entry import Entry
from referee.bots.packages.unpacking import MAX_ZIP_BYTES
from referee.common.text import printable
from referee.common.validation import validate_model
from referee.hosting.contest import Contest, Refusal
from referee.hosting.database import ContestDatabase
from referee.play.checking.report import CheckReport

MAX_UNCHECKED_UPLOADS = 3
"""How many uploads one entrant may have in the queue."""
MAX_SCRIPT_BYTES = MIB
_RETRY_AFTER_FAILURE_S = 30
# The columns that make an `Upload`, in the order of its fields.
_COLUMNS = "id, entrant, file_name, sha256, size, arrived, status, trouble, games, build_deleted"
_IS_UNCHECKED = "status IN ('waiting', 'checking')"


@dataclass(frozen=True)
class Upload:
    """A file that an entrant has sent."""

    id: int
    entrant: str
    file_name: str
    """The name that the entrant gave it. It is safe to print, and only its suffix is used in a path."""
    sha256: str
    size: int
    arrived: float
    status: Literal["waiting", "checking", "passed", "failed"]
    machine_failure: str | None
    """What went wrong with the machine during its check. Such an upload waits for another try."""
    games: str
    """The card games that it plays, with spaces between them."""
    build_deleted: bool
    """Whether its build was deleted to save space. Its version can then never play again."""

    @property
    def is_unchecked(self) -> bool:
        """Whether it is still in the queue."""
        return self.status in ("waiting", "checking")


# Files and their limits


def uploads_folder(database: ContestDatabase) -> Path:
    """Return the folder that holds all the uploaded files."""
    return database.private / "uploads"


def upload_path(database: ContestDatabase, sha256: str, file_name: str) -> Path:
    """Return the path of an uploaded file.

    Each file has a folder to itself, because a script is packed together with the files beside it.
    """
    return uploads_folder(database) / sha256 / f"bot{_suffix(file_name)}"


def max_sent_bytes(contest: Contest, file_name: str) -> int:
    """Return how many bytes may be sent for this file. Raises Refusal for a file of the wrong kind."""
    if _suffix(file_name) == ".zip":
        return contest.terms.upload_mb * MIB
    if _suffix(file_name) == ".py":
        return MAX_SCRIPT_BYTES
    raise Refusal(400, f'Send a zip or a .py file, not "{printable(file_name, 80)}".')


def max_decompressed_bytes(file_name: str) -> int:
    """Return how large a file that was sent compressed may be after it is decompressed."""
    return MAX_ZIP_BYTES if _suffix(file_name) == ".zip" else MAX_SCRIPT_BYTES


def shown_file_name(file_name: str) -> str:
    """Return a sent file's name in a form that is safe to print, with its suffix in lower case."""
    return printable(Path(file_name).stem, 80) + _suffix(file_name)


def _suffix(file_name: str) -> str:
    return Path(file_name).suffix.lower()


# Adding and finding uploads


def add_upload(
    connection: Connection, *, entrant: str, file_name: str, sha256: str, size: int, arrived: float
) -> Upload:
    """Put a new upload in the queue, as part of the caller's transaction."""
    query = f"""INSERT INTO uploads (entrant, file_name, sha256, size, arrived, chosen, status)
        VALUES (?, ?, ?, ?, ?, ?, 'waiting') RETURNING {_COLUMNS}"""
    (row,) = connection.execute(query, (entrant, file_name, sha256, size, arrived, arrived))
    return Upload(*row)


def find_upload(database: ContestDatabase, upload_id: int) -> Upload | None:
    """Return the upload with this number, or None if there is none."""
    found = _select(database, "id = ?", upload_id)
    return found[0] if found else None


def uploads_of(database: ContestDatabase, entrant: str) -> list[Upload]:
    """Return an entrant's uploads, with the newest first."""
    return _select(database, "entrant = ? ORDER BY id DESC", entrant)


def last_chosen(database: ContestDatabase, entrant: str) -> Upload | None:
    """Return the upload that the entrant last sent or went back to, apart from those that failed."""
    found = _select(database, "entrant = ? AND status != 'failed' ORDER BY chosen DESC LIMIT 1", entrant)
    return found[0] if found else None


def counted_times(database: ContestDatabase, entrant: str, since: float) -> list[float]:
    """Return each time after `since` at which the entrant uploaded or went back, with the earliest first."""
    query = """SELECT arrived FROM uploads WHERE entrant = ?1 AND arrived > ?2
        UNION ALL SELECT at FROM goings_back JOIN uploads ON id = upload WHERE entrant = ?1 AND at > ?2
        ORDER BY 1"""
    return [row[0] for row in database.rows(query, entrant, since)]


def latest_uploads(database: ContestDatabase) -> dict[str, Upload]:
    """Return each entrant's newest upload, by the entrant's name."""
    latest = _select(database, "id IN (SELECT max(id) FROM uploads GROUP BY entrant)")
    return {upload.entrant: upload for upload in latest}


def _select(database: ContestDatabase, condition: str, *values: object) -> list[Upload]:
    """Return the uploads that match. `condition` is the SQL that follows WHERE."""
    rows = database.rows(f"SELECT {_COLUMNS} FROM uploads WHERE {condition}", *values)
    return [Upload(*row) for row in rows]


# The queue


def queue(database: ContestDatabase) -> list[Upload]:
    """Return the unchecked uploads: first those that are being checked, and then the others in turn.

    The entrant who has waited longest since their last check goes first, so nobody can crowd the others out.
    """
    last_check = "(SELECT coalesce(max(started), 0) FROM uploads AS own WHERE own.entrant = uploads.entrant)"
    return _select(database, f"{_IS_UNCHECKED} ORDER BY status = 'waiting', {last_check}, id")


def start_next_check(database: ContestDatabase, checker: int, one_per_entrant: bool = True) -> Upload | None:
    """Mark the next upload as being checked by this checker, and return it. Return None if none is ready.

    An upload is not ready while the same file is being checked, or for a short time after the machine failed
    during its check. With `one_per_entrant`, it also waits while another of its entrant's is being checked.
    """
    if not queue(database):
        return None  # This is the usual case, and it needs no write lock.
    with database.changing() as connection:
        now = time.time()
        unchecked = queue(database)
        being_checked = [upload for upload in unchecked if upload.status == "checking"]
        busy_entrants = {upload.entrant for upload in being_checked}
        busy_files = {upload.sha256 for upload in being_checked}
        recently_failed = _select(
            database, f"{_IS_UNCHECKED} AND trouble IS NOT NULL AND started > ?", now - _RETRY_AFTER_FAILURE_S
        )
        for upload in unchecked:
            if upload.sha256 in busy_files or upload in recently_failed:
                continue
            if one_per_entrant and upload.entrant in busy_entrants:
                continue
            query = "UPDATE uploads SET status = 'checking', checker = ?, started = ? WHERE id = ?"
            connection.execute(query, (checker, now, upload.id))
            return upload
    return None


def requeue(
    database: ContestDatabase, checker: int | None = None, machine_failure: str | None = None
) -> None:
    """Make the uploads that this checker was checking wait again. With no checker, do so for all checkers."""
    query = """UPDATE uploads SET status = 'waiting', trouble = ?
        WHERE status = 'checking' AND checker = coalesce(?, checker)"""
    with database.changing() as connection:
        connection.execute(query, (machine_failure, checker))


def requeue_upload(database: ContestDatabase, upload: Upload, machine_failure: str) -> None:
    """Make one upload wait again, because the machine failed during its check."""
    query = "UPDATE uploads SET status = 'waiting', trouble = ? WHERE status = 'checking' AND id = ?"
    with database.changing() as connection:
        connection.execute(query, (machine_failure, upload.id))


def finish_check(
    database: ContestDatabase, upload: Upload, report: CheckReport, log: str, entry: Entry | None
) -> None:
    """Store the result of a check. `entry` is None if the upload failed. A second result is ignored."""
    if entry is None:
        status = "failed"
        games = ""
        entry_json = None
    else:
        status = "passed"
        games = " ".join(entry.games)
        entry_json = json.dumps(asdict(entry))
    query = f"""UPDATE uploads SET status = ?, games = ?, entry = ?, trouble = NULL
        WHERE id = ? AND {_IS_UNCHECKED}"""
    with database.changing() as connection:
        cursor = connection.execute(query, (status, games, entry_json, upload.id))
        if cursor.rowcount > 0:
            report_json = json.dumps(asdict(report))
            connection.execute("INSERT INTO checks VALUES (?, ?, ?)", (upload.id, report_json, log))


def stored_check(database: ContestDatabase, upload: Upload) -> tuple[CheckReport | None, str]:
    """Return the report of an upload's check, and the end of its log. Before the check, return (None, "")."""
    rows = database.rows("SELECT report, log FROM checks WHERE upload = ?", upload.id)
    if not rows:
        return None, ""
    report_json, log = rows[0]
    return validate_model(CheckReport, json.loads(report_json)), log


# The uploads that play


def version_of(database: ContestDatabase, upload: Upload, checked: Entry) -> Entry:
    """Return the version of an upload that has just passed its check as the entry `checked`.

    It is the entrant's earlier version with the same package, if that one's build is still kept. So sending
    the same file again gives no new rating.
    """
    query = """SELECT entry FROM uploads
        WHERE entrant = ? AND package = ? AND status = 'passed' AND NOT build_deleted ORDER BY id DESC"""
    earlier = database.rows(query, upload.entrant, checked.sha256)
    if earlier:
        return _entry_in(earlier[0])
    return replace(checked, upload=upload.id)


def chosen_entries(database: ContestDatabase, game: str) -> list[Entry]:
    """Return the version of each entrant's bot that plays this game."""
    return [_entry_in(row) for row in _chosen_rows(database, game)]


def choices_stamp(database: ContestDatabase) -> int:
    """Return a number that changes whenever the result of `chosen_entries` may have. It reads one row."""
    return int(database.rows("SELECT changes FROM choices")[0][0])


def entries_by_upload(database: ContestDatabase, entrant: str) -> dict[int, Entry]:
    """Return the version of each of an entrant's accepted uploads, by the upload's number, oldest first."""
    query = "SELECT id, entry FROM uploads WHERE entrant = ? AND status = 'passed' ORDER BY id"
    return {row["id"]: _entry_in(row) for row in database.rows(query, entrant)}


def games_by_upload(contest: Contest) -> dict[int, list[str]]:
    """Return the games that each upload plays now, by its number. Uploads that play none are left out."""
    games: dict[int, list[str]] = {}
    for game in contest.settings:
        for row in _chosen_rows(contest.database, game):
            games.setdefault(row["id"], []).append(game)
    return games


def _chosen_rows(database: ContestDatabase, game: str) -> list[Row]:
    """Return the upload that each entrant last chose, among those that passed and play this game."""
    # With max(), SQLite takes the other columns from the row that has the maximum.
    query = """SELECT id, entry, max(chosen) FROM uploads
        WHERE status = 'passed' AND instr(' ' || games || ' ', ?) GROUP BY entrant ORDER BY entrant"""
    return database.rows(query, f" {game} ")


def _entry_in(row: Row) -> Entry:
    return validate_model(Entry, json.loads(row["entry"]))
