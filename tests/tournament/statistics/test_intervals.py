import math

import numpy as np
import pytest
from scipy.stats import binom, binomtest

from referee.tournament.standings.statistics import intervals
from referee.tournament.standings.statistics.intervals import Estimate, tosses_per_deal
from tests.tournament.statistics.simulated import correlated, independent, opposed, points

RUNS = 1000
SPIT = [(shape, share, 1) for shape in (independent, correlated, opposed) for share in (0.5, 0.65, 0.9)]
PITS = [(points, share, 20) for share in (0.05, 0.3, 0.5, 0.65, 0.9)]


def estimate(samples, most):
    """Estimate a mean score: for Spit if the top score is 1, and otherwise for Pits."""
    return Estimate(samples, most, tosses_per_deal(2 if most == 1 else 5, most))


def interval(samples, most):
    """Return the ends of the interval for a list of samples."""
    found = estimate(dict(enumerate(samples)), most)
    return found.low, found.high


def told_apart(first, second, most):
    """Say whether two bots are told apart, given their samples by deal."""
    return intervals.told_apart(estimate(first, most), estimate(second, most))


def simulate(shape, share, most, deals):
    """Simulate many runs. Return their samples, and the low and high ends of their intervals."""
    samples = shape(np.random.default_rng(1), share, (RUNS, deals)) * most
    low, high = np.array([interval(run, most) for run in samples.tolist()]).T
    return samples, low, high


@pytest.mark.parametrize("deals", [4, 20, 200])
@pytest.mark.parametrize(("shape", "share", "most"), SPIT + PITS)
def test_coverage_and_width(shape, share, most, deals):
    samples, low, high = simulate(shape, share, most, deals)
    coverage = np.mean((low <= share * most) & (share * most <= high))
    width = np.mean(high - low)
    normal_width = np.mean(2 * 1.96 * samples.std(axis=1, ddof=1) / math.sqrt(deals))
    print(
        f"\n{shape.__name__} {share}, {deals} deals: "
        f"covers {coverage:.1%}, width {width:.3f}, {width / normal_width:.2f} of normal"
    )
    assert coverage >= 0.92
    if deals == 200:
        assert width <= 1.3 * normal_width


def test_the_weak_spot_of_rare_wins_among_even_deals():
    low, high = np.array([interval([1] * won + [0.5] * (200 - won), 1) for won in range(201)]).T
    worst = min(
        binom.pmf(range(201), 200, 2 * share - 1)[(low <= share) & (share <= high)].sum()
        for share in np.linspace(0.5, 0.6, 1001)
    )
    print(f"\nrare wins among even deals: covers at worst {worst:.1%}")
    assert worst >= 0.85


@pytest.mark.parametrize("most", [1, 6, 20])
@pytest.mark.parametrize("deals", [1, 2, 7, 10_000])
@pytest.mark.parametrize("share", [0, 1e-9, 0.1, 0.5, 1 - 1e-9, 1])
def test_equal_samples_give_a_proper_interval(share, deals, most):
    low, high = interval([share * most] * deals, most)
    assert 0 <= low <= share * most <= high <= most
    assert low < high


@pytest.mark.parametrize(("wins", "deals"), [(0, 1), (4, 4), (3, 20), (130, 200)])
def test_wins_and_losses_alone_give_the_exact_binomial_interval(wins, deals):
    exact = binomtest(wins, deals).proportion_ci()
    assert interval([1] * wins + [0] * (deals - wins), 1) == pytest.approx(tuple(exact))


def test_no_samples_rule_nothing_out():
    assert interval([], 20) == (0, 20)
    assert not told_apart({}, dict.fromkeys(range(50), 1), 1)


def test_order_changes_no_bit():
    rng = np.random.default_rng(2)
    samples = rng.uniform(0, 20, 301)
    assert len({interval(rng.permutation(samples).tolist(), 20) for _ in range(50)}) == 1


@pytest.mark.parametrize("sample", [-0.1, 1.1, math.nan, math.inf])
def test_a_sample_out_of_bounds_is_refused(sample):
    with pytest.raises(ValueError, match="between 0 and 1"):
        interval([0.5, sample], 1)


@pytest.mark.parametrize("most", [0, -1, math.nan, math.inf])
def test_a_senseless_bound_is_refused(most):
    with pytest.raises(ValueError, match="positive and finite"):
        interval([0], most)


def rate_told_apart(ours, theirs, most, unshared=0):
    """The share of runs (rows) told apart, when `unshared` of each bot's deals are not the other's."""
    return np.mean(
        [
            told_apart(dict(enumerate(first)), dict(enumerate(second, unshared)), most)
            for first, second in zip((ours * most).tolist(), (theirs * most).tolist(), strict=True)
        ]
    )


@pytest.mark.parametrize("deals", [4, 20, 200])
@pytest.mark.parametrize("shared", [0, 0.5, 1])
@pytest.mark.parametrize("shape", [independent, correlated, opposed])
def test_equal_rivals_are_seldom_told_apart(shape, shared, deals):
    unshared = round(deals * (1 - shared))
    samples = shape(np.random.default_rng(3), 0.5, (RUNS, deals + unshared))
    rate = rate_told_apart(samples[:, :deals], 1 - samples[:, unshared:], 1, unshared)
    print(f"\n{shape.__name__}, {deals} deals, {shared:.0%} shared: equal bots told apart {rate:.1%}")
    assert rate <= 0.05 + 2 * math.sqrt(0.05 * 0.95 / RUNS)


@pytest.mark.parametrize(
    ("deals", "gap", "least", "most"), [(20, 0, 0, 0.05), (20, 2, 0.8, 1), (200, 0.5, 0.9, 1)]
)
def test_a_gap_in_pits_is_found_when_it_is_there(deals, gap, least, most):
    rng = np.random.default_rng(4)
    rate = rate_told_apart(points(rng, 0.3, (RUNS, deals)), points(rng, 0.3 + gap / 20, (RUNS, deals)), 20)
    print(f"\npoints, {deals} deals: a gap of {gap} told apart {rate:.1%}")
    assert least <= rate <= most


def test_shared_luck_cancels():
    ours = {deal: 0.1 + 0.7 * (deal % 2) for deal in range(100)}
    theirs = {deal: sample + 0.05 for deal, sample in ours.items()}
    assert told_apart(ours, theirs, 1)
    assert not told_apart(ours, {deal + 100: sample for deal, sample in theirs.items()}, 1)


@pytest.mark.parametrize(("deals", "expected"), [(1, False), (5, False), (6, True)])
def test_a_clean_sweep_counts_when_a_sign_test_says_so(deals, expected):
    assert told_apart(dict.fromkeys(range(deals), 1), dict.fromkeys(range(deals), 0), 1) is expected


def test_told_apart_is_symmetric_and_agrees_with_intervals_that_do_not_overlap():
    rng = np.random.default_rng(5)
    separate = 0
    for _ in range(500):
        ours, theirs = (independent(rng, rng.random(), rng.integers(1, 30)).tolist() for _ in range(2))
        first, second = dict(enumerate(ours)), dict(enumerate(theirs, rng.integers(10)))
        assert told_apart(first, second, 1) == told_apart(second, first, 1)
        if interval(ours, 1)[1] < interval(theirs, 1)[0]:
            separate += 1
            assert told_apart(first, second, 1)
    assert separate > 20
