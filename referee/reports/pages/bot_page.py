"""One bot's page: its standing, its rivals, its faults and its worst games."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from referee.bots.packages.entry import Entry, LeftOut
from referee.games.replay.summary import FaultSummary, GameSummary
from referee.reports.pages.game_list import GameFilter
from referee.reports.pages.links import Links, ServedLinks
from referee.reports.pages.rendering import render_page
from referee.reports.pages.report import LADDER_GAMES_SHOWN, Report
from referee.reports.pages.report_faults import FaultCount, count_faults
from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.remarks import entrant_place
from referee.tournament.standings.standings import Standing, Standings

MAX_FAULTS_LISTED = 100
_MAX_GAMES_LISTED = 5


@dataclass(frozen=True)
class BotDetails:
    """Everything that one bot's page says about that bot."""

    entry: Entry
    standing: Standing | None
    """Its row of the standings. It is None for a bot that is disqualified, or in a trial's field."""
    game_count: int
    fault_counts: list[FaultCount]
    faults: list[tuple[int, FaultSummary]]
    """Its latest faults, the newest first, each with the number of its game."""
    worst_games: list[GameSummary]
    """Its worst games, the worst first."""
    is_in_playoff: bool
    """Whether a playoff decides its place."""
    playoff_losses: list[GameSummary]
    """The first few playoff games in which another bot of the playoff finished above it."""
    entrant_place: str | None
    """Its place among the entrants alone, as text, if that differs from its place among all bots."""


def collect_bot_details(report: Report, bot: str) -> BotDetails:
    """Collect what the page of `bot` shows."""
    standings = report.standings
    all_games = standings.summaries.of_bot(bot)
    games = all_games
    if standings.ladder:
        version = standings.record.version_numbers[standings.record.known[bot]]
        games = standings.summaries.of_version(version)[-LADDER_GAMES_SHOWN:]
    rows_by_bot = {row.bot: row for _, row in report.placed}
    return BotDetails(
        entry=standings.record.known[bot],
        standing=rows_by_bot.get(bot),
        game_count=len(all_games),
        fault_counts=[count for count in count_faults(games) if count.bot == bot],
        faults=_faults_newest_first(bot, games)[:MAX_FAULTS_LISTED],
        worst_games=_worst_games(standings, bot, games),
        is_in_playoff=standings.playoff is not None and bot in standings.playoff.places,
        playoff_losses=_playoff_losses(standings, bot, games)[:_MAX_GAMES_LISTED],
        entrant_place=entrant_place(standings, bot),
    )


def _faults_newest_first(bot: str, games: Sequence[GameSummary]) -> list[tuple[int, FaultSummary]]:
    """List the faults of `bot`, each with the number of its game, starting with the latest game."""
    faults = []
    for game in reversed(games):
        for fault in game.faults:
            if fault.bot == bot:
                faults.append((game.game, fault))
    return faults


def _worst_games(standings: Standings, bot: str, games: Sequence[GameSummary]) -> list[GameSummary]:
    """Return the worst few of the games that count and in which `bot` was not first."""
    scores_by_bot = {row.bot: row.score for row in standings.rows}

    def was_first(game: GameSummary) -> bool:
        return any(seat.bot == bot and seat.place == 1 for seat in game.seats)

    def quality(game: GameSummary) -> tuple[float, int, float]:
        """Return a key that sorts the worst first. An equal result against weaker bots is worse."""
        bot_seat = next(seat for seat in game.seats if seat.bot == bot)
        table_strength = sum(scores_by_bot.get(seat.bot, 0) for seat in game.seats)
        return bot_seat.score, -bot_seat.place, table_strength

    worst_first = sorted((game for game in games if not was_first(game)), key=quality)
    counting = (game for game in worst_first if game.game not in standings.uncounted)
    return list(islice(counting, _MAX_GAMES_LISTED))


def _playoff_losses(standings: Standings, bot: str, games: Sequence[GameSummary]) -> list[GameSummary]:
    """Return the playoff games in which another bot of the playoff finished above `bot`."""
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


def bot_page(report: Report, details: BotDetails, links: Links, logs: Sequence[str] | None = None) -> str:
    """Render one bot's page.

    `logs` is given only for the entrant's private copy. It holds paths that are relative to the page.
    """
    is_served = isinstance(links, ServedLinks)
    return render_page(
        "bot/bot.html",
        ["common/live.js"] if is_served else [],
        is_served=is_served,
        report=report,
        standings=report.standings,
        details=details,
        links=links,
        ladder_games_shown=LADDER_GAMES_SHOWN,
        logs=logs,
        game_filter=GameFilter(bot=details.entry.name),
    )


def left_out_page(title: str, left_out: LeftOut) -> str:
    """Render the page that says why a bot was left out of an event.

    Only the bot's entrant may see it, because it holds what the bot or its build printed.
    """
    return render_page("bot/left-out.html", title=title, left_out=left_out)
