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

from referee.tournament.record.plan import MOST_ENTRANTS

SEATS = 5

_MEETINGS_PER_BASE = SEATS * (SEATS - 1)
_WIDEST_SPREAD = 2
# After this many steps the search stops hoping for a spread of 1 and takes the best that it has seen.
_PATIENCE = 2000
# A step makes a choice this many times less likely for each unit that it adds to the cost.
_GREED = 12

Seated = tuple[int, ...]


@dataclass(frozen=True)
class Balance:
    """The extremes of a schedule: tables per bot, and shared tables per pair of bots."""

    fewest_tables: int
    most_tables: int
    fewest_meetings: int
    most_meetings: int


def all_tables(entrants: int, seats: int) -> list[Seated]:
    """Every table of `seats` different bots, once."""
    if not 1 <= seats <= entrants:
        raise ValueError(f"{entrants} entrants cannot fill a table of {seats}")
    return list(combinations(range(entrants), seats))


def balanced_tables(entrants: int) -> list[Seated]:
    """At most n·(⌈(n−1)/20⌉+1) different tables of five for n entrants.

    Every bot is at equally many, every pair meets, and the pairs' counts of meetings differ by at most 2.
    """
    if not SEATS <= entrants <= MOST_ENTRANTS:
        raise ValueError(f"a balanced schedule takes {SEATS} to {MOST_ENTRANTS} entrants, not {entrants}")
    bases = _bases_for(entrants)
    if math.comb(entrants, SEATS) <= entrants * bases:
        return all_tables(entrants, SEATS)
    return _find_tables(_BaseTables(entrants, bases))


def joining_tables(tables: Sequence[Seated], bots: Sequence[int]) -> list[Seated]:
    """More tables, for those of `bots` that are at none: as many each as a balanced schedule would give.

    Each seat goes to a rival whom the newcomer has met least, and of those to one new to the others there.
    """
    taken, due = dict.fromkeys(tables), SEATS * _bases_for(len(bots))
    played = Counter(bot for table in taken for bot in table)
    met = Counter(pair for table in taken for pair in permutations(table, 2))
    known = len(taken)

    def next_table(newcomer: int) -> Seated | None:
        def cost(bot: int) -> tuple[int, ...]:
            # The four who are left for the next table must not have had one together already.
            corners = len(least_met) == SEATS and tuple(sorted({newcomer, *least_met} - {bot})) in taken
            return met[newcomer, bot], corners, sum(met[other, bot] for other in seated), played[bot]

        seated = [newcomer]
        while len(seated) < SEATS:
            free = [bot for bot in bots if bot not in seated and tuple(sorted((*seated, bot))) not in taken]
            if not free:
                return None
            fewest = min(met[newcomer, bot] for bot in free)
            least_met = [bot for bot in free if met[newcomer, bot] == fewest]
            seated.append(min(free, key=cost))
        return tuple(sorted(seated))

    for newcomer in [bot for bot in bots if not played[bot]]:
        while played[newcomer] < due or not all(met[newcomer, bot] for bot in bots if bot != newcomer):
            if (table := next_table(newcomer)) is None:
                break
            taken[table] = None
            played.update(table)
            met.update(permutations(table, 2))
    return list(taken)[known:]


def _bases_for(entrants: int) -> int:
    return math.ceil((entrants - 1) / _MEETINGS_PER_BASE) + 1


def balance(tables: Iterable[Sequence[int]], entrants: int) -> Balance:
    """Measure a schedule. A bot or pair that never appears counts as 0; higher numbers are ignored."""
    seated = [sorted(set(table)) for table in tables]
    played = Counter(bot for table in seated for bot in table)
    met = Counter(pair for table in seated for pair in combinations(table, 2))
    per_bot = [played[bot] for bot in range(entrants)]
    per_pair = [met[first, second] for first, second in combinations(range(entrants), 2)]
    return Balance(min(per_bot), max(per_bot), min(per_pair, default=0), max(per_pair, default=0))


class _BaseTables:
    """Base tables under search. Two bots whose numbers differ by d meet `meetings[d]` times."""

    def __init__(self, entrants: int, bases: int) -> None:
        self.entrants = entrants
        self.meetings = [0] * entrants
        self.bases: list[list[int]] = [[] for _ in range(bases)]
        ideal = bases * _MEETINGS_PER_BASE // (entrants - 1)
        # No cost for the two counts around the average. A pair that never meets costs extra.
        self._costs = [
            (met - ideal) * (met - ideal - 1) // 2 + (met == 0)
            for met in range(bases * _MEETINGS_PER_BASE + 1)
        ]
        for base in self.bases:
            for bot in range(SEATS):
                self._count(base, bot, +1)
                base.append(bot)

    def step(self, number: int) -> None:
        """Replace the longest-seated bot of one base table by lot, favouring even meetings."""
        base = self.bases[number % len(self.bases)]
        self._count(base, base.pop(0), -1)
        candidates = [bot for bot in range(self.entrants) if bot not in base]
        costs = [self._cost_of_adding(base, bot) for bot in candidates]
        highest = max(costs)
        chosen = candidates[_draw([_GREED ** (highest - cost) for cost in costs], number)]
        self._count(base, chosen, +1)
        base.append(chosen)

    def tables(self) -> list[Seated]:
        """Every shift of every base table."""
        return [
            tuple(sorted((bot + shift) % self.entrants for bot in base))
            for base in self.bases
            for shift in range(self.entrants)
        ]

    def _count(self, others: list[int], bot: int, change: int) -> None:
        # A negative difference indexes from the end, which is the same as taking it modulo n.
        for other in others:
            self.meetings[bot - other] += change
            self.meetings[other - bot] += change

    def _cost_of_adding(self, others: list[int], bot: int) -> int:
        meetings, costs, added = self.meetings.copy(), self._costs, 0
        for other in others:
            before = meetings[bot - other]
            meetings[bot - other] += 1
            meetings[other - bot] += 1
            added += costs[meetings[bot - other]] - costs[before]
        return added


def _find_tables(search: _BaseTables) -> list[Seated]:
    best: list[Seated] = []
    best_spread = _WIDEST_SPREAD + 1
    for number in count():
        search.step(number)
        fewest, most = min(search.meetings[1:]), max(search.meetings[1:])
        if fewest > 0 and most - fewest < best_spread:
            tables = search.tables()
            if len(set(tables)) == len(tables):
                best, best_spread = tables, most - fewest
        if best and (best_spread <= 1 or number >= _PATIENCE):
            break
    return best


def _draw(weights: list[int], number: int) -> int:
    """The index that lot `number` picks, with chances in proportion to `weights`."""
    totals = list(accumulate(weights))
    lot = int.from_bytes(hashlib.blake2b(str(number).encode(), digest_size=8).digest(), "big")
    return bisect_right(totals, lot * totals[-1] >> 64)
