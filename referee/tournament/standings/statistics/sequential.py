"""Is the new bot better than the old one? A test that may be read after every deal.

A sample is the new bot's share of one deal, between 0 and 1, where 0.5 means equal. To rule out that the true
share is m or less, a gambler stakes a fixed part of its wealth on each sample exceeding m, at odds that are
fair if the share is m. If the share is m or less, the chance that the wealth ever grows k-fold is at most 1/k
(Ville's inequality), whatever the samples' distribution. The other direction is the same bet on 1 − sample.
"""

import math
from collections import Counter
from enum import StrEnum
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

DEFAULT_MARGIN = 0.03
DEFAULT_ERROR = 0.05
DEFAULT_MAX_DEALS = 4000

_EQUAL = 0.5
_MAX_DEALS_TO_FORECAST = 1_000_000
# The wealth is split evenly over these stakes. Small ones find a small lead; large ones a big lead soon.
_STAKES = np.geomspace(0.05, 0.95, 7)

_Array = NDArray[np.float64]


class Verdict(StrEnum):
    """What a finished test says of the new bot."""

    BETTER = "better"
    WORSE = "worse"
    SAME = "same"  # no difference beyond the margin
    UNDECIDED = "undecided"  # the cap on deals came first


class SequentialTest:
    """A test that takes one sample for each deal, until `verdict` is set.

    Equal bots are called better or worse with a chance of at most `error`. Bots whose true share is `margin`
    or more from 0.5 are called the same with a chance of at most half that. Both need the samples in an order
    that does not depend on their values: add them by deal number, not as games finish.
    """

    def __init__(
        self, margin: float = DEFAULT_MARGIN, error: float = DEFAULT_ERROR, max_deals: int = DEFAULT_MAX_DEALS
    ) -> None:
        if not 0 < margin < _EQUAL:
            raise ValueError(f"the margin must be above 0 and below 0.5, not {margin}")
        if not 0 < error < 1:
            raise ValueError(f"the error rate must be above 0 and below 1, not {error}")
        if max_deals < 1:
            raise ValueError(f"the cap on deals must be at least 1, not {max_deals}")
        self.margin = margin
        self.error = error
        self.max_deals = max_deals
        self.deals = 0
        self.verdict: Verdict | None = None
        self._samples: Counter[float] = Counter()
        # Each stake starts with a wealth of 1, and each direction may spend half of the error.
        self._log_goal = math.log(2 * len(_STAKES)) - math.log(error)
        self._log_wealth = np.zeros_like(_deciding_bets(_EQUAL, margin))

    def add(self, sample: float) -> None:
        """Count one deal. Samples after the verdict are ignored, so the figures stay as they were."""
        if not 0 <= sample <= 1:
            raise ValueError(f"a sample must lie between 0 and 1, not {sample}")
        if self.verdict is not None:
            return
        self.deals += 1
        self._samples[sample] += 1
        self._log_wealth += _deciding_bets(sample, self.margin)
        self.verdict = self._verdict_of(self._log_wealth)
        if self.verdict is None and self.deals >= self.max_deals:
            self.verdict = Verdict.UNDECIDED

    @property
    def mean(self) -> float:
        """The new bot's share so far; 0.5 before the first deal."""
        if not self.deals:
            return _EQUAL
        return math.fsum(sample * times for sample, times in self._samples.items()) / self.deals

    @property
    def interval(self) -> tuple[float, float]:
        """The range of shares that are not ruled out.

        With a chance of 1 − `error`, it holds the true share after every deal.
        """
        samples = np.array(list(self._samples), dtype=np.float64)
        return self._lowest_share(samples), 1 - self._lowest_share(1 - samples)

    @property
    def deals_to_go(self) -> int | None:
        """About how many more deals would bring a verdict, if they went like those so far.

        It is rounded to two digits. It is None if a million deals or more would be needed.
        """
        more = 1
        while self.deals and more < _MAX_DEALS_TO_FORECAST:
            if self._verdict_of(self._log_wealth * (1 + more / self.deals)) is not None:
                return int(float(f"{more:.2g}"))
            more = math.ceil(more * 1.05)
        return None

    def _verdict_of(self, log_wealth: _Array) -> Verdict | None:
        """Return the verdict that this wealth proves, or None if it proves none."""
        better, worse, not_much_worse, not_much_better = np.logaddexp.reduce(log_wealth, axis=1).tolist()
        if better >= self._log_goal:
            return Verdict.BETTER
        if worse >= self._log_goal:
            return Verdict.WORSE
        if min(not_much_worse, not_much_better) >= self._log_goal:
            return Verdict.SAME
        return None

    def _lowest_share(self, samples: _Array) -> float:
        """Return the lowest true share that these samples do not rule out."""
        times = np.array(list(self._samples.values()), dtype=np.float64)

        def beyond_goal(share: float) -> float:
            return float(np.logaddexp.reduce(times @ _log_growth(samples / share))) - self._log_goal

        nearly_zero = 1e-9
        if beyond_goal(nearly_zero) <= 0:
            return 0.0
        return float(scipy.optimize.brentq(beyond_goal, nearly_zero, 1))


def _log_growth(payouts: _Array) -> _Array:
    """Return the log of the growth in wealth, with a row for each payout and a column for each stake.

    A payout is what one staked unit returns.
    """
    return np.log1p(np.outer(payouts - 1, _STAKES))


@lru_cache(maxsize=256)
def _deciding_bets(sample: float, margin: float) -> _Array:
    """Return one deal's log growth for each of the four bets that can decide the test.

    They bet that the share is above 0.5, below 0.5, above 0.5 − margin, and below 0.5 + margin.
    """
    sides = np.array([sample, 1 - sample])
    return _log_growth(np.concatenate([sides / _EQUAL, sides / (_EQUAL - margin)]))
