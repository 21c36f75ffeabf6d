"""A playoff: one sequential test for each pair of contenders, which may be read after every deal.

A pair's sample is the share of a deal's games in which one finished above the other. Deals count in the order
of their slots, so nothing depends on which game ends first. A later playoff goes on from each pair's deals so
far, so that asking again gives no second chance.

Results belong to pairs, and not to legs. The playoff that decides the top places is worked out from the
scores and from the pairs that have met.

Disqualifying a bot removes every playoff table at which it sat. In a game with two seats, the other pairs
keep their results. In a game with more seats, all contenders share one table, so all of its results go.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import EventRecord, Leg
from referee.tournament.record.plan import MAX_GAMES, LegPlan, PlayoffTerms
from referee.tournament.standings.statistics.sequential import SequentialTest, Verdict

# A playoff never calls two bots the same.
_NO_MARGIN = 1e-9
# Shares are rounded to this many digits, so that a rounding error never separates two tied bots.
_SHARE_DIGITS = 9

Pair = tuple[str, str]


@dataclass(frozen=True)
class Duel:
    """The result between two contenders. The share and the counts of games are those of the first bot."""

    bots: Pair
    deals: int
    share: float
    winner: str | None
    wins: int
    losses: int
    ties: int


@dataclass(frozen=True)
class PlayoffResult:
    """The order of the contenders, and the results behind it.

    The fields are keys of standings.json. docs/reference/results.md describes each.
    """

    settled: bool
    finished: bool
    order: list[str]
    places: dict[str, int]
    error_rate: float
    max_deals: int
    duels: list[Duel]


class Playoff:
    """The tests between some contenders, fed with every playoff deal that still counts."""

    reason = "the playoff was decided"
    """Why the remaining games were not played. This is stored in the chain."""

    def __init__(
        self, record: EventRecord, contenders: Sequence[str], error: float, games: Iterable[GameSummary]
    ) -> None:
        self.contenders = contenders
        self.terms = PlayoffTerms(len(contenders), error)
        self._seats = record.event.seats
        self._tests = {
            pair: SequentialTest(_NO_MARGIN, error / comb(len(contenders), 2), MAX_GAMES)
            for pair in combinations(contenders, 2)
        }
        self._outcomes: dict[Pair, Counter[float]] = defaultdict(Counter)
        """How many games gave the pair's first bot a win (1), a tie (0.5) or a loss (0)."""
        self._deals: dict[Pair, dict[int, int]] = defaultdict(dict)
        """For each pair, the deal that fills each slot, by its number in the event."""
        self._contenders_by_deal: dict[int, frozenset[str]] = {}
        self._places: dict[int, list[dict[str, int]]] = defaultdict(list)
        """For each deal, the bots' places in each of its finished games."""
        for plan, table in record.intact_tables(playoff=True):
            seated = _contenders_at(plan, table)
            for slot, deal in plan.deals_at(table):
                self._contenders_by_deal[deal] = seated
                if deal in record.lost_deals:
                    continue
                for pair, _ in self._undecided_pairs(seated):
                    self._deals[pair].setdefault(slot, deal)
        for game in games:
            self.add(game)

    def add(self, game: GameSummary) -> None:
        """Take a finished game, and test every deal that it completes."""
        deal = game.game // self._seats
        if deal not in self._contenders_by_deal:
            return
        self._places[deal].append({seat.bot: seat.place for seat in game.seats})
        for pair, test in self._undecided_pairs(self._contenders_by_deal[deal]):
            while test.verdict is None:
                games = self._games_in(pair, test.deals)
                if len(games) != self._seats:
                    break
                outcomes = [_outcome(places[pair[0]], places[pair[1]]) for places in games]
                self._outcomes[pair].update(outcomes)
                test.add(sum(outcomes) / self._seats)

    def is_decided(self, table: Collection[str]) -> bool:
        """Say whether every pair of contenders at this table has a winner."""
        return not self._undecided_pairs(table)

    def is_finished(self, max_deals: int) -> bool:
        """Say whether every pair has a winner, or has played that many deals."""
        return all(test.deals >= max_deals for _, test in self._undecided_pairs(self.contenders))

    def missing_slots(self, table: Collection[str], max_deals: int) -> list[int]:
        """List the slots that this table may still need."""
        missing: set[int] = set()
        for pair, _ in self._undecided_pairs(table):
            missing.update(slot for slot in range(max_deals) if slot not in self._deals[pair])
        return sorted(missing)

    def duels(self) -> list[Duel]:
        """List the result of each pair."""
        duels = []
        for pair, test in self._tests.items():
            winners: dict[Verdict | None, str] = {Verdict.BETTER: pair[0], Verdict.WORSE: pair[1]}
            outcomes = self._outcomes[pair]
            duel = Duel(
                bots=pair,
                deals=test.deals,
                share=test.mean,
                winner=winners.get(test.verdict),
                wins=outcomes[1],
                losses=outcomes[0],
                ties=outcomes[0.5],
            )
            duels.append(duel)
        return duels

    def result(self, max_deals: int, ranks: Mapping[str, int]) -> PlayoffResult:
        """Put the contenders in order. `ranks` are by score, and break a tie in the playoff."""
        duels = self.duels()
        sort_keys = {bot: (*_playoff_points(bot, duels), -ranks[bot]) for bot in self.contenders}
        order = sorted(self.contenders, key=lambda bot: sort_keys[bot], reverse=True)
        places = {}
        for bot in order:
            places[bot] = 1 + sum(other > sort_keys[bot] for other in sort_keys.values())
        return PlayoffResult(
            settled=all(_agrees_with(duel, places) for duel in duels),
            finished=self.is_finished(max_deals),
            order=order,
            places=places,
            error_rate=self.terms.error,
            max_deals=max_deals,
            duels=duels,
        )

    def _games_in(self, pair: Pair, slot: int) -> list[dict[str, int]]:
        """List the places in each finished game of the deal that fills this slot for this pair."""
        deal = self._deals[pair].get(slot)
        if deal is None:
            return []
        return self._places.get(deal, [])

    def _undecided_pairs(self, seated: Collection[str]) -> list[tuple[Pair, SequentialTest]]:
        """List the pairs of contenders among these bots that have no winner yet, with their tests."""
        pairs = combinations([bot for bot in self.contenders if bot in seated], 2)
        return [(pair, self._tests[pair]) for pair in pairs if self._tests[pair].verdict is None]


