"""Helpers for files: atomic writes, reads with a size limit, hashes and locks."""

import errno
import hashlib
import os
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from referee.common.errors import InputError

if sys.platform == "win32":
    from referee.common import windows_files as _system
else:
    from referee.common import posix_files as _system


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a power cut, finds either the old content or the new."""
    with open_replacement(path) as file:
        file.write(content)


def write_all_atomically(contents: Mapping[Path, bytes]) -> None:
    """Replace these files in order, each one atomically.

    All of them are on the disk before the first is replaced, so a full disk changes none of them.
    """
    with ExitStack() as stack:
        # The stack closes the last file first, so the files are opened in reverse.
        for path, content in reversed(list(contents.items())):
            file = stack.enter_context(open_replacement(path))
            file.write(content)
            _sync_file(file)


@contextmanager
def open_replacement(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file, which replaces `path` if the block ends without an exception."""
    partial = _temporary_path_beside(path)
    try:
        with partial.open("xb") as file:
            yield file
            _sync_file(file)
        partial.replace(path)
    except BaseException as error:
        partial.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.filename in (None, str(partial), partial):
            error.filename = str(path)  # The user does not know the temporary file's name.
        raise
    sync(path.parent)


def link_or_copy(source: Path, path: Path) -> None:
    """Replace `path` atomically with a hard link to `source`, or with a copy if no link can be made."""
    if path.exists() and path.samefile(source):
        return
    partial = _temporary_path_beside(path)
    try:
        try:
            os.link(source, partial)
        except OSError:
            shutil.copy2(source, partial)
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync(path.parent)


def _temporary_path_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.partial")


def write_new(path: Path, content: bytes) -> None:
    """Write a new file atomically. Raises FileExistsError if something is at that path already."""
    make_folder(path.parent)
    # Making a hard link would need no lock, but some file systems have no hard links.
    with locked(path.parent, while_waiting=lambda: None):
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "It exists, and is never overwritten", str(path))
        write_atomically(path, content)


def make_folder(folder: Path) -> None:
    """Create a folder and its missing parents, so that they survive a power cut."""
    if folder.is_dir():
        return
    make_folder(folder.parent)
    if os.path.lexists(folder) and not folder.is_dir():
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    folder.mkdir(exist_ok=True)
    sync(folder.parent)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    _system.sync(path)


def _sync_file(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def read_limited(path: Path, limit_bytes: int) -> bytes:
    """Return the bytes of a regular file.

    Raises InputError if the path is not a regular file, cannot be read, or is larger than the limit.
    """
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}.")
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = file.read(min(limit_bytes, size) + 1)  # One more byte shows that the file is too large.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > limit_bytes:
        raise InputError(f"{path} is larger than the limit of {limit_bytes // 1024:,} KiB.")
    return content


def cache_folder() -> Path:
    """Return pitspit's cache folder: $PITSPIT_CACHE, or else pitspit/ in the user's cache."""
    if chosen := os.environ.get("PITSPIT_CACHE"):
        return Path(chosen).expanduser().resolve()
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(user_cache, "pitspit").resolve()


def file_sha256(path: Path) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def quoted_path(path: Path) -> str:
    """Return a path as it must be typed in a shell."""
    text = str(path)
    if text.startswith("-"):  # A command would read it as a flag.
        text = f"./{text}"
    return quoted_command(text)


def quoted_command(*words: str) -> str:
    """Return a command, or a part of one, as it must be typed in a shell."""
    return " ".join(map(_system.quote, words))


@contextmanager
def locked(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """Hold an exclusive lock on a folder, or on a lock file, which is created if it is missing.

    `while_waiting` is called again and again while someone else holds the lock. The lock is released when
    this process ends, however it ends.

    A lock file is never removed. If it were, two processes could each lock a different file of that name.
    """
    descriptor = _system.open_lock(path)
    try:
        while not _system.try_lock(descriptor):
            while_waiting()
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    """Return whether someone holds the lock on this lock file."""
    try:
        with path.open("rb") as file:
            return not _system.try_lock(file.fileno(), shared=True)
    except OSError:
        return False


def blocking_path(folder: Path) -> Path | None:
    """Return the path that stops the user from creating this folder and writing in it, or None."""
    candidates = (folder, *folder.absolute().parents)
    existing = next(path for path in candidates if os.path.lexists(path))
    if existing.is_dir() and os.access(existing, os.W_OK | os.R_OK):
        return None
    return existing


def sha256_of(content: bytes) -> str:
    """Return the SHA-256 of some bytes, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def hash_if_present(path: Path) -> str | None:
    """Return the SHA-256 of a file's content, or None if the file does not exist."""
    try:
        return file_sha256(path)
    except FileNotFoundError:
        return None


def numbered_paths(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """Yield paths in `folder` without end, such as game.replay, game-2.replay, game-3.replay."""
    yield folder / f"{stem}{suffix}"
    for number in count(2):
        yield folder / f"{stem}-{number}{suffix}"
