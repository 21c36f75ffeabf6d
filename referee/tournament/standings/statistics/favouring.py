"""Whether a bot does one rival a favour more often than it does the others.

The numbers are about one bot and one kind of favour. A chance is a move at which it could do that favour.

1. `expected_rates` learns how often the bot does the favour in each position. It is not told who the rival
   was. So whatever the position explains, such as attacking the leader, is taken out.
2. `compare_rivals` compares what is left between each rival and the other rivals at the same tables. A bot
   that plays differently at one table therefore does not seem to favour everyone there.
3. `Evidence.least_difference` takes off what luck could explain, given the number of tests.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]
Floats = NDArray[np.floating]

FALSE_ALARM_RATE = 0.05
"""The most that luck alone may cause a flag, in all the tests of one audit together."""
MARGIN = 0.1
"""A smaller difference in rates is never flagged.

No model of a position is complete, so an honest bot's rates differ a little between its rivals. With enough
games, any such difference would be more than luck.
"""

_MAX_ROWS_TO_FIT = 10_000
_MAX_FITTING_STEPS = 12
_SMALLEST_STEP = 0.05
# This pulls each category's effect towards 0, so that a rare category cannot explain its own few moves.
_PENALTY = 1.0
# A favour that is very rare, or almost certain, must not seem to be known exactly.
_MIN_VARIANCE = MARGIN * (1 - MARGIN)


@dataclass(frozen=True)
class Evidence:
    """How a bot treated one rival, and the other rivals at the same tables. Every field is a sum."""

    games: int = 0
    chances: int = 0
    favours: int = 0
    other_chances: int = 0
    other_favours: int = 0
    excess: float = 0
    """The difference in rates that the positions do not explain, multiplied by `weight`."""
    weight: float = 0
    variance: float = 0
    """The variance of `excess`."""

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    @property
    def difference(self) -> float:
        """How much higher the rate of favours is for this rival than for the others in similar positions."""
        return self.excess / self.weight

    def least_difference(self, tests: int) -> float:
        """Return a lower limit for the true difference, if this is one of that many tests."""
        deviations = NormalDist().inv_cdf(1 - FALSE_ALARM_RATE / tests)
        return self.difference - deviations * math.sqrt(self.variance) / self.weight


def expected_rates(positions: Integers, favoured: Integers) -> Floats:
    """Return how likely the favour was at each chance, from a logistic regression on the positions.

    `positions` has a row of categories for each chance. `favoured` is 1 where the favour was done.
    """
    category_counts = positions.max(axis=0).astype(np.intp) + 1
    first_effects = np.cumsum(category_counts) - category_counts
    stride = math.ceil(len(positions) / _MAX_ROWS_TO_FIT)
    effects = _fit_effects(positions[::stride] + first_effects, favoured[::stride], category_counts.sum())
    log_odds = np.zeros(len(positions))
    for column, first_effect in zip(positions.T, first_effects, strict=True):
        log_odds += effects[first_effect:][column]
    return _rate(log_odds)


def _fit_effects(categories: Integers, favoured: Integers, count: int) -> Floats:
    """Find how much each category adds to the log odds of a favour, by Newton's method."""
    is_used = np.bincount(categories.ravel(), minlength=count) > 0
    columns = np.cumsum(is_used) - 1
    design = np.zeros((len(categories), is_used.sum()), np.float32)
    np.put_along_axis(design, columns[categories], 1, axis=1)
    fitted = np.zeros(design.shape[1], np.float32)
    penalty = _PENALTY * np.eye(len(fitted))
    for _ in range(_MAX_FITTING_STEPS):
        rates = _rate(design @ fitted)
        slope = (favoured - rates) @ design - _PENALTY * fitted
        weighted = design * np.sqrt(rates * (1 - rates))[:, None]
        step = np.linalg.solve(weighted.T @ weighted + penalty, slope)
        fitted += step
        if np.abs(step).max() < _SMALLEST_STEP:
            break
    effects = np.zeros(count)
    effects[is_used] = fitted
    return effects


