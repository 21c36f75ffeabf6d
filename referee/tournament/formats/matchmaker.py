"""Choosing a ladder's next match. Nothing here reads a clock or a file.

A match is chosen for one version, its *leader*, which must still want games:

1. A new version leads first, if its entrant is within their share of the time (see time_shares.py).
2. Otherwise the leader is the version whose entrant is furthest behind their share.

Its rivals are the versions with which it has spent the least time so far. So it meets many different ones,
and a slow one only rarely. A rival must be within its share too. With more than two seats, house bots fill
the seats that are left. With two, a rival that is over its share plays only if there is no other.

Ratings can be compared only between bots that games connect. So a leader that is not connected to the largest
group of bots gets a rival from that group.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

MATCH_SECONDS = 10.0
"""How long a match's games should last. Starting the bots' processes then costs little."""
# A bot is quick if its own part of a deal takes at most this long, and slow if it takes more than this.
_QUICK_DEAL_S = 4.0
_SLOW_DEAL_S = 30.0
# Differences between bots that take less than this for a deal do not matter in the choice of rivals.
_SHORT_DEAL_S = 1.0
_MIN_DEAL_S = 0.001

SharedDeals = Mapping[tuple[int, int], int]
"""How many deals each two versions have played together. The lower number comes first."""


@dataclass(frozen=True)
class Candidate:
    """A version that could play now."""

    version: int
    games: int
    """Its games that count, and those that it has in matches that have begun."""
    is_new: bool
    """Whether it is a new upload that has had few games."""
    deal_seconds: float | None
    """How long its own part of a deal takes, in all the rotations. None until it has played."""
    balance: float
    """How many seconds its entrant is behind their share. It is negative if they have had more."""

    @property
    def expected_deal_seconds(self) -> float:
        """How long its part of a deal takes, with a cautious guess for a version that has not played."""
        return MATCH_SECONDS if self.deal_seconds is None else self.deal_seconds

    @property
    def is_untried(self) -> bool:
        """Whether its speed is not known yet."""
        return self.deal_seconds is None

    @property
    def is_quick(self) -> bool:
        """Whether it is known that a match of such bots is short."""
        return self.expected_deal_seconds <= _QUICK_DEAL_S

    @property
    def is_slow(self) -> bool:
        """Whether even one of its deals makes a long match."""
        return self.expected_deal_seconds > _SLOW_DEAL_S

    @property
    def goes_first(self) -> bool:
        """Whether its matches go before all others."""
        return self.is_new and is_within_share(self.balance)


@dataclass(frozen=True)
class MatchTerms:
    """The limits on a ladder's matches."""

    seats: int
    ladder_games: int
    """A version wants games until it has this many."""
    max_deals: int


@dataclass(frozen=True)
class MatchChoice:
    """The next match of one ladder."""

    leader: Candidate
    versions: tuple[int, ...]
    """The versions at its table. House bots take any seats that are left."""
    deals: int


def choose_match(
    candidates: Sequence[Candidate], shared_deals: SharedDeals, terms: MatchTerms, random: Random
) -> MatchChoice | None:
    """Choose the next match. Return None if no version wants games, or if it has no rival."""
    shuffled = random.sample(candidates, len(candidates))  # This decides between equals.
    wanting = [candidate for candidate in shuffled if candidate.games < terms.ladder_games]
    if not wanting:
        return None
    leader = max(wanting, key=urgency)
    others = [candidate for candidate in shuffled if candidate is not leader]
    best_balance = max(candidate.balance for candidate in wanting)
    rivals = _choose_rivals(leader, others, shared_deals, terms, min(0.0, best_balance))
    if not rivals and terms.seats == 2:
        return None
    table = [leader, *rivals]
    versions = tuple(candidate.version for candidate in table)
    return MatchChoice(leader, versions, _choose_deals(leader, table, terms))


def is_within_share(balance: float) -> bool:
    """Say whether an entrant with this balance has had no more than their share, give or take one match."""
    return balance >= -MATCH_SECONDS


def urgency(leader: Candidate) -> tuple[bool, float, int]:
    """Return a key by which the version that should lead the next match is the greatest."""
    return leader.goes_first, leader.balance, -leader.games


def _choose_rivals(
    leader: Candidate,
    others: Sequence[Candidate],
    shared_deals: SharedDeals,
    terms: MatchTerms,
    fair_balance: float,
) -> list[Candidate]:
    """Choose the leader's rivals. An entrant with `fair_balance` has had exactly their share."""

    def time_together(rival: Candidate) -> float:
        """Return the rival's time in the leader's deals, after one more. It counts double if it is done."""
        pair = (min(leader.version, rival.version), max(leader.version, rival.version))
        seconds = (shared_deals.get(pair, 0) + 1) * max(_SHORT_DEAL_S, rival.expected_deal_seconds)
        return seconds if rival.games < terms.ladder_games else 2 * seconds

    def is_suitable(rival: Candidate) -> bool:
        deal_seconds = rival.expected_deal_seconds
        if leader.goes_first and rival.is_slow and not leader.is_slow:
            return False
        # Time is used a deal at a time, so bots of the same speed may be a deal apart.
        allowance = MATCH_SECONDS + min(deal_seconds, leader.deal_seconds or 0)
        return rival.balance >= fair_balance - allowance

    best_first = sorted(others, key=time_together)
    rivals = [rival for rival in best_first if is_suitable(rival)][: terms.seats - 1]
    if not rivals and terms.seats == 2:
        rivals = sorted(best_first, key=lambda rival: -rival.balance)[:1]

    group = _largest_group(shared_deals)
    if group.isdisjoint(candidate.version for candidate in [leader, *rivals]):
        # A new version need not wait for a slow rival now. It will be connected later.
        in_group = [rival for rival in best_first if rival.version in group]
        suitable = [rival for rival in in_group if is_suitable(rival)]
        links = suitable if suitable or leader.goes_first else in_group
        rivals = (links[:1] + rivals)[: terms.seats - 1]
    return rivals


def _largest_group(shared_deals: SharedDeals) -> set[int]:
    """Return the largest set of versions that games connect with each other."""
    rivals_by_version: dict[int, set[int]] = defaultdict(set)
    for (first, second), deals in shared_deals.items():
        if deals:
            rivals_by_version[first].add(second)
            rivals_by_version[second].add(first)
    largest: set[int] = set()
    ungrouped = set(rivals_by_version)
    while len(ungrouped) > len(largest):
        group: set[int] = set()
        reached = {min(ungrouped)}
        while reached:
            group |= reached
            reached = set().union(*(rivals_by_version[version] for version in reached)) - group
        ungrouped -= group
        largest = max(largest, group, key=len)
    return largest


def _choose_deals(leader: Candidate, table: Sequence[Candidate], terms: MatchTerms) -> int:
    """Return how many deals fill a match. A version's first matches are short, so that it is ranked soon."""
    deal_seconds = sum(candidate.expected_deal_seconds for candidate in table)
    deals_in_time = round(MATCH_SECONDS / max(deal_seconds, _MIN_DEAL_S))
    deals_wanted = math.ceil((terms.ladder_games - leader.games) / terms.seats)
    deals_so_far = leader.games // terms.seats
    return max(1, min(deals_in_time, deals_wanted, deals_so_far + 1, terms.max_deals))
