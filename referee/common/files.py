"""Files: bounded reads, writes that are never seen half done, hashes and locks."""

import errno
import fcntl
import hashlib
import os
import shlex
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from referee.common.errors import InputError


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Replace these files, in order, so that a reader or a power cut finds each one old or new.

    All are on the disk before the first is replaced, so that a full disk changes none.
    """
    with ExitStack() as stack:
        for path, content in reversed([*contents.items()]):
            file = stack.enter_context(replacing(path))
            file.write(content)
            _sync_file(file)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends well."""
    partial = path.with_name(f".{path.name[:100]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            _sync_file(file)
        partial.replace(path)
    except BaseException as error:
        partial.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.filename in (None, str(partial), partial):
            error.filename = str(path)
        raise
    sync(path.parent)


def write_new(path: Path, content: bytes) -> None:
    """Like `write_whole`, but raises FileExistsError rather than replace anything."""
    make_folder(path.parent)
    with locked(path.parent, lambda: None):  # a hard link would need no lock, but some disks have none
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, "It exists, and is never overwritten", str(path))
        write_whole(path, content)


def make_folder(folder: Path) -> None:
    """With its parents, and so that it outlasts a power cut."""
    if not folder.is_dir():
        make_folder(folder.parent)
        if os.path.lexists(folder) and not folder.is_dir():
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some file systems cannot do it for a folder
            raise
    finally:
        os.close(descriptor)


def _sync_file(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def read_limited(path: Path, limit_bytes: int) -> bytes:
    """A regular file's bytes. Raises InputError if it is none, cannot be read or is over the limit."""
    try:
        if not path.is_file():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        with path.open("rb") as file:
            content = file.read(min(limit_bytes, os.fstat(file.fileno()).st_size) + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > limit_bytes:
        raise InputError(f"{path} is larger than the limit of {limit_bytes // 1024:,} KiB.")
    return content


def cache_folder() -> Path:
    if chosen := os.environ.get("PITSPIT_CACHE"):
        return Path(chosen).expanduser().resolve()
    return (Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pitspit").resolve()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def quoted_path(path: Path) -> str:
    """A path as it must be typed in a shell."""
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))


@contextmanager
def locked(path: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """Hold a folder, or a file made for the purpose. The lock ends with this process, however that ends.

    The file stays for good: were it removed, two processes could each lock a file of that name.
    """
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_WRONLY | os.O_CREAT, 0o666)
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            while_waiting()
            time.sleep(0.02)
        yield
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def obstacle_to(folder: Path) -> Path | None:
    """What keeps the user from making this folder and writing in it, if anything."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    return None if nearest.is_dir() and os.access(nearest, os.W_OK | os.R_OK) else nearest


def sha256_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def hash_if_present(path: Path) -> str | None:
    try:
        return file_sha256(path)
    except FileNotFoundError:
        return None


def numbered_names(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    return (folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
