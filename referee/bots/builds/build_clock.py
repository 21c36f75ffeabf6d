"""The clock for a build's time limit, and the switch that pauses long builds.

A hosted contest runs several builds and checks on one core. So the clock does not count:

- the time for which the build was paused, so that a timed check could have the core;
- the time for which the build was ready to run while other work had its core. This is measured only if the
  build may use just one core. It has an upper limit, so that every build ends.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

LONG_BUILD_S = 10
"""A build is *long* once it has run for this many seconds."""
_MAX_WAITING_PER_TIME_LIMIT = 3

_long_builds_must_pause = threading.Event()


@contextmanager
def long_builds_paused() -> Iterator[None]:
    """Pause each of this process's builds that is or becomes long, until the block ends."""
    _long_builds_must_pause.set()
    try:
        yield
    finally:
        _long_builds_must_pause.clear()


class BuildClock:
    """Times all the steps of one build. It starts when it is created."""

    def __init__(self, limit_s: float) -> None:
        self._started_at = time.monotonic()
        self._deadline = self._started_at + limit_s
        self._waiting_left_s = _MAX_WAITING_PER_TIME_LIMIT * limit_s

    @property
    def is_over(self) -> bool:
        """Whether the build has used all its time."""
        return time.monotonic() > self._deadline

    @property
    def must_pause(self) -> bool:
        """Whether the build must be paused now."""
        return _long_builds_must_pause.is_set() and time.monotonic() > self._started_at + LONG_BUILD_S

    def add_pause(self, seconds: float) -> None:
        """Give back the time for which the build was paused."""
        self._deadline += seconds

    def add_waiting(self, seconds: float) -> None:
        """Give back the time for which the build waited for its core, up to the limit on that."""
        given_s = min(seconds, self._waiting_left_s)
        self._waiting_left_s -= given_s
        self._deadline += given_s
