"""Decide how the checks of one checker share its core.

Several checks run at once, so that a long build or a slow bot keeps no other upload waiting. They start a few
at a time, because most checks are over within seconds, and each would slow the others down.

A check's games are timed, so sharing the core can make them late. They are then played again, with more of
the core each time:

    try 1   plays beside everything else.
    try 2   waits until the other checks are in long builds, or wait too. It pauses those builds. New uploads
            still start, so that a slow bot cannot hold them up.
    try 3   is like try 2, but no other check starts or plays during its first minute.

A check that waits for its next try holds nothing up.
"""

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Literal

import psutil
import trio

from referee.bots.builds import build_clock

MAX_CHECKS = 8
"""How many checks one core may have at once."""
MAX_TRIES = 3
"""How often a check's games may be played."""
_MAX_NEW_CHECKS = 2
_NEW_FOR_S = 5
_MAX_ALONE_S = 60
_MIN_FREE_MEMORY_BYTES = 512 << 20
_POLL_S = 0.1


@dataclass(eq=False)
class RunningCheck:
    """A check that has a place on the core."""

    started_at: float
    state: Literal["building", "playing", "waiting"] = "building"

    @property
    def age_s(self) -> float:
        """How long ago the check started."""
        return time.monotonic() - self.started_at


class SharedCore:
    """The checks on one core. Only the tasks of one trio run may use it."""

    def __init__(self) -> None:
        self._checks: list[RunningCheck] = []
        self._repeat_lock = trio.Lock()
        self._reserved_until = 0.0

    @property
    def is_idle(self) -> bool:
        """Whether the core has no check."""
        return not self._checks

    @property
    def is_half_full(self) -> bool:
        """Whether at least half of the places are taken."""
        return len(self._checks) >= MAX_CHECKS / 2

    @property
    def has_repeat(self) -> bool:
        """Whether a check is playing its second or third try, or is waiting to."""
        return self._repeat_lock.locked()

    @property
    def _is_reserved(self) -> bool:
        """Whether a check's last try has the core to itself."""
        return time.monotonic() < self._reserved_until

    def has_room(self) -> bool:
        """Return whether another check may start now."""
        if self.is_idle:
            return True
        if self._is_reserved or len(self._checks) >= MAX_CHECKS:
            return False
        new_checks = [check for check in self._checks if check.age_s < _NEW_FOR_S]
        if len(new_checks) >= _MAX_NEW_CHECKS:
            return False
        return psutil.virtual_memory().available >= _MIN_FREE_MEMORY_BYTES

    @contextmanager
    def place(self) -> Iterator[RunningCheck]:
        """Hold a place for one check until the block ends."""
        check = RunningCheck(time.monotonic())
        self._checks.append(check)
        try:
            yield check
        finally:
            self._checks.remove(check)

    @asynccontextmanager
    async def turn_to_play(self, check: RunningCheck, try_number: int) -> AsyncIterator[None]:
        """Wait until this try may begin, and give it its share of the core until the block ends."""
        check.state = "waiting"
        if try_number == 1:
            while self._is_reserved:
                await trio.sleep(_POLL_S)
            check.state = "playing"
            yield
            return
        async with self._repeat_lock:
            while not self._is_quiet():
                await trio.sleep(_POLL_S)
            check.state = "playing"
            if try_number == MAX_TRIES:
                self._reserved_until = time.monotonic() + _MAX_ALONE_S
            try:
                with build_clock.long_builds_paused():
                    yield
            finally:
                self._reserved_until = 0.0

    def _is_quiet(self) -> bool:
        """Return whether each check is waiting, or is in a build that can be paused."""
        for check in self._checks:
            if check.state == "playing":
                return False
            if check.state == "building" and check.age_s < build_clock.LONG_BUILD_S:
                return False
        return True
