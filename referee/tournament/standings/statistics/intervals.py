"""How sure a mean score is. A sample is one bot's mean score over the rotations of one deal.

Every sum is exact (`math.fsum`), so no result depends on the order of the samples, down to the last bit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import scipy

# A 95% interval leaves this much chance on each side.
_TAIL = 0.025
# However many rounds a deal has, one forfeit can move its sample about as much as this allows.
_MAX_TOSSES_PER_DEAL = 50


def tosses_per_deal(seats: int, top_score: float) -> float:
    """Return how many coin tosses vary about as much as one deal does.

    That is one toss for every two points that the deal's games can give.
    """
    return min(_MAX_TOSSES_PER_DEAL, max(1.0, seats * top_score / 2))


class Interval:
    """A 95% interval for the true mean of some samples, which lie between 0 and `top_score`.

    The interval holds the samples' mean, stays within those bounds, and never has zero width. With no
    samples it is the whole range. It is the Clopper-Pearson interval for a number of coin tosses that would
    be as informative as the samples. There is one sample for each deal.
    """

    def __init__(
        self, deals: int, mean: float, squared_deviations: float, top_score: float, tosses_per_deal: float
    ) -> None:
        self.deals = deals
        self.mean = mean
        self.squared_deviations = squared_deviations
        share = min(1.0, mean / top_score)
        scaled_deviations = squared_deviations / top_score**2
        tosses = _equivalent_tosses(deals, share, scaled_deviations, tosses_per_deal)
        heads = tosses * share
        tails = tosses * (1 - share)
        low_share = float(scipy.special.betaincinv(heads, tails + 1, _TAIL)) if heads > 0 else 0.0
        high_share = float(scipy.special.betaincinv(heads + 1, tails, 1 - _TAIL)) if tails > 0 else 1.0
        self.low = top_score * low_share
        self.high = top_score * high_share


class Estimate(Interval):
    """An interval together with its samples, which are given by the numbers of their deals."""

    def __init__(self, samples: Mapping[int, float], top_score: float, tosses_per_deal: float = 1) -> None:
        if not 0 < top_score < math.inf:
            raise ValueError(f"the highest possible score must be positive and finite, not {top_score}")
        for sample in samples.values():
            if not 0 <= sample <= top_score:
                raise ValueError(f"a sample must lie between 0 and {top_score}, not {sample}")
        self.samples = samples
        mean = math.fsum(samples.values()) / max(1, len(samples))
        squared_deviations = math.fsum((sample - mean) ** 2 for sample in samples.values())
        super().__init__(len(samples), mean, squared_deviations, top_score, tosses_per_deal)


@dataclass(frozen=True)
class Gap:
    """One bot's mean score minus another's, with a 95% interval."""

    difference: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        """Whether the interval rules out that the two bots are equal."""
        return not self.low <= 0 <= self.high


def paired_gap(first: Mapping[int, float], second: Mapping[int, float], top_score: float, seats: int) -> Gap:
    """Estimate the gap between two bots from the deals that both played, so that their luck cancels out."""
    gaps = {deal: first[deal] - second[deal] for deal in first.keys() & second.keys()}
    # `Estimate` takes no negative samples, so shift the gaps up, and shift its interval back down.
    shifted_gaps = {deal: gap + top_score for deal, gap in gaps.items()}
    shifted = Estimate(shifted_gaps, 2 * top_score, 2 * tosses_per_deal(seats, top_score))
    difference = math.fsum(gaps.values()) / max(1, len(gaps))
    return Gap(difference, low=shifted.low - top_score, high=shifted.high - top_score)


def told_apart(first: Estimate, second: Estimate) -> bool:
    """Say whether two bots' true means differ, with 95% confidence. They may share any number of deals."""
    if not first.samples or not second.samples:
        return False
    return _are_apart(first, second, _correlation(first, second))


def told_apart_without_samples(first: Interval, second: Interval, shared_deals: int) -> bool:
    """Do what `told_apart` does, knowing only how many deals the bots share. This is more cautious."""
    if not first.deals or not second.deals:
        return False
    return _are_apart(first, second, _cautious_correlation(first, second, shared_deals))


def gap_error_margin(first: Estimate, second: Estimate) -> float:
    """Return the margin of error of the gap between two means."""
    return _error_margin(first, second, _correlation(first, second))


def _are_apart(first: Interval, second: Interval, correlation: float) -> bool:
    if first.high < second.low or second.high < first.low:
        return True
    return abs(first.mean - second.mean) > _error_margin(first, second, correlation)


def _error_margin(first: Interval, second: Interval, correlation: float) -> float:
    """Take the half of each interval that faces the other, and add the two as correlated errors add."""
    lower, upper = sorted((first, second), key=lambda interval: (interval.mean, interval.low))
    up = lower.high - lower.mean
    down = upper.mean - upper.low
    return math.sqrt(max(0.0, up**2 + down**2 - 2 * correlation * up * down))


def _cautious_correlation(first: Interval, second: Interval, shared_deals: int) -> float:
    """Return the correlation of two mean scores if, on a shared deal, one bot's gain is the other's loss."""
    return -shared_deals / math.sqrt(first.deals * second.deals)


def _equivalent_tosses(deals: int, share: float, squared_deviations: float, tosses_per_deal: float) -> float:
    """Return how many tosses of a coin with the same mean are as informative as samples in [0, 1]."""
    if deals < 2:
        return deals
    # One imagined deal that varies in the usual way keeps equal samples from looking like certainty.
    tosses = deals * tosses_per_deal
    smoothed = (tosses * share + 1) / (tosses + 2)
    coin_variance = smoothed * (1 - smoothed)
    tosses_per_sample = ((deals - 1) * share * (1 - share) + coin_variance) / (
        squared_deviations + coin_variance / tosses_per_deal
    )
    if tosses_per_deal > 1:  # The variance is then estimated from the samples. Student's t allows for that.
        tosses_per_sample *= float(scipy.special.ndtri(_TAIL) / scipy.special.stdtrit(deals, _TAIL)) ** 2
    return deals * max(1.0, tosses_per_sample)


def _correlation(first: Estimate, second: Estimate) -> float:
    """Return the correlation of two bots' mean scores, which comes from their shared deals alone."""
    shared = first.samples.keys() & second.samples.keys()
    cautious = _cautious_correlation(first, second, len(shared))  # This guess counts as one deal.
    spread = math.sqrt(first.squared_deviations * second.squared_deviations)
    if spread < 1e-9:
        return cautious
    products = [(first.samples[deal] - first.mean) * (second.samples[deal] - second.mean) for deal in shared]
    observed = math.fsum(products) / spread
    return (len(shared) * observed + cautious) / (len(shared) + 1)
