"""Bradley-Terry ratings on the Elo scale: a lead of 400 means odds of 10 to 1 of finishing higher."""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

ELO_PER_LOG_ODDS = 400 / math.log(10)
_MAX_STEPS = 200
_SAFE_STEP = 0.01
_TOLERANCE = 1e-8

_Array = NDArray[np.float64]


def ratings(wins: Sequence[Sequence[float]]) -> list[float]:
    """Return a finite rating for each bot. The ratings' mean is 0.

    `wins[i][j]` is how often bot i finished above bot j. A tie counts as half.

    Each bot is also given one drawn game against an imagined bot of fixed strength. That keeps a 100% score
    finite and puts bots that never met on one scale.
    """
    bots = len(wins)
    if any(len(row) != bots for row in wins):
        raise ValueError("the table of wins must have one row and one column for each bot")
    if bots == 0:
        return []
    won = np.array(wins, dtype=np.float64)
    if not (np.isfinite(won) & (won >= 0)).all():
        raise ValueError("a count of wins must be finite and not negative")
    np.fill_diagonal(won, 0)
    # Newton's method. Loading SciPy's optimisers would take longer than all else in `standings`.
    strengths = np.zeros(bots)
    for _ in range(_MAX_STEPS):
        step = np.linalg.solve(_hessian(strengths, won), _gradient(strengths, won))
        while np.abs(step).max() > _SAFE_STEP and _loss(strengths - step, won) > _loss(strengths, won):
            step /= 2
        strengths -= step
        if np.abs(step).max() < _TOLERANCE:
            break
    return [float(strength) * ELO_PER_LOG_ODDS for strength in strengths - strengths.mean()]


def _loss(strengths: _Array, won: _Array) -> float:
    """Return the negative log likelihood of the wins and the imagined draws. Strengths are log odds."""
    played = won * scipy.special.log_expit(np.subtract.outer(strengths, strengths))
    imagined = (scipy.special.log_expit(strengths) + scipy.special.log_expit(-strengths)) / 2
    return -float(played.sum() + imagined.sum())


def _gradient(strengths: _Array, won: _Array) -> _Array:
    """Return the first derivatives of `_loss`."""
    surprise = won * scipy.special.expit(-np.subtract.outer(strengths, strengths))
    return np.asarray(surprise.sum(axis=0) - surprise.sum(axis=1) + scipy.special.expit(strengths) - 0.5)


def _hessian(strengths: _Array, won: _Array) -> _Array:
    """Return the second derivatives of `_loss`."""
    chances = scipy.special.expit(np.subtract.outer(strengths, strengths))
    information = (won + won.T) * chances * chances.T
    imagined = scipy.special.expit(strengths) * scipy.special.expit(-strengths)
    return np.asarray(np.diag(information.sum(axis=1) + imagined) - information)
