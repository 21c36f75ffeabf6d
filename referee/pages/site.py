"""The files of a static site, by their paths. Each event has a folder, which `verify` takes too."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import PurePosixPath

from referee.pages.links import SiteLinks, bot_page_name
from referee.pages.listing import GAMES_PER_PAGE, GameFilter, every_filter
from referee.pages.profile import profile, profile_page
from referee.pages.rendering import fragment, page
from referee.pages.report import Report, report_page
from referee.pages.viewer import shared_viewer
from referee.results import layout, overall
from referee.results.remarks import game_remark

INDEX = "index.html"


def event_files(report: Report, has_siblings: bool) -> Iterator[tuple[str, str]]:
    """All but the games' own scripts."""
    standings, links = report.standings, SiteLinks(above=f"../{INDEX}" if has_siblings else None)
    yield "viewer.html", shared_viewer(standings.game)
    for chunk, games in groupby(standings.summaries, lambda game: game.game // GAMES_PER_PAGE):
        rows = fragment(
            "report-rows.html", games=games, choice=GameFilter(), standings=standings, links=links
        )
        yield f"list/{chunk}.js", _call(rows)
    yield "list/filters.js", _call({"perPage": GAMES_PER_PAGE, "games": every_filter(standings.summaries)})
    yield "list/remarks.js", _call({game: game_remark(standings, game) for game in standings.uncounted})
    for bot in standings.record.known:
        yield bot_page_name(bot), profile_page(report, profile(report, bot), SiteLinks("../", f"../{INDEX}"))
    yield INDEX, report_page(report, links)


def front_page(reports: Mapping[str, Report]) -> str:
    """`reports` are by folder. With one event, it is that event's report."""
    if len(reports) == 1:
        ((folder, report),) = reports.items()
        return report_page(report, SiteLinks(f"{folder}/"))
    rows = overall.overall([report.standings for report in reports.values()])
    events = [(report, SiteLinks(f"{folder}/", f"{folder}/{INDEX}")) for folder, report in reports.items()]
    return page(
        "front.html", rows=rows, events=events, champion=overall.champion_text(rows), doubts=overall.doubts
    )


def game_script_name(game: int) -> str:
    return str(PurePosixPath("games", *PurePosixPath(layout.replay_name(game)).with_suffix(".js").parts[1:]))


def _call(value: object) -> str:
    """The page that loads it defines the function."""
    return f"deliver({json.dumps(value, separators=(',', ':'))});\n"
