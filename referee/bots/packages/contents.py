"""Which files belong in a bot's package, and the limits on them. Packing and unpacking share these rules.

Paths here are strings with forward slashes, because pathlib would take a minute to go through the index
of a hostile zip.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from referee.bots.packages.manifest import Manifest
from referee.common.errors import BotFilesError
from referee.common.text import printable

MIB = 1024 * 1024
MAX_BYTES = 512 * MIB
MAX_FILES = 20_000
MAX_PATH_BYTES = 500
MAX_DEPTH = 40
_MAX_FILE_NAME_BYTES = 255

BUILD_OUTPUT = "build output"
REQUIREMENTS = "requirements.txt"

# Clutter is a file or folder that is never part of a bot. These names are in lower case.
_CLUTTER_NAMES_BY_REASON = {
    "version control": ".git .gitignore .gitattributes .gitmodules .hg .hgignore .svn .jj",
    "system file": "__macosx .ds_store thumbs.db desktop.ini",
    "editor settings": ".idea .vscode .vs",
    "cache": "__pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis .ipynb_checkpoints .gradle .tox",
}
_CLUTTER_REASON_BY_NAME = {
    name: reason for reason, names in _CLUTTER_NAMES_BY_REASON.items() for name in names.split()
}
# A folder that holds one of these files is clutter, whatever its name.
_CLUTTER_REASON_BY_MARKER_FILE = {
    "pyvenv.cfg": "virtual environment",
    "conda-meta/history": "virtual environment",
    "private/results.sqlite": "results folder",
}
# A folder with one of these names is build output if one of its project files is beside it.
_PROJECT_FILES_BY_OUTPUT_FOLDER = {
    "target": ("Cargo.toml", "pom.xml", "build.sbt"),
    "build": ("build.gradle", "build.gradle.kts"),
    "node_modules": ("package.json",),
}

IsFile = Callable[[str], bool]
"""Says whether the bot has a file at a path."""
_Path = TypeVar("_Path")


def printable_short(value: object) -> str:
    """Return a path, name or command as text that is safe to print and short enough for a message."""
    return printable(str(value), 120)


def clutter_reason(path: str, is_file: IsFile) -> str | None:
    """Return why this file or folder is never part of a bot, or None if it may be."""
    name = path.rpartition("/")[2]
    if name.startswith("._") or name == "Icon\r":
        return "system file"
    if name.startswith(".#"):
        return "editor's lock"
    if name.lower() in _CLUTTER_REASON_BY_NAME:
        return _CLUTTER_REASON_BY_NAME[name.lower()]
    for marker_file, reason in _CLUTTER_REASON_BY_MARKER_FILE.items():
        if is_file(f"{path}/{marker_file}"):
            return reason
    return None


def is_build_output(folder: str, is_file: IsFile, manifest: Manifest) -> bool:
    """Return whether the bot's build makes this folder again.

    The name alone does not prove it, because a folder called `build` may hold source code.
    """
    if manifest.build is None:
        return False
    if is_file(f"{folder}/CMakeCache.txt"):
        return True
    parent, slash, name = folder.rpartition("/")
    project_files = _PROJECT_FILES_BY_OUTPUT_FOLDER.get(name, ())
    return any(is_file(parent + slash + file) for file in project_files)


def check_path(path: str) -> None:
    """Raise BotFilesError if a file cannot be unpacked safely at this path."""
    if re.search(r"[\x00-\x1f\x7f\\\ud800-\udfff]", path):
        raise BotFilesError(
            f"The path {printable_short(path)} has a character that is not allowed. Rename the file."
        )
    check_path_bounds(path)


def check_path_bounds(path: str) -> None:
    """Raise BotFilesError if a path leads outside the bot's folder, or is too long.

    This part of `check_path` applies to every path in a zip, even to those that are not unpacked.
    """
    parts = path.split("/")
    if path.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:/", path):
        raise BotFilesError(
            f"The path {printable_short(path)} leads outside the bot's folder. "
            "Make the zip again, from the bot's folder only."
        )
    encoded = path.encode()
    longest_name = max(map(len, encoded.split(b"/")))
    if len(encoded) > MAX_PATH_BYTES or len(parts) > MAX_DEPTH or longest_name > _MAX_FILE_NAME_BYTES:
        raise BotFilesError(
            f"The path {printable_short(path)} is too long. Make it shorter. A path can have at most "
            f"{MAX_PATH_BYTES} bytes and {MAX_DEPTH} levels, and each name in it at most "
            f"{_MAX_FILE_NAME_BYTES} bytes."
        )


def check_count_and_size(sizes: dict[_Path, int]) -> None:
    """Raise BotFilesError if a bot has too many files, or they are too large together."""
    if len(sizes) > MAX_FILES:
        raise too_many_files_error()
    if sum(sizes.values()) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise BotFilesError(
            f"The bot's files together are over the limit of {MAX_BYTES // MIB} MiB. "
            f"The largest is {printable_short(largest)}, with {sizes[largest] // MIB:,} MiB. "
            "Remove the files that the bot does not need to play."
        )


def too_many_files_error() -> BotFilesError:
    """Return the error for a bot with more than MAX_FILES files."""
    return BotFilesError(
        f"The bot is over the limit of {MAX_FILES:,} files. Remove the files that it does not need to play."
    )


def link_leads_outside_error(path: object) -> BotFilesError:
    """Return the error for a symbolic link to something outside the bot's folder."""
    return BotFilesError(
        f"The link {printable_short(path)} leads outside the bot's folder. "
        "Replace the link with a copy of what it points to."
    )
