"""From a contest's file to a contest that is ready for uploads, at its first start or after any stop."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.builds.cache import remove_tree
from referee.bots.runtime.cgroup import control_group_status
from referee.bots.runtime.sandbox import sandbox_problem
from referee.common.errors import InputError
from referee.common.files import locked, make_folder
from referee.hosting import people, uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.contest_file import ContestFile
from referee.hosting.database import ContestDatabase
from referee.hosting.deadline import set_deadline
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.preparing import prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import (
    RunOptions,
    gather_field,
    paths_to_hide,
    require_all,
    warn_of_unused,
)
from referee.service.tournament_file import TournamentFile
from referee.service.tournaments import event_name
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder

_REFUSED = {
    "seed": "whoever learnt it would know every card",
    "no_sandbox": "strangers' bots need the sandbox",
    "in_process": "strangers' bots need the sandbox",
    "no_clock": "one bot could then stall every game",
}


def read_contest_file(
    path: Path, overrides: Sequence[str] | None, on_progress: ProgressCallback
) -> ContestFile:
    """Read a contest's file. Raises InputError for anything that would keep it from being hosted."""
    file = ContestFile(path, overrides)
    first = file.by_game[0]
    for key, why in _REFUSED.items():
        if getattr(first, key):
            raise InputError(f"{path}: a hosted contest takes no {key}, since {why}. Remove that line.")
    if problem := sandbox_problem():
        raise InputError(f"A contest cannot be hosted without the sandbox. {problem}")
    event_name(first.contest.name or first.name)
    if (deadline := first.contest.deadline) and deadline.timestamp() < time.time():
        warner(on_progress)(f"The deadline, {deadline.isoformat()}, has passed, so no uploads are taken.")
    warn_of_unused(first.unused_keys, first.settings.game, on_progress)
    if os.geteuid() == 0:
        warner(on_progress)(
            "You are root, and so is every entrant's bot to the kernel: it can read all the files that its "
            "sandbox shows, and nothing stops a runaway fork at once. Host as an ordinary user."
        )
    on_progress(Note(control_group_status()))
    return file


@contextmanager
def opened_contest(
    files: Sequence[TournamentFile], folder: Path, address: str, jobs: int | None, cluster: ClusterAccess
) -> Iterator[Contest]:
    """Its standing opponents are still to be admitted."""

    def refuse() -> None:
        raise InputError(f"Another `pitspit host` is running in {folder}. Stop it first.")

    first, database = files[0], ContestDatabase(folder)
    tls_files = filter(None, (cluster.tls_key, first.cluster.tls_key))
    contest = Contest(
        folder.absolute(),
        database,
        event_name(first.contest.name or first.name) or "Contest",
        first.contest,
        {file.settings.game: file.settings for file in files},
        first.deals,
        RunOptions(jobs=jobs or first.jobs, cluster=cluster.over(first.cluster)),
        paths_to_hide(first, folder, *tls_files),
    )
    with locked(database.private / layout.LOCK, refuse), database.kept_open():
        _check_settings(contest)
        _check_finals(contest)
        set_deadline(contest, contest.terms.deadline)
        remove_tree(database.private / "scratch")
        for needed in (database.private / "scratch", uploads.uploads_folder(database), contest.store):
            make_folder(needed)
        uploads.put_back(database)
        database.set_fact("address", (contest.terms.url or address).rstrip("/"))
        yield contest


async def with_standing_opponents(
    contest: Contest, file: TournamentFile, on_progress: ProgressCallback
) -> Contest:
    field = require_all(gather_field(file, contest.store, on_progress))
    if guest := next((entry for entry in field.entries if entry.is_guest), None):
        raise InputError(f"{guest.kind} cannot be a standing opponent. Name a bot's files.")
    names = [entry.name for entry in field.entries]
    people.check_room(people.entrants(contest.database), names)
    logs = contest.database.private / "scratch"
    config = replace(contest.config(file.settings.game), logs=logs, keeps_builds=True)
    async with prepare_bots(field, config, RunOptions(), on_progress) as prepared:
        require_all(prepared.field)
    contest.database.set_fact("standing", names)
    return replace(contest, opponents=[replace(entry, opponent=True) for entry in field.entries])


def _check_settings(contest: Contest) -> None:
    """An event keeps the settings that it began with, and the checks must agree with it."""
    for event in (event for event in contest.events() if contest.folder_of(event).exists()):
        with ResultsFolder(contest.folder_of(event)) as results:
            begun = results.event.settings.by_key()
        for key, value in contest.settings[event.game].by_key().items():
            if key.startswith(("rules.", f"{event.game}.", "time.", "limits.")) and value != begun[key]:
                raise InputError(
                    f"The {event.title} began with {key}={str(begun[key]).lower()}, which cannot change. "
                    "Put that back, or name another --dir."
                )


def _check_finals(contest: Contest) -> None:
    for game in GAMES:
        final = ContestEvent("final", game)
        if contest.folder_of(final).exists() and game not in contest.settings:
            raise InputError(f"The {final.title} has begun, so {game} cannot be dropped. Put it back.")
