"""Delete the files of practice runs: a bot when its run ends, and the games after a day or to make room."""

import time
from collections import Counter
from pathlib import Path

from referee.bots.builds.build import delete_kept_build
from referee.bots.builds.cache import remove_tree
from referee.bots.packages.contents import MIB
from referee.bots.packages.gathering import BUILT_IN_BOTS, built_in_entry
from referee.hosting.build_cleanup import store_lock
from referee.hosting.contest import Contest
from referee.hosting.database import ContestDatabase
from referee.hosting.practice import queue
from referee.hosting.receiving import DAY_S

MAX_BYTES_PER_ENTRANT = 32 * MIB
"""How much space the games of one entrant's runs may take. Their newest run is kept even if it is larger."""


def delete_practice_files(contest: Contest) -> None:
    """Delete every file of a practice run that is no longer kept. It is safe to interrupt this."""
    database = contest.database
    _measure_ended_runs(database)
    _delete_games_over_limit(database)
    _delete_old_runs(database)
    _delete_packages(contest)


def _measure_ended_runs(database: ContestDatabase) -> None:
    """Delete the file that was sent for each run that has just ended, and store the size of its games."""
    query = f"SELECT id FROM practice WHERE stored_bytes IS NULL AND NOT {queue.IS_UNFINISHED}"
    for row in database.rows(query):
        folder = queue.run_folder(database, row["id"])
        remove_tree(folder / "sent")
        size = sum(path.stat().st_size for path in folder.glob("*"))
        with database.changing() as connection:
            connection.execute("UPDATE practice SET stored_bytes = ? WHERE id = ?", (size, row["id"]))


def _delete_games_over_limit(database: ContestDatabase) -> None:
    """Delete each entrant's oldest games, until the rest fit in the limit."""
    newest_first = """SELECT id, entrant, stored_bytes FROM practice
        WHERE stored_bytes > 0 AND NOT games_deleted ORDER BY id DESC"""
    newer_bytes: Counter[str] = Counter()
    for run_id, entrant, size in database.rows(newest_first):
        has_newer_games = newer_bytes[entrant] > 0
        newer_bytes[entrant] += size
        if has_newer_games and newer_bytes[entrant] > MAX_BYTES_PER_ENTRANT:
            remove_tree(queue.run_folder(database, run_id))
            with database.changing() as connection:
                connection.execute("UPDATE practice SET games_deleted = 1 WHERE id = ?", (run_id,))


def _delete_old_runs(database: ContestDatabase) -> None:
    """Delete the runs that arrived more than a day ago."""
    for row in database.rows("SELECT id FROM practice WHERE arrived < ?", time.time() - DAY_S):
        remove_tree(queue.run_folder(database, row["id"]))
        with database.changing() as connection:
            connection.execute("DELETE FROM practice WHERE id = ?", (row["id"],))


def _delete_packages(contest: Contest) -> None:
    """Delete the packages and builds of the runs that have ended, unless they are also an upload's."""
    database = contest.database
    if not _ended_packages(database):
        return  # This is the usual case, and it needs no lock.
    built_in = [built_in_entry(name, contest.store) for name in BUILT_IN_BOTS]
    others = [*contest.opponents, *built_in]
    with store_lock(contest):
        # No check can begin during this block. One that has begun may be about to record the same package.
        with database.changing():
            if _is_a_package_unrecorded(database):
                return
            ended = _ended_packages(database)
            uploaded = {row["package"] for row in database.rows("SELECT DISTINCT package FROM uploads")}
            to_delete = ended - uploaded - {entry.sha256 for entry in others}
            for sha256 in to_delete:
                _package_path(contest, sha256).unlink(missing_ok=True)
        for sha256 in to_delete:
            delete_kept_build(_package_path(contest, sha256))
        with database.changing() as connection:
            for sha256 in ended:
                connection.execute("DELETE FROM practice_packages WHERE sha256 = ?", (sha256,))


def _ended_packages(database: ContestDatabase) -> set[str]:
    """Return the packages that practice runs have put in the store, and no longer need."""
    stored = {row["sha256"] for row in database.rows("SELECT sha256 FROM practice_packages")}
    return stored - queue.packages_in_use(database)


def _is_a_package_unrecorded(database: ContestDatabase) -> bool:
    """Return whether some check has begun, and has not yet recorded its package."""
    query = """SELECT id FROM uploads WHERE status = 'checking' AND package IS NULL
        UNION ALL SELECT id FROM practice WHERE status = 'checking' AND package IS NULL"""
    return bool(database.rows(query))


def _package_path(contest: Contest, sha256: str) -> Path:
    return contest.store / f"{sha256}.zip"