def _rate(log_odds: Floats) -> Floats:
    """Return the rates that have these log odds. Unlike `exp`, `tanh` cannot overflow."""
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


@dataclass(frozen=True)
class Seatings:
    """The games of one bot. Each array has a row for each game."""

    rivals: Integers
    """The numbers of the other bots at the table, from the lowest to the highest."""
    deals: Integers
    """A number that is the same for games with the same cards."""


def compare_rivals(
    seatings: Seatings, games: Integers, rivals: Integers, favoured: Integers, expected: Floats
) -> dict[int, Evidence]:
    """Return the evidence about each rival, by the rival's number.

    The last four arrays have a value for each chance. `games` gives its row in `seatings`.
    """
    seated = seatings.rivals
    columns = (seated[games] == rivals[:, None]).argmax(axis=1)
    cells = games * seated.shape[1] + columns
    tables = np.unique(seated, axis=0, return_inverse=True)[1].ravel()

    # From here on, each array has a cell for each rival in each game.
    def add_up(values: Integers | Floats) -> Floats:
        return np.bincount(cells, values, minlength=seated.size).astype(float).reshape(seated.shape)

    def of_others(values: Floats) -> Floats:
        return np.asarray(values.sum(axis=1, keepdims=True) - values)

    def of_table(values: Floats) -> Floats:
        return np.stack([np.bincount(tables, column)[tables] for column in values.T], axis=1)

    chances = add_up(np.ones(len(cells)))
    favours = add_up(favoured)
    unexplained = add_up(favoured - expected)
    variances = add_up(np.maximum(expected * (1 - expected), _MIN_VARIANCE))

    table_chances = np.maximum(of_table(chances).sum(axis=1, keepdims=True), 1)
    unexplained -= chances * of_table(unexplained).sum(axis=1, keepdims=True) / table_chances
    # Each rival is expected to get its share of the table's unexplained favours. The excess is what it gets
    # beyond that, and the weight is the excess that a difference of 1 would give.
    share = of_table(chances) / table_chances
    excess = (1 - share) * unexplained - share * of_others(unexplained)
    weight = (1 - share) ** 2 * chances + share**2 * of_others(chances)
    variance = (1 - share) ** 2 * variances + share**2 * of_others(variances)

    by_game = _variance_factor(seated, np.arange(len(seated)), excess, weight, variance)
    by_deal = _variance_factor(seated, seatings.deals, excess, weight, variance)
    variance *= max(1, by_game, by_deal)

    counts = (np.ones(seated.shape), chances, favours, of_others(chances), of_others(favours))
    totals = [np.bincount(seated.ravel(), values.ravel()) for values in (*counts, excess, weight, variance)]
    evidence = {}
    for rival in np.unique(seated).tolist():
        rival_totals = [total[rival].item() for total in totals]
        whole_numbers = [round(total) for total in rival_totals[: len(counts)]]
        evidence[rival] = Evidence(*whole_numbers, *rival_totals[len(counts) :])
    return evidence


def _variance_factor(
    seated: Integers, groups: Integers, excess: Floats, weight: Floats, variance: Floats
) -> float:
    """Measure how many times more the groups of games vary than they would if all moves were independent.

    One pair may share only a few deals, so the factor is measured over all the bot's rivals together.
    """
    rival_count = seated.max() + 1
    keys, cells = np.unique(groups[:, None] * rival_count + seated, return_inverse=True)
    rivals = keys % rival_count
    excess, weight, variance = (
        np.bincount(cells.ravel(), values.ravel()).astype(float) for values in (excess, weight, variance)
    )
    rivals_weight = np.bincount(rivals, weight)[rivals]
    share = np.divide(weight, rivals_weight, out=np.zeros(len(keys)), where=rivals_weight > 0)
    deviations = excess - share * np.bincount(rivals, excess)[rivals]
    if_independent = float((variance * (1 - share)).sum())
    return float((deviations**2).sum()) / if_independent if if_independent > 0 else 1.0
