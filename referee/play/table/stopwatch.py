"""Timing one wait for a bot, without charging it for time in which the referee itself was stalled.

How it works. The referee waits in short steps of STEP_S, and calls `Stopwatch.step_ended` after each one. If
a step ends well after it was due, then the referee, or the whole machine, was not running. That overrun is a
*stall*, and is charged to nobody. The exception is any part of it in which the bot's work kept the referee
off the core. The bot is charged for that part.

So there are two times. The *measured* time is what the clock shows. The *charged* time is the measured time
minus the stalls, and it is the one that the umpire uses.

Invariants:

- The charged time is never more than the measured time, and neither ever goes down.
- Both times change only in `step_ended`.
- One stall costs a bot at most STEP_S plus the tolerance. That sum is less than Spit's free thinking time.
"""

from collections.abc import Callable

Clock = Callable[[], float]

STEP_S = 0.005
# An overrun of up to this length is normal, and is not a stall.
_TOLERANCE_S = 0.002


class Stopwatch:
    """Times one wait for a bot. It starts when it is created."""

    def __init__(
        self, clock: Clock, timeout_us: int | None, delay_caused_by_bot_s: Callable[[float], float]
    ) -> None:
        """Start timing a wait that may last `timeout_us` of charged time, or for ever if that is None.

        `delay_caused_by_bot_s` takes a step's length, and returns how much of its overrun the bot caused.
        """
        self._clock = clock
        self._delay_caused_by_bot_s = delay_caused_by_bot_s
        self._patience_us = timeout_us
        now = clock()
        self._started_at = now
        self._last_step_ended_at = now
        self._stalled_s = 0.0

    def step_ended(self, received_at: float | None = None) -> None:
        """Record the end of a step. If a message ended it, pass the time at which that message arrived."""
        # A message may have arrived before this step began.
        ended_at = self._clock() if received_at is None else max(received_at, self._last_step_ended_at)
        overrun_s = ended_at - self._last_step_ended_at - STEP_S
        if overrun_s >= 0:
            overrun_s -= self._delay_caused_by_bot_s(STEP_S)
        if overrun_s > _TOLERANCE_S:
            self._stalled_s += overrun_s
        self._last_step_ended_at = ended_at

    @property
    def measured_us(self) -> int:
        """The time from the start to the end of the last step."""
        return round((self._last_step_ended_at - self._started_at) * 1e6)

    @property
    def charged_us(self) -> int:
        """The measured time, minus the stalls."""
        return round((self._last_step_ended_at - self._started_at - self._stalled_s) * 1e6)

    @property
    def expired(self) -> bool:
        """Whether the charged time is over the limit."""
        return self._patience_us is not None and self.charged_us > self._patience_us
