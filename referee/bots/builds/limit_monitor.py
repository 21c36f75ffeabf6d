"""Holding a build to its limits of memory, processes and disk."""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from referee.bots.builds.cache import walk
from referee.bots.runtime import linux
from referee.bots.runtime.process_monitor import Tree
from referee.games.rulings.records import ResourceLimits
from referee.games.settings.values import BuildOptions

_THREADS_A_PROCESS = 16
_OUR_PROCESSES = 4  # the shell's watcher, and the sandbox's
_LEAST_BYTES_A_FILE = 4096
# Measuring the disk is slow, so each time is followed by a rest this many times as long.
_REST_FACTOR, _LEAST_REST_S = 10, 0.25
_HIDING = "made a folder that is locked, or nested too deep, so that it cannot be held to build.disk_mb"


def build_limits(options: BuildOptions) -> ResourceLimits:
    threads = _THREADS_A_PROCESS * options.processes
    return ResourceLimits(memory_mb=options.memory_mb, processes=options.processes, threads=threads)


class BuildLimitMonitor:
    def __init__(self, shell: int, slot: Path, options: BuildOptions) -> None:
        cores = linux.own_cores()
        self._tree = Tree(
            shell, build_limits(options), _OUR_PROCESSES, min(cores) if len(cores) == 1 else None
        )
        self._slot, self._disk_mb = slot, options.disk_mb
        self._rested = time.monotonic() + _LEAST_REST_S
        self._was_hidden = False

    def excess(self, has_ended: bool = False) -> str | None:
        """What it has done, to follow "The build"."""
        if not has_ended:
            self._tree.survey()
        if breach := self._tree.breach:
            return f"{breach.detail}, under build.{'memory_mb' if 'memory' in breach.cause else 'processes'}"
        if (started := time.monotonic()) < self._rested and not has_ended:
            return None
        used = _room_used(self._slot, [] if has_ended else self._tree.pids)
        self._rested = (now := time.monotonic()) + max(_LEAST_REST_S, _REST_FACTOR * (now - started))
        was_hidden, self._was_hidden = self._was_hidden, used is None
        if used is None:  # a tool may lock a folder for a moment
            return _HIDING if was_hidden or has_ended else None
        if used > self._disk_mb << 20:
            return f"used more than its limit of {self._disk_mb:,} MiB of disk, under build.disk_mb"
        return None


def _room_used(slot: Path, pids: Iterable[int]) -> int | None:
    """By each file once, with those that are removed but still open. None if some cannot be seen."""
    try:
        found = [status for _, status in walk(slot, FileNotFoundError, NotADirectoryError)]
    except OSError as error:
        if error.errno in (errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP):
            return None
        raise
    found += _removed_but_open(pids)
    return sum({(status.st_dev, status.st_ino): _room_of(status) for status in found}.values())


def _removed_but_open(pids: Iterable[int]) -> Iterator[os.stat_result]:
    for pid in pids:
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    if stat.S_ISREG((status := descriptor.stat()).st_mode) and not status.st_nlink:
                        yield status


def _room_of(status: os.stat_result) -> int:
    """Return the room that a file takes. Its holes count too, since a copy of it may fill them."""
    if status.st_nlink == 0:  # .NET holds a removed file of 2 TiB that is almost all holes
        return max(status.st_blocks * 512, _LEAST_BYTES_A_FILE)
    return max(status.st_size, status.st_blocks * 512, _LEAST_BYTES_A_FILE)
