"""The stored practice runs, and the paths of their files."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from sqlite3 import Connection, Row
from typing import Literal

from referee.bots.packages.entry import Entry
from referee.common.validation import validate_model
from referee.hosting.database import ContestDatabase
from referee.hosting.python_error import PythonError
from referee.play.checking.report import CheckReport

Status = Literal["waiting", "checking", "playing", "done", "cancelled"]
_UNFINISHED = ("waiting", "checking", "playing")
IS_UNFINISHED = f"status IN {_UNFINISHED}"
"""The SQL condition for a run that has not ended."""


@dataclass(frozen=True)
class Opponent:
    """A bot to practise against."""

    name: str
    is_built_in: bool
    """If not, it is the playing version of an entrant, or one of the organiser's opponents."""


@dataclass(frozen=True)
class PlannedGame:
    """A game that a run will play. House bots take any seats that are left."""

    game: str
    opponents: tuple[Opponent, ...]


@dataclass(frozen=True)
class PracticeGame:
    """A game that a run has played. Its lists are by seat."""

    game: str
    seat: int
    """The seat of the entrant's own bot."""
    bots: tuple[str, ...]
    scores: tuple[float, ...]
    places: tuple[int, ...]
    faults: tuple[str, ...]
    """The explanation of each strike and forfeit of the entrant's own bot."""
    error: PythonError | None


@dataclass(frozen=True)
class PracticeRun:
    """A file that an entrant has sent for practice, and what has become of it."""

    id: int
    entrant: str
    file_name: str
    """The name that the entrant gave it. It is safe to print, and only its suffix is used in a path."""
    arrived: float
    status: Status
    against: tuple[Opponent, ...]
    """The opponents that the entrant chose. If there are none, the built-in bots play."""
    report: CheckReport | None
    """The result of its check, or None before that."""
    entry: Entry | None
    planned: tuple[PlannedGame, ...]
    played: tuple[PracticeGame, ...]
    remark: str | None
    """What the entrant must know beside the results, such as why the run was cancelled."""
    games_deleted: bool
    """Whether its replays were deleted early, because the entrant's newer runs needed the space."""

    @property
    def is_unfinished(self) -> bool:
        """Whether it is still to be checked or played."""
        return self.status in _UNFINISHED


# Files


def practice_folder(database: ContestDatabase) -> Path:
    """Return the folder that holds a folder for each run."""
    return database.private / "practice"


def run_folder(database: ContestDatabase, run_id: int) -> Path:
    """Return the folder of a run's files."""
    return practice_folder(database) / str(run_id)


def sent_path(database: ContestDatabase, run: PracticeRun) -> Path:
    """Return the path of the file that was sent. It has a folder to itself, as an upload has."""
    return run_folder(database, run.id) / "sent" / f"bot{Path(run.file_name).suffix}"


def replay_path(database: ContestDatabase, run: PracticeRun, game_number: int) -> Path:
    """Return the path of a run's replay. The games are numbered from 1."""
    return run_folder(database, run.id) / f"practice-{run.id}-game-{game_number}.replay"


# Adding and finding runs


def add_run(
    connection: Connection, entrant: str, file_name: str, against: Sequence[Opponent], arrived: float
) -> PracticeRun:
    """Put a new run in the queue, and cancel the entrant's unfinished one, in the caller's transaction."""
    connection.execute(
        f"UPDATE practice SET status = 'cancelled', remark = ? WHERE entrant = ? AND {IS_UNFINISHED}",
        ("It was cancelled, because you began a newer practice run.", entrant),
    )
    query = """INSERT INTO practice (entrant, file_name, arrived, against, status)
        VALUES (?, ?, ?, ?, 'waiting') RETURNING *"""
    (row,) = connection.execute(query, (entrant, file_name, arrived, _json_list(against)))
    return _run_in(row)


def find_run(database: ContestDatabase, run_id: int) -> PracticeRun | None:
    """Return the run with this number, or None if there is none."""
    found = _select(database, "id = ?", run_id)
    return found[0] if found else None


def runs_of(database: ContestDatabase, entrant: str, most: int) -> list[PracticeRun]:
    """Return an entrant's newest runs, with the newest first."""
    return _select(database, "entrant = ? ORDER BY id DESC LIMIT ?", entrant, most)


def runs_to_play(database: ContestDatabase) -> list[PracticeRun]:
    """Return the runs that have games to play, with the oldest first."""
    return _select(database, "status = 'playing' ORDER BY id")


def status_of(database: ContestDatabase, run: PracticeRun) -> Status:
    """Return a run's status as it is now."""
    rows = database.rows("SELECT status FROM practice WHERE id = ?", run.id)
    return rows[0]["status"] if rows else "cancelled"


