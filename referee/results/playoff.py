"""A playoff: one sequential test for each pair of contenders, which may be read after every deal.

A pair's sample is the share of a deal's games in which one finished above the other. Deals count in the order
of their slots, so nothing depends on which game ends first. A later playoff goes on from each pair's deals so
far, so that asking again gives no second chance.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

from referee.replay.summary import GameSummary
from referee.results.plan import MAX_GAMES, LegPlan, PlayoffTerms
from referee.results.record import EventRecord
from referee.stats.sequential import SequentialTest, Verdict

# A playoff never calls two bots the same.
_NO_MARGIN = 1e-9

Pair = tuple[str, str]


@dataclass(frozen=True)
class Duel:
    bots: Pair
    deals: int
    share: float
    """Of the first."""
    winner: str | None


@dataclass(frozen=True)
class PlayoffResult:
    settled: bool
    order: list[str]
    error_rate: float
    max_deals: int
    duels: list[Duel]


def contenders_of(plan: LegPlan) -> frozenset[str]:
    return frozenset(entry.name for entry in plan.entries[: plan.playoff.top if plan.playoff else 0])


def last_playoff(record: EventRecord) -> LegPlan | None:
    return next((leg.plan for leg in reversed(record.legs) if leg.plan.playoff), None)


class Playoff:
    reason = "the playoff was decided"

    def __init__(
        self, record: EventRecord, contenders: Sequence[str], error: float, games: Iterable[GameSummary]
    ) -> None:
        self.contenders, self.terms = contenders, PlayoffTerms(len(contenders), error)
        self._seats = record.event.seats
        self._tests = {
            pair: SequentialTest(_NO_MARGIN, error / comb(len(contenders), 2), MAX_GAMES)
            for pair in combinations(contenders, 2)
        }
        self._deals: dict[Pair, dict[int, int]] = defaultdict(dict)
        """By slot."""
        self._tables: dict[int, frozenset[str]] = {}
        """The contenders, by deal."""
        self._places: dict[int, list[dict[str, int]]] = defaultdict(list)
        self.has_tables = False
        for plan, table in record.standing_tables(playoff=True):
            seated = contenders_of(plan).intersection(plan.names(table))
            self.has_tables |= contenders_of(plan) == set(contenders)
            for slot, deal in plan.deals_at(table):
                self._tables[deal] = seated
                for pair, _ in self._undecided(seated) if deal not in record.lost else ():
                    self._deals[pair].setdefault(slot, deal)
        for game in games:
            self.add(game)

    def add(self, game: GameSummary) -> None:
        if (seated := self._tables.get(deal := game.game // self._seats)) is None:
            return
        self._places[deal].append({seat.bot: seat.place for seat in game.seats})
        for (one, other), test in self._undecided(seated):
            while (
                test.verdict is None and len(games := self._games_in((one, other), test.deals)) == self._seats
            ):
                above = (0.5 if at[one] == at[other] else at[one] < at[other] for at in games)
                test.add(sum(above) / self._seats)

    def is_decided(self, table: Collection[str]) -> bool:
        return not self._undecided(table)

    def lacking(self, table: Collection[str], max_deals: int) -> list[int]:
        """The slots that this table may still need."""
        filled = [self._deals[pair] for pair, _ in self._undecided(table)]
        return [slot for slot in range(max_deals) if not all(slot in own for own in filled)]

    def result(self, max_deals: int) -> PlayoffResult:
        """The order goes by duels won, then by duels led, then by the sum of shares, then as it was given."""
        duels, merit = [], {bot: [0.0, 0.0, 0.0] for bot in self.contenders}
        for (one, other), test in self._tests.items():
            winner = (
                one if test.verdict is Verdict.BETTER else other if test.verdict is Verdict.WORSE else None
            )
            duels.append(Duel((one, other), test.deals, test.mean, winner))
            for bot, lead in ((one, test.mean - 0.5), (other, 0.5 - test.mean)):
                merit[bot][0] += 0 if winner is None else 1 if winner == bot else -1
                merit[bot][1] += (lead > 0) - (lead < 0)
                merit[bot][2] += lead
        order = sorted(self.contenders, key=merit.__getitem__, reverse=True)
        settled = all(duel.winner == min(duel.bots, key=order.index) for duel in duels)
        return PlayoffResult(settled, order, self.terms.error, max_deals, duels)

    def _games_in(self, pair: Pair, slot: int) -> list[dict[str, int]]:
        return self._places.get(self._deals[pair].get(slot, -1), [])

    def _undecided(self, seated: Collection[str]) -> list[tuple[Pair, SequentialTest]]:
        pairs = combinations([bot for bot in self.contenders if bot in seated], 2)
        return [(pair, self._tests[pair]) for pair in pairs if self._tests[pair].verdict is None]


def playoff_in(record: EventRecord, plan: LegPlan, games: Iterable[GameSummary]) -> Playoff | None:
    if plan.playoff is None:
        return None
    return Playoff(record, [e.name for e in plan.entries[: plan.playoff.top]], plan.playoff.error, games)
