"""The cache of built bots. A slot is whole while all that its stamp lists is there; a lock guards it."""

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
from itertools import islice
from pathlib import Path

import trio

from referee.common.errors import BotFilesError, MachineError, cause_of
from referee.common.files import cache_folder, locked, write_whole

KEEP_DAYS = 30
_STAMP = "last-used"
_MOST_LISTED = 200_000
_MIB = 1024 * 1024
# A build that fills more room than this has only itself to blame.
_AMPLE_BYTES = 8192 * _MIB
_SCARCE_BYTES = 2048 * _MIB


def heed_cancellation() -> None:
    """On a thread that trio started, raise if its task was cancelled. Builds call this while they wait."""
    with suppress(RuntimeError):
        trio.from_thread.check_cancelled()


def cached(key: object, make: Callable[[Path], None], changeable: tuple[str, ...] = ()) -> Path:
    """The slot for `key`, filled by `make` unless it was before. Slots never move: builds record paths."""
    slots = cache_folder() / "builds"
    slot = slots / hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    try:
        slots.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(slot.with_suffix(".lock"), heed_cancellation):
            if build_time(slot) is None:
                _remove_unused(slots)
                remove_tree(slot)
                slot.mkdir()
                _fill(slot, make, changeable)
            (slot / _STAMP).touch()
    except OSError as error:
        raise MachineError(
            f"Cannot build in the cache {slots.parent}: {cause_of(error)}. "
            "Set PITSPIT_CACHE to a folder that you can write to and that has room."
        ) from error
    return slot


def build_time(slot: Path) -> float | None:
    """When the slot was filled. None if it never was, or if a cleaner or a power cut has damaged it since."""
    with suppress(OSError, ValueError):
        at, files = json.loads((slot / _STAMP).read_bytes())
        if all(os.lstat(f"{slot}/{name}").st_size or is_empty for name, is_empty in files):
            return float(at)
    return None


def _fill(slot: Path, make: Callable[[Path], None], changeable: tuple[str, ...]) -> None:
    room = shutil.disk_usage(slot).free
    try:
        try:
            make(slot)
        except BotFilesError as error:
            disk = os.statvfs(slot)
            is_full = disk.f_bavail * disk.f_frsize < _MIB or disk.f_files > disk.f_favail == 0
            # Many tools tidy up when they fail. A build's own words count only where they are plausible.
            said_so = os.strerror(errno.ENOSPC).lower() in error.output.lower() and room < _SCARCE_BYTES
            if (is_full or said_so) and room < _AMPLE_BYTES:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
            raise
        found = walk(slot, OSError)
        files = ((name, not status.st_size) for name, status in found if not stat.S_ISDIR(status.st_mode))
        lasting = (file for file in files if not file[0].startswith(changeable))
        write_whole(slot / _STAMP, json.dumps([time.time(), list(islice(lasting, _MOST_LISTED))]).encode())
    except BaseException:
        remove_tree(slot)
        raise


def walk(slot: Path, *ignored: type[OSError]) -> Iterator[tuple[str, os.stat_result]]:
    """Its files and folders. Python's walk recurses, and a build's folders may be of any depth."""
    folders = [""]
    while folders:
        folder = folders.pop()
        with suppress(*ignored), os.scandir(f"{slot}/{folder}") as listing:
            for item in listing:
                with suppress(*ignored):
                    yield folder + item.name, item.stat(follow_symlinks=False)
                    if item.is_dir(follow_symlinks=False):
                        folders.append(f"{folder}{item.name}/")


def remove_tree(folder: Path) -> None:
    """Remove a folder, even one that a build made read-only, as Go does, or too deep for shutil.rmtree."""
    if folder.exists():
        script = 'chmod -R u+rwx "$1"; rm -rf "$1"'
        subprocess.run(["/bin/sh", "-c", script, "sh", folder], env={}, stderr=subprocess.DEVNULL)


def _remove_unused(slots: Path) -> None:
    """Remove the slots that nobody has asked for lately, and what killed builds left."""
    for slot in slots.iterdir():
        if not slot.is_dir() or not slot.with_suffix(".lock").exists():
            continue
        with suppress(InterruptedError), locked(slot.with_suffix(".lock"), _give_up):
            stamp = slot / _STAMP
            if not stamp.exists() or time.time() - stamp.stat().st_mtime > KEEP_DAYS * 24 * 3600:
                stamp.unlink(missing_ok=True)
                remove_tree(slot)


def _give_up() -> None:
    raise InterruptedError
