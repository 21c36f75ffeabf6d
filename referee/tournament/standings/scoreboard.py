"""The arithmetic of the standings: from the games that count to one row for each bot."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, pairwise, permutations

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.plan import DEALS_PER_CYCLE, LegPlan
from referee.tournament.standings.pairing import matching_games
from referee.tournament.standings.statistics.intervals import (
    Estimate,
    Gap,
    gap_error_margin,
    paired_gap,
    told_apart,
    tosses_per_deal,
)
from referee.tournament.standings.statistics.ratings import ratings


@dataclass(frozen=True)
class Standing:
    """One bot's row in the standings.

    The fields are the keys of the JSON and the columns of the CSV. docs/reference/results.md describes each.
    """

    bot: str
    rank: int
    games: int
    score: float
    low: float
    high: float
    clear_of_next: bool | None
    rating: float
    strikes: int
    forfeits: int
    mean_thinking_ms: float
    max_thinking_ms: float
    house: bool
    author: str
    sha256: str
    best_rank: int
    worst_rank: int
    previous_rank: int | None

    @property
    def rank_for_place(self) -> int:
        """The rank that decides its place, unless a playoff does."""
        return self.rank


class Scoreboard:
    """The scores, intervals and ratings that the games which count give to some bots."""

    def __init__(
        self, event: LegPlan, entries: Sequence[Entry], games: Sequence[GameSummary], method: int
    ) -> None:
        self._event = event
        self._entries = {entry.name: entry for entry in entries}
        self._top_score = GAMES[event.settings.game].top_score(event.settings.rules)
        self._times_above = _times_above(event, games)
        self._results: dict[str, list[SeatSummary]] = {}
        self._estimates: dict[str, Estimate] = {}
        tosses = 1 if method == 1 else tosses_per_deal(event.seats, self._top_score)
        for bot, deals in _results_by_deal(event, self._entries, games).items():
            self._results[bot] = list(chain.from_iterable(deals.values()))
            samples = {deal: mean_score(rotations) for deal, rotations in deals.items()}
            self._estimates[bot] = Estimate(samples, self._top_score, tosses)
        self._scores = {bot: mean_score(results) for bot, results in self._results.items()}
        self._best_first = sorted(self._entries, key=lambda bot: (-self._scores[bot], bot))
        self._told_apart = {pair for pair in combinations(self._best_first, 2) if self._are_apart(*pair)}
        self.clear_leads = frozenset(
            (one, other) for one, other in self._told_apart if self._scores[one] > self._scores[other]
        )

    def rows(self, previous_ranks: Mapping[str, int]) -> list[Standing]:
        """Build each bot's row, best first."""
        bot_ratings = self._ratings()
        bots_surely_below = Counter(leader for leader, _ in self.clear_leads)
        bots_surely_above = Counter(trailer for _, trailer in self.clear_leads)
        clear_of_next = {pair[0]: pair in self._told_apart for pair in pairwise(self._best_first)}
        rows = []
        for bot in self._best_first:
            entry = self._entries[bot]
            results = self._results[bot]
            score = self._scores[bot]
            questions = sum(seat.questions for seat in results)
            thinking_us = sum(seat.thinking_us for seat in results)
            row = Standing(
                bot=bot,
                rank=rank_among(score, self._scores.values()),
                games=len(results),
                score=score,
                # During a run, deals have different numbers of games, so the interval could miss the score.
                low=min(self._estimates[bot].low, score),
                high=max(self._estimates[bot].high, score),
                clear_of_next=clear_of_next.get(bot),
                rating=round(bot_ratings[bot], 1) + 0.0,  # Adding 0.0 turns -0.0 into 0.0.
                strikes=sum(seat.strikes for seat in results),
                forfeits=sum(seat.forfeited for seat in results),
                mean_thinking_ms=round(thinking_us / max(1, questions)) / 1000,
                max_thinking_ms=max((seat.slowest_us for seat in results), default=0) / 1000,
                house=entry.house,
                author=entry.author,
                sha256=entry.sha256,
                best_rank=1 + bots_surely_above[bot],
                worst_rank=len(self._best_first) - bots_surely_below[bot],
                previous_rank=previous_ranks.get(bot),
            )
            rows.append(row)
        return rows

    def head_to_head(self) -> dict[str, dict[str, float]]:
        """Return, for each pair that has met, the share of games in which the first finished higher."""
        shares: dict[str, dict[str, float]] = {bot: {} for bot in self._best_first}
        for one, other in permutations(self._best_first, 2):
            meetings = self._meetings(one, other)
            if meetings:
                shares[one][other] = self._times_above[one, other] / meetings
        return shares

    def is_even(self) -> bool:
        """Say whether all bots have equally many games and, with two seats, all pairs met equally often."""
        game_counts = {len(results) for results in self._results.values()}
        if len(game_counts) > 1:
            return False
        if self._event.seats > 2:
            return True
        meeting_counts = {self._meetings(one, other) for one, other in combinations(self._best_first, 2)}
        return len(meeting_counts) <= 1

    def gap(self, one: str, other: str) -> Gap:
        """Return one bot's score minus another's, over the deals that both played."""
        first = self._estimates[one].samples
        second = self._estimates[other].samples
        return paired_gap(first, second, self._top_score, self._event.seats)

    def deals_to_settle(self, best_first: Sequence[str], deals_so_far: int) -> int | None:
        """Estimate how many more deals per table would tell the first two of these bots apart.

        Return None if they are already apart, or are tied. The estimate assumes that the gap between them
        stays as it is. The gap's margin of error shrinks with the square root of the number of deals.
        """
        if len(best_first) < 2:
            return None
        first = self._estimates[best_first[0]]
        second = self._estimates[best_first[1]]
        gap = abs(first.mean - second.mean)
        if not first.samples or not second.samples or told_apart(first, second) or gap < 1e-9:
            return None
        more_deals = deals_so_far * ((gap_error_margin(first, second) / gap) ** 2 - 1)
        return DEALS_PER_CYCLE * max(1, math.ceil(more_deals / DEALS_PER_CYCLE))

    def _are_apart(self, one: str, other: str) -> bool:
        if self._event.trial:
            return self.gap(one, other).is_clear
        return told_apart(self._estimates[one], self._estimates[other])

    def _meetings(self, one: str, other: str) -> float:
        return self._times_above[one, other] + self._times_above[other, one]

    def _ratings(self) -> dict[str, float]:
        wins = []
        for bot in self._entries:
            wins.append([self._times_above[bot, other] for other in self._entries])
        return dict(zip(self._entries, ratings(wins), strict=True))


