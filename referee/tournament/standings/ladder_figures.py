"""The figures of a ladder's standings, worked out from its running totals.

The process that plays the ladder stores them, and everyone else reads what it has stored.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from pitspit_sdk.games.catalog import GAMES
from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.standings.ladder_totals import LadderTotals, Ranks, VersionTotals
from referee.tournament.standings.playoff import PlayoffResult, deciding_playoff
from referee.tournament.standings.scoreboard import Standing, rank_among
from referee.tournament.standings.statistics.intervals import (
    Interval,
    told_apart_without_samples,
    tosses_per_deal,
)
from referee.tournament.standings.statistics.version_ratings import version_ratings

# A version with fewer games than this is provisional.
GAMES_TO_BE_ESTABLISHED = 30
_PAIR_COLUMNS = 5

PairTable = NDArray[np.float64]
"""A row for each pair of versions: their numbers, and then the fields of `PairTotals`."""


@dataclass(frozen=True)
class LadderStanding(Standing):
    """The row of a bot's current version on a ladder."""

    rating_low: float
    rating_high: float
    provisional: bool
    ladder_rank: int

    @property
    def rank_for_place(self) -> int:
        """The rank that decides its place, unless a playoff does."""
        return self.ladder_rank


@dataclass(frozen=True)
class VersionRating:
    """The rating of one version, which may be an old one."""

    games: int
    rating: float
    rating_low: float
    rating_high: float

    @property
    def provisional(self) -> bool:
        """Whether it has too few games to be trusted."""
        return self.games < GAMES_TO_BE_ESTABLISHED


@dataclass(frozen=True)
class LadderFigures:
    """Everything in a ladder's standings that depends on its games."""

    links: int
    matches: int
    """These two say how many chain links and ended matches the figures cover."""
    games: int
    games_scheduled: int
    questions: int
    overloaded_games: int
    uncounted: dict[Uncounted, int]
    disqualified_games: dict[str, int]
    rows: list[LadderStanding]
    """One row for each current version, with the best score first."""
    head_to_head: dict[str, dict[str, float]]
    clear_leads: list[tuple[str, str]]
    playoff: PlayoffResult | None
    versions: list[VersionRating]
    """By the version's number."""


def pair_table(rows: Iterable[Sequence[float]]) -> PairTable:
    """Build the table from its rows, without holding them all as Python objects."""
    return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, _PAIR_COLUMNS)


def pairs_of(totals: LadderTotals) -> PairTable:
    """Build the table of the pairs in these totals that have a deal."""
    rows = [(*versions, pair.deals, pair.wins, pair.squared_wins) for versions, pair in totals.pairs.items()]
    return pair_table(row for row in sorted(rows) if row[2])


def compute_figures(
    record: EventRecord,
    totals: LadderTotals,
    pairs: PairTable,
    ranks_by_leg: Mapping[int, Ranks],
    playoff_games: Iterable[GameSummary],
) -> LadderFigures:
    """Work out a ladder's figures. The pairs are given apart from `totals`, because there are so many."""
    versions = _rate_versions(record, totals, pairs)
    board = _Board(record, totals, pairs)
    previous_ranks = ranks_by_leg.get(len(record.all_legs) - 1, {})
    rows = board.rows(versions, previous_ranks)
    entrant_ranks = {}
    for row in rows:
        if row.games and not row.house and not record.known[row.bot].opponent:
            entrant_ranks[row.bot] = row.rank
    disqualified_games = dict.fromkeys(record.disqualified, 0)
    for version, entry in enumerate(record.versions):
        if entry.name in disqualified_games:
            disqualified_games[entry.name] += totals.versions[version].disqualified_games
    return LadderFigures(
        links=len(record.chain.links),
        matches=totals.counts["matches"],
        games=totals.counts["games"],
        games_scheduled=totals.counts["games"],
        questions=totals.counts["questions"],
        overloaded_games=totals.counts["overloaded"],
        uncounted={reason: totals.counts[reason] for reason in Uncounted},
        disqualified_games=disqualified_games,
        rows=rows,
        head_to_head=board.head_to_head(),
        clear_leads=board.clear_leads,
        playoff=deciding_playoff(record, entrant_ranks, playoff_games),
        versions=versions,
    )


def _rate_versions(record: EventRecord, totals: LadderTotals, pairs: PairTable) -> list[VersionRating]:
    """Rate every version. One with no games gets a rating of 0, so it does not move the mean."""
    centre = [version for version in record.current_versions if totals.versions[version].games]
    ratings = version_ratings(pairs, len(record.versions), centre, record.event.seats)
    rated = []
    for version, (rating, low, high) in enumerate(ratings):
        games = totals.versions[version].games
        shift = 0 if games else rating
        # Adding 0.0 turns -0.0 into 0.0.
        rounded = [round(value - shift, 1) + 0.0 for value in (rating, low, high)]
        rated.append(VersionRating(games, *rounded))
    return rated


