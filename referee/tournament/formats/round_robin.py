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
from referee.tournament.record.plan import DEALS_PER_CYCLE, MAX_TABLES, MOST_ENTRANTS, LegPlan, check_size

MOST_FOR_ALL_TABLES = 8


def is_balanced(settings: Settings, entrants: int) -> bool:
    """Whether only some of all tables are played."""
    if entrants > MOST_ENTRANTS:
        raise InputError(f"{entrants} bots are past the limit of {MOST_ENTRANTS}: split the event.")
    wanted = settings.schedule.tables
    return GAMES[settings.game].seats == designs.SEATS and (
        wanted == "balanced" or (wanted == "auto" and entrants > MOST_FOR_ALL_TABLES)
    )


def choose_tables(settings: Settings, entrants: int) -> list[tuple[int, ...]]:
    if is_balanced(settings, entrants):
        return designs.balanced_tables(entrants)
    if (count := math.comb(entrants, seats := GAMES[settings.game].seats)) > MAX_TABLES:
        raise InputError(
            f"All tables would be {count:,}, past the limit of {MAX_TABLES:,}: use schedule.tables=balanced."
        )
    return designs.all_tables(entrants, seats)


def choose_deals(game: str, tables: Sequence[tuple[int, ...]], asked: int | None) -> int:
    seats = len(tables[0])
    games_a_deal = min(Counter(bot for table in tables for bot in table).values()) * seats
    deals = asked or DEALS_PER_CYCLE * math.ceil(GUIDES[game].usual_games / games_a_deal / DEALS_PER_CYCLE)
    check_size(len(tables) * deals * seats)
    return deals


def check_round_robin_size(settings: Settings, entrants: int, deals: int | None) -> None:
    """Raise InputError if an event of this many bots would be past the limits."""
    if entrants > 1:
        with_house_bots = max(entrants, GAMES[settings.game].seats)
        choose_deals(settings.game, choose_tables(settings, with_house_bots), deals)


def plan_event(
    settings: Settings, secret: bytes, entries: Sequence[Entry], deals: int | None, unclocked: bool = False
) -> LegPlan:
    tables = choose_tables(settings, len(entries))
    return new_event(settings, secret, entries, tables, choose_deals(settings.game, tables, deals), unclocked)
