"""The list of games: one page of those that pass a filter."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from pitspit_sdk.protocol.messages import Cause, Ruling
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay.summary import FaultSummary, GameSummary

GAMES_PER_PAGE = 25
NUMBER = re.compile(r"[0-9]{1,9}")
_FAULT_FILTERS = ("any", "strikes", "forfeits", *Cause)
# The last strike is recorded as the forfeit that it brings, so strikes are known by their causes.
_STRIKE_CAUSES = (Cause.ILLEGAL_MOVE, Cause.TIMEOUT, Cause.HUNG)


@dataclass(frozen=True)
class GameFilter:
    """What the address asks for. An empty filter lets every game through."""

    bot: str = ""
    fault: str = ""
    page: int = 1

    def faults_in(self, game: GameSummary) -> list[FaultSummary]:
        """Those that the filters are about. With a bot chosen, only its own."""
        return [fault for fault in game.faults if self.bot in ("", fault.bot) and self._is_of_kind(fault)]

    def fault_groups(self, game: GameSummary) -> list[list[FaultSummary]]:
        """Group `faults_in(game)` by bot, ruling and cause. A row shows the first fault of every group.

        A site has one row for each game, whatever the filter, so a row must leave out no kind of fault.
        """
        groups: dict[tuple[str, str, str], list[FaultSummary]] = defaultdict(list)
        for fault in self.faults_in(game):
            groups[fault.bot, fault.ruling, fault.cause].append(fault)
        return list(groups.values())

    def admits(self, game: GameSummary) -> bool:
        if self.fault:
            return bool(game.faults and self.faults_in(game))
        return not self.bot or any(seat.bot == self.bot for seat in game.seats)

    def _is_of_kind(self, fault: FaultSummary) -> bool:
        if self.fault == "strikes":
            return fault.cause in _STRIKE_CAUSES
        if self.fault == "forfeits":
            return fault.ruling == Ruling.FORFEIT
        return self.fault in ("", "any", fault.cause)


@dataclass(frozen=True)
class Listing:
    choice: GameFilter
    games: Sequence[GameSummary]
    matches: int
    page: int
    pages: int


def read_choice(query: Mapping[str, str], bots: Collection[str]) -> GameFilter:
    """Raises InputError."""
    bot, fault, page = query.get("bot", ""), query.get("fault", ""), query.get("page", "1")
    if bot and bot not in bots:
        raise InputError(f'There is no bot "{printable(bot, 80)}" in this event. Choose one at /.')
    if fault and fault not in _FAULT_FILTERS:
        raise InputError(
            f'There is no fault "{printable(fault, 80)}". Name one of {", ".join(_FAULT_FILTERS)}.'
        )
    if not NUMBER.fullmatch(page) or int(page) == 0:
        raise InputError(f'The page must be a number from 1, of up to 9 digits, not "{printable(page, 80)}".')
    return GameFilter(bot, fault, int(page))


def list_games(summaries: Sequence[GameSummary], choice: GameFilter) -> Listing:
    """A page past the last gives the last."""
    matches = list(filter(choice.admits, summaries)) if choice.bot or choice.fault else summaries
    pages = max(1, math.ceil(len(matches) / GAMES_PER_PAGE))
    page = min(choice.page, pages)
    return Listing(
        choice, matches[(page - 1) * GAMES_PER_PAGE : page * GAMES_PER_PAGE], len(matches), page, pages
    )


def every_filter(summaries: Iterable[GameSummary]) -> dict[str, dict[str, list[int | tuple[int, int]]]]:
    """For a site, which has no server to ask. By bot and fault, each game, or each game and move."""
    found: dict[str, dict[str, list[int | tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for game in summaries:
        for bot in ("", *(seat.bot for seat in game.seats)):
            found[bot][""].append(game.game)
            for fault in _FAULT_FILTERS if game.faults else ():
                if faults := GameFilter(bot, fault).faults_in(game):
                    found[bot][fault].append((game.game, faults[0].move))
    return found
