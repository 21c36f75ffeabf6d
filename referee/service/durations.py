"""Estimates how long a leg takes, from its size and its bots' times. See docs/reference/capacity.md."""

import math
from dataclasses import dataclass
from typing import Self

from pitspit_sdk.protocol.messages import TimeLimits
from referee.common.text import counted
from referee.games.catalog import GUIDES
from referee.games.settings.values import Settings

# This is for a quick Python bot, rounded up from `make bench`.
_SECONDS_TO_START_A_BOT = 0.25


@dataclass(frozen=True)
class LegSize:
    """The size of a leg in which every table plays the same number of deals."""

    seats: int
    tables: int
    deals: int
    deals_per_batch: int

    @property
    def games(self) -> int:
        """The number of games. A deal is played once for each seat."""
        return self.tables * self.deals * self.seats

    @property
    def batches(self) -> int:
        """The number of batches. One core plays a whole batch."""
        return self.tables * math.ceil(self.deals / self.deals_per_batch) * self.seats


@dataclass(frozen=True, kw_only=True)
class BotTimes:
    """How much longer each bot takes than one that starts and answers at once."""

    ms_per_move: float = 0
    ms_per_game: float = 0
    ms_per_batch: float = 0

    @classmethod
    def at_limits(cls, limits: TimeLimits) -> Self:
        """Return the times of a bot that takes all the time allowed, and starts again for every batch."""
        return cls(
            ms_per_move=limits.move_ms,
            ms_per_game=limits.ready_ms + limits.bank_ms,
            ms_per_batch=limits.start_ms,
        )


def leg_seconds(settings: Settings, size: LegSize, times: BotTimes, cores: int) -> float:
    """Return how long the leg takes on this many cores, if its games have the usual length."""
    if not size.games:
        return 0
    guide = GUIDES[settings.game]
    game_length = guide.relative_length(settings.rules)
    quick_game_seconds = guide.seconds_a_game * game_length
    moves = guide.questions_a_game * game_length
    added_ms = moves * times.ms_per_move + size.seats * times.ms_per_game
    game_seconds = quick_game_seconds + added_ms / 1000
    start_seconds = size.seats * (_SECONDS_TO_START_A_BOT + times.ms_per_batch / 1000)

    mean_batch_seconds = start_seconds + game_seconds * size.games / size.batches
    longest_batch_seconds = start_seconds + game_seconds * min(size.deals, size.deals_per_batch)
    batches_per_core = math.ceil(size.batches / cores)
    return max(batches_per_core * mean_batch_seconds, longest_batch_seconds)


def rough_duration(seconds: float) -> str:
    """Return an estimated time as text, such as "12 minutes" or "3.5 hours"."""
    if seconds < 100:
        return counted(max(1, round(seconds)), "second")
    if seconds < 6000:
        return counted(round(seconds / 60), "minute")
    return f"{seconds / 3600:,.1f} hours"
