"""One bot's page: its standing, its rivals, its faults and its worst games."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest

from referee.bots.packages.entry import Entry, LeftOut
from referee.games.replay.summary import FaultSummary, GameSummary
from referee.reports.pages.game_list import GameFilter
from referee.reports.pages.links import Links, ServedLinks
from referee.reports.pages.rendering import page
from referee.reports.pages.report import Report
from referee.reports.pages.report_faults import FaultCount, count_faults
from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.remarks import entrant_place
from referee.tournament.standings.standings import Standing, Standings

MOST_FAULTS_LISTED = 100
_WORST_GAMES = 5


@dataclass(frozen=True)
class Profile:
    entry: Entry
    placed: tuple[int, Standing] | None
    """None for a bot that is out, or in a trial's field."""
    games: int
    counts: list[FaultCount]
    faults: list[tuple[int, FaultSummary]]
    """The latest, each with its game."""
    worst: list[GameSummary]
    is_contender: bool
    """Whether a playoff decides its place."""
    playoff_losses: list[GameSummary]
    """The first few playoff games in which another contender finished above it."""
    entrant_place: str | None
    """Its place among the entrants alone, as text, if that differs from its place among all bots."""


def profile(report: Report, bot: str) -> Profile:
    standings = report.standings
    games = [game for game in standings.summaries if any(seat.bot == bot for seat in game.seats)]
    faults = [(game.game, fault) for game in reversed(games) for fault in game.faults if fault.bot == bot]
    strengths = {row.bot: row.score for row in standings.rows}

    def merit(game: GameSummary) -> tuple[float, int, float]:
        """Of two equal results, that against weaker bots is the worse."""
        own = next(seat for seat in game.seats if seat.bot == bot)
        return own.score, -own.place, sum(strengths.get(seat.bot, 0) for seat in game.seats)

    lost = [game for game in games if game.game not in standings.uncounted and merit(game)[1] < -1]
    return Profile(
        standings.record.known[bot],
        next((pair for pair in report.placed if pair[1].bot == bot), None),
        len(games),
        [count for count in count_faults(games) if count.bot == bot],
        faults[:MOST_FAULTS_LISTED],
        nsmallest(_WORST_GAMES, lost, key=merit),
        standings.playoff is not None and bot in standings.playoff.places,
        _playoff_losses(standings, bot, games)[:_WORST_GAMES],
        entrant_place(standings, bot),
    )


def _playoff_losses(standings: Standings, bot: str, games: Sequence[GameSummary]) -> list[GameSummary]:
    contenders = standings.playoff.order if standings.playoff else []
    if bot not in contenders:
        return []
    losses = []
    for game in games:
        if standings.uncounted.get(game.game) is not Uncounted.PLAYOFF:
            continue
        places = {seat.bot: seat.place for seat in game.seats if seat.bot in contenders}
        if places[bot] > min(places.values()):
            losses.append(game)
    return losses


def profile_page(report: Report, own: Profile, links: Links, logs: Sequence[str] | None = None) -> str:
    """With `logs`, which are paths beside the page, it is the entrant's own."""
    standings = report.standings
    is_served = isinstance(links, ServedLinks)
    return page(
        "bot/bot.html",
        ["common/live.js"] if is_served else [],
        is_served=is_served,
        report=report,
        standings=standings,
        own=own,
        links=links,
        logs=logs,
        choice=GameFilter(own.entry.name),
    )


def left_out_page(title: str, absent: LeftOut) -> str:
    """For its entrant alone, since it holds what the bot or its build printed."""
    return page("bot/left-out.html", title=title, absent=absent)
