"""The list of an event's games: filtering it by bot and by fault, and dividing it into pages."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pitspit_sdk.protocol.messages import Cause, Ruling
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay.summary import FaultSummary, GameSummary
from referee.tournament.standings.played_games import PlayedGames, is_such_fault

GAMES_PER_PAGE = 25
NUMBER_IN_ADDRESS = re.compile(r"[0-9]{1,9}")
"""A number that may appear in an address, such as that of a game or a page."""
_FAULT_FILTERS = ("any", "strikes", "forfeits", *Cause)
# The last strike is recorded as the forfeit that it brings, so strikes are recognised by their causes.
_STRIKE_CAUSES = (Cause.ILLEGAL_MOVE, Cause.TIMEOUT, Cause.HUNG)

_GameOrFault = int | tuple[int, int]
"""A game's number, or a game's number and the move of its first matching fault."""


@dataclass(frozen=True)
class GameFilter:
    """The games and the page that a reader asks for. An empty `bot` or `fault` matches every game."""

    bot: str = ""
    fault: str = ""
    page: int = 1

    def games_in(self, games: PlayedGames) -> Sequence[GameSummary]:
        """List those of these games that belong in the filtered list."""
        if self.fault:
            return games.with_fault(self.bot, self._causes, self._ruling)
        return games.of_bot(self.bot) if self.bot else games

    def faults_in(self, game: GameSummary) -> list[FaultSummary]:
        """Return the faults of `game` that are of the chosen kind, and by the chosen bot if there is one."""
        return [fault for fault in game.faults if is_such_fault(fault, self.bot, self._causes, self._ruling)]

    def fault_groups(self, game: GameSummary) -> list[list[FaultSummary]]:
        """Group `faults_in(game)` by bot, ruling and cause. A row shows the first fault of every group.

        A site has one row for each game, whatever the filter, so a row must leave out no kind of fault.
        """
        groups: dict[tuple[str, str, str], list[FaultSummary]] = defaultdict(list)
        for fault in self.faults_in(game):
            groups[fault.bot, fault.ruling, fault.cause].append(fault)
        return list(groups.values())

    @property
    def _causes(self) -> Collection[str]:
        """The causes that the filter asks for. There are none if any cause will do."""
        if self.fault == "strikes":
            return _STRIKE_CAUSES
        return () if self.fault in ("", "any", "forfeits") else (self.fault,)

    @property
    def _ruling(self) -> str:
        return Ruling.FORFEIT if self.fault == "forfeits" else ""


@dataclass(frozen=True)
class GameListPage:
    """One page of the games that match a filter."""

    game_filter: GameFilter
    games: Sequence[GameSummary]
    match_count: int
    """How many games match the filter, on all pages together."""
    page: int
    page_count: int


def parse_filter(query: Mapping[str, str], bots: Collection[str]) -> GameFilter:
    """Read a filter from the query of an address. Raises InputError if a value is not valid."""
    bot = query.get("bot", "")
    if bot and bot not in bots:
        raise InputError(
            f'There is no bot "{printable(bot, 80)}" in this event. '
            'Remove the part of the address after "?", then choose a bot from the list.'
        )
    fault = query.get("fault", "")
    if fault and fault not in _FAULT_FILTERS:
        raise InputError(
            f'There is no fault "{printable(fault, 80)}". Use one of these: {", ".join(_FAULT_FILTERS)}.'
        )
    page = query.get("page", "1")
    if not NUMBER_IN_ADDRESS.fullmatch(page) or int(page) == 0:
        raise InputError(f'The page must be a whole number from 1 to 999999999, not "{printable(page, 80)}".')
    return GameFilter(bot, fault, int(page))


def list_games(summaries: PlayedGames, game_filter: GameFilter, newest_first: bool = False) -> GameListPage:
    """Return the page of games that `game_filter` asks for, or the last page if there are fewer pages."""
    matching = game_filter.games_in(summaries)
    page_count = max(1, math.ceil(len(matching) / GAMES_PER_PAGE))
    page = min(game_filter.page, page_count)
    start = (page - 1) * GAMES_PER_PAGE
    if newest_first:
        stop = len(matching) - start
        games = matching[max(0, stop - GAMES_PER_PAGE) : stop][::-1]
    else:
        games = matching[start : start + GAMES_PER_PAGE]
    return GameListPage(
        game_filter=game_filter,
        games=games,
        match_count=len(matching),
        page=page,
        page_count=page_count,
    )


def games_by_filter(summaries: Iterable[GameSummary]) -> dict[str, dict[str, list[_GameOrFault]]]:
    """List the matching games of every possible filter, by bot and then by fault.

    A static site needs this, because it has no server that could filter the games.
    """
    found: dict[str, dict[str, list[_GameOrFault]]] = defaultdict(lambda: defaultdict(list))
    for game in summaries:
        bots = [seat.bot for seat in game.seats]
        for bot in ("", *bots):
            found[bot][""].append(game.game)
            if not game.faults:
                continue
            for kind in _FAULT_FILTERS:
                faults = GameFilter(bot, kind).faults_in(game)
                if faults:
                    found[bot][kind].append((game.game, faults[0].move))
    return found
