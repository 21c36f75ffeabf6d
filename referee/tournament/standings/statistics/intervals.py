"""How sure a mean score is. A sample is one bot's mean score over the rotations of one deal.

Every sum is exact (`math.fsum`), so no result depends on the order of the samples, down to the last bit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import scipy

_TAIL = 0.025
# However many rounds a deal has, one forfeit can move its sample about as much as this allows.
_STEADIEST = 50


def steadiness(seats: int, most: float) -> float:
    """As many coin tosses as vary about like one deal: one for every two points that its games can give."""
    return min(_STEADIEST, max(1.0, seats * most / 2))


class Estimate:
    """A 95% interval for the true mean of samples that lie between 0 and `most`, by deal.

    It holds the samples' mean, stays within the bounds and never has zero width. With no samples it is
    (0, most). It is the Clopper-Pearson interval for as many coin tosses as would be equally informative.
    """

    def __init__(self, samples: Mapping[int, float], most: float, steadiness: float = 1) -> None:
        if not 0 < most < math.inf:
            raise ValueError(f"the highest possible score must be positive and finite, not {most}")
        for sample in samples.values():
            if not 0 <= sample <= most:
                raise ValueError(f"a sample must lie between 0 and {most}, not {sample}")
        self.samples = samples
        self.mean = math.fsum(samples.values()) / max(1, len(samples))
        self.squared_deviations = math.fsum((sample - self.mean) ** 2 for sample in samples.values())
        share = min(1.0, self.mean / most)
        tosses = _worth_in_tosses(len(samples), share, self.squared_deviations / most**2, steadiness)
        heads, tails = tosses * share, tosses * (1 - share)
        self.low = most * (float(scipy.special.betaincinv(heads, tails + 1, _TAIL)) if heads > 0 else 0.0)
        self.high = most * (
            float(scipy.special.betaincinv(heads + 1, tails, 1 - _TAIL)) if tails > 0 else 1.0
        )


@dataclass(frozen=True)
class Gap:
    """One bot's mean score less another's, with a 95% interval."""

    difference: float
    low: float
    high: float

    @property
    def is_clear(self) -> bool:
        return not self.low <= 0 <= self.high


def paired_gap(first: Mapping[int, float], second: Mapping[int, float], most: float, seats: int) -> Gap:
    """Over the deals that both played, whose luck then cancels out."""
    gaps = {deal: first[deal] - second[deal] for deal in first.keys() & second.keys()}
    shifted = Estimate(
        {deal: gap + most for deal, gap in gaps.items()}, 2 * most, 2 * steadiness(seats, most)
    )
    return Gap(math.fsum(gaps.values()) / max(1, len(gaps)), shifted.low - most, shifted.high - most)


def told_apart(first: Estimate, second: Estimate) -> bool:
    """Whether two bots' true means differ, at 95%. They may share all, some or no deals."""
    if not first.samples or not second.samples:
        return False
    if first.high < second.low or second.high < first.low:
        return True
    return abs(first.mean - second.mean) > doubt_of_gap(first, second)


def doubt_of_gap(first: Estimate, second: Estimate) -> float:
    """The two intervals' facing arms, added as correlated errors add."""
    lower, upper = sorted((first, second), key=lambda estimate: (estimate.mean, estimate.low))
    up, down = lower.high - lower.mean, upper.mean - upper.low
    return math.sqrt(max(0.0, up**2 + down**2 - 2 * _correlation(first, second) * up * down))


def _worth_in_tosses(deals: int, share: float, squared_deviations: float, steadiness: float) -> float:
    """How many tosses of a coin with the same mean are as informative as these samples in [0, 1]."""
    if deals < 2:
        return deals
    # One imagined deal that varies in the usual way keeps like samples from passing for certainty.
    tosses = deals * steadiness
    smoothed = (tosses * share + 1) / (tosses + 2)
    coin = smoothed * (1 - smoothed)
    worth = ((deals - 1) * share * (1 - share) + coin) / (squared_deviations + coin / steadiness)
    if steadiness > 1:  # the variance then rests on the samples, for which Student's t allows
        worth *= float(scipy.special.ndtri(_TAIL) / scipy.special.stdtrit(deals, _TAIL)) ** 2
    return deals * max(1.0, worth)


def _correlation(first: Estimate, second: Estimate) -> float:
    """The correlation of two bots' mean scores, which comes from their shared deals alone."""
    ours, theirs = first.samples, second.samples
    shared = ours.keys() & theirs.keys()
    # The cautious guess is that on a shared deal one bot's gain is the other's loss. It counts as one deal.
    cautious = -len(shared) / math.sqrt(len(ours) * len(theirs))
    if (spread := math.sqrt(first.squared_deviations * second.squared_deviations)) < 1e-9:
        return cautious
    observed = math.fsum((ours[deal] - first.mean) * (theirs[deal] - second.mean) for deal in shared) / spread
    return (len(shared) * observed + cautious) / (len(shared) + 1)
