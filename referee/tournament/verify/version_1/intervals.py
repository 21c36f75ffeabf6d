"""How sure a mean score is. A sample is one bot's mean score over the rotations of one deal.

Every sum is exact (`math.fsum`), so no result depends on the order of the samples, down to the last bit.
"""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TypeVar

import scipy

_TAIL = 0.025

Deal = TypeVar("Deal", bound=Hashable)


def interval(samples: Sequence[float], top_score: float) -> tuple[float, float]:
    """Return a 95% interval for the true mean of samples that lie between 0 and `top_score`.

    It holds the samples' mean, stays within the bounds and never has zero width. With no samples it is
    (0, top_score).

    This is the Clopper-Pearson interval for a number of coin tosses that is as informative as the samples.
    """
    _check_range(samples, top_score)
    if not samples:
        return 0.0, float(top_score)
    shares = [sample / top_score for sample in samples]
    share = _mean(shares)
    tosses = _equivalent_tosses(shares)
    heads = tosses * share
    tails = tosses * (1 - share)
    low = float(scipy.special.betaincinv(heads, tails + 1, _TAIL)) if heads > 0 else 0.0
    high = float(scipy.special.betaincinv(heads + 1, tails, 1 - _TAIL)) if tails > 0 else 1.0
    return low * top_score, high * top_score


def told_apart(first: Mapping[Deal, float], second: Mapping[Deal, float], top_score: float) -> bool:
    """Say whether two bots' true means differ, with 95% confidence, given each bot's samples by deal.

    They may share all, some or no deals. Bots whose intervals do not overlap are always told apart.

    The gap between the means must exceed a margin of error. That takes the half of each interval that faces
    the other, and adds the two as correlated errors add.
    """
    first_interval = interval(list(first.values()), top_score)
    second_interval = interval(list(second.values()), top_score)
    if not first or not second:
        return False
    first_estimate = (_mean(first.values()), *first_interval)
    second_estimate = (_mean(second.values()), *second_interval)
    lower, upper = sorted([first_estimate, second_estimate])
    lower_mean, _, lower_high = lower
    upper_mean, upper_low, _ = upper
    up = lower_high - lower_mean
    down = upper_mean - upper_low
    squared_margin = up**2 + down**2 - 2 * _correlation(first, second) * up * down
    return (upper_mean - lower_mean) ** 2 > squared_margin


def _check_range(samples: Collection[float], top_score: float) -> None:
    if not 0 < top_score < math.inf:
        raise ValueError(f"the highest possible score must be positive and finite, not {top_score}")
    for sample in samples:
        if not 0 <= sample <= top_score:
            raise ValueError(f"a sample must lie between 0 and {top_score}, not {sample}")


def _mean(samples: Collection[float]) -> float:
    return math.fsum(samples) / len(samples)


def _squared_deviations(samples: Collection[float]) -> float:
    mean = _mean(samples)
    return math.fsum((sample - mean) ** 2 for sample in samples)


def _equivalent_tosses(shares: Sequence[float]) -> float:
    """Return how many tosses of a coin with the same mean are as informative as samples in [0, 1]."""
    deals = len(shares)
    share = _mean(shares)
    # One imagined deal that varies as much as a coin does keeps equal samples from looking certain.
    smoothed = (deals * share + 1) / (deals + 2)
    imagined = smoothed * (1 - smoothed)
    of_a_coin = (deals - 1) * share * (1 - share) + imagined
    observed = _squared_deviations(shares) + imagined
    return deals * max(1.0, of_a_coin / observed)


def _correlation(first: Mapping[Deal, float], second: Mapping[Deal, float]) -> float:
    """Return the correlation of two bots' mean scores, which comes from their shared deals alone."""
    shared = first.keys() & second.keys()
    # The cautious guess is that on a shared deal one bot's gain is the other's loss. It counts as one deal.
    cautious = -len(shared) / math.sqrt(len(first) * len(second))
    spread = math.sqrt(_squared_deviations(first.values()) * _squared_deviations(second.values()))
    if spread < 1e-9:
        return cautious
    first_mean = _mean(first.values())
    second_mean = _mean(second.values())
    products = [(first[deal] - first_mean) * (second[deal] - second_mean) for deal in shared]
    observed = math.fsum(products) / spread
    return (len(shared) * observed + cautious) / (len(shared) + 1)