def contenders_of(plan: LegPlan) -> list[str]:
    """List the contenders of a playoff's leg. Any other leg has none."""
    if plan.playoff is None:
        return []
    return [entry.name for entry in plan.entries[: plan.playoff.top]]


def playoff_for(record: EventRecord, plan: LegPlan, games: Iterable[GameSummary]) -> Playoff | None:
    """Return the playoff that decides when this leg stops, or None if the leg is no playoff."""
    if plan.playoff is None:
        return None
    return Playoff(record, contenders_of(plan), plan.playoff.error, games)


def playoff_legs(record: EventRecord) -> list[Leg]:
    """List the legs that are playoffs, the latest first."""
    return [leg for leg in reversed(record.legs) if leg.plan.playoff]


def deciding_playoff(
    record: EventRecord, ranks: Mapping[str, int], games: Iterable[GameSummary]
) -> PlayoffResult | None:
    """Return the playoff that decides the top places, if there is one.

    `ranks` holds the rank by score of each bot that may contend, best first. The playoff is that of the
    largest group at the top in which every pair has met. The group never splits a tie in the scores.
    """
    legs = playoff_legs(record)
    bots = list(ranks)
    pairs_met = _pairs_met(record)
    for size in range(min(_size_asked_for(record), len(bots)), 1, -1):
        group = bots[:size]
        splits_a_tie = size < len(bots) and ranks[bots[size]] == ranks[group[-1]]
        all_have_met = all(frozenset(pair) in pairs_met for pair in combinations(group, 2))
        if splits_a_tie or not all_have_met:
            continue
        legs_of_group = [leg for leg in legs if set(group) <= set(contenders_of(leg.plan))]
        plan = legs_of_group[0].plan if legs_of_group else legs[0].plan
        assert plan.playoff is not None
        return Playoff(record, group, plan.playoff.error, games).result(plan.deals, ranks)
    return None


def _size_asked_for(record: EventRecord) -> int:
    """Return the number of contenders in the latest playoff.

    If it began while a bot was disqualified, and that bot has been let back in since, then the earlier
    playoffs count too, and the largest number is returned.
    """
    size = 0
    for leg in playoff_legs(record):
        size = max(size, len(contenders_of(leg.plan)))
        if leg.disqualified_at_start.issubset(record.disqualified):
            break
    return size


def _pairs_met(record: EventRecord) -> set[frozenset[str]]:
    """Find the pairs of contenders that share a playoff table which still counts."""
    pairs: set[frozenset[str]] = set()
    for plan, table in record.intact_tables(playoff=True):
        pairs.update(map(frozenset, combinations(_contenders_at(plan, table), 2)))
    return pairs


def _contenders_at(plan: LegPlan, table: int) -> frozenset[str]:
    return frozenset(contenders_of(plan)).intersection(plan.names(table))


def _outcome(place: int, other_place: int) -> float:
    """Return 1 for a win, 0.5 for a tie and 0 for a loss."""
    if place == other_place:
        return 0.5
    return 1 if place < other_place else 0


def _playoff_points(bot: str, duels: Iterable[Duel]) -> tuple[int, int, float]:
    """Return a bot's pairs won minus those lost, its pairs led minus those trailed, and its total lead."""
    won = 0
    led = 0
    total_lead = 0.0
    for duel in duels:
        if bot not in duel.bots:
            continue
        lead = duel.share - 0.5 if bot == duel.bots[0] else 0.5 - duel.share
        if duel.winner is not None:
            won += 1 if duel.winner == bot else -1
        if duel.wins != duel.losses:
            led += 1 if lead > 0 else -1
        total_lead += lead
    return won, led, round(total_lead, _SHARE_DIGITS)


def _agrees_with(duel: Duel, places: Mapping[str, int]) -> bool:
    """Say whether the pair has a winner, and that bot is placed above the other."""
    if duel.winner is None:
        return False
    return places[duel.winner] < max(places[bot] for bot in duel.bots)
