"""What belongs in a bot's package, and how much. Packing and unpacking follow the same rules."""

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

_CLUTTER_BY_REASON = {
    "version control": ".git .gitignore .gitattributes .gitmodules .hg .hgignore .svn .jj",
    "system file": "__macosx .ds_store thumbs.db desktop.ini",
    "editor settings": ".idea .vscode .vs",
    "cache": "__pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis .ipynb_checkpoints .gradle .tox",
}
_CLUTTER = {name: reason for reason, names in _CLUTTER_BY_REASON.items() for name in names.split()}
_MARKERS = {
    "pyvenv.cfg": "virtual environment",
    "conda-meta/history": "virtual environment",
    "private/results.sqlite": "results folder",
}
_OUTPUT_BESIDE = {
    "target": ("Cargo.toml", "pom.xml", "build.sbt"),
    "build": ("build.gradle", "build.gradle.kts"),
    "node_modules": ("package.json",),
}

# Paths here are plain text with forward slashes: pathlib would take a minute over a hostile zip's index.
IsFile = Callable[[str], bool]
_Path = TypeVar("_Path")


def shown(path: object) -> str:
    return printable(str(path), 120)


def clutter(path: str, is_file: IsFile) -> str | None:
    """Why this file or folder is no part of any bot, or None."""
    name = path.rpartition("/")[2]
    if name.startswith("._") or name == "Icon\r":
        return "system file"
    if name.startswith(".#"):
        return "editor's lock"
    marked = (reason for marker, reason in _MARKERS.items() if is_file(f"{path}/{marker}"))
    return _CLUTTER.get(name.lower()) or next(marked, None)


def is_build_output(folder: str, is_file: IsFile, manifest: Manifest) -> bool:
    """Whether the bot's build makes this folder again. A name alone is no proof: `build` may hold source."""
    if manifest.build is None:
        return False
    parent, slash, name = folder.rpartition("/")
    recipes = _OUTPUT_BESIDE.get(name, ())
    return is_file(f"{folder}/CMakeCache.txt") or any(is_file(parent + slash + file) for file in recipes)


def check_path(path: str) -> None:
    """Refuse a path, with forward slashes, that cannot be unpacked safely."""
    if re.search(r"[\x00-\x1f\x7f\\\ud800-\udfff]", path):
        raise BotFilesError(f"The path {shown(path)} has a character that is not allowed: rename the file.")
    check_reach(path)


def check_reach(path: str) -> None:
    """The part of `check_path` that holds even for what a zip lists and unpacking skips."""
    parts = path.split("/")
    if path.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:/", path):
        raise BotFilesError(f"The path {shown(path)} leads outside the bot: zip the bot's folder alone.")
    longest = max(map(len, path.encode().split(b"/")))
    if len(path.encode()) > MAX_PATH_BYTES or len(parts) > MAX_DEPTH or longest > _MAX_FILE_NAME_BYTES:
        raise BotFilesError(
            f"The path {shown(path)} is past the limit of {MAX_PATH_BYTES} bytes, {MAX_DEPTH} levels "
            f"or {_MAX_FILE_NAME_BYTES} bytes a name: shorten it."
        )


def check_amount(sizes: dict[_Path, int]) -> None:
    if len(sizes) > MAX_FILES:
        raise too_many_files()
    if sum(sizes.values()) > MAX_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise BotFilesError(
            f"The bot's files are past the limit of {MAX_BYTES // MIB} MiB in all; the largest is "
            f"{shown(largest)}, at {sizes[largest] // MIB:,} MiB: leave out what it does not need to play."
        )


def too_many_files() -> BotFilesError:
    return BotFilesError(
        f"The bot is past the limit of {MAX_FILES:,} files: leave out what it does not need to play."
    )


def link_leads_outside(path: object) -> BotFilesError:
    return BotFilesError(f"The link {shown(path)} leads outside the bot: put a copy in its place.")
