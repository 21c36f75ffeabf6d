"""Build an entrant's bot and check it. Uploads and practice runs both come this way."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.gathering import GatheredBots
from referee.hosting.contest import Contest
from referee.play.checking.report import BUILDS, CheckReport, CheckStep, failed_build_report
from referee.service.preparing import PreparedBots, prepare_bots
from referee.service.request import RunOptions

PlayCheckGames = Callable[[PreparedBots, Entry], Awaitable[CheckReport]]
"""A function that plays the check's games with a bot that is built, and returns the report."""


async def build_and_check(
    contest: Contest, entrant: str, gathered: GatheredBots, logs: Path, play_check_games: PlayCheckGames
) -> tuple[CheckReport, Entry | None]:
    """Build and check the one bot in `gathered`, under the entrant's name. Its build is kept.

    Returns the report, and an entry that names the games in which it was checked. The entry is None if the
    bot's files could not be read.
    """
    all_settings = list(contest.settings.values())
    if gathered.left_out:
        left_out = replace(gathered.left_out[0], name=entrant)
        return failed_build_report(left_out, None, all_settings), None

    # Even a single script counts as a zip, because only the user's own bots are trusted.
    entry = replace(gathered.entries[0], name=entrant, kind=EntryKind.ZIP)
    gathered = replace(gathered, entries=[entry])
    config = replace(contest.run_config(all_settings[0].game), logs=logs, keeps_builds=True)
    async with prepare_bots(gathered, config, RunOptions(jobs=1), _ignore_progress) as prepared:
        if prepared.bots.left_out:
            report = failed_build_report(prepared.bots.left_out[0], entry, all_settings)
        else:
            report = await play_check_games(prepared, entry)

    games = tuple(dict.fromkeys(step.game for step in report.steps if step.game))
    if not games:
        report.steps.append(CheckStep(BUILDS, None, "fail", "It plays none of this contest's games."))
    return report, replace(entry, games=games)


def _ignore_progress(progress: object) -> None:
    pass
