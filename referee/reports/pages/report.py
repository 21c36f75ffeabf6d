"""An event's report, as one self-contained page.

The page is meant to be published. It gets a `Report`, which holds no secret, no path of this machine and
nothing that a bot printed.
"""

import re
from dataclasses import dataclass

from referee.games.catalog import GUIDES
from referee.games.settings.resolving import changes
from referee.games.settings.values import Settings
from referee.reports.pages.game_list import GameFilter, list_games
from referee.reports.pages.links import Links, ServedLinks
from referee.reports.pages.rendering import page
from referee.reports.pages.report_axes import score_axis, time_axis
from referee.reports.pages.report_faults import FaultCount, count_faults
from referee.reports.replays.first_difference import FirstDifference, worst_deals
from referee.tournament.standings.comparison import Setback
from referee.tournament.standings.standings import Standing, Standings
from referee.tournament.storage.reading import Reading

# From the start of an absolute path to the last slash, since a folder's name may hold spaces.
_FOLDERS = re.compile(r"(?<![^\s(\"'=])/.*/")


@dataclass(frozen=True)
class Report:
    standings: Standings
    placed: list[tuple[int, Standing]]
    faults: list[FaultCount]
    left_out: list[tuple[str, str]]
    """Names and reasons."""
    changed_settings: list[tuple[str, str, str]]
    """Keys, values and defaults."""
    flags: list[str]
    """Those of the command's flags that bear on how far the results can be trusted."""
    limits_ms: dict[str, int]
    """The limits on thinking, by kind: free, move and bank."""
    worst: list[tuple[Setback, FirstDifference]]
    is_stopped: bool = False
    """Whether it is known that no run is playing the open leg."""
    hosted_as: str = ""
    """In a hosted contest, "ladder" or "final"."""


def read_report(reading: Reading) -> Report:
    standings, event = reading.standings, reading.standings.record.event
    flags = {
        "--in-process": reading.in_process,
        "--no-sandbox": not reading.sandbox,
        "--no-clock": event.unclocked,
    }
    return Report(
        standings=standings,
        placed=standings.placed(),
        faults=count_faults(standings.summaries),
        left_out=[(bot, _FOLDERS.sub("…/", reason)) for bot, reason in standings.left_out],
        changed_settings=[(key, *values) for key, values in changes(event.settings).items()],
        flags=[flag for flag, given in flags.items() if given],
        limits_ms={} if event.unclocked else _limits_ms(event.settings),
        worst=worst_deals(reading.replay_path, standings.comparison) if standings.comparison else [],
    )


def _limits_ms(settings: Settings) -> dict[str, int]:
    time, free_ms = settings.time, GUIDES[settings.game].free_ms(settings.rules)
    return {
        **({} if free_ms is None else {"free": free_ms}),
        "move": time.move_ms,
        **({"bank": time.move_ms + time.bank_ms} if time.bank_ms else {}),
    }


def report_page(report: Report, links: Links | None = None, choice: GameFilter | None = None) -> str:
    """With links it lists the games. A served one updates itself."""
    standings, is_served = report.standings, isinstance(links, ServedLinks)
    return page(
        "report/report.html",
        ["report/filter.js", "common/live.js" if is_served else "site/game-list.js"] if links else [],
        is_served=is_served,
        report=report,
        standings=standings,
        record=standings.record,
        scores=score_axis(standings),
        times=time_axis([0, *report.limits_ms.values(), *(row.max_thinking_ms for row in standings.rows)]),
        links=links or Links(),
        listing=links and list_games(standings.summaries, choice or GameFilter()),
    )
