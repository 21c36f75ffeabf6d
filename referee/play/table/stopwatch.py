"""Timing one wait for a bot, and leaving out the time in which the referee itself stood still.

The referee waits in short steps. A step that ends well after it was due shows that the referee, or the whole
machine, was not running, and that overrun is charged to no one, unless the bot itself had the core.
"""

from collections.abc import Callable

Clock = Callable[[], float]

# Together less than Spit's free time, which is thus the most that one stall can cost a bot.
STEP_S = 0.005
_TOLERANCE_S = 0.002


class Stopwatch:
    def __init__(self, clock: Clock, patience_us: int | None, crowding_s: Callable[[float], float]) -> None:
        self._clock = clock
        self._crowding_s = crowding_s
        self._patience_us = patience_us
        self._started = self._latest = clock()
        self._stood_still_s = 0.0

    def step_ended(self, at: float | None = None) -> None:
        """Note the end of a step: now, or when the message that ended it arrived."""
        at = self._clock() if at is None else max(at, self._latest)
        overrun = at - self._latest - STEP_S
        if overrun >= 0:
            overrun -= self._crowding_s(STEP_S)
        if overrun > _TOLERANCE_S:
            self._stood_still_s += overrun
        self._latest = at

    @property
    def measured_us(self) -> int:
        return round((self._latest - self._started) * 1e6)

    @property
    def charged_us(self) -> int:
        return round((self._latest - self._started - self._stood_still_s) * 1e6)

    @property
    def expired(self) -> bool:
        return self._patience_us is not None and self.charged_us > self._patience_us
