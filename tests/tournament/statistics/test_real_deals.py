"""The standings' method, on events that are drawn from real deals of Pits."""

import numpy as np
import pytest
from scipy.stats import t

from referee.tournament.standings.statistics.intervals import Estimate, told_apart, tosses_per_deal
from tests.tournament.statistics import real_deals

RUNS = 4000
BOTS = {"lookahead": 0, "greedy": 1, "random": 4}


def test_the_stored_deals_are_what_the_bots_play():
    assert real_deals.one_deal(7).tolist() == real_deals.scores()[7].ravel().tolist()


@pytest.mark.parametrize("forfeits", [0, 1 / 20])
@pytest.mark.parametrize("deals", [4, 8, 20])
def test_coverage_width_and_who_is_told_apart(deals, forfeits):
    chance, scores = np.random.default_rng(1), real_deals.scores()
    true = scores.mean((0, 2)) * (1 - forfeits)
    true[1:4] = true[1:4].mean()
    games = scores[chance.integers(len(scores), size=(RUNS, deals))]
    # The three greedy bots are equal, though their means over these deals differ a little.
    shuffled = chance.permuted(np.tile([1, 2, 3], (RUNS, deals, 1)), axis=2)
    games[:, :, 1:4] = np.take_along_axis(games, shuffled[..., None], 2)
    samples = (games * (chance.random(games.shape) >= forfeits)).mean(3)
    estimates = {
        bot: [
            Estimate(dict(enumerate(run)), 20, tosses_per_deal(5, 20)) for run in samples[:, :, bot].tolist()
        ]
        for bot in (0, 1, 2, 4)
    }
    told, parted = (np.mean(list(map(told_apart, estimates[1], estimates[other]))) for other in (0, 2))
    print(f"\n{deals} deals, forfeits {forfeits:.0%}: gap told {told:.1%}, equals parted {parted:.1%}")
    assert parted <= 0.06 and (told >= 0.7 or deals < 8)
    for name, bot in BOTS.items():
        coverage = np.mean([found.low <= true[bot] <= found.high for found in estimates[bot]])
        arm = np.mean([found.high - found.low for found in estimates[bot]]) / 2
        students = t.ppf(0.975, deals - 1) * samples[:, :, bot].std(1, ddof=1).mean() / deals**0.5
        print(f"  {name}: covers {coverage:.1%}, ±{arm:.2f}, {arm / students:.2f} of Student's")
        assert coverage >= 0.92 and arm <= 1.3 * students
