"""Following a results folder cheaply: the server shares its machine with the bots' clocks.

The database is open only while it is read, since a reader would keep a finished run from tidying it.
"""

import hashlib
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from referee.common.errors import Error, InputError
from referee.common.files import is_locked, quoted_path
from referee.reports.pages.report import Report, read_report
from referee.tournament.record import layout
from referee.tournament.standings.ladder import by_rating
from referee.tournament.storage.database import Database
from referee.tournament.storage.folder import ResultsFolder, no_results, whole_folder
from referee.tournament.storage.reading import Reading, is_public_alone, read_folder

# While games are being played, each reading is followed by a rest this many times its processor time.
REST_FACTOR = 30
_MOST_FOLDERS_NAMED = 10


class _Progress(NamedTuple):
    """Quick to read, and different whenever the report would be."""

    commitment: bytes | None
    """The folder may be deleted, and made again for another event."""
    published_ns: int | None
    games: int = 0
    links: int = 0
    is_running: bool = False


@dataclass(frozen=True)
class Snapshot:
    version: str
    reading: Reading
    report: Report


class ResultsWatcher:
    """Safe to use from several threads. A folder that cannot be read raises InputError."""

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        _refuse_folder_of_results(folder)
        whole = whole_folder(folder)
        if whole is None and not is_public_alone(folder):
            raise no_results(folder)
        self.folder, self._private = whole or folder, whole and whole / layout.PRIVATE
        self._public = whole / layout.PUBLIC if whole else layout.public_part(folder)
        self._clock = clock
        self._lock = threading.Lock()
        self._read(self._progress())

    def latest(self) -> Snapshot:
        with self._lock:
            now = self._progress()
            only_more_games = now._replace(games=self._seen.games) == self._seen
            if now != self._seen and (not only_more_games or self._clock() >= self._rested):
                self._read(now)
            return self._snapshot

    def _progress(self) -> _Progress:
        commitment, published_ns = None, None
        with suppress(FileNotFoundError):  # one is written when play begins, the other when a leg ends
            commitment = (self._public / layout.COMMITMENT).read_bytes()
            published_ns = (self._public / layout.STANDINGS).stat().st_mtime_ns
        if self._private is None:
            return _Progress(commitment, published_ns)
        is_running = is_locked(self._private / layout.LOCK)
        with closing(Database(self._private / layout.DATABASE, writable=False)) as database:
            return _Progress(commitment, published_ns, database.count(), database.link_count(), is_running)

    def _read(self, progress: _Progress) -> None:
        """`progress` is read first, so that whatever is added meanwhile counts as a change."""
        started = time.thread_time()
        reading, report = self._reading(progress)
        version = hashlib.sha256(repr(progress).encode()).hexdigest()[:16]
        self._seen, self._snapshot = progress, Snapshot(version, reading, report)
        self._rested = self._clock() + REST_FACTOR * (time.thread_time() - started)

    def _reading(self, progress: _Progress) -> tuple[Reading, Report]:
        reading = read_folder(self.folder)
        is_stopped = reading.standings.record.open_leg is not None and not progress.is_running
        return reading, replace(read_report(reading), is_stopped=is_stopped)


class HostedResultsWatcher(ResultsWatcher):
    """It sees only finished legs.

    Readers get the last reading while another thread reads a large ladder, and while the folder cannot be
    read, as when the disk is full. The playing process tells the organiser of such a failure.
    """

    def __init__(self, folder: Path, hosted_as: str, opponents: Collection[str]) -> None:
        self._hosted_as = hosted_as
        self._opponents = opponents
        self.games_played = 0
        super().__init__(folder)

    def latest(self) -> Snapshot:
        if self._hosted_as == "ladder" and self._lock.locked():
            return self._snapshot
        with suppress(Error, OSError):
            super().latest()
        return self._snapshot

    def _progress(self) -> _Progress:
        progress = super()._progress()
        self.games_played = progress.games
        return _Progress(progress.commitment, None, links=progress.links)

    def _reading(self, progress: _Progress) -> tuple[Reading, Report]:
        with ResultsFolder(self.folder) as results:
            reading = Reading.finished_part(results, self._opponents)
        if self._hosted_as == "ladder":
            reading = replace(reading, standings=by_rating(reading.standings))
        return reading, replace(read_report(reading), hosted_as=self._hosted_as)


def _refuse_folder_of_results(folder: Path) -> None:
    database = f"{layout.PRIVATE}/{layout.DATABASE}"
    if (folder / database).exists():
        return
    if inner := sorted(path.parents[1] for path in folder.glob(f"*/{database}")):
        commands = [f"  pitspit serve {quoted_path(path)}" for path in inner[:_MOST_FOLDERS_NAMED]]
        more = [f"  and {len(inner) - len(commands):,} more"] if len(inner) > len(commands) else []
        heading = f"{folder} is not a results folder itself. Name one of those that it holds:"
        raise InputError("\n".join([heading, *commands, *more]))
