"""The gauntlet and the comparison: candidates that play one field, on the same deals and seats."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.bots.packages.names import MAX_NAME, clean_name, distinct_names, unnumbered
from referee.bots.packages.params import Params
from referee.common.errors import InputError
from referee.games.catalog import GUIDES
from referee.games.settings.values import Settings
from referee.tournament.record.leg_files import new_event
from referee.tournament.record.plan import (
    DEALS_PER_CYCLE,
    MOST_ENTRANTS,
    ComparisonTerms,
    LegPlan,
    Trial,
    check_size,
)

# No verdict comes before the ninth deal. Then each batch is a third of the deals so far: short ones stop
# sooner, and long ones start fewer processes.
_FIRST_BATCHES = (10, 10, 10, 10, 13, 17, 23, 31, 41)


def variants(entry: Entry, given: Params) -> list[Entry]:
    """A candidate for each way of choosing from the values that have commas."""
    lists = {
        key: [*dict.fromkeys(map(str.strip, value.split(",")))]
        for key, value in given.items()
        if "," in value
    }
    for key in (key for key, values in lists.items() if "" in values):
        raise InputError(f"--param {entry.name}.{key} has an empty value in its list. Remove a comma.")
    _check_count(math.prod(map(len, lists.values())))
    choices = (dict(zip(lists, values, strict=True)) for values in product(*lists.values()))
    return [replace(entry, name=_named(entry.name, own), params={**entry.params, **own}) for own in choices]


def filled(field: Sequence[Entry], seats: int, taken: Sequence[str]) -> list[Entry]:
    """The field, with enough copies of its bots to fill a table beside one candidate."""
    copies = [field[index % len(field)] for index in range(len(field), seats - 1)]
    names = distinct_names([*taken, *(entry.name for entry in field), *(unnumbered(e.name) for e in copies)])
    names = names[len(taken) + len(field) :]
    return [*field, *(replace(entry, name=name) for entry, name in zip(copies, names, strict=True))]


def plan_trial(
    settings: Settings,
    secret: bytes,
    candidates: Sequence[Entry],
    field: Sequence[Entry],
    deals: int | None,
    unclocked: bool = False,
    comparison: ComparisonTerms | None = None,
) -> LegPlan:
    """`field` is filled. With none, the two candidates meet."""
    seats, first = GAMES[settings.game].seats, len(candidates)
    _check_count(first + len(field))
    lineups = [
        tuple(first + (start + step) % len(field) for step in range(seats - 1))
        for start in range(0, len(field), seats - 1)
    ] or [()]
    tables = [(own, *lineup) for own in range(first) for lineup in lineups] if field else [(0, 1)]
    cycles = GUIDES[settings.game].usual_games / (len(lineups) * seats * DEALS_PER_CYCLE)
    deals = deals or DEALS_PER_CYCLE * math.ceil(cycles)
    check_size(len(tables) * deals * seats)
    trial = Trial(first, len(lineups), _FIRST_BATCHES if comparison else (), comparison)
    return new_event(settings, secret, [*candidates, *field], tables, deals, unclocked, trial)


def _named(bot: str, chosen: Mapping[str, str]) -> str:
    """It is the bot's own name that gives way, since the values tell the candidates apart."""
    values = f"[{','.join(f'{key}={value}' for key, value in chosen.items())}]" if chosen else ""
    return clean_name(bot[: max(1, MAX_NAME - len(values))] + values)


def _check_count(bots: int) -> None:
    if bots > MOST_ENTRANTS:
        raise InputError(f"{bots:,} bots are past the limit of {MOST_ENTRANTS}: try fewer at a time.")
