"""Deciding whether a folder is one bot, or a folder of entries with one zip for each bot.

A folder with a bot.toml is always one bot. Without a bot.toml it can be hard to tell, because a bot may keep
its data in a zip, and a folder of entries may hold a stray script.
"""

import os
import posixpath
from pathlib import Path

from referee.bots.packages.contents import printable_short
from referee.bots.packages.manifest import MANIFEST, NoManifest, find_manifest
from referee.bots.packages.omissions import short_list
from referee.bots.packages.unpacking import read_manifest, read_sizes
from referee.common.errors import BotFilesError, InputError


def is_entries_folder(path: Path) -> bool:
    """Return whether this is clearly a folder of entries, and not a bot's own folder."""
    if not os.path.isdir(path):
        return False
    listing = list_folder(path)
    zips = [item for item in listing if is_zip(item)]
    if not zips or _lists_manifest(listing):
        return False
    if any(map(_is_script, listing)) and all(map(_is_data_zip, zips)):
        return False
    return _find_script_also_in_a_zip(listing) is None


def list_entry_zips(folder: Path, notes: list[str]) -> list[Path]:
    """Return the zips in a folder of entries. If it has other files, add a note about them to `notes`."""
    listing = list_folder(folder)
    # Folders that are not bots get no note, because one of them holds the versions that were replaced.
    ignored = [path for path in listing if not is_zip(path) and (not path.is_dir() or _has_manifest(path))]
    if ignored:
        names = short_list([path.name for path in ignored])
        note = f"Only the zips in {printable_short(folder)} are entries, not {names}."
        if any(map(_is_script, ignored)):
            note += f" If the folder is one bot, give it a {MANIFEST}."
        notes.append(note)
    return [path for path in listing if is_zip(path)]


def check_is_one_bot(folder: Path, notes: list[str]) -> None:
    """Raise InputError if it is not clear that a folder is one bot. If it has zips, this may add a note."""
    listing = list_folder(folder)
    if _lists_manifest(listing):
        return
    duplicate = _find_script_also_in_a_zip(listing)
    if duplicate is not None:
        script, archive = duplicate
        script_name = printable_short(script.name)
        raise InputError(
            f"The folder {printable_short(folder)} has {script_name}, "
            f"and {printable_short(archive.name)} in that folder has a script of the same name. "
            "It is not clear which one should play. "
            "To use the folder as one bot, move the zip out of it. "
            f"To use the zip, name {printable_short(archive)}. "
            f"To use the folder as a folder of entries, move {script_name} out of it."
        )
    if any(map(is_zip, listing)):
        notes.append(f"{printable_short(folder)} is used as one bot, because no zip in it holds a bot.")
        return
    inner_bots = [path for path in listing if _has_manifest(path)]
    if inner_bots:
        raise InputError(
            f"{printable_short(folder)} has no {MANIFEST} and no zips. "
            f"Name the bots in it, such as {printable_short(inner_bots[0])}."
        )


def looks_like_a_bot(path: Path) -> bool:
    """Return whether this is a script, a zip or a bot.toml, or a folder that holds one."""
    files = list_folder(path) if is_readable_folder(path) else [path]
    return any(_is_script(file) or is_zip(file) or file.name.lower() == MANIFEST for file in files)


def list_folder(folder: Path) -> list[Path]:
    """Return what a folder holds, sorted and without hidden files. Raises InputError."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"Cannot read the folder {printable_short(folder)}: {error.strerror}.") from None


def is_readable_folder(path: Path) -> bool:
    """Return whether this is a folder that we may list."""
    return os.path.isdir(path) and os.access(path, os.R_OK)


def is_zip(path: Path) -> bool:
    """Return whether this is a file whose name ends in .zip."""
    return path.suffix.lower() == ".zip" and os.path.isfile(path)


def _is_script(path: Path) -> bool:
    return path.suffix.lower() == ".py" and os.path.isfile(path)


def _has_manifest(folder: Path) -> bool:
    return os.path.isfile(folder / MANIFEST)


def _lists_manifest(listing: list[Path]) -> bool:
    return find_manifest([path.name for path in listing]) is not None


def _is_data_zip(archive: Path) -> bool:
    """Return whether a zip can be read and has no bot in it.

    A zip with any other fault may be an entry, and its author must be told about the fault.
    """
    try:
        read_manifest(archive)
    except NoManifest:
        return True
    except (BotFilesError, OSError):
        return False
    return False


def _find_script_also_in_a_zip(listing: list[Path]) -> tuple[Path, Path] | None:
    """Find a script in a folder's listing, and a zipped bot beside it that has a script of the same name."""
    scripts = {path.name.casefold(): path for path in listing if _is_script(path)}
    if not scripts:
        return None
    for archive in filter(is_zip, listing):
        for name in _main_file_names(archive):
            if name.casefold() in scripts:
                return scripts[name.casefold()], archive
    return None


def _main_file_names(archive: Path) -> list[str]:
    """List the script that a zipped bot runs, and the files at its top. A zip that cannot play has none."""
    try:
        script = read_manifest(archive).run.script
        names = [path for path in read_sizes(archive) if "/" not in path]
    except (BotFilesError, OSError):
        return []
    if script is not None:
        names.insert(0, posixpath.basename(script))
    return names
