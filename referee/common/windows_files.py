"""The parts of `files.py` that differ between systems, for Windows."""

import hashlib
import msvcrt
import os
import re
import sys
import tempfile
from pathlib import Path

assert sys.platform == "win32"  # This also tells mypy to skip the module on other systems.

_NEEDS_NO_QUOTES = re.compile(r"[\w+=:./\\-]+")


def sync(path: Path) -> None:
    """Wait until a file is on the disk. Windows cannot open a folder, so nothing is done for one."""
    if path.is_dir():
        return
    with path.open("r+b") as file:  # Windows syncs only a file that is open for writing.
        os.fsync(file.fileno())


def open_lock(path: Path) -> int:
    """Return a descriptor for locking a folder, or a lock file, which is created if it is missing.

    Windows cannot lock a folder. So each folder has a lock file in the user's temporary folder.
    """
    if path.is_dir():
        folder_hash = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
        path = Path(tempfile.gettempdir(), f"pitspit-{folder_hash[:32]}.lock")
    return os.open(path, os.O_WRONLY | os.O_CREAT, 0o666)


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    """Take the lock until the descriptor is closed. Return False if someone else holds it.

    The lock is always exclusive, because `msvcrt` has no other kind.
    """
    try:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    except PermissionError:
        return False
    return True


def quote(word: str) -> str:
    """Return one argument in double quotes if it needs them. The Command Prompt has no single quotes."""
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    return f'"{word}"'
