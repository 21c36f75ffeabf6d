"""Filing a checked zip in a folder of entries. No version that was ever filed is lost."""

import os
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from referee.bots.packages.contents import shown
from referee.bots.packages.manifest import MANIFEST, find_manifest
from referee.bots.packages.names import appearance, clean_name, is_reserved_on_windows
from referee.bots.packages.unpacking import read_manifest
from referee.common.errors import BotFilesError, InputError
from referee.common.files import file_sha256, locked, obstacle_to, write_whole
from referee.common.text import printable

REPLACED = "replaced"
_MAX_STEM_BYTES = 200
# Entries travel, so a name must also suit Windows and macOS.
_UNSAFE = re.compile(r'[/\\:*?"<>|]')


@dataclass(frozen=True)
class Submission:
    package: Path
    folder: Path
    name: str
    named_by_user: bool
    """Whether it may replace another author's entry."""


@dataclass(frozen=True)
class Filed:
    path: Path
    unchanged: bool = False
    kept: Path | None = None
    """Where the version that it replaced is now."""
    old_author: str = ""


def file_stem(name: str) -> str:
    """A name that is safe for a file, and is neither hidden nor taken for a flag."""
    stem = _UNSAFE.sub("_", clean_name(name)).encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    stem = stem.lstrip(".- ").rstrip(". ") or "unnamed"
    return f"_{stem}" if is_reserved_on_windows(stem) else stem


def check_folder(folder: Path) -> None:
    """Raise InputError unless entries can be filed there. Makes nothing."""
    if nearest := obstacle_to(folder):
        raise InputError(
            f"Cannot file in {shown(folder)}: {shown(nearest)} is not a folder that you can write to."
        )
    if folder.is_dir() and find_manifest(os.listdir(folder)) is not None:
        raise InputError(f"{shown(folder)} has a {MANIFEST}, so it is a bot. Name another folder with --to.")


def entry_path(submission: Submission) -> Path:
    """Where the zip would be filed. Raises InputError if it may not replace what is there."""
    folder, stem = submission.folder, file_stem(submission.name)
    try:
        os.fsencode(stem)
    except UnicodeEncodeError:
        raise InputError(
            f'No file can be called "{stem}" in this locale. Use a UTF-8 locale, or pass --as NAME.'
        ) from None
    path = folder / f"{stem}.zip"
    names = sorted(os.listdir(folder)) if folder.is_dir() else []
    alike = [name for name in names if appearance(name) == appearance(path.name)]
    if not alike:
        return path
    path = path if path.name in alike else folder / alike[0]
    if not path.is_file():
        raise InputError(f"{shown(path)} is in the way, and is not a file. Move it, or pass --as NAME.")
    theirs, ours = _author(path), _author(submission.package)
    if not submission.named_by_user and (theirs is None or theirs.casefold() != (ours or "").casefold()):
        whose = "cannot be read" if theirs is None else f"is by {theirs or 'no named author'}"
        raise InputError(
            f"{shown(path)} {whose}, and this bot is by {ours or 'no named author'}. Give yours another name "
            f'with --as NAME, or replace that entry with --as "{shown(path.stem)}".'
        )
    return path


def file_entry(submission: Submission) -> Filed:
    """A reader of the folder finds the old entry or the new one, never neither or half of one."""
    submission.folder.mkdir(parents=True, exist_ok=True)
    with locked(submission.folder, lambda: None):
        path = entry_path(submission)
        if not path.exists():
            write_whole(path, submission.package.read_bytes())
            return Filed(path)
        if file_sha256(path) == file_sha256(submission.package):
            return Filed(path, unchanged=True)
        (path.parent / REPLACED).mkdir(exist_ok=True)
        places = (path.parent / REPLACED / f"{path.stem}.{number}.zip" for number in count(1))
        kept = next(place for place in places if not os.path.lexists(place))
        write_whole(kept, path.read_bytes())
        write_whole(path, submission.package.read_bytes())
        return Filed(path, kept=kept, old_author=_author(kept) or "")


def _author(package: Path) -> str | None:
    try:
        return printable(read_manifest(package).author, 200)
    except (BotFilesError, OSError):
        return None
