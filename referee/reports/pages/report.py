"""An event's report, as one self-contained page.

The page is meant to be published. It is made from a `Report`, which holds no secret, no path of this
machine and nothing that a bot printed. The organiser's commands appear only under `pitspit serve`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from referee.games.catalog import GUIDES
from referee.games.replay.summary import GameSummary
from referee.games.settings.resolving import changes
from referee.games.settings.values import Settings
from referee.reports.pages.game_list import GameFilter, list_games
from referee.reports.pages.links import Links, ServedLinks
from referee.reports.pages.rendering import render_page
from referee.reports.pages.report_axes import score_axis, time_axis
from referee.reports.pages.report_faults import FaultCount, count_faults
from referee.reports.replays.first_difference import FirstDifference, worst_deals
from referee.tournament.standings.comparison import WorseDeal
from referee.tournament.standings.standings import Standing, Standings
from referee.tournament.storage.reading import EventSnapshot

LADDER_GAMES_SHOWN = 1000
"""A page that sums up a ladder's games reads only this many of the latest ones."""
# This matches from the start of an absolute path to the last slash, since a folder's name may hold spaces.
_FOLDERS_OF_A_PATH = re.compile(r"(?<![^\s(\"'=])/.*/")


@dataclass(frozen=True)
class Report:
    """Everything that the public pages of one event show."""

    standings: Standings
    placed: list[tuple[int, Standing]]
    """The rows of the standings in their final order, each with its place."""
    faults: list[FaultCount]
    left_out: list[tuple[str, str]]
    """The name of each bot that was left out, and the reason."""
    changed_settings: list[tuple[str, str, str]]
    """The key, the value and the default of each setting that differs from its default."""
    flags: list[str]
    """The command's flags that affect how far the results can be trusted."""
    limits_ms: dict[str, int]
    """The limits on thinking time, by kind: "free", "move" and "bank"."""
    worst_deals: list[tuple[WorseDeal, FirstDifference]]
    """In a comparison, the deals on which the new bot did worst."""
    is_stopped: bool = False
    """Whether it is known that no run is playing the open leg."""
    hosted_as: str = ""
    """In a hosted contest, this is "ladder" or "final". Otherwise it is empty."""


def read_report(reading: EventSnapshot) -> Report:
    """Collect what the report of an event shows. For a comparison, this reads a few replays."""
    standings = reading.standings
    event = standings.record.event
    changed = changes(event.settings)
    return Report(
        standings=standings,
        placed=standings.placed(),
        faults=count_faults(_games_for_faults(standings)),
        left_out=[(bot, _hide_folders(reason)) for bot, reason in standings.left_out],
        changed_settings=[(key, value, default) for key, (value, default) in changed.items()],
        flags=_flags_affecting_trust(reading),
        limits_ms={} if event.unclocked else _limits_ms(event.settings),
        worst_deals=worst_deals(reading.replay_path, standings.comparison) if standings.comparison else [],
    )


def _games_for_faults(standings: Standings) -> Sequence[GameSummary]:
    """Return the games whose faults the report counts. Of a ladder's, those are only the latest."""
    games = standings.summaries.with_fault()
    return games[-LADDER_GAMES_SHOWN:] if standings.ladder else games


def _hide_folders(text: str) -> str:
    """Remove the folders from an absolute path in `text`, so that only the file's name is published."""
    return _FOLDERS_OF_A_PATH.sub("…/", text)


def _flags_affecting_trust(reading: EventSnapshot) -> list[str]:
    """List the flags with which the event was played that make its results less trustworthy."""
    flags = []
    if reading.in_process:
        flags.append("--in-process")
    if not reading.sandbox:
        flags.append("--no-sandbox")
    if reading.standings.record.event.unclocked:
        flags.append("--no-clock")
    return flags


def _limits_ms(settings: Settings) -> dict[str, int]:
    """Return the limits that the chart of thinking times marks."""
    limits = {}
    free_ms = GUIDES[settings.game].free_ms(settings.rules)
    if free_ms is not None:
        limits["free"] = free_ms
    limits["move"] = settings.time.move_ms
    if settings.time.bank_ms:
        limits["bank"] = settings.time.move_ms + settings.time.bank_ms
    return limits


def report_page(report: Report, links: Links | None = None, game_filter: GameFilter | None = None) -> str:
    """Render an event's report.

    Without `links` the page stands alone, and has no script. With `links` it also lists the games.
    With `ServedLinks` it keeps itself up to date.
    """
    standings = report.standings
    is_served = isinstance(links, ServedLinks)
    scripts = []
    game_list = None
    if links is not None:
        scripts = ["report/filter.js", "common/live.js" if is_served else "site/game-list.js"]
        newest_first = is_served and standings.ladder is not None
        game_list = list_games(standings.summaries, game_filter or GameFilter(), newest_first)
    slowest_answers_ms = [row.max_thinking_ms for row in standings.rows]
    return render_page(
        "report/report.html",
        scripts,
        is_served=is_served,
        # Only the organiser runs `pitspit serve`. Anyone may read a hosted contest's pages.
        is_for_organiser=is_served and not report.hosted_as,
        report=report,
        standings=standings,
        record=standings.record,
        score_axis=score_axis(standings),
        ladder_games_shown=LADDER_GAMES_SHOWN,
        time_axis=time_axis([0, *report.limits_ms.values(), *slowest_answers_ms]),
        links=links or Links(),
        game_list=game_list,
    )