def arrival_times(database: ContestDatabase, entrant: str, since: float) -> list[float]:
    """Return when each of the entrant's runs after `since` arrived, with the earliest first."""
    query = "SELECT arrived FROM practice WHERE entrant = ? AND arrived > ? ORDER BY arrived"
    return [row["arrived"] for row in database.rows(query, entrant, since)]


def waiting_ids(database: ContestDatabase) -> list[int]:
    """Return the numbers of the runs that wait for a check, in the order in which they will get one."""
    return [
        row["id"] for row in database.rows("SELECT id FROM practice WHERE status = 'waiting' ORDER BY id")
    ]


def packages_in_use(database: ContestDatabase) -> set[str]:
    """Return the hashes of the unfinished runs' packages."""
    query = f"SELECT package FROM practice WHERE {IS_UNFINISHED} AND package IS NOT NULL"
    return {row["package"] for row in database.rows(query)}


# Changing runs


def start_next_check(database: ContestDatabase, checker: int) -> PracticeRun | None:
    """Mark the oldest waiting run as being checked by this checker, and return it. None if none waits."""
    if not waiting_ids(database):
        return None  # This is the usual case, and it needs no write lock.
    query = """UPDATE practice SET status = 'checking', checker = ?
        WHERE id = (SELECT min(id) FROM practice WHERE status = 'waiting') RETURNING *"""
    with database.changing() as connection:
        rows = connection.execute(query, (checker,)).fetchall()
    return _run_in(rows[0]) if rows else None


def requeue(database: ContestDatabase, checker: int | None = None, run_id: int | None = None) -> None:
    """Make the runs that are being checked wait again: all of them, one checker's, or one run."""
    query = """UPDATE practice SET status = 'waiting'
        WHERE status = 'checking' AND checker = coalesce(?, checker) AND id = coalesce(?, id)"""
    with database.changing() as connection:
        connection.execute(query, (checker, run_id))


def finish_check(
    database: ContestDatabase,
    run: PracticeRun,
    report: CheckReport,
    entry: Entry | None,
    planned: Sequence[PlannedGame],
    remark: str | None,
) -> None:
    """Store the result of a run's check, and its games to play. A cancelled run is not changed."""
    status = "playing" if planned else "done"
    entry_json = json.dumps(asdict(entry)) if entry else None
    query = """UPDATE practice SET status = ?, report = ?, entry = ?, planned = ?, remark = ?
        WHERE id = ? AND status = 'checking'"""
    values = (status, json.dumps(asdict(report)), entry_json, _json_list(planned), remark, run.id)
    with database.changing() as connection:
        connection.execute(query, values)


def add_game(database: ContestDatabase, run: PracticeRun, game: PracticeGame) -> None:
    """Store a run's next game. After its last game the run is done. A cancelled run is not changed."""
    played = [*run.played, game]
    status = "done" if len(played) == len(run.planned) else "playing"
    query = "UPDATE practice SET status = ?, played = ? WHERE id = ? AND status = 'playing'"
    with database.changing() as connection:
        connection.execute(query, (status, _json_list(played), run.id))


def cancel(database: ContestDatabase, run_id: int, remark: str) -> None:
    """End an unfinished run. `remark` tells the entrant why."""
    query = f"UPDATE practice SET status = 'cancelled', remark = ? WHERE id = ? AND {IS_UNFINISHED}"
    with database.changing() as connection:
        connection.execute(query, (remark, run_id))


def forget_entrant(connection: Connection, entrant: str) -> None:
    """Cancel an entrant's runs and mark them for `cleanup` to delete, in the caller's transaction."""
    query = "UPDATE practice SET status = 'cancelled', entrant = '', arrived = 0 WHERE entrant = ?"
    connection.execute(query, (entrant,))


def rename_entrant(connection: Connection, name: str, new_name: str) -> None:
    """Give an entrant's runs their new name and cancel an unfinished one, in the caller's transaction."""
    query = f"UPDATE practice SET status = 'cancelled', remark = ? WHERE entrant = ? AND {IS_UNFINISHED}"
    connection.execute(query, ("It was cancelled, because the organiser has changed your name.", name))
    connection.execute("UPDATE practice SET entrant = ? WHERE entrant = ?", (new_name, name))


def _select(database: ContestDatabase, condition: str, *values: object) -> list[PracticeRun]:
    """Return the runs that match. `condition` is the SQL that follows WHERE."""
    return [_run_in(row) for row in database.rows(f"SELECT * FROM practice WHERE {condition}", *values)]


def _run_in(row: Row) -> PracticeRun:
    values = dict(row)
    for column in ("against", "report", "entry", "planned", "played"):
        values[column] = json.loads(row[column] or "null")
    return validate_model(PracticeRun, values)


def _json_list(items: Sequence[Opponent | PlannedGame | PracticeGame]) -> str:
    return json.dumps([asdict(item) for item in items])
