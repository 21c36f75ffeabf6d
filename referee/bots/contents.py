"""What belongs in a bot's package, and how much. Packing and unpacking follow the same rules."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from referee.bots.errors import BotFilesError
from referee.bots.manifest import Manifest
from referee.text import printable

MIB = 1024 * 1024
MAX_BYTES = 512 * MIB
MAX_FILES = 20_000
MAX_PATH_BYTES = 500
MAX_DEPTH = 40
_MAX_FILE_NAME_BYTES = 255

BUILD_OUTPUT = "build output"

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

IsFile = Callable[[PurePosixPath], bool]


def shown(path: object) -> str:
    return printable(str(path), 120)


def clutter(path: PurePosixPath, is_file: IsFile) -> str | None:
    """Why this file or folder is no part of any bot, or None."""
    if path.name.startswith("._"):
        return "system file"
    marked = (reason for marker, reason in _MARKERS.items() if is_file(path / marker))
    return _CLUTTER.get(path.name.lower()) or next(marked, None)


def is_build_output(folder: PurePosixPath, is_file: IsFile, manifest: Manifest) -> bool:
    """Whether the bot's build makes this folder again. A name alone is no proof: `build` may hold source."""
    if manifest.build is None:
        return False
    made_by = _OUTPUT_BESIDE.get(folder.name, ())
    return is_file(folder / "CMakeCache.txt") or any(is_file(folder.parent / name) for name in made_by)


def check_path(path: str) -> None:
    """Refuse a path, with forward slashes, that cannot be unpacked safely."""
    parts = path.split("/")
    if path.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:/", path):
        raise BotFilesError(f"The path {shown(path)} leads outside the bot: zip the bot's folder alone.")
    if re.search(r"[\x00-\x1f\x7f\\\ud800-\udfff]", path):
        raise BotFilesError(f"The path {shown(path)} has a character that is not allowed: rename the file.")
    longest = max(len(part.encode()) for part in parts)
    if len(path.encode()) > MAX_PATH_BYTES or len(parts) > MAX_DEPTH or longest > _MAX_FILE_NAME_BYTES:
        raise BotFilesError(
            f"The path {shown(path)} is past the limit of {MAX_PATH_BYTES} bytes, {MAX_DEPTH} levels "
            f"or {_MAX_FILE_NAME_BYTES} bytes a name: shorten it."
        )


def check_amount(sizes: dict[PurePosixPath, int]) -> None:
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


def link_leads_outside(path: PurePosixPath) -> BotFilesError:
    return BotFilesError(f"The link {shown(path)} leads outside the bot: put a copy in its place.")
