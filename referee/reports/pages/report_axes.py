"""The axes of the report's charts. Positions are percentages, so that a chart fits any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from referee.common.text import duration
from referee.tournament.standings.standings import Standings

_MOST_STEPS = 5
_MOST_TIME_LABELS = 4
_SHORTEST_MS = 0.01


@dataclass(frozen=True)
class Axis:
    ticks: dict[float, str]
    """Labels by value, from the axis's start to its end."""
    logarithmic: bool = False

    def at(self, value: float) -> str:
        """The position of a value. One beyond the axis lies at its end."""
        low, high = min(self.ticks), max(self.ticks)
        points = low, min(high, max(low, value)), high
        start, here, end = map(math.log, points) if self.logarithmic else points
        return f"{(here - start) / (end - start):.2%}"


def score_axis(standings: Standings) -> Axis:
    """Round numbers that take in the interval of every bot that has played."""
    played = [row for row in standings.rows if row.games]
    low = min((row.low for row in played), default=0)
    high = max((row.high for row in played), default=standings.top_score)
    least = max(high - low, standings.top_score / 1000) / _MOST_STEPS
    power = 10 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    first = math.floor(low / step)
    last = max(first + 1, math.ceil(high / step))
    values = (step * number for number in range(first, last + 1))
    return Axis(
        {value: f"{value * 100:g}%" if standings.top_score == 1 else f"{value:g}" for value in values}
    )


def time_axis(times_ms: Sequence[float]) -> Axis:
    """Powers of ten, up past the longest of these times."""
    decades = math.floor(math.log10(max(1, *times_ms) / _SHORTEST_MS)) + 1
    labelled = range(decades, -1, -math.ceil((decades + 1) / _MOST_TIME_LABELS))
    values = {decade: _SHORTEST_MS * 10**decade for decade in range(decades + 1)}
    ticks = {value: duration(value * 1000) if decade in labelled else "" for decade, value in values.items()}
    return Axis(ticks, logarithmic=True)
