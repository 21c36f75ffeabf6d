"""The axes of the report's charts. Positions are percentages, so that a chart fits any width."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from referee.common.text import duration
from referee.tournament.standings.ladder_figures import LadderStanding, VersionRating
from referee.tournament.standings.standings import Standings

_MAX_SCORE_STEPS = 5
_MAX_RATING_STEPS = 4
_MIN_RATING_RANGE = 200
_MAX_TIME_LABELS = 4
_SHORTEST_MS = 0.01


@dataclass(frozen=True)
class Axis:
    """The horizontal axis of a chart."""

    ticks: dict[float, str]
    """The label of each tick, by its value, from the start of the axis to its end."""
    logarithmic: bool = False

    def position(self, value: float) -> str:
        """Return where `value` lies on the axis, as a percentage. A value beyond an end lies at that end."""
        start = min(self.ticks)
        end = max(self.ticks)
        value = min(end, max(start, value))
        if self.logarithmic:
            start = math.log(start)
            end = math.log(end)
            value = math.log(value)
        return f"{(value - start) / (end - start):.2%}"


def score_axis(standings: Standings) -> Axis:
    """Build an axis of round numbers that covers the interval of every bot that has played."""
    played = [row for row in standings.rows if row.games]
    low = min((row.low for row in played), default=0)
    high = max((row.high for row in played), default=standings.top_score)
    width = max(high - low, standings.top_score / 1000)
    step = _round_step_up(width / _MAX_SCORE_STEPS)
    first = math.floor(low / step)
    last = max(first + 1, math.ceil(high / step))
    scores_are_shares = standings.top_score == 1
    ticks = {}
    for number in range(first, last + 1):
        value = step * number
        ticks[value] = f"{value * 100:g}%" if scores_are_shares else f"{value:g}"
    return Axis(ticks)


def rating_axis(ratings: Iterable[LadderStanding | VersionRating]) -> Axis:
    """Build an axis of round numbers that covers these ratings, and the intervals of the established ones."""
    values = [-_MIN_RATING_RANGE / 2, _MIN_RATING_RANGE / 2]
    for rating in ratings:
        values += [rating.rating] if rating.provisional else [rating.rating_low, rating.rating_high]
    step = _round_step_up((max(values) - min(values)) / _MAX_RATING_STEPS)
    numbers = range(math.floor(min(values) / step), math.ceil(max(values) / step) + 1)
    return Axis({step * number: f"{step * number:+g}" if number else "0" for number in numbers})


def _round_step_up(step: float) -> float:
    """Round `step` up to 1, 2 or 5 times a power of ten."""
    power: float = 10 ** math.floor(math.log10(step))
    round_steps = [power * factor for factor in (1, 2, 5, 10)]
    return min(round_step for round_step in round_steps if round_step >= step)


def time_axis(times_ms: Sequence[float]) -> Axis:
    """Build a logarithmic axis with a tick at each power of ten, up to beyond the longest of these times."""
    longest_ms = max(1, *times_ms)
    last_power = math.floor(math.log10(longest_ms / _SHORTEST_MS)) + 1
    ticks_per_label = math.ceil((last_power + 1) / _MAX_TIME_LABELS)
    ticks = {}
    for power in range(last_power + 1):
        value_ms = _SHORTEST_MS * 10**power
        # Labels are counted from the end, so that the last tick always has one.
        has_label = (last_power - power) % ticks_per_label == 0
        ticks[value_ms] = duration(value_ms * 1000) if has_label else ""
    return Axis(ticks, logarithmic=True)
