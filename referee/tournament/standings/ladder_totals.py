"""Which of a ladder's games count, and the running totals from which its standings follow.

On a ladder each version of a bot is a player. A deal counts unless one of these holds. The first that holds
is given as the reason.

1. The organiser made it void.
2. One of its bots is disqualified, or else one of them was removed.
3. It is part of a playoff.
4. Not all its rotations were played.

So a game against a version that was later replaced still counts for the others. If no version at its table is
a current one, the game is in no row of the standings, and its reason is "replaced". It still adds to the
totals, so that the old versions keep their ratings, and tie the ratings of their rivals together.

Every total is a sum over deals. So a new match is added to the totals, and a ruling takes its deals away
again, without a look at any other game. Scores are whole numbers and halves, so the sums are exact, and their
order does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, groupby

from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.scoreboard import rank_among

Ranks = dict[str, int]


@dataclass(frozen=True)
class Deal:
    """A deal of which at least one game was played."""

    number: int
    versions: tuple[int, ...]
    is_playoff: bool
    game_count: int
    end_game: int
    """The first game number after its match, or after its leg if that has a fixed schedule."""

    def why_uncounted(self, record: EventRecord) -> Uncounted | None:
        """Return why this deal is in no row of the standings, or None if it is in one."""
        if record.lost_deals.get(self.number) is Uncounted.VOID:
            return Uncounted.VOID
        names = [record.versions[version].name for version in self.versions]
        bots_out = [name for name in names if name in record.disqualified]
        if bots_out:
            return Uncounted.REMOVED if all(map(record.is_removed, bots_out)) else Uncounted.DISQUALIFIED
        if self.is_playoff:
            return Uncounted.PLAYOFF
        if self.game_count < len(self.versions):
            return Uncounted.INCOMPLETE
        if record.current_versions.keys().isdisjoint(self.versions):
            return Uncounted.REPLACED
        return None


PlayedDeal = tuple[Deal, Sequence[GameSummary]]


@dataclass
class VersionTotals:
    """One version's sums over the deals that count. The fields are columns of the database."""

    games: int = 0
    score: float = 0
    squared_score: float = 0
    """The sum of the square of its total score in each deal."""
    strikes: int = 0
    forfeits: int = 0
    questions: int = 0
    thinking_us: int = 0
    disqualified_games: int = 0
    """Its games that do not count because a bot at their table is disqualified or was removed."""
    slowest_us: int = 0
    """Its slowest answer in any game, whether or not that counts, because a maximum cannot be taken away."""


@dataclass
class PairTotals:
    """Two versions' sums over the deals that count, and at which both sat."""

    deals: int = 0
    wins: float = 0
    """How often the version with the lower number finished above the other. A tie counts as half."""
    squared_wins: float = 0
    """The sum of the square of those wins in each deal."""


