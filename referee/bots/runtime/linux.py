"""The calls that only Linux has. Elsewhere each does nothing, or says that it does not know.

The launcher loads this at every start of a bot, so it imports little.
"""

import os
import sys
import time
from collections.abc import Callable

IS_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SIGKILL = 9


def _prctl(option: int, value: int) -> None:
    if IS_LINUX:
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def adopt_orphans() -> None:
    """Become the parent of every descendant whose own parent ends, so that none leaves the tree."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    """Only for a child of a thread that lasts: the signal follows the thread, not its process."""
    _prctl(_PR_SET_PDEATHSIG, _SIGKILL)


def _read(path: str) -> str:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode("latin-1")
    except OSError:
        return ""


def threads_of(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


LISTS_CHILDREN = os.path.exists(f"/proc/self/task/{os.getpid()}/children")


def children_of(pid: int) -> list[int]:
    if LISTS_CHILDREN:
        listed = (_read(f"/proc/{pid}/task/{thread}/children") for thread in threads_of(pid))
        return [int(child) for children in listed for child in children.split()]
    everyone = filter(str.isdigit, os.listdir("/proc") if IS_LINUX else ())
    return [int(other) for other in everyone if _status_fields(other)[1:2] == [str(pid)]]


def _status_fields(pid: str) -> list[str]:
    """The fields of /proc/PID/stat that follow the program's name, which may hold anything."""
    return _read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def cpu_seconds(pid: int) -> float | None:
    """A process's processor time, to the nanosecond and in one cheap call. None once it is gone."""
    try:
        return time.clock_gettime((~pid << 3) | 2) if IS_LINUX else None  # as clock_getcpuclockid(3) makes it
    except OSError:
        return None


def queued_seconds() -> float:
    """How long this process's main thread has been ready to run while something else had its core."""
    fields = _read("/proc/self/schedstat").split()
    return int(fields[1]) / 1e9 if fields else 0.0


def available_cores() -> int:
    """The cores that this process may use, after its affinity and any container's quota."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    cores = float(len(os.sched_getaffinity(0)))
    own_group = _read("/proc/self/cgroup").rpartition("0::")[2].strip()
    parts = own_group.split("/")
    quotas = [_read(f"/sys/fs/cgroup{'/'.join(parts[: depth + 1])}/cpu.max") for depth in range(len(parts))]
    quotas.append(" ".join(_read(f"/sys/fs/cgroup/cpu/cpu.cfs_{name}_us") for name in ("quota", "period")))
    for quota in map(str.split, quotas):
        if len(quota) == 2 and quota[0].isdigit():
            cores = min(cores, int(quota[0]) / int(quota[1]))
    return max(1, int(cores))


def claim_core(bind: Callable[[str], None]) -> int | None:
    """A core for one table: the one that the fewest other tables have, in any run on this machine.

    `bind` is that of a Unix socket. The claim is its abstract address, and so ends when the socket closes.
    """
    if sys.platform != "linux":
        return None
    current = _status_fields("self")[36:37]  # the kernel has put this process where there was room
    cores = sorted(os.sched_getaffinity(0), key=lambda core: [str(core)] != current)
    for sharers in range(64):
        for core in cores:
            try:
                bind(f"\0pitspit-core-{core}-{sharers}")
            except OSError:
                continue
            return core
    return cores[0]


def pin(pid: int, *cores: int | None) -> None:
    """Keep all of a process's threads, and those that it starts later, on these cores."""
    if sys.platform == "linux" and (chosen := {core for core in cores if core is not None}):
        for thread in threads_of(pid):
            try:
                os.sched_setaffinity(thread, chosen)
            except OSError:
                continue  # it has just ended


def own_cores() -> list[int]:
    """Empty where cores cannot be chosen."""
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


def core_busy_seconds(core: int | None) -> float | None:
    """How long this core has run anything since boot, or has been taken away by a hypervisor."""
    line = _read("/proc/stat").partition(f"\ncpu{core} ")[2].partition("\n")[0]
    if not line:
        return None
    user, nice, system, _idle, _waiting, *interrupts_and_stolen = map(int, line.split()[:8])
    return (user + nice + system + sum(interrupts_and_stolen)) / os.sysconf("SC_CLK_TCK")
