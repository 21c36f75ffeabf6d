"""Who shares a table with whom. Bots are numbered from 0, and the order within a table means nothing.

A balanced schedule is cyclic: a few base tables, each shifted through all n numbers modulo n. Every bot then
plays equally often, and two bots meet once for each time that their difference occurs within a base table.

The search for base tables uses integers and a hash alone, so a size gives one schedule on every machine.
"""

import hashlib
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, count, permutations

from referee.tournament.record.plan import MAX_ENTRANTS

SEATS = 5

_MEETINGS_PER_BASE = SEATS * (SEATS - 1)
# The spread is how many more times the pair that meets most has met than the pair that meets least.
_MAX_SPREAD = 2
# After this many steps the search stops hoping for a spread of 1 and takes the best that it has seen.
_MAX_STEPS_FOR_BEST_SPREAD = 2000
# A step makes a choice this many times less likely for each unit that it adds to the cost.
_COST_PENALTY = 12

Table = tuple[int, ...]


@dataclass(frozen=True)
class Balance:
    """The extremes of a schedule: tables per bot, and shared tables per pair of bots."""

    fewest_tables: int
    most_tables: int
    fewest_meetings: int
    most_meetings: int


def all_tables(entrants: int, seats: int) -> list[Table]:
    """List every possible table of `seats` different bots, once each."""
    if not 1 <= seats <= entrants:
        raise ValueError(f"{entrants} entrants cannot fill a table of {seats}")
    return list(combinations(range(entrants), seats))


def balanced_tables(entrants: int) -> list[Table]:
    """Choose at most n·(⌈(n−1)/20⌉+1) different tables of five for n entrants.

    Every bot is at equally many tables, every pair meets, and the pairs' counts of meetings differ by at
    most 2.
    """
    if not SEATS <= entrants <= MAX_ENTRANTS:
        raise ValueError(f"a balanced schedule takes {SEATS} to {MAX_ENTRANTS} entrants, not {entrants}")
    bases = _base_table_count(entrants)
    if math.comb(entrants, SEATS) <= entrants * bases:
        return all_tables(entrants, SEATS)
    return _find_tables(_BaseTables(entrants, bases))


def joining_tables(tables: Sequence[Table], bots: Sequence[int]) -> list[Table]:
    """Choose more tables for the newcomers: those of `bots` that are at none of `tables`.

    Each newcomer gets as many tables as a balanced schedule would give it, and meets every other bot.
    """
    schedule = _GrowingSchedule(bots)
    for table in dict.fromkeys(tables):
        schedule.add(table)
    tables_per_bot = SEATS * _base_table_count(len(bots))
    newcomers = [bot for bot in bots if not schedule.table_counts[bot]]
    new_tables = []
    for newcomer in newcomers:
        while schedule.table_counts[newcomer] < tables_per_bot or not schedule.has_met_everyone(newcomer):
            new_table = schedule.choose_table(newcomer)
            if new_table is None:
                break
            schedule.add(new_table)
            new_tables.append(new_table)
    return new_tables


class _GrowingSchedule:
    """A schedule to which tables are added one at a time, with counts of who has met whom."""

    def __init__(self, bots: Sequence[int]) -> None:
        self.table_counts: Counter[int] = Counter()
        self._bots = bots
        self._tables: set[Table] = set()
        self._meetings: Counter[tuple[int, int]] = Counter()

    def add(self, table: Table) -> None:
        self._tables.add(table)
        self.table_counts.update(table)
        self._meetings.update(permutations(table, 2))

    def has_met_everyone(self, bot: int) -> bool:
        return all(self._meetings[bot, other] for other in self._bots if other != bot)

    def choose_table(self, newcomer: int) -> Table | None:
        """Choose a table for the newcomer that the schedule does not have yet. Return None if that fails."""
        seated = [newcomer]
        while len(seated) < SEATS:
            rival = self._choose_rival(newcomer, seated)
            if rival is None:
                return None
            seated.append(rival)
        return tuple(sorted(seated))

    def _choose_rival(self, newcomer: int, seated: list[int]) -> int | None:
        """Choose a bot that the newcomer has met least. Of those, prefer one that is new to the others."""
        free = [bot for bot in self._bots if bot not in seated and not self._has_table([*seated, bot])]
        if not free:
            return None
        fewest = min(self._meetings[newcomer, bot] for bot in free)
        least_met = [bot for bot in free if self._meetings[newcomer, bot] == fewest]

        def cost(bot: int) -> tuple[bool, int, int]:
            # The four bots that are left for the next table must not have had that table already.
            blocks_next_table = len(least_met) == SEATS and self._has_table({newcomer, *least_met} - {bot})
            meetings_with_seated = sum(self._meetings[other, bot] for other in seated)
            return blocks_next_table, meetings_with_seated, self.table_counts[bot]

        return min(least_met, key=cost)

    def _has_table(self, bots: Iterable[int]) -> bool:
        return tuple(sorted(bots)) in self._tables


