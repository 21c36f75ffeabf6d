"""The parts of `files.py` that differ between systems, for Linux and macOS."""

import errno
import fcntl
import os
import shlex
import sys
from pathlib import Path

assert sys.platform != "win32"  # This also tells mypy to skip the module on Windows.


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some file systems cannot sync a folder.
            raise
    finally:
        os.close(descriptor)


def open_lock(path: Path) -> int:
    """Return a descriptor for locking a folder, or a lock file, which is created if it is missing."""
    flags = os.O_RDONLY if path.is_dir() else os.O_WRONLY | os.O_CREAT
    return os.open(path, flags, 0o666)


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    """Take the lock until the descriptor is closed. Return False if someone else holds it."""
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def quote(word: str) -> str:
    """Return one argument as it must be typed in a shell."""
    return shlex.quote(word)
