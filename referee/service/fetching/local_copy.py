"""The folder that `fetch` writes to. It is laid out like an event's public/.

It also has a work folder, which marks it as made by `fetch`. That holds the record's files as they were last
downloaded, and the replays that wait for their record. `replay verify` calls a replay "added" if the record
does not list it. So when the folder has a record, new replays wait until the new record is complete.

Replays are not synced to the disk one by one, since that would be slow. Each fetch checks their hashes.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from referee.bots.packages.contents import MIB
from referee.common.errors import InputError, MachineError
from referee.common.files import (
    blocking_path,
    hash_if_present,
    make_folder,
    sha256_of,
    write_all_atomically,
    write_atomically,
)
from referee.tournament.record import layout

WORK_FOLDER = ".pitspit-fetch"
_MIN_FREE_BYTES = 256 * MIB


def check_folder(folder: Path, bot: str | None) -> None:
    """Raise InputError unless the games of this bot, or all games, may be fetched into this folder."""
    obstacle = blocking_path(folder)
    if obstacle:
        raise InputError(f"Cannot write to {folder}: {obstacle} is not a folder that you can write to.")
    for parent in folder.resolve().parents:
        if (parent / layout.COMMITMENT).exists() or (parent / layout.DATABASE).exists():
            raise InputError(f"{folder} lies in an event's record. With --out, name a folder outside it.")
    was_fetched = (folder / WORK_FOLDER).is_dir()
    if folder.is_dir() and not was_fetched and any(folder.iterdir()):
        raise InputError(f"{folder} holds files that fetch did not write. With --out, name a new folder.")
    if bot is not None and (folder / layout.COMMITMENT).exists():
        raise InputError(
            f"{folder} holds the whole event, which would no longer verify with only some of its new games. "
            "Leave out --bot, or name another folder with --out."
        )


class LocalCopy:
    """A folder with the games of one event. Names are paths from the top of the event's public/."""

    def __init__(self, folder: Path, commitment: str) -> None:
        """Open or create the folder. Raises InputError if it holds another event."""
        self.folder = folder
        self.work = folder / WORK_FOLDER
        self.commitment = commitment
        self._real_folder = folder.resolve()
        self._has_record = (folder / layout.COMMITMENT).exists()
        self._checked_folders: set[Path] = set()
        content = f"{commitment}\n".encode()
        marker = self.work / layout.COMMITMENT
        if marker.exists() and marker.read_bytes() != content:
            raise InputError(f"{folder} holds the games of another event. With --out, name a new folder.")
        self.write(marker, content)

    def write(self, path: Path, content: bytes) -> None:
        """Write a file in the folder atomically, unless it has this content already."""
        if hash_if_present(path) != sha256_of(content):
            self._prepare_to_write(path, len(content))
            write_atomically(path, content)

    def replay_path(self, game: int) -> Path:
        """Return the path that a game's replay has in the end."""
        return self.folder / layout.replay_name(game)

    def has_replay(self, game: int, sha256: str) -> bool:
        """Return whether this replay is in its place."""
        return hash_if_present(self.replay_path(game)) == sha256

    def has_waiting_replay(self, game: int, sha256: str) -> bool:
        """Return whether an earlier fetch downloaded this replay, and stopped before it was in its place."""
        return hash_if_present(self._waiting_path(game)) == sha256

    def add_replay(self, game: int, content: bytes) -> None:
        """Store a replay. If the folder has a record, the replay waits for `place_replays`."""
        path = self._waiting_path(game)
        self._prepare_to_write(path, len(content))
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        if not self._has_record:
            self.place_replays([game])

    def place_replays(self, games: Iterable[int]) -> None:
        """Move those of these replays that are waiting to their places."""
        for game in games:
            waiting = self._waiting_path(game)
            if waiting.exists():
                self._move(waiting, self.replay_path(game))

    def set_aside(self, game: int) -> Path:
        """Move a replay that has the wrong hash into the work folder, and return its new path."""
        path = self.replay_path(game)
        new_path = self.work / layout.SET_ASIDE / f"{game}.{hash_if_present(path)}"
        self._move(path, new_path)
        return new_path

    def place_record(self, leg_files: Iterable[str], changing_files: Mapping[str, bytes]) -> None:
        """Copy the finished legs' files from the work folder. Then replace the changing files together."""
        for name in leg_files:
            self.write(self.folder / name, (self.work / name).read_bytes())
        changed = {}
        for name, content in changing_files.items():
            path = self.folder / name
            if hash_if_present(path) != sha256_of(content):
                self._prepare_to_write(path, len(content))
                changed[path] = content
        write_all_atomically(changed)

    def _waiting_path(self, game: int) -> Path:
        return self.work / "waiting" / str(game)

    def _move(self, path: Path, new_path: Path) -> None:
        self._make_parent(path)
        self._make_parent(new_path)
        os.replace(path, new_path)

    def _prepare_to_write(self, path: Path, size: int) -> None:
        """Create a file's folder. Raises MachineError if the file would leave too little of the disk free."""
        self._make_parent(path)
        if shutil.disk_usage(path.parent).free - size < _MIN_FREE_BYTES:
            raise MachineError(f"The disk of {self.folder} has less than {_MIN_FREE_BYTES // MIB} MiB free.")

    def _make_parent(self, path: Path) -> None:
        """Create a file's folder. Raises InputError if a symbolic link leads out of our folder."""
        if path.parent in self._checked_folders:
            return
        if not path.parent.resolve().is_relative_to(self._real_folder):
            raise InputError(f"{path.parent} leads out of {self.folder}, so nothing is written there.")
        make_folder(path.parent)
        self._checked_folders.add(path.parent)