def _base_table_count(entrants: int) -> int:
    """Return how many base tables to use: one more than is needed for every pair to meet."""
    return math.ceil((entrants - 1) / _MEETINGS_PER_BASE) + 1


def balance(tables: Iterable[Sequence[int]], entrants: int) -> Balance:
    """Measure how even a schedule is.

    A bot or a pair that never appears counts as 0. Bots numbered `entrants` or higher are ignored.
    """
    table_counts: Counter[int] = Counter()
    meetings: Counter[tuple[int, int]] = Counter()
    for table in tables:
        bots = sorted(set(table))
        table_counts.update(bots)
        meetings.update(combinations(bots, 2))
    per_bot = [table_counts[bot] for bot in range(entrants)]
    per_pair = [meetings[pair] for pair in combinations(range(entrants), 2)]
    return Balance(
        fewest_tables=min(per_bot),
        most_tables=max(per_bot),
        fewest_meetings=min(per_pair, default=0),
        most_meetings=max(per_pair, default=0),
    )


class _BaseTables:
    """The state of a search for base tables. Bots whose numbers differ by d meet `meetings[d]` times."""

    def __init__(self, entrants: int, bases: int) -> None:
        self.entrants = entrants
        self.meetings = [0] * entrants
        self.bases: list[list[int]] = [[] for _ in range(bases)]
        ideal = bases * _MEETINGS_PER_BASE // (entrants - 1)
        # No cost for the two counts around the average. A pair that never meets costs extra.
        possible_counts = range(bases * _MEETINGS_PER_BASE + 1)
        self._costs = [(met - ideal) * (met - ideal - 1) // 2 for met in possible_counts]
        self._costs[0] += 1
        for base in self.bases:
            for bot in range(SEATS):
                self._count_meetings(base, bot, +1)
                base.append(bot)

    def step(self, number: int) -> None:
        """Replace the longest-seated bot of one base table, by a choice that favours even meetings."""
        base = self.bases[number % len(self.bases)]
        removed = base.pop(0)
        self._count_meetings(base, removed, -1)
        candidates = [bot for bot in range(self.entrants) if bot not in base]
        costs = [self._cost_of_adding(base, bot) for bot in candidates]
        highest = max(costs)
        weights = [_COST_PENALTY ** (highest - cost) for cost in costs]
        chosen = candidates[_weighted_choice(weights, number)]
        self._count_meetings(base, chosen, +1)
        base.append(chosen)

    def tables(self) -> list[Table]:
        """List every shift of every base table."""
        tables = []
        for base in self.bases:
            for shift in range(self.entrants):
                shifted = [(bot + shift) % self.entrants for bot in base]
                tables.append(tuple(sorted(shifted)))
        return tables

    def _count_meetings(self, others: list[int], bot: int, change: int) -> None:
        # A negative difference indexes from the end, which is the same as taking it modulo n.
        for other in others:
            self.meetings[bot - other] += change
            self.meetings[other - bot] += change

    def _cost_of_adding(self, others: list[int], bot: int) -> int:
        """Return how much the total cost would rise if this bot joined the others at a base table."""
        meetings = self.meetings.copy()
        costs = self._costs
        added = 0
        for other in others:
            before = meetings[bot - other]
            meetings[bot - other] += 1
            meetings[other - bot] += 1
            added += costs[meetings[bot - other]] - costs[before]
        return added


def _find_tables(search: _BaseTables) -> list[Table]:
    """Run the search, and return the valid schedule with the smallest spread that it finds."""
    best: list[Table] = []
    best_spread = _MAX_SPREAD + 1
    for number in count():
        search.step(number)
        fewest = min(search.meetings[1:])
        spread = max(search.meetings[1:]) - fewest
        if fewest > 0 and spread < best_spread:
            tables = search.tables()
            if len(set(tables)) == len(tables):
                best = tables
                best_spread = spread
        if best and (best_spread <= 1 or number >= _MAX_STEPS_FOR_BEST_SPREAD):
            break
    return best


def _weighted_choice(weights: list[int], seed: int) -> int:
    """Pick an index, with chances in proportion to `weights`. The same seed always gives the same index."""
    totals = list(accumulate(weights))
    digest = hashlib.blake2b(str(seed).encode(), digest_size=8).digest()
    random_64_bits = int.from_bytes(digest, "big")
    return bisect_right(totals, (random_64_bits * totals[-1]) >> 64)
