"""Chooses and checks the paths to which a command writes its results."""

import os
import time
from contextlib import suppress
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import blocking_path, make_folder, numbered_paths, sync, write_new
from referee.tournament.record import layout

_DEFAULT_FOLDER = Path("results")


def check_new_file(path: Path) -> None:
    """Raise InputError unless a new file can be written at this path."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and is never overwritten. Name a new file with --out.")
    if obstacle := blocking_path(path.absolute().parent):
        raise InputError(f"Cannot write {path}: {obstacle} is not a folder that you can write to.")


def check_not_public(path: Path, contents: str) -> None:
    """Raise InputError if the path lies in an event's public/, or in a site's copy of one.

    `contents` names the private things that would be written there.
    """
    resolved = path.resolve()
    for folder in (resolved, *resolved.parents):
        if (folder / layout.COMMITMENT).exists():
            raise InputError(f"{path} would publish {contents}. With --out, name a place outside public/.")


def new_results_folder(stem: str) -> Path:
    """Create and return an empty folder under results/. No other command can get the same folder."""
    make_folder(_DEFAULT_FOLDER)
    for folder in numbered_paths(_DEFAULT_FOLDER, _with_timestamp(stem), ""):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    sync(_DEFAULT_FOLDER)
    return folder


def default_file_path(stem: str, suffix: str) -> Path:
    """Return the path under results/ for a file whose path the user did not choose."""
    return _DEFAULT_FOLDER / f"{_with_timestamp(stem)}{suffix}"


def write_numbered(wanted: Path, content: bytes) -> Path:
    """Write a new file, and return its path. If the wanted name is taken, add a number to it."""
    for path in numbered_paths(wanted.parent, wanted.stem, wanted.suffix):
        with suppress(FileExistsError):
            write_new(path, content)
            break
    return path


def _with_timestamp(stem: str) -> str:
    return f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
