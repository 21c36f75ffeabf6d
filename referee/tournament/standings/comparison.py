"""The verdict of a comparison: is the new bot better than the old one?

A deal counts only when all its games have finished, and deals count in the order of their numbers. So nothing
here depends on which game finishes first.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from referee.bots.packages.names import without_number
from referee.common.text import listed
from referee.games.replay.summary import GameSummary
from referee.tournament.record.plan import ComparisonTerms, LegPlan
from referee.tournament.standings.pairing import CandidateResult, matching_games
from referee.tournament.standings.statistics.sequential import SequentialTest, Verdict

_DEALS_TO_GIVE_UP = 20
_WORST_SHOWN = 10


@dataclass
class BotTotals:
    """One bot's totals over the deals that count."""

    bot: str
    games: int = 0
    total: float = 0
    strikes: int = 0
    forfeits: int = 0

    @property
    def score(self) -> float:
        """The mean score per game."""
        return self.total / max(1, self.games)


@dataclass(frozen=True)
class WorseDeal:
    """A deal on which the new bot did worse than the old."""

    deal: int
    new: float
    old: float
    """The mean scores of the new bot and the old bot on this deal."""
    game: int
    """The game of this deal in which the new bot fell furthest behind the old one."""


class ComparisonTest:
    """Takes a comparison's games as they finish, and feeds whole deals to its sequential test."""

    reason = "the comparison was over"
    """Why the remaining games were not played. This is stored in the chain."""

    def __init__(self, plan: LegPlan, terms: ComparisonTerms) -> None:
        self.plan = plan
        self.test = SequentialTest(terms.margin, terms.error, plan.deals)
        self.new, self.old = plan.candidates
        self.games_per_deal = len(plan.tables) * plan.seats
        self.records = {"new": BotTotals(self.new), "old": BotTotals(self.old)}
        """The totals by role: "new", "old", and "field" for all the other bots together."""
        if plan.field_names:
            self.records["field"] = BotTotals(_field_label(plan))
        self._roles = {self.new: "new", self.old: "old"}
        self._has_pair_without_forfeit = False
        self._worse_deals: list[WorseDeal] = []
        self._waiting: dict[int, list[GameSummary]] = defaultdict(list)
        """The finished games that do not count yet, by deal."""

    @property
    def both_keep_forfeiting(self) -> bool:
        """Whether the comparison gives up because both bots keep forfeiting.

        Two such bots come out even, which says nothing about how well they play.
        """
        if self._has_pair_without_forfeit:
            return False
        if not self.records["new"].forfeits or not self.records["old"].forfeits:
            return False
        if self.test.verdict is None:
            return self.test.deals >= _DEALS_TO_GIVE_UP
        return self.test.verdict in (Verdict.SAME, Verdict.UNDECIDED)

    @property
    def verdict(self) -> Verdict | None:
        """The verdict. None if there is none yet, or if both bots keep forfeiting."""
        return None if self.both_keep_forfeiting else self.test.verdict

    @property
    def worst(self) -> list[WorseDeal]:
        """The few deals on which the new bot fell furthest behind the old one, worst first."""
        worst_first = sorted(self._worse_deals, key=lambda deal: deal.new - deal.old)
        return worst_first[:_WORST_SHOWN]

    def is_decided(self, table: Collection[str] = ()) -> bool:
        """Say whether play can stop. Unlike in a playoff, the answer is the same for every table."""
        return self.test.verdict is not None or self.both_keep_forfeiting

    def add(self, game: GameSummary) -> list[int]:
        """Take a finished game, and return the numbers of the games that start to count because of it.

        No game starts to count after the verdict.
        """
        self._waiting[game.game // self.games_per_deal].append(game)
        counted = []
        while not self.is_decided() and len(self._waiting[self.test.deals]) == self.games_per_deal:
            games = self._waiting.pop(self.test.deals)
            games.sort(key=lambda summary: summary.game)
            self._count_deal(games)
            counted += [summary.game for summary in games]
        return counted

    def _count_deal(self, games: Sequence[GameSummary]) -> None:
        """Add all the games of the next deal to the totals, and the new bot's share of them to the test."""
        self._add_to_totals(games)
        groups = matching_games(self.plan, games).values()
        pairs = [(group[self.new], group[self.old]) for group in groups]
        self._note_if_worse(pairs)
        wins = 0.0
        for new, old in pairs:
            if not new.seat.forfeited and not old.seat.forfeited:
                self._has_pair_without_forfeit = True
            if new.seat.score == old.seat.score:
                wins += 0.5
            elif new.seat.score > old.seat.score:
                wins += 1
        self.test.add(wins / len(pairs))

    def _add_to_totals(self, games: Sequence[GameSummary]) -> None:
        for summary in games:
            for seat in summary.seats:
                totals = self.records[self._roles.get(seat.bot, "field")]
                totals.games += 1
                totals.total += seat.score
                totals.strikes += seat.strikes
                totals.forfeits += seat.forfeited

    def _note_if_worse(self, pairs: Sequence[tuple[CandidateResult, CandidateResult]]) -> None:
        """Remember the next deal if the new bot scored less on it. Each pair is a new and an old result."""
        new_total = sum(new.seat.score for new, _ in pairs)
        old_total = sum(old.seat.score for _, old in pairs)
        if new_total >= old_total:
            return
        worst_result, _ = min(pairs, key=lambda pair: pair[0].seat.score - pair[1].seat.score)
        deal = WorseDeal(
            deal=self.test.deals,
            new=new_total / len(pairs),
            old=old_total / len(pairs),
            game=worst_result.game,
        )
        self._worse_deals.append(deal)


def _field_label(plan: LegPlan) -> str:
    """List the names of the bots in a comparison's field. Of several copies of a bot, name only the first."""
    names: dict[tuple[str, str], str] = {}
    for entry in plan.entries[2:]:
        names.setdefault((entry.sha256, without_number(entry.name)), entry.name)
    return listed(sorted(names.values()), 4)


def comparison_for(plan: LegPlan, games: Iterable[GameSummary]) -> ComparisonTest | None:
    """Return this plan's comparison with these games added, or None if it is not a comparison."""
    if plan.trial is None or plan.trial.comparison is None:
        return None
    comparison = ComparisonTest(plan, plan.trial.comparison)
    for game in games:
        comparison.add(game)
    return comparison
