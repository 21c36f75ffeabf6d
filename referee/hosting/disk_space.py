"""Tell the organiser how much disk space the contest uses, and how much is left.

A contest's folder may hold a million files, so a thread measures it with `du`, and the page shows the last
result. Nothing is measured while nobody looks at the page.
"""

import math
import shutil
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from referee.common.files import cache_folder

# Each measurement is followed by a pause that is this many times as long.
_PAUSE_FACTOR = 100
# The figures stay the same for this long. Otherwise a live page would be sent again at every poll.
_REFRESH_S = 10
# A small folder is measured within this time, so its size is on the page at once.
_MAX_WAIT_S = 0.2


@dataclass(frozen=True)
class DiskSpace:
    """The figures for the organiser's page, in bytes."""

    used: int | None
    """What the contest's folder takes. It is None until the first measurement has ended."""
    free: int
    """What is left on the disk of the contest's folder."""
    free_for_cache: int | None
    """What is left on the disk of the build cache, if that is another disk."""


class DiskMeter:
    """Measures one folder from time to time. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._used: int | None = None
        self._next_measurement_at = 0.0
        self._shown: DiskSpace | None = None
        self._refresh_at = 0.0

    def read(self) -> DiskSpace:
        """Return the latest figures. If a new measurement is due, start it."""
        with self._lock:
            if self._shown is None or time.monotonic() >= self._refresh_at:
                self._shown = self._new_figures()
                self._refresh_at = time.monotonic() + _REFRESH_S
            return self._shown

    def _new_figures(self) -> DiskSpace:
        if time.monotonic() >= self._next_measurement_at:
            self._next_measurement_at = math.inf
            thread = threading.Thread(target=self._measure, daemon=True)
            thread.start()
            thread.join(_MAX_WAIT_S)
        cache = cache_folder()
        free_for_cache = None
        if cache.exists() and cache.stat().st_dev != self._folder.stat().st_dev:
            free_for_cache = shutil.disk_usage(cache).free
        return DiskSpace(self._used, shutil.disk_usage(self._folder).free, free_for_cache)

    def _measure(self) -> None:
        """Measure the folder. A file with several hard links counts once. A failure keeps the last figure."""
        started_at = time.monotonic()
        with suppress(OSError, ValueError):
            # The exit status is ignored, because du also fails if a temporary file goes away meanwhile.
            du = subprocess.run(["nice", "du", "-sk", "."], cwd=self._folder, capture_output=True)
            kibibytes, _ = du.stdout.split()
            self._used = int(kibibytes) * 1024
        now = time.monotonic()
        self._next_measurement_at = now + _PAUSE_FACTOR * (now - started_at)
