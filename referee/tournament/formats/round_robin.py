"""A round robin: its tables, and how many deals each plays."""

import math
from collections import Counter
from collections.abc import Sequence

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.common.errors import InputError
from referee.games.catalog import GUIDES
from referee.games.settings.values import Settings
from referee.tournament.formats import designs
from referee.tournament.record.leg_files import new_event
from referee.tournament.record.plan import (
    DEALS_PER_CYCLE,
    MAX_ENTRANTS,
    MAX_TABLES,
    LegPlan,
    check_game_count,
)

# With schedule.tables=auto, an event with more entrants than this gets a balanced schedule.
_MAX_ENTRANTS_FOR_ALL_TABLES = 8


def uses_balanced_tables(settings: Settings, entrants: int) -> bool:
    """Say whether the event plays a balanced selection of tables, instead of every possible table.

    Raises InputError if there are too many entrants.
    """
    if entrants > MAX_ENTRANTS:
        raise InputError(
            f"{entrants} bots are over the limit of {MAX_ENTRANTS}. Split them into several events."
        )
    if GAMES[settings.game].seats != designs.SEATS:
        return False
    if settings.schedule.tables == "auto":
        return entrants > _MAX_ENTRANTS_FOR_ALL_TABLES
    return settings.schedule.tables == "balanced"


def choose_tables(settings: Settings, entrants: int) -> list[tuple[int, ...]]:
    """Choose the tables for this many entrants. Raises InputError if there would be too many."""
    if uses_balanced_tables(settings, entrants):
        return designs.balanced_tables(entrants)
    seats = GAMES[settings.game].seats
    table_count = math.comb(entrants, seats)
    if table_count > MAX_TABLES:
        raise InputError(
            f"There are {table_count:,} possible tables, which is over the limit of {MAX_TABLES:,}. "
            "Use schedule.tables=balanced."
        )
    return designs.all_tables(entrants, seats)


def choose_deals(game: str, tables: Sequence[tuple[int, ...]], requested: int | None) -> int:
    """Return how many deals each table plays. Raises InputError if that makes too many games.

    If no number is requested, choose enough whole cycles of deals for every bot to get its usual games.
    """
    seats = len(tables[0])
    if requested:
        deals = requested
    else:
        table_counts: Counter[int] = Counter()
        for table in tables:
            table_counts.update(table)
        games_per_deal = min(table_counts.values()) * seats
        cycles = math.ceil(GUIDES[game].usual_games / games_per_deal / DEALS_PER_CYCLE)
        deals = DEALS_PER_CYCLE * cycles
    check_game_count(len(tables) * deals * seats)
    return deals


def check_round_robin_size(settings: Settings, entrants: int, deals: int | None) -> None:
    """Raise InputError if an event of this many bots would be over the limits."""
    if entrants > 1:
        with_house_bots = max(entrants, GAMES[settings.game].seats)
        tables = choose_tables(settings, with_house_bots)
        choose_deals(settings.game, tables, deals)


def plan_event(
    settings: Settings, secret: bytes, entries: Sequence[Entry], deals: int | None, unclocked: bool = False
) -> LegPlan:
    """Plan the first leg of a round robin. Raises InputError if it would be over the limits."""
    tables = choose_tables(settings, len(entries))
    deals = choose_deals(settings.game, tables, deals)
    return new_event(settings, secret, entries, tables, deals, unclocked)
