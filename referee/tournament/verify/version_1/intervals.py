"""How sure a mean score is. A sample is one bot's mean score over the rotations of one deal.

Every sum is exact (`math.fsum`), so no result depends on the order of the samples, down to the last bit.
"""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TypeVar

import scipy

_TAIL = 0.025

Deal = TypeVar("Deal", bound=Hashable)


def interval(samples: Sequence[float], most: float) -> tuple[float, float]:
    """A 95% interval for the true mean of samples that lie between 0 and `most`.

    It holds the samples' mean, stays within the bounds and never has zero width. With no samples it is
    (0, most).

    This is the Clopper-Pearson interval for a number of coin tosses that is as informative as the samples.
    """
    _check(samples, most)
    if not samples:
        return 0.0, float(most)
    shares = [sample / most for sample in samples]
    share = _mean(shares)
    tosses = _worth_in_tosses(shares)
    heads, tails = tosses * share, tosses * (1 - share)
    low = float(scipy.special.betaincinv(heads, tails + 1, _TAIL)) if heads > 0 else 0.0
    high = float(scipy.special.betaincinv(heads + 1, tails, 1 - _TAIL)) if tails > 0 else 1.0
    return low * most, high * most


def told_apart(first: Mapping[Deal, float], second: Mapping[Deal, float], most: float) -> bool:
    """Whether two bots' true means differ, at 95%, given each one's sample by deal.

    They may share all, some or no deals. Bots whose intervals do not overlap are always told apart.

    The gap between the means must exceed the two intervals' facing arms, added as correlated errors add.
    """
    ours, theirs = list(first.values()), list(second.values())
    our_interval, their_interval = interval(ours, most), interval(theirs, most)
    if not ours or not theirs:
        return False
    (lower_mean, (_, reach_up)), (upper_mean, (reach_down, _)) = sorted(
        [(_mean(ours), our_interval), (_mean(theirs), their_interval)]
    )
    up, down = reach_up - lower_mean, upper_mean - reach_down
    return (upper_mean - lower_mean) ** 2 > up**2 + down**2 - 2 * _correlation(first, second) * up * down


def _check(samples: Collection[float], most: float) -> None:
    if not 0 < most < math.inf:
        raise ValueError(f"the highest possible score must be positive and finite, not {most}")
    for sample in samples:
        if not 0 <= sample <= most:
            raise ValueError(f"a sample must lie between 0 and {most}, not {sample}")


def _mean(samples: Collection[float]) -> float:
    return math.fsum(samples) / len(samples)


def _squared_deviations(samples: Collection[float]) -> float:
    mean = _mean(samples)
    return math.fsum((sample - mean) ** 2 for sample in samples)


def _worth_in_tosses(shares: Sequence[float]) -> float:
    """How many tosses of a coin with the same mean are as informative as these samples in [0, 1]."""
    deals, share = len(shares), _mean(shares)
    # One imagined deal that varies as much as a coin does keeps like samples from passing for certainty.
    smoothed = (deals * share + 1) / (deals + 2)
    imagined = smoothed * (1 - smoothed)
    of_a_coin = (deals - 1) * share * (1 - share) + imagined
    observed = _squared_deviations(shares) + imagined
    return deals * max(1.0, of_a_coin / observed)


def _correlation(first: Mapping[Deal, float], second: Mapping[Deal, float]) -> float:
    """The correlation of two bots' mean scores, which comes from their shared deals alone."""
    shared = first.keys() & second.keys()
    # The cautious guess is that on a shared deal one bot's gain is the other's loss. It counts as one deal.
    cautious = -len(shared) / math.sqrt(len(first) * len(second))
    spread = math.sqrt(_squared_deviations(first.values()) * _squared_deviations(second.values()))
    if spread < 1e-9:
        return cautious
    first_mean, second_mean = _mean(first.values()), _mean(second.values())
    observed = (
        math.fsum((first[deal] - first_mean) * (second[deal] - second_mean) for deal in shared) / spread
    )
    return (len(shared) * observed + cautious) / (len(shared) + 1)
