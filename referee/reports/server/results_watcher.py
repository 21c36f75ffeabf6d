"""Keeping a server's copy of an event's results up to date, at little cost.

The server shares its machine with the bots, whose clocks are running. So each request reads only a small
`_FolderState`, and the results are read again only when that has changed. If the only change is that more
games were played, the watcher also waits for a while after the previous read.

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
from referee.tournament.record.event_record import EventRecord
from referee.tournament.storage.database import Database
from referee.tournament.storage.folder import ResultsFolder, find_results_folder, not_results_folder_error
from referee.tournament.storage.reading import EventSnapshot, is_public_only, read_folder

# While games are being played, each read is followed by a wait this many times its processor time.
WAIT_FACTOR = 30
_MAX_FOLDERS_NAMED = 10


class _FolderState(NamedTuple):
    """A few facts about a results folder that are quick to read. They change whenever the report would."""

    commitment: bytes | None
    """This changes if the folder is deleted, and made again for another event."""
    published_ns: int | None
    """When the standings were last written."""
    games: int = 0
    chain_links: int = 0
    is_running: bool = False


@dataclass(frozen=True)
class Snapshot:
    """An event's results, as they were at one moment."""

    version: str
    """A text that changes when the results do. The pages use it as their ETag."""
    reading: EventSnapshot
    report: Report


class ResultsWatcher:
    """Gives the latest results of one folder. It is safe to use from several threads."""

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        """Read `folder`, which is a results folder or its public part. Raises InputError if that fails."""
        _refuse_parent_of_results(folder)
        whole = find_results_folder(folder)
        self._private: Path | None
        if whole is not None:
            self.folder = whole
            self._public = whole / layout.PUBLIC
            self._private = whole / layout.PRIVATE
        elif is_public_only(folder):
            self.folder = folder
            self._public = layout.public_part(folder)
            self._private = None
        else:
            raise not_results_folder_error(folder)
        self._clock = clock
        self._lock = threading.Lock()
        self._take_snapshot(self._read_state())

    def latest(self) -> Snapshot:
        """Return the results, after reading them again if needed. Raises InputError if that fails."""
        with self._lock:
            state = self._read_state()
            if self._should_read_again(state):
                self._take_snapshot(state)
            return self._snapshot

    def _should_read_again(self, state: _FolderState) -> bool:
        """Say whether the snapshot must be replaced now. New games may wait, but no other change does."""
        if state == self._snapshot_state:
            return False
        only_games_changed = state._replace(games=self._snapshot_state.games) == self._snapshot_state
        if only_games_changed:
            return self._clock() >= self._wait_until
        return True

    def _read_state(self) -> _FolderState:
        """Read the few facts that show whether the results have changed."""
        commitment = None
        published_ns = None
        # The commitment is written when play begins, and the standings when a leg ends.
        with suppress(FileNotFoundError):
            commitment = (self._public / layout.COMMITMENT).read_bytes()
            published_ns = (self._public / layout.STANDINGS).stat().st_mtime_ns
        if self._private is None:
            return _FolderState(commitment, published_ns)
        is_running = is_locked(self._private / layout.LOCK)
        with closing(Database(self._private / layout.DATABASE, writable=False)) as database:
            return _FolderState(
                commitment=commitment,
                published_ns=published_ns,
                games=database.game_count(),
                chain_links=database.link_count(),
                is_running=is_running,
            )

    def _take_snapshot(self, state: _FolderState) -> None:
        """Read the results, and keep them as the snapshot of `state`.

        `state` was read before the results, so anything that is added meanwhile counts as a change.
        """
        started = time.thread_time()
        reading, report = self._read_results(state)
        version = hashlib.sha256(repr(state).encode()).hexdigest()[:16]
        self._snapshot_state = state
        self._snapshot = Snapshot(version, reading, report)
        processor_seconds = time.thread_time() - started
        self._wait_until = self._clock() + WAIT_FACTOR * processor_seconds

    def _read_results(self, state: _FolderState) -> tuple[EventSnapshot, Report]:
        """Read all the results, including those of a leg that is not finished."""
        reading = read_folder(self.folder)
        is_stopped = reading.standings.record.open_leg is not None and not state.is_running
        return reading, replace(read_report(reading), is_stopped=is_stopped)


class HostedResultsWatcher(ResultsWatcher):
    """Gives the results of a hosted contest's ladder or final. It sees only what is published.

    Readers get the previous snapshot while another thread reads a large ladder, and while the folder cannot
    be read, as when the disk is full. The playing process tells the organiser of such a failure.
    """

    def __init__(self, folder: Path, hosted_as: str, opponents: Collection[str]) -> None:
        """Read `folder`. `hosted_as` is "ladder" or "final", and `opponents` are the organiser's bots."""
        self._hosted_as = hosted_as
        self._opponents = opponents
        self._last_record: EventRecord | None = None
        self.games_played = 0
        """How many games of a final have been played, including those of an unfinished leg."""
        super().__init__(folder)

    def latest(self) -> Snapshot:
        """Return the latest results that could be read."""
        if self._hosted_as == "ladder" and self._lock.locked():
            return self._snapshot
        with suppress(Error, OSError):
            super().latest()
        return self._snapshot

    def _read_state(self) -> _FolderState:
        """Read the state without the count of games, since a new game changes no finished leg."""
        if self._hosted_as == "ladder":
            # A ladder's standings are stored just before they are published, so this file tells.
            return _FolderState(None, (self._public / layout.STANDINGS).stat().st_mtime_ns)
        state = super()._read_state()
        self.games_played = state.games
        return _FolderState(state.commitment, published_ns=None, chain_links=state.chain_links)

    def _read_results(self, state: _FolderState) -> tuple[EventSnapshot, Report]:
        """Read the finished legs, or a ladder's stored standings."""
        with ResultsFolder(self.folder, known_record=self._last_record) as results:
            reading = EventSnapshot.finished_part(results, self._opponents)
            self._last_record = results.record()
        return reading, replace(read_report(reading), hosted_as=self._hosted_as)


def _refuse_parent_of_results(folder: Path) -> None:
    """Raise InputError if `folder` only contains results folders. The message names them."""
    database = f"{layout.PRIVATE}/{layout.DATABASE}"
    if (folder / database).exists():
        return
    inner_folders = sorted(path.parents[1] for path in folder.glob(f"*/{database}"))
    if not inner_folders:
        return
    lines = [f"{folder} is not a results folder, but it contains some. Run one of these commands:"]
    for path in inner_folders[:_MAX_FOLDERS_NAMED]:
        lines.append(f"  pitspit serve {quoted_path(path)}")
    if len(inner_folders) > _MAX_FOLDERS_NAMED:
        lines.append(f"  and {len(inner_folders) - _MAX_FOLDERS_NAMED:,} more")
    raise InputError("\n".join(lines))
