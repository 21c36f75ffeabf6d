"""The system calls and /proc files that only Linux has.

On other systems, each function does nothing, or returns a value that means "unknown".

The launcher imports this module every time a bot starts, so it must import very little.
"""

import os
import sys
import time
from collections.abc import Callable, Collection

IS_LINUX = sys.platform == "linux"
PROC_LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")
"""Whether this kernel has a file that lists each thread's child processes."""

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_SIGKILL = 9
# These are indexes for `_stat_field`.
_STAT_STATE = 0
_STAT_PARENT_PID = 1
_STAT_CURRENT_CORE = 36
_MAX_CLAIMS_PER_CORE = 64


def adopt_orphans() -> None:
    """Become the parent of every descendant whose parent ends, so that none can leave our process tree."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    """Ask the kernel to kill this process when its parent ends.

    The parent is the thread that started this process, so use this only if that thread lives long enough.
    """
    _prctl(_PR_SET_PDEATHSIG, _SIGKILL)


def threads_of(pid: int) -> list[int]:
    """Return the ids of a process's threads, or an empty list if they cannot be read."""
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def is_runnable(pid: int, thread: int) -> bool:
    """Return whether a thread is running, or is waiting for a core."""
    return _stat_field(f"{pid}/task/{thread}", _STAT_STATE) == "R"


def children_of(pid: int) -> list[int]:
    """Return the ids of a process's direct children."""
    children: list[int] = []
    if PROC_LISTS_CHILDREN:
        for thread in threads_of(pid):
            listed = _read(f"/proc/{pid}/task/{thread}/children")
            children.extend(map(int, listed.split()))
    elif IS_LINUX:
        for name in os.listdir("/proc"):
            if name.isdigit() and _stat_field(name, _STAT_PARENT_PID) == str(pid):
                children.append(int(name))
    return children


def cpu_seconds(pid: int) -> float | None:
    """Return the processor time that a process has used, or None if it is gone.

    This takes one cheap system call, and is exact to the nanosecond.
    """
    if not IS_LINUX:
        return None
    clock_id = (~pid << 3) | 2  # This is how clock_getcpuclockid(3) computes it.
    try:
        return time.clock_gettime(clock_id)
    except OSError:
        return None


def queued_seconds() -> float:
    """Return the total time that our main thread was ready to run while something else had its core."""
    fields = _read("/proc/self/schedstat").split()
    if not fields:
        return 0.0
    return int(fields[1]) / 1e9


def available_cores() -> int:
    """Return how many cores this process may use, given its affinity and any container's quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = float(len(os.sched_getaffinity(0)))
    for setting in _cpu_quota_settings():
        words = setting.split()
        if len(words) == 2 and words[0].isdigit():
            quota, period = words
            cores = min(cores, int(quota) / int(period))
    return max(1, int(cores))


def claim_core(bind: Callable[[str], None]) -> int | None:
    """Choose a core for one table: the one that the fewest other tables use, in any run on this machine.

    `bind` is the `bind` method of a Unix socket. The claim is the socket's abstract address, so it ends when
    the socket closes. Return None where cores cannot be chosen.
    """
    if sys.platform != "linux":
        return None
    # Try the current core first, because the kernel has put this process where there was room.
    current_core = _stat_field("self", _STAT_CURRENT_CORE)
    cores = sorted(os.sched_getaffinity(0), key=lambda core: str(core) != current_core)
    for earlier_claims in range(_MAX_CLAIMS_PER_CORE):
        for core in cores:
            try:
                bind(f"\0pitspit-core-{core}-{earlier_claims}")
            except OSError:
                continue
            return core
    return cores[0]


def pin(pid: int, *cores: int | None) -> None:
    """Keep all of a process's threads on these cores, including the threads that it starts later.

    A core of None is ignored. With no cores, nothing changes.
    """
    if sys.platform != "linux":
        return
    chosen = {core for core in cores if core is not None}
    if not chosen:
        return
    for thread in threads_of(pid):
        try:
            os.sched_setaffinity(thread, chosen)
        except OSError:
            continue  # The thread has just ended.


def pin_this_thread(cores: Collection[int]) -> None:
    """Keep the calling thread on these cores."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, cores)


def allowed_cores() -> list[int]:
    """Return the cores that this process may run on, or an empty list where cores cannot be chosen."""
    if sys.platform != "linux":
        return []
    return sorted(os.sched_getaffinity(0))


def core_busy_seconds(core: int | None) -> float | None:
    """Return how long a core has been busy since boot, or None if that is unknown.

    This includes the time for which a hypervisor took the core away.
    """
    after_label = _read("/proc/stat").partition(f"\ncpu{core} ")[2]
    line = after_label.partition("\n")[0]
    if not line:
        return None
    user, nice, system, _idle, _waiting, *interrupts_and_stolen = map(int, line.split()[:8])
    busy_ticks = user + nice + system + sum(interrupts_and_stolen)
    return busy_ticks / os.sysconf("SC_CLK_TCK")


def _cpu_quota_settings() -> list[str]:
    """Return the text "QUOTA PERIOD" of each control group that may limit this process's processor time."""
    settings = []
    # Version 2 of control groups has a file in our group, and in each group above it.
    our_group = _read("/proc/self/cgroup").rpartition("0::")[2].strip()
    parts = our_group.split("/")
    for depth in range(len(parts)):
        group = "/".join(parts[: depth + 1])
        settings.append(_read(f"/sys/fs/cgroup{group}/cpu.max"))
    # Version 1 has the two numbers in separate files.
    quota = _read("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")
    period = _read("/sys/fs/cgroup/cpu/cpu.cfs_period_us")
    settings.append(f"{quota} {period}")
    return settings


def _stat_field(pid: str, index: int) -> str | None:
    """Return one field of /proc/PID/stat, counting from the first after the program's name, or None."""
    # The name is in parentheses and may hold anything, so look for the last ")".
    fields = _read(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return fields[index] if index < len(fields) else None


def _prctl(option: int, value: int) -> None:
    if IS_LINUX:
        import ctypes

        arguments = [ctypes.c_ulong(number) for number in (value, 0, 0, 0)]
        ctypes.CDLL(None).prctl(option, *arguments)


def _read(path: str) -> str:
    """Return the text of a file, or "" if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode("latin-1")
    except OSError:
        return ""
