"""Bradley-Terry ratings with 95% intervals, for all the versions that have played on a ladder.

The model is that of ratings.py. But a ladder may have thousands of versions, each of which has met only a few
of the others. So the results are given by pair, and the matrices are sparse.

The model treats each result between two bots as a separate toss of a coin. Real results are related in two
ways, and the intervals allow for both:

- The rotations of a deal share their cards. So each version's variance is scaled by how much its results
  really vary from deal to deal, compared with what the model expects.
- With more than two seats, one game gives a bot a result against each rival, and a good game wins them all.
  Among n bots of equal strength, that multiplies the variance by (n + 1) / 3.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from referee.tournament.standings.statistics.ratings import ELO_PER_LOG_ODDS

_MAX_STEPS = 200
_SAFE_STEP = 0.01
_TOLERANCE = 1e-6
_STEP_TOLERANCE = 1e-4
_STANDARD_ERRORS_FOR_95 = 1.96
# A few deals say little about how much results vary. So each version is also given imagined results, which
# vary as the model expects. Their variance is that of 24 even games.
_IMAGINED_VARIANCE = 6.0

_Array = NDArray[np.float64]


class Rating(NamedTuple):
    """A rating on the Elo scale, with its interval."""

    rating: float
    low: float
    high: float


class _Results:
    """The results of all the pairs, as arrays with one item for each pair. Strengths are log odds."""

    def __init__(self, pairs: _Array, versions: int, seats: int) -> None:
        self.versions = versions
        self.seats = seats
        self.first = pairs[:, 0].astype(np.int32)
        self.second = pairs[:, 1].astype(np.int32)
        self.deals = pairs[:, 2]
        self.games = self.deals * seats
        self.wins = pairs[:, 3]
        self.squared_wins = pairs[:, 4]

    def leads(self, strengths: _Array) -> _Array:
        """Return the first version's strength minus the second's."""
        return strengths[self.first] - strengths[self.second]

    def by_version(self, for_first: _Array, for_second: _Array) -> _Array:
        """Add up values of the pairs for each version."""
        first_sums = np.bincount(self.first, for_first, self.versions)
        second_sums = np.bincount(self.second, for_second, self.versions)
        return np.asarray(first_sums + second_sums, dtype=np.float64)

    def loss(self, strengths: _Array) -> float:
        """Return the negative log likelihood of the results, and of each version's imagined draw."""
        log_chance = scipy.special.log_expit
        leads = self.leads(strengths)
        played = self.wins * log_chance(leads) + (self.games - self.wins) * log_chance(-leads)
        imagined = (log_chance(strengths) + log_chance(-strengths)) / 2
        return -float(played.sum() + imagined.sum())

    def gradient(self, strengths: _Array) -> _Array:
        """Return the first derivatives of `loss`."""
        missing_wins = self.games * scipy.special.expit(self.leads(strengths)) - self.wins
        imagined = scipy.special.expit(strengths) - 0.5
        return np.asarray(self.by_version(missing_wins, -missing_wins) + imagined)

    def hessian(self, strengths: _Array) -> Any:
        """Return the second derivatives of `loss`, as a sparse matrix."""
        variances = self.games * _coin_variance(self.leads(strengths))
        diagonal = self.by_version(variances, variances) + _coin_variance(strengths)
        shape = (self.versions, self.versions)
        upper = scipy.sparse.csr_array((variances, (self.first, self.second)), shape=shape)
        return _diagonal_matrix(diagonal) - upper - upper.T

    def variance_factors(self, strengths: _Array) -> _Array:
        """Return how many times more each version's results vary than separate tosses would."""
        leads = self.leads(strengths)
        wins_per_deal = self.seats * scipy.special.expit(leads)
        observed = self.squared_wins - 2 * wins_per_deal * self.wins + self.deals * wins_per_deal**2
        expected = self.games * _coin_variance(leads)
        all_observed = self.by_version(observed, observed) + _IMAGINED_VARIANCE
        all_expected = self.by_version(expected, expected) + _IMAGINED_VARIANCE
        return all_observed / all_expected * (self.seats + 1) / 3


def version_ratings(pairs: _Array, versions: int, centre: Sequence[int], seats: int) -> list[Rating]:
    """Return the rating of each version from 0 to `versions` - 1. The mean of those in `centre` is 0.

    `pairs` has a row for each two versions that have met. It holds their numbers, their deals, the wins of
    the first, and the sum of the square of those wins in each deal.
    """
    if versions == 0:
        return []
    results = _Results(pairs, versions, seats)
    strengths = _fit(results)
    variances = _variances(results.hessian(strengths), centre) * results.variance_factors(strengths)
    margins = _STANDARD_ERRORS_FOR_95 * np.sqrt(variances) * ELO_PER_LOG_ODDS
    if centre:
        strengths -= strengths[centre].mean()
    ratings = strengths * ELO_PER_LOG_ODDS
    return [
        Rating(rating, rating - margin, rating + margin)
        for rating, margin in zip(ratings.tolist(), margins.tolist(), strict=True)
    ]


def _fit(results: _Results) -> _Array:
    """Find the strengths that make the results most likely, by Newton's method."""
    strengths = np.zeros(results.versions)
    for _ in range(_MAX_STEPS):
        hessian = results.hessian(strengths)
        scaling = _diagonal_matrix(1 / hessian.diagonal())
        step, _ = scipy.sparse.linalg.cg(
            hessian, results.gradient(strengths), rtol=_STEP_TOLERANCE, M=scaling
        )
        while np.abs(step).max() > _SAFE_STEP and results.loss(strengths - step) > results.loss(strengths):
            step /= 2
        strengths -= step
        if np.abs(step).max() < _TOLERANCE:
            break
    return strengths


def _variances(hessian: Any, centre: Sequence[int]) -> _Array:
    """Return the variance of each strength minus the mean of those in `centre`, as the model gives it.

    It is exact for the versions in `centre`. For all the others that would take too long. Each of them gets
    the variance that it would have if its rivals' strengths were known, plus a share of their variances.
    """
    own_variances = 1 / hessian.diagonal()
    exact = _variances_in_centre(hessian, centre) if len(centre) > 1 else own_variances[centre]
    rival_variances = own_variances.copy()
    rival_variances[centre] = exact
    rivals = hessian - _diagonal_matrix(hessian.diagonal())
    variances: _Array = own_variances + (rivals.power(2) @ rival_variances) * own_variances**2
    variances[centre] = exact
    return variances


def _variances_in_centre(hessian: Any, centre: Sequence[int]) -> _Array:
    differences = np.zeros((hessian.shape[0], len(centre)))
    differences[centre] = np.eye(len(centre)) - 1 / len(centre)
    factors = scipy.sparse.linalg.splu(
        hessian.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return np.asarray((differences * factors.solve(differences)).sum(axis=0))


def _coin_variance(log_odds: _Array) -> _Array:
    chances = scipy.special.expit(log_odds)
    return np.asarray(chances * (1 - chances))


def _diagonal_matrix(values: _Array) -> Any:
    return scipy.sparse.diags_array(values, format="csr")
