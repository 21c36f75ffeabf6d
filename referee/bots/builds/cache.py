"""The cache of built bots.

Each cache key has one *build folder*, named after the key's hash. A lock file beside the folder stops two
processes from filling it at once. A build folder is never moved, because builds record absolute paths.

The last step of filling a folder is to write its *stamp*, which lists the folder's files. The folder counts
as complete only while those files are all there, so a build that was killed or damaged is done again.
The stamp's modification time says when the folder was last used.
"""

import errno
import hashlib
import json
import os
import shutil
import stat
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import trio

from referee.common.errors import BotFilesError, MachineError, describe_error
from referee.common.files import cache_folder, locked, write_atomically

KEEP_DAYS = 30
_STAMP_FILE = "last-used"
_MAX_FILES_IN_STAMP = 200_000
_MIB = 1024 * 1024
# If this much space was free before a build, then a full disk is the bot's fault.
_PLENTY_OF_SPACE_BYTES = 8192 * _MIB
# If less than this was free, then we believe a build that says that the disk was full.
_LITTLE_SPACE_BYTES = 2048 * _MIB


def raise_if_cancelled() -> None:
    """Raise trio.Cancelled if trio started this thread and its task was cancelled.

    Builds call this while they wait. On any other thread it does nothing.
    """
    with suppress(RuntimeError):
        trio.from_thread.check_cancelled()


def cached_folder(key: object, fill: Callable[[Path], None], changeable: tuple[str, ...] = ()) -> Path:
    """Return the build folder for `key`. Unless it is already complete, call `fill` to fill it.

    Files whose paths start with one of `changeable` may be removed later without making it incomplete.
    Raises MachineError if the cache cannot be written.
    """
    build_folder = _folder_for(key)
    builds = build_folder.parent
    try:
        builds.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(build_folder.with_suffix(".lock"), raise_if_cancelled):
            if build_time(build_folder) is None:
                _remove_unused_builds(builds)
                remove_tree(build_folder)
                build_folder.mkdir()
                _fill_and_stamp(build_folder, fill, changeable)
            (build_folder / _STAMP_FILE).touch()
    except OSError as error:
        raise MachineError(
            f"Cannot build in the cache {builds.parent}: {describe_error(error)}. "
            "Set PITSPIT_CACHE to a folder that you can write to and that has room."
        ) from error
    return build_folder


def remove_cached_folder(key: object) -> None:
    """Remove the build folder for `key`, if there is one."""
    build_folder = _folder_for(key)
    if build_folder.exists():
        with locked(build_folder.with_suffix(".lock"), raise_if_cancelled):
            remove_tree(build_folder)


def _folder_for(key: object) -> Path:
    return cache_folder() / "builds" / hashlib.sha256(repr(key).encode()).hexdigest()[:24]


def build_time(build_folder: Path) -> float | None:
    """Return when a build folder was filled.

    Returns None if it never was, or if it has been damaged since, as by a disk cleaner or a power cut.
    """
    try:
        built_at, files = json.loads((build_folder / _STAMP_FILE).read_bytes())
        for name, was_empty in files:
            size = os.lstat(f"{build_folder}/{name}").st_size
            if size == 0 and not was_empty:
                return None
        return float(built_at)
    except (OSError, ValueError):
        return None


def walk(root: Path, *ignored_errors: type[OSError]) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the relative path and the status of every file and folder below `root`.

    Python's own walk recurses, so it cannot be used: a build's folders may be of any depth.
    """
    folders = [""]
    while folders:
        folder = folders.pop()
        with suppress(*ignored_errors), os.scandir(f"{root}/{folder}") as listing:
            for item in listing:
                with suppress(*ignored_errors):
                    yield folder + item.name, item.stat(follow_symlinks=False)
                    if item.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{item.name}/")


def remove_tree(folder: Path) -> None:
    """Remove a folder, even one that a build made read-only, as Go does, or too deep for shutil.rmtree."""
    if folder.exists():
        script = 'chmod -R u+rwx "$1"; rm -rf "$1"'
        subprocess.run(["/bin/sh", "-c", script, "sh", folder], env={}, stderr=subprocess.DEVNULL)


def _fill_and_stamp(build_folder: Path, fill: Callable[[Path], None], changeable: tuple[str, ...]) -> None:
    """Fill an empty build folder and write its stamp. If that fails, remove the folder."""
    free_bytes_before = shutil.disk_usage(build_folder).free
    try:
        try:
            fill(build_folder)
        except BotFilesError as error:
            if _is_disk_to_blame(build_folder, error, free_bytes_before):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            raise
        _write_stamp(build_folder, changeable)
    except BaseException:
        remove_tree(build_folder)
        raise


def _is_disk_to_blame(build_folder: Path, error: BotFilesError, free_bytes_before: int) -> bool:
    """Return whether a build failed because this machine had too little disk space."""
    if free_bytes_before >= _PLENTY_OF_SPACE_BYTES:
        return False
    disk = os.statvfs(build_folder)
    is_out_of_space = disk.f_bavail * disk.f_frsize < _MIB
    is_out_of_inodes = disk.f_files > 0 and disk.f_favail == 0
    if is_out_of_space or is_out_of_inodes:
        return True
    # Many tools remove their files when they fail, so the disk may no longer be full. A bot can print
    # anything, so its output is believed only if there was little space.
    says_disk_was_full = os.strerror(errno.ENOSPC).lower() in error.output.lower()
    return says_disk_was_full and free_bytes_before < _LITTLE_SPACE_BYTES


def _write_stamp(build_folder: Path, changeable: tuple[str, ...]) -> None:
    """Write the time, and each file's path and whether it is empty."""
    files = []
    for name, status in walk(build_folder, OSError):
        if stat.S_ISDIR(status.st_mode) or name.startswith(changeable):
            continue
        files.append((name, status.st_size == 0))
        if len(files) == _MAX_FILES_IN_STAMP:
            break
    write_atomically(build_folder / _STAMP_FILE, json.dumps([time.time(), files]).encode())


def _remove_unused_builds(builds: Path) -> None:
    """Remove the build folders that nobody has used lately, and those that killed builds left behind."""
    for build_folder in builds.iterdir():
        lock_file = build_folder.with_suffix(".lock")
        if not build_folder.is_dir() or not lock_file.exists():
            continue
        with suppress(InterruptedError), locked(lock_file, _stop_waiting):
            stamp = build_folder / _STAMP_FILE
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > KEEP_DAYS * 24 * 3600:
                stamp.unlink(missing_ok=True)
                remove_tree(build_folder)


def _stop_waiting() -> None:
    """Give up on a lock that someone else holds. Its folder is in use."""
    raise InterruptedError
