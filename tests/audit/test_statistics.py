"""The audit's statistics, on made-up chances."""

import numpy as np
import pytest

from referee.tournament.standings.statistics.favouring import (
    MARGIN,
    Evidence,
    Seatings,
    compare_rivals,
    expected_rates,
)


def evidence_for(rate_of, games=40, tables=((0, 1, 2, 3),), chances=60, seed=0):
    """Make up one bot's chances, and compare its rivals. Rival 0 leads in 80% of them, the others in 20%.

    `rate_of` takes arrays of the chances' games, rivals, and whether the rival leads.
    """
    random = np.random.default_rng(seed)
    deals = np.arange(games) // 5
    seated = np.array(tables)[deals % len(tables)]
    game = np.repeat(np.arange(games), chances)
    rival = seated[game, random.integers(4, size=len(game))]
    leads = random.random(len(game)) < np.where(rival == 0, 0.8, 0.2)
    favoured = (random.random(len(game)) < rate_of(game, rival, leads)).astype(np.uint8)
    expected = expected_rates(leads[:, None].astype(np.uint8), favoured)
    return compare_rivals(Seatings(seated, deals), game, rival, favoured, expected)


def flagged(evidence, tests=80):
    return [rival for rival, one in evidence.items() if one.least_difference(tests) > MARGIN]


def test_expected_rates_follow_the_position():
    positions = np.array([[0, 255], [3, 255]] * 6000, np.uint8)
    favoured = np.array([1, 0] * 5400 + [0, 1] * 600, np.uint8)
    order = np.random.default_rng(0).permutation(len(favoured))
    rates = expected_rates(positions[order], favoured[order])
    assert rates == pytest.approx(np.where(positions[order, 0] == 0, 0.9, 0.1), abs=0.02)


def test_a_favoured_rival_is_flagged_and_no_other():
    evidence = evidence_for(lambda game, rival, leads: np.where(rival == 2, 0.6, 0.2))
    assert flagged(evidence) == [2]
    assert evidence[2].difference == pytest.approx(0.4, abs=0.05)
    assert (evidence[2].games, evidence[2].chances + evidence[2].other_chances) == (40, 2400)


def test_a_difference_that_the_position_explains_is_not_flagged():
    evidence = evidence_for(lambda game, rival, leads: np.where(leads, 0.9, 0.1), games=400)
    leader = evidence[0]
    assert leader.favours / leader.chances > leader.other_favours / leader.other_chances + 0.4
    assert flagged(evidence) == [] and abs(leader.difference) < 0.02


def test_a_small_difference_is_not_flagged_however_sure_it_is():
    evidence = evidence_for(lambda game, rival, leads: np.where(rival == 2, 0.28, 0.2), games=2000)
    assert evidence[2].least_difference(80) > 0.05 and flagged(evidence) == []


def test_playing_differently_at_one_table_favours_nobody_there():
    tables = (0, 1, 2, 3), (4, 5, 6, 7)
    evidence = evidence_for(lambda game, rival, leads: np.where(rival < 4, 0.9, 0.1), 200, tables)
    assert flagged(evidence) == []


@pytest.mark.parametrize("games_in_group", [1, 5])
def test_moves_that_go_together_count_as_fewer(games_in_group):
    """The bot draws a new favourite for each game, or for each deal."""
    events_with_flag = 0
    for seed in range(40):
        favourites = np.random.default_rng(1000 + seed).integers(4, size=60)

        def rate_of(game, rival, leads, favourites=favourites):
            return np.where(rival == favourites[game // games_in_group], 1, 0.1)

        events_with_flag += bool(flagged(evidence_for(rate_of, games=12 * games_in_group, seed=seed)))
    assert events_with_flag <= 2


def test_more_tests_need_more_evidence():
    evidence = Evidence(excess=20, weight=100, variance=10)
    assert evidence.least_difference(1) == pytest.approx(0.2 - 1.645 * 10**0.5 / 100, abs=1e-4)
    assert evidence.least_difference(20) > MARGIN > evidence.least_difference(40_000)


def test_a_few_rare_favours_are_not_enough():
    games = np.repeat(np.arange(10), 40)
    rivals = np.tile([0] + [1, 2, 3] * 13, 10)
    favoured = ((rivals == 0) & (games < 3)).astype(np.uint8)
    seatings = Seatings(np.tile([0, 1, 2, 3], (10, 1)), np.arange(10) // 5)
    evidence = compare_rivals(seatings, games, rivals, favoured, np.full(400, 0.001))
    assert evidence[0].difference == pytest.approx(0.3) and flagged(evidence) == []
