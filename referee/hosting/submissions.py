"""Give the organiser each entrant's playing version, as folders of entries that `tournament` accepts."""

import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from referee.bots.packages.entry import package_path
from referee.bots.packages.names import distinct_names
from referee.bots.packages.submission import file_stem
from referee.common.errors import InputError
from referee.common.files import blocking_path, open_replacement
from referee.hosting import uploads
from referee.hosting.class_results import contest_games
from referee.hosting.database import ContestDatabase
from referee.hosting.entrant_changes import begun_events
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder

DISQUALIFIED_FOLDER = "disqualified"


@dataclass(frozen=True)
class Submission:
    """The version that one entrant plays in one game."""

    name: str
    game: str
    package: Path
    path: PurePosixPath
    """Where its copy goes, inside the folder or the zip."""


def list_submissions(database: ContestDatabase) -> list[Submission]:
    """List each playing version. Raises InputError if there is none.

    Those of disqualified bots get a folder that `tournament` ignores.
    """
    games = contest_games(database)
    submissions = []
    for game in games:
        game_folder = PurePosixPath(game if len(games) > 1 else "")
        disqualified = _disqualified_bots(database, game)
        entries = uploads.chosen_entries(database, game)
        stems = _file_stems([entry.name for entry in entries])
        for entry in entries:
            folder = game_folder / DISQUALIFIED_FOLDER if entry.name in disqualified else game_folder
            package = package_path(database.private / layout.BOTS, entry)
            submissions.append(Submission(entry.name, game, package, folder / f"{stems[entry.name]}.zip"))
    if not submissions:
        raise InputError("No entrant has an upload that passed its check, so there is nothing to download.")
    return submissions


def _disqualified_bots(database: ContestDatabase, game: str) -> set[str]:
    bots: set[str] = set()
    for event, folder in begun_events(database, "ladder", "final").items():
        if event.game == game:
            with ResultsFolder(folder) as results:
                bots.update(results.record().disqualified)
    return bots


def _file_stems(names: Sequence[str]) -> dict[str, str]:
    """Return a different safe file name for each entrant. A name that is safe already stays as it is."""
    safe_first = sorted(names, key=lambda name: file_stem(name) != name)
    stems = distinct_names([file_stem(name) for name in safe_first])
    return dict(zip(safe_first, stems, strict=True))


def copy_submissions(submissions: Sequence[Submission], out: Path) -> None:
    """Copy the submissions into a folder. Raises InputError unless it is new or empty."""
    obstacle = blocking_path(out)
    if obstacle:
        raise InputError(f"{obstacle} is not a folder that you can write to. Choose another --out.")
    if any(out.glob("*")):
        raise InputError(f"{out} is not empty, so old entries could mix with these. Choose another --out.")
    for submission in submissions:
        path = out / submission.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with submission.package.open("rb") as package, open_replacement(path) as copy:
            shutil.copyfileobj(package, copy)


def zip_submissions(submissions: Sequence[Submission], file: IO[bytes]) -> None:
    """Write one zip that holds the submissions."""
    with zipfile.ZipFile(file, "w") as archive:
        for submission in submissions:
            archive.write(submission.package, str(submission.path))
