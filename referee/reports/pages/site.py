"""The text of each file of a static site. Another module writes them to disk.

Each event has a folder, which `pitspit replay verify` also accepts. It holds:

    index.html     the report, with the first page of the list of games
    bots/          a page for each bot
    viewer.html    the viewer, which all the event's games share
    games/         a script for each game, which gives the viewer its data
    list/          scripts that give the report the other rows of the list, and the games of each filter

The data is in scripts because a page that is opened from disk may load a script, but no other file.
"""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import PurePosixPath

from referee.bots.packages.names import is_reserved_on_windows
from referee.common.files import sha256_of
from referee.reports.pages.bot_page import bot_page, collect_bot_details
from referee.reports.pages.game_list import GAMES_PER_PAGE, GameFilter, games_by_filter
from referee.reports.pages.links import SiteLinks, bot_page_name
from referee.reports.pages.rendering import render_page, render_template
from referee.reports.pages.report import Report, report_page
from referee.reports.pages.viewer import shared_viewer
from referee.tournament.record import layout
from referee.tournament.standings import overall
from referee.tournament.standings.remarks import game_remark
from referee.tournament.standings.standings import Standings

INDEX = "index.html"
_GIT_ATTRIBUTES = (
    "# Git must not change line ends here, because the record is checked by its hashes.\n* -text\n"
)


def event_files(report: Report, has_siblings: bool) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each file in an event's folder, except its record and its games.

    `has_siblings` says whether the site has other events, and so a front page to link to.
    """
    standings = report.standings
    links = _event_links(report, front_page=f"../{INDEX}" if has_siblings else None)
    yield ".gitattributes", _GIT_ATTRIBUTES
    yield "viewer.html", shared_viewer(standings.game)
    yield from _game_list_files(standings, links)
    links_from_bot_page = _event_links(report, root="../", home=f"../{INDEX}")
    for bot in standings.record.known:
        yield links.bot(bot), bot_page(report, collect_bot_details(report, bot), links_from_bot_page)
    yield INDEX, report_page(report, links)
    # This comes last, because a report that finds a new version here reloads itself.
    yield "list/version.js", _data_script(standings.record.head)


def _game_list_files(standings: Standings, links: SiteLinks) -> Iterator[tuple[str, str]]:
    """Yield the scripts that hold the list of games, and the remarks on the games that do not count."""
    for number, games in groupby(standings.summaries, lambda game: game.game // GAMES_PER_PAGE):
        rows = render_template(
            "common/game-rows.html", games=games, game_filter=GameFilter(), standings=standings, links=links
        )
        yield f"list/{number}.js", _data_script(rows)
    filters = {"perPage": GAMES_PER_PAGE, "games": games_by_filter(standings.summaries)}
    yield "list/filters.js", _data_script(filters)
    remarks = {game: game_remark(standings, game) for game in standings.uncounted}
    yield "list/remarks.js", _data_script(remarks)


def _event_links(
    report: Report, root: str = "", home: str = INDEX, front_page: str | None = None
) -> SiteLinks:
    """Return the links from a page of the site to this event's pages."""
    return SiteLinks(root=root, home=home, front_page=front_page, renamed_pages=renamed_pages(report))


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
    """Render the site's front page from the events' reports, which are given by folder.

    It shows the overall standings. If there is only one event, it is that event's report.
    """
    if len(reports) == 1:
        folder = next(iter(reports))
        report = reports[folder]
        return report_page(report, _event_links(report, root=f"{folder}/"))
    events = []
    for folder, report in reports.items():
        links = _event_links(report, root=f"{folder}/", home=f"{folder}/{INDEX}")
        events.append((report, links))
    standings = [report.standings for report in reports.values()]
    rows = overall.overall(standings)
    return render_page(
        "site/front.html",
        rows=rows,
        events=events,
        champion=overall.champion_text(rows),
        champion_doubts=overall.champion_doubts(standings, rows),
        doubts=overall.doubts,
    )


def game_script_name(game: int) -> str:
    """Return the path of a game's script, such as games/000/000012.js for replays/000/000012.replay."""
    replay = PurePosixPath(layout.replay_name(game))
    return f"games/{replay.parent.name}/{replay.stem}.js"


def _data_script(value: object) -> str:
    """Return a script that passes `value` to the function `deliver`, which the page that loads it defines."""
    text = json.dumps(value, separators=(",", ":"))
    return f"deliver({text});\n"
