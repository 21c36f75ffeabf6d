"""Saving and restoring a kept build: an archive of a finished build, which is stored beside its package.

A kept build is used instead of building again, because a new build could download code that was written
after the bot was submitted.

The archive is made by tar, because a build's folders may be too deep for Python, and may hold links to
anywhere.

To save space, the archive leaves out the package's files that the build did not change. It holds a list of
them, and `restore` takes them from the package. An archive with no such list holds every file.
"""

import json
import os
import stat
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from referee.bots.builds.cache import remove_tree, walk
from referee.bots.packages.unpacking import unpack
from referee.bots.runtime.program import WRITABLE_FOLDERS
from referee.common.errors import BotFilesError, MachineError
from referee.common.files import file_sha256, hash_if_present, open_replacement
from referee.common.text import printable

_TAR_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}
_UNCHANGED_FILES_LIST = "unchanged-files.json"


def file_hashes(bot_folder: Path) -> dict[str, str]:
    """Return the hash of each file in a package that has just been unpacked, by its path."""
    return {name: file_sha256(bot_folder / name) for name, _ in _regular_files(bot_folder)}


def remove_unchanged_files(build_folder: Path, hashes_before_build: Mapping[str, str]) -> None:
    """Remove the files that a finished build did not change, and list them for `restore`."""
    removed = []
    for name, status in list(_regular_files(build_folder / "bot")):
        sha256 = hashes_before_build.get(name)
        if sha256 is None or status.st_nlink > 1:
            continue
        file = build_folder / "bot" / name
        with suppress(PermissionError):
            can_be_put_back = file.parent.stat().st_mode & stat.S_IWUSR
            if can_be_put_back and file_sha256(file) == sha256:
                file.unlink()
                removed.append((name, sha256, status.st_mode & 0o777, status.st_mtime_ns))
    (build_folder / _UNCHANGED_FILES_LIST).write_text(json.dumps(removed))


def save(build_folder: Path, archive: Path) -> None:
    """Write a build to `archive`, after `remove_unchanged_files`. Raises BotFilesError or MachineError."""
    command = [
        "tar",
        "-c",
        "-C",
        str(build_folder),
        "--use-compress-program",
        "gzip -1",
        *WRITABLE_FOLDERS,
        "etc",
        _UNCHANGED_FILES_LIST,
    ]
    with open_replacement(archive) as file:
        tar = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, env=_TAR_ENVIRONMENT)
        if b"Cannot open" in tar.stderr or b"Cannot stat" in tar.stderr:
            raise BotFilesError(
                f"The build left a file that cannot be read ({_first_error_line(tar)}). "
                "Change the build so that all of its files can be read."
            )
        if tar.returncode != 0:
            raise MachineError(f"Cannot keep a build in {archive.parent} ({_first_error_line(tar)}).")


def restore(archive: Path, package: Path, build_folder: Path) -> None:
    """Unpack a package's kept build into an empty build folder. Raises BotFilesError."""
    command = [
        "tar",
        "-xzf",
        str(archive),
        "-C",
        str(build_folder),
        "--no-same-owner",
        "--no-same-permissions",
    ]
    tar = subprocess.run(command, capture_output=True, env=_TAR_ENVIRONMENT)
    if tar.returncode != 0:
        cause = _first_error_line(tar)
        raise BotFilesError(f"Its kept build cannot be unpacked ({cause}).", cause)
    if (build_folder / _UNCHANGED_FILES_LIST).exists():
        _put_back_unchanged_files(package, build_folder)


def _put_back_unchanged_files(package: Path, build_folder: Path) -> None:
    """Take the files that the archive left out from the package. Raises BotFilesError."""
    unpacked = build_folder / "package"
    unpack(package, unpacked)
    unchanged_files = json.loads((build_folder / _UNCHANGED_FILES_LIST).read_text())
    for name, sha256, mode, modified_ns in unchanged_files:
        file = unpacked / name
        if hash_if_present(file) != sha256:
            raise BotFilesError(f"Its kept build needs another {printable(name, 200)} than its package has.")
        file.chmod(mode)
        os.utime(file, ns=(modified_ns, modified_ns))  # Python's bytecode is valid only with this time.
        file.rename(build_folder / "bot" / name)
    remove_tree(unpacked)


def _regular_files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the relative path and the status of each file below `folder`. No link is followed."""
    for name, status in walk(folder, PermissionError):
        if stat.S_ISREG(status.st_mode):
            yield name, status


def _first_error_line(process: subprocess.CompletedProcess[bytes]) -> str:
    first_line = process.stderr.decode(errors="replace").strip().partition("\n")[0]
    return printable(first_line[-200:])