def _results_by_deal(
    event: LegPlan, bots: Iterable[str], games: Iterable[GameSummary]
) -> dict[str, dict[int, list[SeatSummary]]]:
    """Group the results of these bots, first by bot and then by the cards that were dealt."""
    results: dict[str, dict[int, list[SeatSummary]]] = {bot: defaultdict(list) for bot in bots}
    for summary in games:
        cards = event.cards_id(summary.game)
        for seat in summary.seats:
            if seat.bot in results:
                results[seat.bot][cards].append(seat)
    return results


def _times_above(event: LegPlan, games: Sequence[GameSummary]) -> dict[tuple[str, str], float]:
    """Count how often the first bot of each pair finished above the second. A tie counts as half."""
    times_above: dict[tuple[str, str], float] = defaultdict(float)
    for results in _comparable_results(event, games):
        for (one, result), (other, other_result) in permutations(results.items(), 2):
            if result == other_result:
                times_above[one, other] += 0.5
            elif result > other_result:
                times_above[one, other] += 1
    return times_above


def _comparable_results(event: LegPlan, games: Sequence[GameSummary]) -> Iterator[dict[str, float]]:
    """Yield sets of results, by bot, that can be compared with each other. A higher number is better.

    Usually a set is the places in one game. A trial's candidates may never meet, so there a set is their
    scores with the same cards in the same seat.
    """
    if event.trial:
        for by_candidate in matching_games(event, games).values():
            yield {bot: result.seat.score for bot, result in by_candidate.items()}
    else:
        for summary in games:
            yield {seat.bot: -seat.place for seat in summary.seats}


def rank_among(score: float, scores: Iterable[float]) -> int:
    """Return 1, plus the number of scores that are higher than this one."""
    return 1 + sum(other > score for other in scores)


def mean_score(results: Collection[SeatSummary]) -> float:
    """Return the mean score of these results, or 0 if there are none."""
    # Scores are whole numbers and halves, so their sum is exact in any order.
    return sum(seat.score for seat in results) / max(1, len(results))
