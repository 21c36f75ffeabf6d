"""A ladder's ratings, and how often their intervals hold the true rating.

`pytest -s -m long` on this file prints the figures of docs/reference/statistics.md.
"""

from collections import defaultdict
from functools import cache
from itertools import combinations

import numpy as np
import pytest

from pitspit_sdk import spit
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot
from referee.tournament.standings.statistics.ratings import ELO_PER_LOG_ODDS, ratings
from referee.tournament.standings.statistics.version_ratings import version_ratings
from tests.sample_bots.matches import play
from tests.tournament.statistics import real_deals

LADDERS = [pytest.param(20, marks=pytest.mark.slow), pytest.param(400, marks=pytest.mark.long)]
DRAWS = [pytest.param(200, marks=pytest.mark.slow), pytest.param(2000, marks=pytest.mark.long)]
VERSIONS = 20
CURRENT = list(range(10))


def pair_table(matches):
    """Add up matches. Each is its versions, and their scores indexed by deal, version and rotation."""
    totals = defaultdict(lambda: np.zeros(3))
    for versions, scores in matches:
        for one, other in combinations(np.argsort(versions), 2):
            wins = (np.sign(scores[:, one] - scores[:, other]) / 2 + 0.5).sum(axis=1)
            totals[versions[one], versions[other]] += len(wins), wins.sum(), (wins**2).sum()
    return np.array([(*pair, *sums) for pair, sums in totals.items()]).reshape(-1, 5)


def made_up_match(chance, strengths, deals, relation):
    """Return scores that follow the model exactly, while the rotations of a deal are related."""
    seats = len(strengths)
    luck = chance.gumbel(size=(deals, seats, seats))
    if relation == "same winner":
        luck[:] = luck[:, :, :1]
    elif relation == "cards decide":
        luck_of_seats = np.stack([np.roll(luck[:, :, 0], turn, axis=1) for turn in range(seats)], axis=2)
        luck = np.where(chance.random((deals, 1, 1)) < 0.7, luck_of_seats, luck)
    return luck + strengths[None, :, None]


def test_the_ratings_are_those_of_a_tournament():
    chance = np.random.default_rng(1)
    matches = [(chance.choice(6, 2, replace=False), chance.random((3, 2, 2))) for _ in range(40)]
    pairs = pair_table(matches)
    wins = np.zeros((6, 6))
    for first, second, deals, won, _ in pairs:
        wins[int(first), int(second)] = won
        wins[int(second), int(first)] = 2 * deals - won
    found = [rating.rating for rating in version_ratings(pairs, 6, list(range(6)), 2)]
    assert found == pytest.approx(ratings(wins.tolist()), abs=0.001)


def test_a_perfect_score_and_a_version_with_no_games_get_finite_ratings():
    winner, loser, idle = version_ratings(np.array([[0, 1, 5000, 10_000, 20_000.0]]), 3, [0, 1], 2)
    assert 0 < winner.low < winner.rating < winner.high < 2000 and winner.rating == pytest.approx(
        -loser.rating
    )
    assert idle.low < -500 and idle.high > 500


@pytest.mark.parametrize("ladders", LADDERS)
@pytest.mark.parametrize("relation", ["none", "same winner", "cards decide"])
@pytest.mark.parametrize(("seats", "games"), [(2, 30), (2, 400), (5, 30), (5, 200)])
def test_the_intervals_hold_the_true_ratings_however_the_rotations_are_related(
    seats, games, relation, ladders
):
    chance = np.random.default_rng(seats + games)
    deals = max(1, games // seats // 10)
    holds = []
    for _ in range(ladders):
        strengths = chance.normal(0, 0.6, VERSIONS)
        matches = []
        for _ in range(games // seats // deals):
            for table in chance.permutation(VERSIONS).reshape(-1, seats):
                matches.append((table, made_up_match(chance, strengths[table], deals, relation)))
        true_ratings = (strengths - strengths[CURRENT].mean()) * ELO_PER_LOG_ODDS
        found = version_ratings(pair_table(matches), VERSIONS, CURRENT, seats)
        holds.append([one.low <= true <= one.high for one, true in zip(found, true_ratings, strict=True)])
    current, replaced = np.reshape(holds, (ladders, 2, -1)).mean(axis=(0, 2))
    print(f"\n{seats} seats, {games} games, {relation}: current {current:.1%}, replaced {replaced:.1%}")
    assert min(current, replaced) >= (0.87 if games == 30 else 0.91)
    if games > 30:
        assert max(current, replaced) <= 0.995


@cache
def real_scores(game):
    """Return the scores of real deals, indexed by deal, bot and rotation."""
    if game == "pits":
        return real_deals.scores()
    scores = []
    for deal in range(400):
        first = play(spit.Rules(), [LookaheadBot(), GreedyBot()], deal).result.scores
        second = play(spit.Rules(), [GreedyBot(), LookaheadBot()], deal).result.scores
        scores.append([[first[0], second[1]], [first[1], second[0]]])
    return np.array(scores)


@pytest.mark.parametrize("draws", DRAWS)
@pytest.mark.parametrize(("game", "games"), [("spit", 30), ("spit", 400), ("pits", 30), ("pits", 200)])
def test_the_intervals_hold_the_ratings_that_all_the_real_deals_give(game, games, draws):
    scores = real_scores(game)
    seats = scores.shape[1]
    bots = list(range(seats))
    true_ratings = version_ratings(pair_table([(bots, scores)]), seats, bots, seats)
    chance = np.random.default_rng(1)
    holds = []
    for _ in range(draws):
        drawn = scores[chance.integers(len(scores), size=games // seats)]
        found = version_ratings(pair_table([(bots, drawn)]), seats, bots, seats)
        holds.append(
            [one.low <= true.rating <= one.high for one, true in zip(found, true_ratings, strict=True)]
        )
    print(f"\nreal {game}, {games} games: {np.mean(holds):.1%}, by bot {np.mean(holds, axis=0).round(3)}")
    assert np.mean(holds) >= 0.9
