"""Uploads: their limits, the queue for a check, and which of them play."""

import json
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Literal

from referee.bots.packages.contents import MIB
from referee.bots.packages.entry import Entry
from referee.bots.packages.unpacking import MAX_ZIP_BYTES
from referee.common.errors import InputError
from referee.common.text import printable
from referee.common.validation import validated
from referee.hosting.contest import Contest
from referee.hosting.database import ContestDatabase
from referee.play.checking.report import CheckReport

MOST_WAITING = 3
MAX_SCRIPT_BYTES = MIB
_RETRY_S = 30
_COLUMNS = "id, entrant, file_name, sha256, size, arrived, status, trouble, games"
_UNCHECKED = "status IN ('waiting', 'checking')"


class Refusal(InputError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        """As in HTTP."""


@dataclass(frozen=True)
class Upload:
    id: int
    entrant: str
    file_name: str
    """Safe to print, and no part of any path."""
    sha256: str
    size: int
    arrived: float
    status: Literal["waiting", "checking", "passed", "failed"]
    trouble: str | None
    """A failure of the machine, after which it waits for another try."""
    games: str
    """Those that it passed, with spaces between."""

    @property
    def is_unchecked(self) -> bool:
        return self.status in ("waiting", "checking")


def uploads_folder(database: ContestDatabase) -> Path:
    return database.private / "uploads"


def file_of(database: ContestDatabase, sha256: str, file_name: str) -> Path:
    """In a folder of its own, since a script is packed with its neighbours."""
    return uploads_folder(database) / sha256 / f"bot{Path(file_name).suffix.lower()}"


def most_bytes(contest: Contest, file_name: str) -> int:
    """Return how many bytes may be sent for this file. Raises Refusal for a file of the wrong kind."""
    if (suffix := Path(file_name).suffix.lower()) not in (".zip", ".py"):
        raise Refusal(400, f'Send a zip or a .py file, not "{printable(file_name, 80)}".')
    return contest.terms.upload_mb * MIB if suffix == ".zip" else MAX_SCRIPT_BYTES


def most_decompressed_bytes(file_name: str) -> int:
    """Return how large a file that was sent compressed may be after it is decompressed."""
    return MAX_ZIP_BYTES if Path(file_name).suffix.lower() == ".zip" else MAX_SCRIPT_BYTES


def too_large(most: int) -> Refusal:
    return Refusal(413, f"The file is larger than the limit of {most // MIB} MiB.")


def add(
    connection: Connection, entrant: str, file_name: str, sha256: str, size: int, arrived: float
) -> Upload:
    """Put a new upload in the queue, as part of the caller's transaction."""
    query = f"""INSERT INTO uploads (entrant, file_name, sha256, size, arrived, chosen, status)
        VALUES (?, ?, ?, ?, ?, ?, 'waiting') RETURNING {_COLUMNS}"""
    (row,) = connection.execute(query, (entrant, file_name, sha256, size, arrived, arrived))
    return Upload(*row)


def last_chosen(database: ContestDatabase, entrant: str) -> Upload | None:
    """Return the upload that the entrant last sent or went back to, apart from those that failed."""
    query = f"""SELECT {_COLUMNS} FROM uploads WHERE entrant = ? AND status != 'failed'
        ORDER BY chosen DESC LIMIT 1"""
    rows = database.rows(query, entrant)
    return Upload(*rows[0]) if rows else None


def uploads_of(database: ContestDatabase, entrant: str) -> list[Upload]:
    """The latest first."""
    rows = database.rows(f"SELECT {_COLUMNS} FROM uploads WHERE entrant = ? ORDER BY id DESC", entrant)
    return [Upload(*row) for row in rows]


def upload_numbered(database: ContestDatabase, number: int) -> Upload | None:
    return next(
        (Upload(*row) for row in database.rows(f"SELECT {_COLUMNS} FROM uploads WHERE id = ?", number)), None
    )


def latest_uploads(database: ContestDatabase) -> dict[str, Upload]:
    rows = database.rows(
        f"SELECT {_COLUMNS} FROM uploads WHERE id IN (SELECT max(id) FROM uploads GROUP BY entrant)"
    )
    return {row["entrant"]: Upload(*row) for row in rows}


def queue(database: ContestDatabase) -> list[Upload]:
    """In turn. Whoever has had a check least lately comes first, so that nobody can crowd the others out."""
    last_served = "(SELECT coalesce(max(started), 0) FROM uploads AS own WHERE own.entrant = uploads.entrant)"
    query = (
        f"SELECT {_COLUMNS} FROM uploads WHERE {_UNCHECKED} ORDER BY status = 'waiting', {last_served}, id"
    )
    return [Upload(*row) for row in database.rows(query)]


def take_for_a_check(database: ContestDatabase, checker: int) -> Upload | None:
    if not queue(database):
        return None
    with database.changing() as connection:
        now, line = time.time(), queue(database)
        busy = {key for each in line if each.status == "checking" for key in (each.entrant, each.sha256)}
        resting = {
            row[0]
            for row in connection.execute(
                f"SELECT id FROM uploads WHERE {_UNCHECKED} AND trouble IS NOT NULL AND started > ?",
                (now - _RETRY_S,),
            )
        }
        for upload in line:
            if upload.id not in resting and busy.isdisjoint((upload.entrant, upload.sha256)):
                query = "UPDATE uploads SET status = 'checking', checker = ?, started = ? WHERE id = ?"
                connection.execute(query, (checker, now, upload.id))
                return upload
    return None


def put_back(database: ContestDatabase, checker: int | None = None, trouble: str | None = None) -> None:
    """What that checker had in hand, or what any had."""
    with database.changing() as connection:
        connection.execute(
            """UPDATE uploads SET status = 'waiting', trouble = ?
            WHERE status = 'checking' AND checker = coalesce(?, checker)""",
            (trouble, checker),
        )


def conclude(
    database: ContestDatabase, upload: Upload, report: CheckReport, log: str, entry: Entry | None
) -> None:
    """`entry` is given if it passed. The first verdict stands."""
    verdict = ("passed", " ".join(entry.games), json.dumps(asdict(entry))) if entry else ("failed", "", None)
    with database.changing() as connection:
        query = f"""UPDATE uploads SET status = ?, games = ?, entry = ?, trouble = NULL
            WHERE id = ? AND {_UNCHECKED}"""
        if connection.execute(query, (*verdict, upload.id)).rowcount:
            connection.execute(
                "INSERT INTO checks VALUES (?, ?, ?)", (upload.id, json.dumps(asdict(report)), log)
            )


def check_of(database: ContestDatabase, upload: Upload) -> tuple[CheckReport | None, str]:
    """With the end of the bot's log."""
    for report, log in database.rows("SELECT report, log FROM checks WHERE upload = ?", upload.id):
        return validated(CheckReport, json.loads(report)), log
    return None, ""


def is_accepted(database: ContestDatabase, package_sha256: str) -> bool:
    return bool(
        database.rows("SELECT 1 FROM uploads WHERE json_extract(entry, '$.sha256') = ?", package_sha256)
    )


def chosen_entries(database: ContestDatabase, game: str) -> list[Entry]:
    return [validated(Entry, json.loads(row["entry"])) for row in _chosen(database, game)]


def games_by_upload(contest: Contest) -> dict[int, list[str]]:
    """Of the uploads that play."""
    found: dict[int, list[str]] = {}
    for game in contest.settings:
        for row in _chosen(contest.database, game):
            found.setdefault(row["id"], []).append(game)
    return found


def _chosen(database: ContestDatabase, game: str) -> list[Row]:
    """For each entrant, the last that they sent or went back to, among those that passed in this game."""
    query = """SELECT id, entry, max(chosen) FROM uploads
        WHERE status = 'passed' AND instr(' ' || games || ' ', ?) GROUP BY entrant ORDER BY entrant"""
    return database.rows(query, f" {game} ")
