"""Create a contest's ladders, and make the changes to them that need no game runner."""

import math
import shutil
from contextlib import suppress
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.common.errors import Error
from referee.common.files import sync
from referee.hosting import uploads
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.database import ContestDatabase, is_contest_folder
from referee.service import ladders
from referee.service.publishing import publish
from referee.tournament.record import layout
from referee.tournament.record.leg_files import new_event
from referee.tournament.record.plan import new_secret
from referee.tournament.storage.creating import create_results
from referee.tournament.storage.folder import ResultsFolder

# This is how many games a table plays if the organiser runs `extend` on a ladder.
_GAMES_PER_FIXED_TABLE = 4


def ladder_entries(contest: Contest, game: str) -> list[Entry]:
    """Return the versions that should play on this game's ladder."""
    return contest.opponents_in(game) + uploads.chosen_entries(contest.database, game)


def create_ladder_if_ready(contest: Contest, event: ContestEvent) -> bool:
    """Create a ladder's whole folder at once, if it has two bots. Return whether the folder exists."""
    if contest.has_begun(event):
        return True
    entries = ladder_entries(contest, event.game)
    if len(entries) < 2:
        return False
    config = contest.run_config(event.game)
    deals = math.ceil(_GAMES_PER_FIXED_TABLE / GAMES[event.game].seats)
    plan = new_event(config.settings, new_secret(None), entries=[], tables=[], deals=deals)
    draft_folder = contest.scratch / event.name
    shutil.rmtree(draft_folder, ignore_errors=True)
    create_results(draft_folder, plan, config, [], f"{contest.name}: {event.title}")
    ladders.make_ladder(draft_folder)
    with ResultsFolder(draft_folder, writable=True) as results:
        ladders.enter_versions(results, entries, contest.store)
        publish(results)
    draft_folder.rename(contest.folder_of(event))
    sync(contest.folder)
    return True


def end_open_legs(contest: Contest) -> None:
    """End each ladder's open leg of matches, so that all its games are proved. No ladder may be playing.

    A leg that cannot be ended now, as on a full disk, stays open until the ladder goes on.
    """
    for event in contest.begun_events("ladder"):
        with suppress(Error, OSError), ResultsFolder(contest.folder_of(event), writable=True) as results:
            with results.exclusive_run():
                ladders.end_leg(results)
            publish(results)


def enter_passed_uploads(folder: Path) -> None:
    """If this is a contest's ladder, put the uploads that have passed their checks in its record now.

    `host` does that too, but it may not be running, or not have seen the latest one yet.
    """
    with ResultsFolder(folder, writable=True) as results:
        contest_folder = results.folder.resolve().parent
        game = results.event.settings.game
        is_in_contest = results.folder.resolve().name == ContestEvent("ladder", game).name
        if not is_in_contest or not is_contest_folder(contest_folder) or not results.record().is_ladder:
            return
        database = ContestDatabase(contest_folder)
        entries = uploads.chosen_entries(database, game)
        ladders.enter_versions(results, entries, database.private / layout.BOTS)
