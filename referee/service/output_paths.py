"""Where a command's results go."""

import os
import time
from contextlib import suppress
from pathlib import Path

from referee.common.errors import InputError
from referee.common.files import make_folder, numbered_names, obstacle_to, sync, write_new
from referee.tournament.record import layout

_USUAL = Path("results")


def check_new_file(out: Path) -> None:
    if os.path.lexists(out):
        raise InputError(f"{out} exists, and is never overwritten. Name a new file with --out.")
    if nearest := obstacle_to(out.absolute().parent):
        raise InputError(f"Cannot write {out}: {nearest} is not a folder that you can write to.")


def new_results_folder(stem: str) -> Path:
    """An empty folder under results/, which no other command can have been given."""
    make_folder(_USUAL)
    for folder in numbered_names(_USUAL, _stamped(stem), ""):
        with suppress(FileExistsError):
            folder.mkdir()
            break
    sync(_USUAL)
    return folder


def usual_file(stem: str, suffix: str) -> Path:
    return _USUAL / f"{_stamped(stem)}{suffix}"


def write_numbered(wanted: Path, content: bytes) -> Path:
    """Write a new file of this name or, if that is taken, of the next free one. Gives its path."""
    for path in numbered_names(wanted.parent, wanted.stem, wanted.suffix):
        with suppress(FileExistsError):
            write_new(path, content)
            break
    return path


def _stamped(stem: str) -> str:
    return f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"


def keep_private(out: Path, what: str) -> None:
    """Raises InputError if `out` lies in an event's public/, or in a site's copy of one."""
    if any((folder / layout.COMMITMENT).exists() for folder in (out.resolve(), *out.resolve().parents)):
        raise InputError(f"{out} would publish {what}. With --out, name a place outside public/.")
