"""Is the new bot better than the old one? The verdict that a comparison's games give.

Deals count whole and in their own order, so nothing here depends on which game finishes first.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from referee.bots.packages.names import unnumbered
from referee.common.text import listed
from referee.games.replay.summary import GameSummary
from referee.tournament.record.plan import ComparisonTerms, LegPlan
from referee.tournament.standings.pairing import like_games
from referee.tournament.standings.statistics.sequential import SequentialTest, Verdict

_DEALS_TO_GIVE_UP = 20
_WORST_SHOWN = 10


@dataclass
class Record:
    """One bot's totals over the deals that count."""

    bot: str
    games: int = 0
    total: float = 0
    strikes: int = 0
    forfeits: int = 0

    @property
    def score(self) -> float:
        return self.total / max(1, self.games)


@dataclass(frozen=True)
class Setback:
    """A deal on which the new bot did worse than the old."""

    deal: int
    new: float
    old: float
    """Their mean scores on it."""
    game: int
    """The new bot's worst of it, beside the old one's."""


class ComparisonTest:
    reason = "the comparison was over"

    def __init__(self, plan: LegPlan, terms: ComparisonTerms) -> None:
        self.plan, self.test = plan, SequentialTest(terms.margin, terms.error, plan.deals)
        self.new, self.old = plan.candidates
        self.games_a_deal = len(plan.tables) * plan.seats
        self.records = {"new": Record(self.new), "old": Record(self.old)}
        """By role. The field's is that of its bots together."""
        if field := plan.entries[2:]:
            unlike = {(entry.sha256, unnumbered(entry.name)): entry.name for entry in reversed(field)}
            self.records["field"] = Record(listed(sorted(unlike.values()), 4))
        self._whole_pairs = 0
        self._setbacks: list[Setback] = []
        self._waiting: dict[int, list[GameSummary]] = defaultdict(list)

    @property
    def is_futile(self) -> bool:
        """Two bots that both keep forfeiting come out even, which says nothing of their play."""
        verdict = self.test.verdict
        is_due = verdict in (Verdict.SAME, Verdict.UNDECIDED) or (
            verdict is None and self.test.deals >= _DEALS_TO_GIVE_UP
        )
        return (
            is_due and not self._whole_pairs and all(self.records[role].forfeits for role in ("new", "old"))
        )

    @property
    def verdict(self) -> Verdict | None:
        return None if self.is_futile else self.test.verdict

    @property
    def worst(self) -> list[Setback]:
        return sorted(self._setbacks, key=lambda setback: setback.new - setback.old)[:_WORST_SHOWN]

    def is_decided(self, table: Collection[str] = ()) -> bool:
        return self.test.verdict is not None or self.is_futile

    def add(self, game: GameSummary) -> list[int]:
        """Take a finished game. Gives the games that count from now on, which end with the verdict."""
        self._waiting[game.game // self.games_a_deal].append(game)
        counted = []
        while not self.is_decided() and len(self._waiting[self.test.deals]) == self.games_a_deal:
            games = sorted(self._waiting.pop(self.test.deals), key=lambda game: game.game)
            self.test.add(self._count(games))
            counted += [game.game for game in games]
        return counted

    def _count(self, games: Sequence[GameSummary]) -> float:
        """Add one deal's games to the records, and give the new bot's share of it."""
        for seat in (seat for game in games for seat in game.seats):
            record = self.records[{self.new: "new", self.old: "old"}.get(seat.bot, "field")]
            record.games += 1
            record.total += seat.score
            record.strikes += seat.strikes
            record.forfeits += seat.forfeited
        pairs = [(*like[self.new], like[self.old][1]) for like in like_games(self.plan, games).values()]
        self._whole_pairs += sum(not (new.forfeited or old.forfeited) for _, new, old in pairs)
        ours, theirs = sum(new.score for _, new, _ in pairs), sum(old.score for _, _, old in pairs)
        if ours < theirs:
            game = min(pairs, key=lambda pair: pair[1].score - pair[2].score)[0]
            self._setbacks.append(Setback(self.test.deals, ours / len(pairs), theirs / len(pairs), game))
        return sum(0.5 if new.score == old.score else new.score > old.score for _, new, old in pairs) / len(
            pairs
        )


def comparison_in(plan: LegPlan, games: Iterable[GameSummary]) -> ComparisonTest | None:
    if plan.trial is None or plan.trial.comparison is None:
        return None
    comparison = ComparisonTest(plan, plan.trial.comparison)
    for game in games:
        comparison.add(game)
    return comparison
