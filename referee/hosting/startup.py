"""Get a contest ready for uploads, at its first start or after any kind of stop.

`pitspit host` calls the four public functions here, in the order in which they are written.
"""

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
from referee.hosting.entrant_changes import record_removals
from referee.hosting.ladder_folders import end_open_legs
from referee.hosting.practice import queue as practice_queue
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.ladders import make_ladder
from referee.service.preparing import prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import (
    RunOptions,
    gather_bots,
    paths_to_hide,
    require_all,
    warn_of_unused,
)
from referee.service.tournament_file import TournamentFile
from referee.service.tournaments import checked_event_name
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder

# The keys of a tournament file that a contest must not have, each with the reason.
_FORBIDDEN_KEYS = {
    "seed": "anyone who learnt it would know every card",
    "no_sandbox": "other people's bots need the sandbox",
    "in_process": "other people's bots need the sandbox",
    "no_clock": "one bot could then hold up every game",
}


def read_contest_file(
    path: Path, overrides: Sequence[str] | None, on_progress: ProgressCallback
) -> ContestFile:
    """Read a contest's file. Raises InputError for anything that would keep it from being hosted."""
    warn = make_warn(on_progress)
    contest_file = ContestFile(path, overrides)
    file = contest_file.by_game[0]
    for key, reason in _FORBIDDEN_KEYS.items():
        if getattr(file, key):
            raise InputError(f"{path}: a hosted contest takes no {key}, because {reason}. Remove that line.")
    _contest_name(file)  # A bad name is refused now, before the contest's folder is created.
    deadline = file.contest.deadline
    if deadline is not None and deadline.timestamp() < time.time():
        warn(f"The deadline, {deadline.isoformat()}, has passed, so no uploads are taken.")
    warn_of_unused(file.unused_keys, file.settings.game, on_progress)
    return contest_file


def check_machine(on_progress: ProgressCallback) -> None:
    """Raise InputError if this machine has no sandbox, and say how well it can limit the bots."""
    warn = make_warn(on_progress)
    problem = sandbox_problem()
    if problem:
        raise InputError(f"A contest cannot be hosted without the sandbox. {problem}")
    if os.geteuid() == 0:
        warn(
            "You are root, so the kernel treats every entrant's bot as root too. A bot can read all the "
            "files that its sandbox shows, and it is not stopped at once if it starts too many processes. "
            "Host as an ordinary user."
        )
    on_progress(Note(control_group_status()))


@contextmanager
def open_contest(
    files: Sequence[TournamentFile], folder: Path, address: str, jobs: int | None, cluster: ClusterAccess
) -> Iterator[Contest]:
    """Create or open the contest's folder, lock it, and clean up after the last run. Raises InputError.

    `files` is the contest's file, read once for each game. The contest has no standing opponents yet.
    When the block ends, the ladders' open legs end too.
    """

    def refuse_second_host() -> None:
        raise InputError(f"Another `pitspit host` is running in {folder}. Stop it first.")

    first_file = files[0]
    database = ContestDatabase(folder)
    tls_keys = [path for path in (cluster.tls_key, first_file.cluster.tls_key) if path]
    contest = Contest(
        folder=folder.absolute(),
        database=database,
        name=_contest_name(first_file),
        terms=first_file.contest,
        settings={file.settings.game: file.settings for file in files},
        final_deals=first_file.deals,
        run_options=RunOptions(
            jobs=jobs or first_file.jobs, cluster=cluster.with_defaults(first_file.cluster)
        ),
        hidden_paths=paths_to_hide(first_file, folder, *tls_keys),
    )
    with locked(database.private / layout.LOCK, refuse_second_host), database.kept_open():
        _require_same_settings(contest)
        _require_games_of_begun_finals(contest)
        set_deadline(contest, contest.terms.deadline)
        remove_tree(contest.scratch)
        make_folder(contest.scratch)
        make_folder(uploads.uploads_folder(database))
        make_folder(contest.store)
        uploads.requeue(database)
        practice_queue.requeue(database)
        public_address = contest.terms.url or address
        database.set_fact("address", public_address.rstrip("/"))
        database.set_fact("games", list(contest.settings))
        for ladder in contest.begun_events("ladder"):
            make_ladder(contest.folder_of(ladder))
        record_removals(database)
        try:
            yield contest
        finally:
            end_open_legs(contest)


async def prepare_opponents(contest: Contest, file: TournamentFile, on_progress: ProgressCallback) -> Contest:
    """Build the organiser's own bots, and return a contest that includes them. Raises InputError."""
    gathered = require_all(gather_bots(file, contest.store, on_progress))
    for entry in gathered.entries:
        if entry.is_guest:
            raise InputError(f"{entry.kind} cannot be a standing opponent. Name a bot's files.")
    names = [entry.name for entry in gathered.entries]
    people.check_names_fit(people.entrants(contest.database), names)
    for name in names:
        people.require_not_reserved(contest.database, name)
    config = replace(contest.run_config(file.settings.game), logs=contest.scratch, keeps_builds=True)
    async with prepare_bots(gathered, config, RunOptions(), on_progress) as prepared:
        require_all(prepared.bots)
    contest.database.set_fact("standing", names)
    opponents = [replace(entry, opponent=True) for entry in gathered.entries]
    return replace(contest, opponents=opponents)


def _contest_name(file: TournamentFile) -> str:
    """Return the contest's name. Raises InputError if the file gives one that is not allowed."""
    return checked_event_name(file.contest.name or file.name) or "Contest"


def _require_same_settings(contest: Contest) -> None:
    """Raise InputError if a rule or a limit has changed since an event began.

    An event keeps the settings that it began with, and uploads must be checked with the same ones.
    """
    for event in contest.begun_events():
        with ResultsFolder(contest.folder_of(event)) as results:
            original_values = results.event.settings.by_key()
        fixed_sections = ("rules.", f"{event.game}.", "time.", "limits.")
        for key, value in contest.settings[event.game].by_key().items():
            if key.startswith(fixed_sections) and value != original_values[key]:
                original = str(original_values[key]).lower()
                raise InputError(
                    f"The {event.title} began with {key}={original}, which cannot change. "
                    "Put that back, or start a new contest with another --dir."
                )


def _require_games_of_begun_finals(contest: Contest) -> None:
    """Raise InputError if a game whose final has begun is no longer in the contest's file."""
    for game in GAMES:
        final = ContestEvent("final", game)
        if contest.has_begun(final) and game not in contest.settings:
            raise InputError(
                f"The {final.title} has begun, so {game} cannot be dropped. Put it back in the file."
            )
