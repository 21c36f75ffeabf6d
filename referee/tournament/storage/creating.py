"""Creating a results folder, and putting the bots' files in it. folder.py says what such a folder holds."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from referee.bots.packages.entry import Entry, LeftOut, kept_build_path, package_path
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError, MachineError
from referee.common.files import (
    link_or_copy,
    make_folder,
    quoted_path,
    sync,
)
from referee.tournament.record import layout
from referee.tournament.record.chain import (
    Chain,
    LegBegun,
    now,
)
from referee.tournament.record.plan import LegPlan
from referee.tournament.storage.database import create_database


def check_unused(folder: Path) -> None:
    """Raise InputError unless `folder` is missing or empty."""
    if not os.path.lexists(folder):
        return
    if folder.is_dir() and not any(folder.iterdir()):
        return
    if (folder / layout.PRIVATE / layout.DATABASE).exists():
        raise InputError(
            f"{folder} already holds results, which are never overwritten. "
            f"Name another folder with --out, or finish that event with: pitspit resume {quoted_path(folder)}"
        )
    raise InputError(f"{folder} exists and is not an empty folder. Name another with --out.")


def keep_packages(entries: Iterable[Entry], store: Path, destination: Path) -> None:
    """Put the entries' packages and kept builds into `destination`, as hard links where that is possible."""
    packages = {package_path(store, entry) for entry in entries if not entry.is_guest}
    for package in packages:
        link_or_copy(package, destination / package.name)
        build = kept_build_path(package)
        if build.exists():
            link_or_copy(build, destination / build.name)


def create_results(
    folder: Path,
    event: LegPlan,
    config: RunConfig,
    left_out: Sequence[LeftOut],
    name: str | None = None,
) -> None:
    """Create the results folder of a new event, with a copy of the entries' packages.

    private/ appears whole or not at all. Raises InputError if the folder is already in use.
    """
    check_unused(folder)
    partial = folder / f".{layout.PRIVATE}.{os.getpid()}.partial"
    try:
        make_folder(folder)
        partial.mkdir(mode=0o700)
        make_folder(partial / layout.BOTS)
        keep_packages(event.entries, config.store, partial / layout.BOTS)
        facts = {
            "event": event.document.decode(),
            "conditions": _config_to_store(config),
            "left_out": [asdict(bot) for bot in left_out],
        }
        chain = Chain().plus(LegBegun(commitment=event.commitment, name=name, at=now()))
        create_database(partial / layout.DATABASE, facts, chain.lines[0])
        partial.rename(folder / layout.PRIVATE)
        sync(folder)
    except sqlite3.Error as error:
        raise MachineError(f"Cannot make the results folder {folder}: {error}.") from None
    except OSError as error:
        shutil.rmtree(partial, ignore_errors=True)
        check_unused(folder)  # Another command may have created the folder first.
        raise OSError(error.errno, f"Cannot make the results folder {folder}: {error.strerror}") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _config_to_store(config: RunConfig) -> dict[str, object]:
    """Return the part of `config` that the database stores. Its folders follow from the database's path."""
    return {
        "settings": config.settings.by_key(),
        "sandbox": config.sandbox,
        "in_process": config.in_process,
        "unclocked": config.unclocked,
        "hidden": config.hidden,
    }
