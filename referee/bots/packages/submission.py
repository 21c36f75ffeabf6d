"""Saving a checked package in a folder of entries.

No saved version is ever lost. When a new version replaces an old one, the old one is kept in `replaced/`.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.contents import printable_short
from referee.bots.packages.manifest import MANIFEST, find_manifest
from referee.bots.packages.names import clean_name, is_reserved_on_windows, lookalike_key
from referee.bots.packages.unpacking import read_manifest
from referee.common.errors import BotFilesError, InputError
from referee.common.files import blocking_path, file_sha256, locked, write_atomically
from referee.common.text import printable

_REPLACED_FOLDER = "replaced"
_MAX_STEM_BYTES = 200
# People copy entries between computers, so a file name must also work on Windows and macOS.
_UNSAFE_IN_FILE_NAME = re.compile(r'[/\\:*?"<>|]')


@dataclass(frozen=True)
class Submission:
    """A package that is to be saved in a folder of entries, under a name."""

    package: Path
    folder: Path
    name: str
    named_by_user: bool
    """Whether the user chose the name with --as. Only then may it replace another author's entry."""


@dataclass(frozen=True)
class SavedEntry:
    """What happened when a submission was saved."""

    path: Path
    unchanged: bool = False
    """Whether the same zip was already there."""
    kept: Path | None = None
    """Where the version that it replaced is now."""
    old_author: str = ""
    """The author of the version that it replaced."""


def file_stem(name: str) -> str:
    """Turn a bot's name into a safe file name, which is not hidden and does not look like a flag."""
    stem = _UNSAFE_IN_FILE_NAME.sub("_", clean_name(name))
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    stem = stem.lstrip(".- ").rstrip(". ") or "unnamed"
    return f"_{stem}" if is_reserved_on_windows(stem) else stem


def check_entries_folder(folder: Path) -> None:
    """Raise InputError unless entries can be saved in this folder. This creates nothing."""
    obstacle = blocking_path(folder)
    if obstacle:
        raise InputError(
            f"Cannot save the entry in {printable_short(folder)}, because {printable_short(obstacle)} "
            "is not a folder that you can write to. Name another folder with --to."
        )
    if folder.is_dir() and find_manifest(os.listdir(folder)) is not None:
        raise InputError(
            f"{printable_short(folder)} has a {MANIFEST}, so it is a bot. Name another folder with --to."
        )


def entry_path(submission: Submission) -> Path:
    """Return where the package would be saved. Raises InputError if it may not replace what is there."""
    stem = file_stem(submission.name)
    try:
        os.fsencode(stem)
    except UnicodeEncodeError:
        raise InputError(
            f'No file can be called "{stem}" in this locale. Use a UTF-8 locale, or pass --as NAME.'
        ) from None
    path = submission.folder / f"{stem}.zip"
    existing = _find_lookalike(path)
    if existing is None:
        return path
    if not existing.is_file():
        raise InputError(
            f"{printable_short(existing)} is in the way, and is not a file. Move it, or pass --as NAME."
        )
    if not submission.named_by_user:
        _check_same_author(existing, submission.package)
    return existing


def save_entry(submission: Submission) -> SavedEntry:
    """Save a submission in its folder, and keep the version that it replaces.

    A program that reads the folder meanwhile finds either the whole old entry or the whole new one.
    """
    submission.folder.mkdir(parents=True, exist_ok=True)
    with locked(submission.folder, lambda: None):
        path = entry_path(submission)
        if not path.exists():
            write_atomically(path, submission.package.read_bytes())
            return SavedEntry(path)
        if file_sha256(path) == file_sha256(submission.package):
            return SavedEntry(path, unchanged=True)
        old_version = _keep_old_version(path)
        write_atomically(path, submission.package.read_bytes())
        return SavedEntry(path, kept=old_version, old_author=_read_author(old_version) or "")


def _find_lookalike(path: Path) -> Path | None:
    """Return `path` if it exists, or else something beside it whose name looks the same, or else None."""
    if not path.parent.is_dir():
        return None
    names = sorted(os.listdir(path.parent))
    if path.name in names:
        return path
    for name in names:
        if lookalike_key(name) == lookalike_key(path.name):
            return path.parent / name
    return None


def _check_same_author(old_package: Path, new_package: Path) -> None:
    """Raise InputError unless the two packages have the same author."""
    old_author = _read_author(old_package)
    new_author = _read_author(new_package) or ""
    if old_author is None:
        about_old = "cannot be read"
    elif old_author.casefold() != new_author.casefold():
        about_old = f"is by {old_author or 'no named author'}"
    else:
        return
    raise InputError(
        f"{printable_short(old_package)} {about_old}, and this bot is by {new_author or 'no named author'}. "
        "Give yours another name with --as NAME, "
        f'or replace that entry with --as "{printable_short(old_package.stem)}".'
    )


def _keep_old_version(package: Path) -> Path:
    """Copy a package to replaced/NAME.N.zip, with the first N that is free, and return that path."""
    folder = package.parent / _REPLACED_FOLDER
    folder.mkdir(exist_ok=True)
    number = 1
    while os.path.lexists(folder / f"{package.stem}.{number}.zip"):
        number += 1
    copy = folder / f"{package.stem}.{number}.zip"
    write_atomically(copy, package.read_bytes())
    return copy


def _read_author(package: Path) -> str | None:
    """Return a package's author, safe to print, or None if the package cannot be read."""
    try:
        return printable(read_manifest(package).author, 200)
    except (BotFilesError, OSError):
        return None
