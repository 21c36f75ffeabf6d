"""Tests each ordered pair of bots for each kind of favour, and describes the pairs that are flagged.

A pair is two bots' names. It is tested on the games of all their versions together, so that a new upload does
not lose the evidence. Each two versions are also tested alone, so that many honest games of an old version do
not hide a new one. House bots are in no pair, but they count among a bot's other rivals.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from referee.tournament.standings.audit.findings import Example, Favour, FlaggedPair
from referee.tournament.standings.audit.histories import Histories
from referee.tournament.standings.statistics.favouring import (
    MARGIN,
    Evidence,
    compare_rivals,
    expected_rates,
)

MIN_SHARED_GAMES = 10
_MIN_CHANCES = 10
_EXAMPLES = 3

_VersionPair = tuple[int, int]


@dataclass(frozen=True)
class _Test:
    """The test of one pair for one kind of favour, on the games of these pairs of versions."""

    helper: str
    helped: str
    kind: str
    version_pairs: list[_VersionPair]
    evidence: Evidence
    covers_all_versions: bool

    @property
    def has_enough_games(self) -> bool:
        """Whether the pair met often enough for this test."""
        evidence = self.evidence
        has_enough_chances = min(evidence.chances, evidence.other_chances) >= _MIN_CHANCES
        return evidence.games >= MIN_SHARED_GAMES and has_enough_chances and evidence.weight > 0


class Auditor:
    """Makes all the tests on some games."""

    def __init__(self, histories: Histories) -> None:
        self._histories = histories
        self.tests = [test for test in self._all_tests() if test.has_enough_games]

    @property
    def pairs_met(self) -> int:
        """How many ordered pairs shared a game."""
        entered = {version.name for version in self._histories.versions if not version.house}
        count = 0
        for name in entered:
            met = set().union(*self._histories.scores[name])
            count += len(met & entered) - 1
        return count

    @property
    def pairs_tested(self) -> int:
        """How many ordered pairs had at least one test."""
        return len({(test.helper, test.helped) for test in self.tests})

    def flagged_pairs(self) -> list[FlaggedPair]:
        """List the pairs that are flagged, with the clearest first."""
        flagged = [test for test in self.tests if self._least_difference(test) > MARGIN]
        flagged.sort(key=self._least_difference, reverse=True)
        clearest: defaultdict[tuple[str, str], dict[str, _Test]] = defaultdict(dict)
        for test in flagged:
            clearest[test.helper, test.helped].setdefault(test.kind, test)
        pairs = []
        for (helper, helped), by_kind in clearest.items():
            favours = [self._describe_favour(test) for test in by_kind.values()]
            pairs.append(self._describe_pair(helper, helped, favours))
        return pairs

    def _least_difference(self, test: _Test) -> float:
        return test.evidence.least_difference(len(self.tests))

    def _all_tests(self) -> Iterator[_Test]:
        versions = self._histories.versions
        by_names: defaultdict[tuple[str, str, str], dict[_VersionPair, Evidence]] = defaultdict(dict)
        for helper, helped, kind, evidence in self._evidence_by_version():
            by_names[versions[helper].name, versions[helped].name, kind][helper, helped] = evidence
        for (helper_name, helped_name, kind), parts in by_names.items():
            total = sum(parts.values(), Evidence())
            yield _Test(helper_name, helped_name, kind, list(parts), total, covers_all_versions=True)
            if len(parts) > 1:
                for pair, evidence in parts.items():
                    yield _Test(helper_name, helped_name, kind, [pair], evidence, covers_all_versions=False)

    def _evidence_by_version(self) -> Iterator[tuple[int, int, str, Evidence]]:
        """Yield the evidence for each helping version, helped version and kind of favour."""
        versions = self._histories.versions
        for helper, history in enumerate(self._histories.by_version):
            if versions[helper].house:
                continue
            seatings = history.seatings()
            for kind, chances in history.chances.items():
                games, _, rivals, favoured, positions = chances.columns()
                expected = expected_rates(positions, favoured)
                for helped, evidence in compare_rivals(seatings, games, rivals, favoured, expected).items():
                    if not versions[helped].house:
                        yield helper, helped, kind, evidence

    def _describe_favour(self, test: _Test) -> Favour:
        versions = self._histories.versions
        helper, helped = test.version_pairs[0]
        evidence = test.evidence
        return Favour(
            kind=test.kind,
            helper_version=None if test.covers_all_versions else versions[helper].sha256,
            helped_version=None if test.covers_all_versions else versions[helped].sha256,
            games=evidence.games,
            chances=evidence.chances,
            favours=evidence.favours,
            other_chances=evidence.other_chances,
            other_favours=evidence.other_favours,
            difference=round(evidence.difference, 4),
            difference_low=round(self._least_difference(test), 4),
            examples=self._examples(test),
        )

    def _examples(self, test: _Test) -> list[Example]:
        """Choose the favours that the helper's positions explain least, each from a different game."""
        candidates = []
        for helper, helped in test.version_pairs:
            history = self._histories.by_version[helper]
            games, moves, rivals, favoured, positions = history.chances[test.kind].columns()
            expected = expected_rates(positions, favoured)
            for row in np.flatnonzero((rivals == helped) & (favoured == 1)):
                candidates.append((float(expected[row]), history.games[games[row]], int(moves[row])))
        by_game: dict[int, Example] = {}
        for _, game, move in sorted(candidates):
            by_game.setdefault(game, Example(game, move))
        return list(by_game.values())[:_EXAMPLES]

    def _describe_pair(self, helper: str, helped: str, favours: list[Favour]) -> FlaggedPair:
        with_helper = []
        without_helper = []
        others = []
        for scores in self._histories.scores[helped]:
            if helper in scores:
                with_helper.append(scores[helped])
                others += [score for name, score in scores.items() if name not in (helper, helped)]
            else:
                without_helper.append(scores[helped])
        return FlaggedPair(
            helper=helper,
            helped=helped,
            games_with=len(with_helper),
            score_with=round(fmean(with_helper), 4),
            others_score=round(fmean(others), 4),
            games_without=len(without_helper),
            score_without=round(fmean(without_helper), 4) if without_helper else None,
            favours=favours,
        )
