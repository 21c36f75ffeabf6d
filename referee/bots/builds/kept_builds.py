"""Saving and restoring a kept build: an archive of a finished build, which is stored beside its package.

A kept build is used instead of building again, because a new build could download code that was written
after the bot was submitted.

The archive is made by tar, because a build's folders may be too deep for Python, and may hold links to
anywhere.
"""

import subprocess
from pathlib import Path

from referee.bots.runtime.program import WRITABLE_FOLDERS
from referee.common.errors import BotFilesError, MachineError
from referee.common.files import open_replacement
from referee.common.text import printable

_TAR_ENVIRONMENT = {"PATH": "/usr/bin:/bin"}


def save(build_folder: Path, archive: Path) -> None:
    """Write a finished build to `archive`. Raises BotFilesError or MachineError."""
    command = [
        "tar",
        "-c",
        "-C",
        str(build_folder),
        "--use-compress-program",
        "gzip -1",
        *WRITABLE_FOLDERS,
        "etc",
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


def restore(archive: Path, build_folder: Path) -> None:
    """Unpack a kept build into an empty build folder. Raises BotFilesError."""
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


def _first_error_line(process: subprocess.CompletedProcess[bytes]) -> str:
    first_line = process.stderr.decode(errors="replace").strip().partition("\n")[0]
    return printable(first_line[-200:])