class _Board:
    """The scores of the current versions, and their results against each other."""

    def __init__(self, record: EventRecord, totals: LadderTotals, pairs: PairTable) -> None:
        settings = record.event.settings
        self._seats = record.event.seats
        self._top_score = GAMES[settings.game].top_score(settings.rules)
        self._entries = record.current_versions
        self._totals = {version: totals.versions[version] for version in self._entries}
        self._scores = {version: self._score_interval(own) for version, own in self._totals.items()}
        self._best_first = sorted(
            self._entries, key=lambda version: (-self._scores[version].mean, self._name(version))
        )
        self._shared_deals: Counter[tuple[int, int]] = Counter()
        self._wins: dict[tuple[int, int], float] = {}
        are_both_current = np.isin(pairs[:, :2], list(self._entries)).all(axis=1)
        for first, second, deals, wins, _ in pairs[are_both_current].tolist():
            pair = (int(first), int(second))
            self._shared_deals[pair] = int(deals)
            self._shared_deals[pair[::-1]] = int(deals)
            self._wins[pair] = wins
            self._wins[pair[::-1]] = deals * self._seats - wins
        self.clear_leads = [
            (self._name(one), self._name(other))
            for one, other in combinations(self._best_first, 2)
            if self._are_apart(one, other)
        ]

    def rows(self, versions: Sequence[VersionRating], previous_ranks: Ranks) -> list[LadderStanding]:
        """Build the row of each current version, with the best score first."""
        bots_surely_below = Counter(leader for leader, _ in self.clear_leads)
        bots_surely_above = Counter(trailer for _, trailer in self.clear_leads)
        clear_of_next = {one: self._are_apart(one, other) for one, other in pairwise(self._best_first)}
        all_scores = [score.mean for score in self._scores.values()]
        rows = []
        for version in self._best_first:
            entry = self._entries[version]
            totals = self._totals[version]
            score = self._scores[version]
            rating = versions[version]
            row = LadderStanding(
                bot=entry.name,
                rank=rank_among(score.mean, all_scores),
                games=totals.games,
                score=score.mean,
                low=score.low,
                high=score.high,
                clear_of_next=clear_of_next.get(version),
                rating=rating.rating,
                strikes=totals.strikes,
                forfeits=totals.forfeits,
                mean_thinking_ms=round(totals.thinking_us / max(1, totals.questions)) / 1000,
                max_thinking_ms=totals.slowest_us / 1000,
                house=entry.house,
                author=entry.author,
                sha256=entry.sha256,
                best_rank=1 + bots_surely_above[entry.name],
                worst_rank=len(self._best_first) - bots_surely_below[entry.name],
                previous_rank=previous_ranks.get(entry.name),
                rating_low=rating.rating_low,
                rating_high=rating.rating_high,
                provisional=rating.provisional,
                ladder_rank=0,
            )
            rows.append(row)
        return _with_ladder_ranks(rows)

    def head_to_head(self) -> dict[str, dict[str, float]]:
        """Return, for each pair that has met, the share of games in which the first finished higher."""
        shares: dict[str, dict[str, float]] = {}
        for one in self._best_first:
            own_shares = {}
            for other in self._best_first:
                games = self._shared_deals[one, other] * self._seats
                if games:
                    own_shares[self._name(other)] = self._wins[one, other] / games
            shares[self._name(one)] = own_shares
        return shares

    def _score_interval(self, totals: VersionTotals) -> Interval:
        """Estimate a version's mean score. A sample is its mean score in one deal."""
        deals = totals.games // self._seats
        mean = totals.score / max(1, totals.games)
        squared_deviations = max(0.0, totals.squared_score / self._seats**2 - deals * mean**2)
        tosses = tosses_per_deal(self._seats, self._top_score)
        return Interval(deals, mean, squared_deviations, self._top_score, tosses)

    def _are_apart(self, one: int, other: int) -> bool:
        return told_apart_without_samples(
            self._scores[one], self._scores[other], self._shared_deals[one, other]
        )

    def _name(self, version: int) -> str:
        return self._entries[version].name


def _with_ladder_ranks(rows: Sequence[LadderStanding]) -> list[LadderStanding]:
    """Rank the rows by rating: first the established ones, then the provisional, then those with no game."""
    keys = [(row.games > 0, not row.provisional, row.rating) for row in rows]
    ranked = []
    for row, key in zip(rows, keys, strict=True):
        ranked.append(replace(row, ladder_rank=1 + sum(other > key for other in keys)))
    return ranked
