import math

import numpy as np
import pytest

from referee.tournament.standings.statistics.ratings import ratings


def expected_wins(elo, games):
    """Return the table of wins that bots with these ratings would get on average."""
    return games / (1 + 10 ** (-np.subtract.outer(elo, elo) / 400))


def test_odds_of_ten_to_one_are_400_points():
    assert ratings([[0, 100_000], [10_000, 0]]) == pytest.approx([200, -200], abs=0.1)


@pytest.mark.parametrize("bots", [3, 20, 128])
def test_true_ratings_are_recovered_from_an_uneven_schedule(bots):
    rng = np.random.default_rng(1)
    elo = rng.normal(0, 200, bots)
    games = rng.integers(1000, 100_000, (bots, bots))
    assert ratings(expected_wins(elo, games + games.T).tolist()) == pytest.approx(elo - elo.mean(), abs=0.1)


@pytest.mark.parametrize("games", [1, 100, 1_000_000])
@pytest.mark.parametrize("bots", [2, 5, 128])
def test_a_strict_pecking_order_is_finite_ordered_and_symmetric(bots, games):
    elo = ratings(np.triu(np.full((bots, bots), games), 1).tolist())
    assert all(map(math.isfinite, elo))
    assert (np.diff(elo) < 0).all()
    assert elo == pytest.approx([-rating for rating in reversed(elo)], abs=0.1)


def test_bots_that_never_met_share_a_scale():
    wins = np.zeros((5, 5))
    wins[0, 1] = wins[2, 3] = 30
    wins[1, 0] = wins[3, 2] = 10
    lead = ratings([[0, 30], [10, 0]])[0]
    assert ratings(wins.tolist()) == pytest.approx([lead, -lead, lead, -lead, 0], abs=0.01)


@pytest.mark.parametrize("wins", [[], [[0]], [[0, 0], [0, 0]], [[0, 2.5], [2.5, 0]]])
def test_with_no_evidence_of_a_difference_all_are_zero(wins):
    assert ratings(wins) == [0] * len(wins)


def test_numbering_the_bots_differently_changes_nothing():
    rng = np.random.default_rng(2)
    wins, order = rng.integers(0, 50, (12, 12)), rng.permutation(12)
    renumbered = ratings(wins[np.ix_(order, order)].tolist())
    assert renumbered == pytest.approx(np.array(ratings(wins.tolist()))[order], abs=1e-3)


@pytest.mark.parametrize(
    ("wins", "message"),
    [([[0, 1]], "one row and one column"), ([[0, -1], [1, 0]], "not negative"), ([[math.nan]], "finite")],
)
def test_a_senseless_table_is_refused(wins, message):
    with pytest.raises(ValueError, match=message):
        ratings(wins)
