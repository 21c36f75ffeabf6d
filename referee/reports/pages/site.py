"""The files of a static site, by their paths. Each event has a folder, which `verify` takes too."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import PurePosixPath

from referee.bots.packages.names import is_reserved_on_windows
from referee.common.files import sha256_of
from referee.reports.pages.bot_page import profile, profile_page
from referee.reports.pages.game_list import GAMES_PER_PAGE, GameFilter, every_filter
from referee.reports.pages.links import SiteLinks, bot_page_name
from referee.reports.pages.rendering import fragment, page
from referee.reports.pages.report import Report, report_page
from referee.reports.pages.viewer import shared_viewer
from referee.tournament.record import layout
from referee.tournament.standings import overall
from referee.tournament.standings.remarks import game_remark

INDEX = "index.html"
_GIT_ATTRIBUTES = (
    "# Git must not change line ends here, because the record is checked by its hashes.\n* -text\n"
)


def event_files(report: Report, has_siblings: bool) -> Iterator[tuple[str, str]]:
    """All but the games' own scripts."""
    standings = report.standings
    links = event_links(report, above=f"../{INDEX}" if has_siblings else None)
    yield ".gitattributes", _GIT_ATTRIBUTES
    yield "viewer.html", shared_viewer(standings.game)
    for chunk, games in groupby(standings.summaries, lambda game: game.game // GAMES_PER_PAGE):
        rows = fragment(
            "common/game-rows.html", games=games, choice=GameFilter(), standings=standings, links=links
        )
        yield f"list/{chunk}.js", _call(rows)
    yield "list/filters.js", _call({"perPage": GAMES_PER_PAGE, "games": every_filter(standings.summaries)})
    yield "list/remarks.js", _call({game: game_remark(standings, game) for game in standings.uncounted})
    from_a_bot = event_links(report, "../", f"../{INDEX}")
    for bot in standings.record.known:
        yield links.bot(bot), profile_page(report, profile(report, bot), from_a_bot)
    yield INDEX, report_page(report, links)
    yield "list/version.js", _call(standings.record.head)


def event_links(report: Report, root: str = "", home: str = INDEX, above: str | None = None) -> SiteLinks:
    """Return the links from a page of the site to this event's pages."""
    return SiteLinks(root, home, above, renamed_pages(report))


def renamed_pages(report: Report) -> dict[str, str]:
    """Return another path for each bot's page that Windows could not store under its usual name.

    Windows reserves some names, and it ignores letter case. Of two names that differ only in case, the
    bot that entered first keeps its address.
    """
    renamed = {}
    taken = set()
    for bot in report.standings.record.known:
        usual = PurePosixPath(bot_page_name(bot))
        if is_reserved_on_windows(usual.name) or usual.name.lower() in taken:
            suffix = sha256_of(bot.encode())[:8]
            renamed[bot] = str(usual.with_stem(f"{usual.stem}_.{suffix}"))
        taken.add(usual.name.lower())
    return renamed


def front_page(reports: Mapping[str, Report]) -> str:
    """`reports` are by folder. With one event, it is that event's report."""
    if len(reports) == 1:
        ((folder, report),) = reports.items()
        return report_page(report, event_links(report, f"{folder}/"))
    standings = [report.standings for report in reports.values()]
    rows = overall.overall(standings)
    events = [
        (report, event_links(report, f"{folder}/", f"{folder}/{INDEX}")) for folder, report in reports.items()
    ]
    return page(
        "site/front.html",
        rows=rows,
        events=events,
        champion=overall.champion_text(rows),
        champion_doubts=overall.champion_doubts(standings, rows),
        doubts=overall.doubts,
    )


def game_script_name(game: int) -> str:
    return str(PurePosixPath("games", *PurePosixPath(layout.replay_name(game)).with_suffix(".js").parts[1:]))


def _call(value: object) -> str:
    """The page that loads it defines the function."""
    return f"deliver({json.dumps(value, separators=(',', ':'))});\n"
