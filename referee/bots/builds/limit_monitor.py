"""Checking that a build stays within its limits on memory, processes and disk space, and pausing it."""

import errno
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from referee.bots.builds.cache import walk
from referee.bots.runtime import linux
from referee.bots.runtime.process_monitor import ProcessTree
from referee.games.rulings.records import ResourceLimits
from referee.games.settings.values import BuildOptions

_THREADS_PER_PROCESS = 16
_HELPER_PROCESSES = 4  # the shell's watchdog and the sandbox's processes, which are not the bot's
_MIN_BYTES_PER_FILE = 4096
# Measuring the disk is slow, so each measurement is followed by a pause that is this many times as long.
_DISK_PAUSE_FACTOR = 10
_MIN_DISK_PAUSE_S = 0.25
_CANNOT_MEASURE_DISK = (
    "made a folder that is locked, or nested too deep, so its size cannot be checked "
    "against the setting build.disk_mb"
)


def build_limits(options: BuildOptions) -> ResourceLimits:
    """Return a build's limits on memory, processes and threads."""
    threads = _THREADS_PER_PROCESS * options.processes
    return ResourceLimits(memory_mb=options.memory_mb, processes=options.processes, threads=threads)


class BuildLimitMonitor:
    """Measures one running command of a build. Call `broken_limit` often, and once more after it ends."""

    def __init__(self, shell_pid: int, build_folder: Path, options: BuildOptions) -> None:
        cores = linux.allowed_cores()
        only_core = min(cores) if len(cores) == 1 else None
        self._tree = ProcessTree(shell_pid, build_limits(options), _HELPER_PROCESSES, only_core)
        self._only_core = only_core
        self._other_work_s = self._other_work_cpu_s([])
        self._build_folder = build_folder
        self._disk_mb = options.disk_mb
        self._next_disk_check_at = time.monotonic() + _MIN_DISK_PAUSE_S
        self._last_disk_check_failed = False

    def broken_limit(self, has_ended: bool = False) -> str | None:
        """Return the limit that the build has broken, in words that follow "The build", or None."""
        if not has_ended:
            self._tree.check_limits()
        limit_failure = self._tree.limit_failure
        if limit_failure:
            setting = "build.memory_mb" if "memory" in limit_failure.cause else "build.processes"
            return f"{limit_failure.detail} (the setting {setting})"
        if has_ended or time.monotonic() >= self._next_disk_check_at:
            return self._check_disk(has_ended)
        return None

    def pause(self) -> None:
        """Pause the command's processes."""
        self._tree.pause()

    def resume(self) -> None:
        """Resume the command's processes. The time of the pause does not count as waiting."""
        self.count_waiting_s()
        self._tree.resume()

    def count_waiting_s(self) -> float:
        """Estimate how long the command has waited for its core since the last call.

        That is the time that other work took, if the command is ready to run now. A sleeping command waits
        for nothing. The result may be a little below 0, which corrects an earlier estimate.
        """
        if self._only_core is None:
            return 0.0
        processes = self._tree.processes
        before_s = self._other_work_s
        self._other_work_s = self._other_work_cpu_s(processes)
        if any(map(_is_ready_to_run, processes)):
            return self._other_work_s - before_s
        return 0.0

    def _other_work_cpu_s(self, processes: Iterable[psutil.Process]) -> float:
        """Return the time that the core has spent on anything but these processes and their past children."""
        other_work_s = linux.core_busy_seconds(self._only_core) or 0.0
        for process in processes:
            with suppress(psutil.Error):
                times = process.cpu_times()
                other_work_s -= times.user + times.system + times.children_user + times.children_system
        return other_work_s

    def _check_disk(self, has_ended: bool) -> str | None:
        started_at = time.monotonic()
        used_bytes = _disk_bytes_used(self._build_folder, [] if has_ended else self._tree.pids)
        now = time.monotonic()
        self._next_disk_check_at = now + max(_MIN_DISK_PAUSE_S, _DISK_PAUSE_FACTOR * (now - started_at))

        failed_before = self._last_disk_check_failed
        self._last_disk_check_failed = used_bytes is None
        if used_bytes is None:
            # A tool may lock a folder for a moment, so one failure is allowed while the build is running.
            return _CANNOT_MEASURE_DISK if failed_before or has_ended else None
        if used_bytes > self._disk_mb << 20:
            return f"used more than its limit of {self._disk_mb:,} MiB of disk (the setting build.disk_mb)"
        return None


def _is_ready_to_run(process: psutil.Process) -> bool:
    """Return whether any of a process's threads is running or waiting for a core."""
    return any(linux.is_runnable(process.pid, thread) for thread in linux.threads_of(process.pid))


def _disk_bytes_used(build_folder: Path, pids: Iterable[int]) -> int | None:
    """Return the disk space that a build uses, or None if some of its files cannot be seen.

    Each file counts once, even if it has several names. Files that are removed but still open count too.
    """
    try:
        statuses = [status for _, status in walk(build_folder, FileNotFoundError, NotADirectoryError)]
    except OSError as error:
        if error.errno in (errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP):
            return None
        raise
    statuses += _removed_but_open_files(pids)
    bytes_by_inode = {(status.st_dev, status.st_ino): _disk_bytes_of(status) for status in statuses}
    return sum(bytes_by_inode.values())


def _removed_but_open_files(pids: Iterable[int]) -> Iterator[os.stat_result]:
    for pid in pids:
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(OSError):
                    status = descriptor.stat()
                    if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                        yield status


def _disk_bytes_of(status: os.stat_result) -> int:
    """Return the space that a file takes. Its holes count too, because a copy of it may fill them."""
    if status.st_nlink == 0:  # .NET holds a removed file of 2 TiB that is almost all holes
        return max(status.st_blocks * 512, _MIN_BYTES_PER_FILE)
    return max(status.st_size, status.st_blocks * 512, _MIN_BYTES_PER_FILE)