@dataclass
class LadderTotals:
    """The sums over some deals. They may be a whole ladder's, or a change that is to be added to those."""

    counts: Counter[str] = field(default_factory=Counter)
    """The numbers of "matches", "games", "questions" and "overloaded" games, and of games by `Uncounted`."""
    versions: dict[int, VersionTotals] = field(default_factory=lambda: defaultdict(VersionTotals))
    pairs: dict[tuple[int, int], PairTotals] = field(default_factory=lambda: defaultdict(PairTotals))

    def add(self, record: EventRecord, deal: Deal, games: Sequence[GameSummary], sign: int = 1) -> None:
        """Add a deal, as it counts by this record. With a `sign` of -1, take it away."""
        results = _results_by_version(record, deal, games)
        self.counts["games"] += sign * len(games)
        self.counts["overloaded"] += sign * sum(game.load.overloaded for game in games)
        why_uncounted = deal.why_uncounted(record)
        if why_uncounted is not None:
            self.counts[why_uncounted] += sign * len(games)
        for version, seats in results.items():
            totals = self.versions[version]
            self.counts["questions"] += sign * sum(seat.questions for seat in seats)
            totals.slowest_us = max(totals.slowest_us, *(seat.slowest_us for seat in seats))
            if why_uncounted in (Uncounted.DISQUALIFIED, Uncounted.REMOVED):
                totals.disqualified_games += sign * len(games)
        if why_uncounted in (None, Uncounted.REPLACED):
            self._add_results(results, sign)

    def _add_results(self, results: dict[int, list[SeatSummary]], sign: int) -> None:
        for version, seats in results.items():
            totals = self.versions[version]
            score = sum(seat.score for seat in seats)
            totals.games += sign * len(seats)
            totals.score += sign * score
            totals.squared_score += sign * score**2
            totals.strikes += sign * sum(seat.strikes for seat in seats)
            totals.forfeits += sign * sum(seat.forfeited for seat in seats)
            totals.questions += sign * sum(seat.questions for seat in seats)
            totals.thinking_us += sign * sum(seat.thinking_us for seat in seats)
        for first, second in combinations(sorted(results), 2):
            wins = _wins(results[first], results[second])
            pair = self.pairs[first, second]
            pair.deals += sign
            pair.wins += sign * wins
            pair.squared_wins += sign * wins**2

    def ranks_by_score(self, record: EventRecord) -> Ranks:
        """Return the rank of each current version that has games, by its bot's name."""
        scores = {}
        for version, entry in record.current_versions.items():
            totals = self.versions[version]
            if totals.games:
                scores[entry.name] = totals.score / totals.games
        return {bot: rank_among(score, scores.values()) for bot, score in scores.items()}


def deals_of(record: EventRecord, plan: LegPlan, games: Iterable[GameSummary]) -> Iterator[PlayedDeal]:
    """Group the played games of a leg, or of a match, into deals. The games must be in order."""
    for number, group in groupby(games, lambda summary: summary.game // plan.seats):
        summaries = list(group)
        table, _, _ = plan.locate(summaries[0].game)
        versions = tuple(record.version_numbers[plan.entries[position]] for position in plan.tables[table])
        is_playoff = plan.playoff is not None
        yield Deal(number, versions, is_playoff, len(summaries), plan.numbers.stop), summaries


def add_up(record: EventRecord, deals: Iterable[PlayedDeal]) -> tuple[LadderTotals, dict[int, Ranks]]:
    """Add up all of a ladder's deals. Also return the ranks at the end of its last two legs, by leg."""
    ended_legs = [leg for leg in record.all_legs if leg.digest is not None]
    earlier = [(record.as_of(leg.chain_length_at_end), LadderTotals()) for leg in ended_legs[-2:]]
    totals = LadderTotals()
    for deal, games in deals:
        totals.add(record, deal, games)
        for earlier_record, earlier_totals in earlier:
            if games[0].game < earlier_record.next_game:
                earlier_totals.add(earlier_record, deal, games)
    ranks_by_leg = {}
    for earlier_record, earlier_totals in earlier:
        ranks_by_leg[earlier_record.all_legs[-1].number] = earlier_totals.ranks_by_score(earlier_record)
    return totals, ranks_by_leg


def _results_by_version(
    record: EventRecord, deal: Deal, games: Sequence[GameSummary]
) -> dict[int, list[SeatSummary]]:
    """Return each version's result in each of a deal's games."""
    versions_by_name = {record.versions[version].name: version for version in deal.versions}
    results: dict[int, list[SeatSummary]] = {version: [] for version in deal.versions}
    for game in games:
        for seat in game.seats:
            results[versions_by_name[seat.bot]].append(seat)
    return results


def _wins(seats: Sequence[SeatSummary], other_seats: Sequence[SeatSummary]) -> float:
    """Count the games in which the first bot finished above the other. A tie counts as half."""
    wins = 0.0
    for seat, other in zip(seats, other_seats, strict=True):
        if seat.place < other.place:
            wins += 1
        elif seat.place == other.place:
            wins += 0.5
    return wins
