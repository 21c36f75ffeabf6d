"""Delete the builds of old versions and of failed uploads. An upload's package is never deleted.

A build belongs to a package, so two entrants who send the same file share one. It is kept for as long as:

- it is one of an entrant's newest versions, or the version that they chose for a game;
- an upload in the queue or an unfinished practice run has its package;
- one of the organiser's opponents has its package;
- a ladder or a final may still play it.

The uploads of a build are marked in the database before its files are deleted. So nobody can go back to a
build that is gone. The lock on the store keeps a check from starting to use a build between those two steps.
"""

from collections import Counter
from contextlib import AbstractContextManager

from pitspit_sdk.games.catalog import GAMES
from referee.bots.builds.build import delete_kept_build
from referee.bots.builds.cache import raise_if_cancelled
from referee.bots.packages.entry import kept_build_path
from referee.common.files import locked
from referee.hosting import uploads
from referee.hosting.contest import Contest
from referee.hosting.practice.queue import packages_in_use
from referee.hosting.uploads import Upload
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder

KEPT_VERSIONS = 3
"""How many of each entrant's newest versions keep their builds."""


def reserve_build(contest: Contest, upload: Upload, package_sha256: str) -> None:
    """Record an upload's package. Its build is then not deleted while the upload is in the queue."""
    with store_lock(contest), contest.database.changing() as connection:
        connection.execute("UPDATE uploads SET package = ? WHERE id = ?", (package_sha256, upload.id))


def delete_old_builds(contest: Contest) -> None:
    """Delete each build that is no longer kept, from the store, the results folders and the cache."""
    if not _old_builds(contest):
        return  # This is the usual case, and it needs no lock and no results folder.
    with store_lock(contest):
        in_events = _packages_in_events(contest)
        with contest.database.changing() as connection:
            to_delete = _old_builds(contest) - in_events
            for sha256 in to_delete:
                connection.execute("UPDATE uploads SET build_deleted = 1 WHERE package = ?", (sha256,))
        stores = [contest.folder_of(event) / layout.PRIVATE / layout.BOTS for event in contest.begun_events()]
        # The contest's store comes last, so that an interrupted deletion is found again.
        for store in (*stores, contest.store):
            for sha256 in to_delete:
                delete_kept_build(store / f"{sha256}.zip")


def _old_builds(contest: Contest) -> set[str]:
    """Return the packages that have a build, although no entrant or opponent needs it."""
    query = "SELECT package, min(build_deleted) FROM uploads WHERE package IS NOT NULL GROUP BY package"
    with_build = set()
    for sha256, is_marked_deleted in contest.database.rows(query):
        if not is_marked_deleted or kept_build_path(contest.store / f"{sha256}.zip").exists():
            with_build.add(sha256)
    return with_build - _needed_packages(contest)


def _needed_packages(contest: Contest) -> set[str]:
    """Return the packages of the queue, the opponents, the chosen versions and the newest versions."""
    database = contest.database
    queued = database.rows("SELECT package FROM uploads WHERE status IN ('waiting', 'checking')")
    needed = {row["package"] for row in queued}
    needed.update(packages_in_use(database))
    needed.update(opponent.sha256 for opponent in contest.opponents)
    # A game that the contest's file leaves out today may be put back, so every game counts.
    for game in GAMES:
        needed.update(entry.sha256 for entry in uploads.chosen_entries(database, game))

    newest_first = """SELECT entrant, package FROM uploads WHERE status = 'passed' AND NOT build_deleted
        GROUP BY entrant, package ORDER BY max(id) DESC"""
    versions_seen: Counter[str] = Counter()
    for entrant, sha256 in database.rows(newest_first):
        versions_seen[entrant] += 1
        if versions_seen[entrant] <= KEPT_VERSIONS:
            needed.add(sha256)
    return needed


def _packages_in_events(contest: Contest) -> set[str]:
    """Return the packages of the bots that a ladder or a final may still play."""
    packages: set[str] = set()
    for event in contest.begun_events():
        with ResultsFolder(contest.folder_of(event)) as results:
            with results.database.snapshot():
                record = results.record()
                open_matches = results.ladder.open_matches() if record.is_ladder else []
            packages.update(entry.sha256 for entry in record.roster)
            for match in open_matches:
                packages.update(record.versions[version].sha256 for version in match.versions)
    return packages


def store_lock(contest: Contest) -> AbstractContextManager[None]:
    """Return a lock that keeps a package or a build from being deleted while a check begins to use it."""
    return locked(contest.store, raise_if_cancelled)
