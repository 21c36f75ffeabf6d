"""Planning a trial: a gauntlet or a comparison.

The bots on trial are the candidates. Each plays the same opponents, called the field, with the same cards in
the same seats.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.bots.packages.names import MAX_NAME_LENGTH, clean_name, distinct_names, without_number
from referee.bots.packages.params import Params
from referee.common.errors import InputError
from referee.games.catalog import GUIDES
from referee.games.settings.values import Settings
from referee.tournament.record.leg_files import new_event
from referee.tournament.record.plan import (
    DEALS_PER_CYCLE,
    MAX_ENTRANTS,
    ComparisonTerms,
    LegPlan,
    Trial,
    check_game_count,
)

# No verdict comes before the ninth deal. Then each batch is a third of the deals so far: short ones stop
# sooner, and long ones start fewer processes.
_FIRST_BATCHES = (10, 10, 10, 10, 13, 17, 23, 31, 41)


def expand_variants(entry: Entry, given: Params) -> list[Entry]:
    """Make one candidate for each combination of the parameter values that are lists, such as "1,2,3".

    Raises InputError if a list has an empty value, or if there would be too many candidates.
    """
    value_lists = {}
    for key, text in given.items():
        if "," not in text:
            continue
        values = [value.strip() for value in text.split(",")]
        if "" in values:
            raise InputError(f"--param {entry.name}.{key} has an empty value in its list. Remove a comma.")
        value_lists[key] = list(dict.fromkeys(values))
    _check_bot_count(math.prod(len(values) for values in value_lists.values()))

    candidates = []
    for combination in product(*value_lists.values()):
        chosen = dict(zip(value_lists, combination, strict=True))
        name = _variant_name(entry.name, chosen)
        candidates.append(replace(entry, name=name, params={**entry.params, **chosen}))
    return candidates


def fill_field(field: Sequence[Entry], seats: int, taken: Sequence[str]) -> list[Entry]:
    """Return the field, with enough copies of its bots to fill a table beside one candidate.

    The copies get new names, none of which is in `taken`.
    """
    copies = [field[index % len(field)] for index in range(len(field), seats - 1)]
    used_names = list(taken) + [entry.name for entry in field]
    all_names = distinct_names(used_names + [without_number(entry.name) for entry in copies])
    new_names = all_names[len(used_names) :]
    renamed_copies = [replace(entry, name=name) for entry, name in zip(copies, new_names, strict=True)]
    return [*field, *renamed_copies]


def check_trial_size(candidates: int, field_size: int, seats: int, deals: int | None) -> None:
    """Raise InputError if a trial would have too many bots or too many games."""
    _check_bot_count(candidates + field_size)
    if not deals:
        return  # The default number of deals is far below the limit.
    tables_per_candidate = math.ceil(field_size / (seats - 1))
    tables = candidates * tables_per_candidate if field_size else 1
    check_game_count(tables * deals * seats)


def plan_trial(
    settings: Settings,
    secret: bytes,
    candidates: Sequence[Entry],
    field: Sequence[Entry],
    deals: int | None,
    unclocked: bool = False,
    comparison: ComparisonTerms | None = None,
) -> LegPlan:
    """Plan a gauntlet, or a comparison if its terms are given. Raises InputError if it is over the limits.

    `field` must be large enough to fill a table. If it is empty, the two candidates play each other.
    """
    seats = GAMES[settings.game].seats
    check_trial_size(len(candidates), len(field), seats, deals)
    tables: list[tuple[int, ...]] = []
    if field:
        groups = _opponent_groups(len(candidates), len(field), seats - 1)
        for candidate, opponents in product(range(len(candidates)), groups):
            tables.append((candidate, *opponents))
        group_count = len(groups)
    else:
        tables.append((0, 1))
        group_count = 1
    if not deals:
        cycles = GUIDES[settings.game].usual_games / (group_count * seats * DEALS_PER_CYCLE)
        deals = DEALS_PER_CYCLE * math.ceil(cycles)
    trial = Trial(
        candidates=len(candidates),
        lineups=group_count,
        first_batches=_FIRST_BATCHES if comparison else (),
        comparison=comparison,
    )
    return new_event(settings, secret, [*candidates, *field], tables, deals, unclocked=unclocked, trial=trial)


def _opponent_groups(first_position: int, field_size: int, group_size: int) -> list[list[int]]:
    """Cut the field's positions into groups. The last group is filled up from the start of the field."""
    groups = []
    for start in range(0, field_size, group_size):
        groups.append([first_position + (start + offset) % field_size for offset in range(group_size)])
    return groups


def _variant_name(bot: str, chosen: Mapping[str, str]) -> str:
    """Return a name such as "bot[depth=2]".

    If that is too long, the bot's name is shortened, because it is the values that tell candidates apart.
    """
    suffix = ""
    if chosen:
        pairs = ",".join(f"{key}={value}" for key, value in chosen.items())
        suffix = f"[{pairs}]"
    room = max(1, MAX_NAME_LENGTH - len(suffix))
    return clean_name(bot[:room] + suffix)


def _check_bot_count(bots: int) -> None:
    if bots > MAX_ENTRANTS:
        raise InputError(f"{bots:,} bots are over the limit of {MAX_ENTRANTS}. Try fewer at a time.")
