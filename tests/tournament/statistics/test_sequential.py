import math
from collections import Counter
from itertools import repeat

import numpy as np
import pytest
from scipy.stats import binom

from referee.tournament.standings.statistics.sequential import (
    DEFAULT_ERROR,
    DEFAULT_MARGIN,
    DEFAULT_MAX_DEALS,
    SequentialTest,
    Verdict,
)
from tests.tournament.statistics.simulated import correlated, five_games, independent, opposed

every_shape = pytest.mark.parametrize("shape", [independent, correlated, opposed, five_games])
few_then_many_runs = pytest.mark.parametrize("runs", [100, pytest.param(1000, marks=pytest.mark.long)])


def finish(samples, **settings):
    """Feed samples to a new test, and return the test."""
    test = SequentialTest(**settings)
    for sample in samples:
        test.add(sample)
        if test.verdict:
            break
    return test


def simulate(shape, share, runs):
    """Run many tests on simulated samples, and sum up how they ended."""
    rng = np.random.default_rng(1)
    tests = [finish(shape(rng, share, DEFAULT_MAX_DEALS).tolist()) for _ in range(runs)]
    verdicts = Counter(test.verdict for test in tests)
    rates = ", ".join(f"{verdict} {verdicts[verdict] / runs:.1%}" for verdict in Verdict)
    print(
        f"\n{shape.__name__} {share}: {rates}; median {np.median([test.deals for test in tests]):.0f} deals"
    )
    return verdicts


@every_shape
@few_then_many_runs
def test_equal_bots_keep_to_the_error_rate(shape, runs):
    verdicts = simulate(shape, 0.5, runs)
    assert verdicts[Verdict.BETTER] + verdicts[Verdict.WORSE] <= binom.ppf(0.975, runs, DEFAULT_ERROR)
    assert verdicts[Verdict.SAME] > runs / 3


@every_shape
@few_then_many_runs
def test_a_true_56_percent_is_found(shape, runs):
    assert simulate(shape, 0.56, runs)[Verdict.BETTER] >= 0.9 * runs


@every_shape
@few_then_many_runs
def test_a_difference_of_the_margin_is_seldom_called_the_same(shape, runs):
    verdicts = simulate(shape, 0.5 + DEFAULT_MARGIN, runs)
    assert verdicts[Verdict.SAME] <= binom.ppf(0.975, runs, DEFAULT_ERROR / 2)


@pytest.mark.parametrize(
    ("sample", "verdict", "deals"), [(1, "better", 9), (0, "worse", 9), (0.5, "same", 93)]
)
def test_clear_cases_stop_soon(sample, verdict, deals):
    test = finish(repeat(sample))
    assert (test.verdict, test.deals, test.mean) == (verdict, deals, sample)


def test_the_cap_gives_undecided():
    test = finish([0, 1] * 50, max_deals=30)
    assert (test.verdict, test.deals) == (Verdict.UNDECIDED, 30)


def test_a_verdict_on_the_last_deal_beats_the_cap():
    assert finish(repeat(1), max_deals=9).verdict is Verdict.BETTER


def test_a_verdict_and_its_figures_stay():
    test = finish(repeat(1))
    before = (test.verdict, test.deals, test.mean, test.interval)
    for _ in range(100):
        test.add(0)
    assert (test.verdict, test.deals, test.mean, test.interval) == before


def test_before_the_first_deal_nothing_is_known():
    test = SequentialTest()
    assert (test.verdict, test.deals, test.mean, test.interval) == (None, 0, 0.5, (0, 1))


def test_the_interval_bears_out_the_verdict_and_swapping_the_bots_mirrors_it():
    rng = np.random.default_rng(2)
    seen = set()
    for share in np.linspace(0.3, 0.7, 60):
        samples = independent(rng, share, 200)
        test, swapped = (finish(side.tolist(), margin=0.1, max_deals=200) for side in (samples, 1 - samples))
        low, high = test.interval
        assert 0 <= low < test.mean < high <= 1
        assert (test.verdict is Verdict.BETTER) == (low >= 0.5) == (swapped.verdict is Verdict.WORSE)
        assert (test.verdict is Verdict.WORSE) == (high <= 0.5)
        assert (test.verdict is Verdict.SAME) == (0.4 <= low < 0.5 < high <= 0.6)
        assert swapped.interval == pytest.approx((1 - high, 1 - low))
        seen.add(test.verdict)
    assert seen == set(Verdict)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"margin": 0}, "margin"),
        ({"margin": 0.5}, "margin"),
        ({"margin": math.nan}, "margin"),
        ({"error": 0}, "error rate"),
        ({"error": 1}, "error rate"),
        ({"max_deals": 0}, "cap on deals"),
    ],
)
def test_senseless_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        SequentialTest(**settings)


@pytest.mark.parametrize("sample", [-0.1, 1.1, math.nan])
def test_a_sample_out_of_bounds_is_refused(sample):
    with pytest.raises(ValueError, match="between 0 and 1"):
        SequentialTest().add(sample)
