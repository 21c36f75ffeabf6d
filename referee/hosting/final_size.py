"""How many games a contest's final has."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

from pitspit_sdk.games.catalog import GAMES
from referee.games.settings.values import Settings
from referee.service.contest_settings import ContestTerms
from referee.service.durations import LegSize
from referee.service.extending import default_playoff_deals
from referee.tournament.formats.playoff import PLAYOFF_DEALS_PER_BATCH
from referee.tournament.formats.round_robin import choose_deals, choose_tables
from referee.tournament.record.plan import DEALS_PER_BATCH, check_game_count

MIN_ENTRANTS = 2
_PLAYOFF_DEALS_PER_FINAL_DEAL = 8


@dataclass(frozen=True)
class FinalSize:
    """The size of one game's final."""

    round_robin: LegSize
    playoff: LegSize
    """The playoff if it plays all its deals, and no tie adds a bot. With no playoff, it has no tables."""


def final_size(settings: Settings, terms: ContestTerms, deals: int | None, entrants: int) -> FinalSize:
    """Return the size of a final of this many entrants. Raises InputError if it is over the limits."""
    seats = GAMES[settings.game].seats
    with_house_bots = max(entrants, seats)
    round_robin = _default_round_robin(settings, with_house_bots)
    if deals:
        round_robin = replace(round_robin, deals=deals)
    check_game_count(round_robin.games)

    contenders = min(terms.playoff_top, entrants)
    playoff_tables = 0
    if contenders >= MIN_ENTRANTS:
        playoff_tables = math.comb(max(contenders, seats), seats)
    playoff_deals = max_playoff_deals(terms, deals, settings.game)
    return FinalSize(round_robin, LegSize(seats, playoff_tables, playoff_deals, PLAYOFF_DEALS_PER_BATCH))


@lru_cache
def _default_round_robin(settings: Settings, bots: int) -> LegSize:
    """Return the size of a round robin with the default deals. It is cached, as choosing tables is slow."""
    tables = choose_tables(settings, bots)
    deals = choose_deals(settings.game, tables, None)
    return LegSize(len(tables[0]), len(tables), deals, DEALS_PER_BATCH)


def max_playoff_deals(terms: ContestTerms, final_deals: int | None, game: str) -> int:
    """Return the most deals that a table plays in the playoff of this game's final."""
    if terms.playoff_deals:
        return terms.playoff_deals
    if final_deals:
        return _PLAYOFF_DEALS_PER_FINAL_DEAL * final_deals
    return default_playoff_deals(game)
