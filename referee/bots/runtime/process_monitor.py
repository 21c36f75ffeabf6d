"""Watching bots' process trees: their limits, and their use of the processor out of turn.

Pausing every bot between its questions would cost about as much as the question. So only a bot that has been
seen to run out of turn is paused, for the rest of its process's life.
"""

import socket
import time
from contextlib import suppress

import psutil
import trio

from pitspit_sdk.protocol.messages import Cause
from referee.bots.runtime import linux
from referee.games.rulings.records import Failure, ResourceLimits

_SURVEY_EVERY_S = 0.1
# A survey costs several questions. Whatever grabs memory or processes also slows some answer, as a rule.
_SURVEY_WHILE_QUICK_S = 0.5
_QUEUE_READING_S = 0.02
# What a gRPC library needs to finish sending an answer, with room to spare; and how far beyond a bot may go.
_FREE_CPU_S = 0.001
_RESTLESS_CPU_S = 0.01
_SETTLING_STEP_S, _SETTLING_STEPS = 0.002, 25
_MIB = 1024 * 1024


class Tree:
    """The processes below one launcher."""

    def __init__(self, launcher: int, limits: ResourceLimits, helpers: int, core: int | None) -> None:
        """`helpers` is how many of the processes are the sandbox's own."""
        self.breach: Failure | None = None
        self.cpu_s = 0.0
        self.resident_bytes = 0
        self.is_waiting = False
        """Paused, between two batches."""
        self._launcher = launcher
        self._limits = limits
        self._helpers = helpers
        self._core = core
        self._processes: dict[int, psutil.Process] = {}
        self._cpu_by_pid: dict[int, float] = {launcher: 0.0}
        self._on_turn = True
        self._debt_s = 0.0
        self._restless = False
        self._paused: list[psutil.Process] = []

    def begin_turn(self) -> None:
        self.check_idleness()
        self._debt_s = max(0.0, self._debt_s - _FREE_CPU_S)
        self._on_turn, self.is_waiting = True, False
        for process in self._paused:
            with suppress(psutil.Error):
                process.resume()
        self._paused = []

    def end_turn(self) -> None:
        self._on_turn = False
        self.count_cpu()
        if self._restless:
            self._pause()

    def wait(self) -> None:
        """Until its next turn. What it did at its last game's end is forgiven."""
        self.survey()
        self._pause()
        self.count_cpu()
        self.is_waiting, self._debt_s = True, 0.0

    def check_idleness(self) -> None:
        if self._on_turn:
            return
        self._debt_s += self.count_cpu()
        if self._debt_s > _RESTLESS_CPU_S:
            self._restless, self._debt_s = True, 0.0
            self._pause()

    @property
    def pids(self) -> list[int]:
        """As at the last survey."""
        return list(self._processes)

    def count_cpu(self) -> float:
        """The processor time used since the last count."""
        used = 0.0
        for pid, before in self._cpu_by_pid.items():
            if (now := linux.cpu_seconds(pid) if linux.IS_LINUX else _portable_cpu(pid)) and now > before:
                used += now - before
                self._cpu_by_pid[pid] = now
        self.cpu_s += used
        return used

    def survey(self) -> None:
        """Find the tree's processes and hold them to the limits. A tree that breaks one is paused."""
        if self.is_waiting:
            return self.check_idleness()
        if self.breach is not None:
            return
        self._find_processes()
        threads = resident = 0
        for pid, process in self._processes.items():
            with suppress(psutil.Error):
                resident += process.memory_info().rss
                threads += len(linux.threads_of(pid)) or process.num_threads()
            linux.pin(pid, self._core)  # a bot may have widened its own affinity
        limits, self.resident_bytes = self._limits, resident
        if len(self._processes) - self._helpers > limits.processes:
            self.breach = Failure(
                Cause.PROCESS_LIMIT, f"ran more than its limit of {limits.processes} processes"
            )
        elif threads - self._helpers > limits.threads:
            self.breach = Failure(Cause.PROCESS_LIMIT, f"ran more than its limit of {limits.threads} threads")
        elif resident > limits.memory_mb * _MIB and (used := self._own_memory() // _MIB) > limits.memory_mb:
            self.breach = Failure(
                Cause.MEMORY_LIMIT, f"used {used} MiB of memory (the limit is {limits.memory_mb})"
            )
        if self.breach is not None:
            self._pause()

    def _own_memory(self) -> int:
        """Resident memory, counting pages that forked processes share only once. Slow to find."""
        total = 0
        for process in self._processes.values():
            with suppress(psutil.Error):
                own = process.memory_info().rss
                with suppress(psutil.AccessDenied):
                    own = getattr(process.memory_full_info(), "pss", own)
                total += own
        return total

    def _find_processes(self) -> None:
        found: dict[int, psutil.Process] = {}
        for pid in _descendants(self._launcher):
            with suppress(psutil.Error):
                found[pid] = self._processes.get(pid) or psutil.Process(pid)
        self._processes = found
        self._cpu_by_pid = {pid: self._cpu_by_pid.get(pid, 0.0) for pid in (self._launcher, *found)}

    def _pause(self) -> None:
        self._find_processes()
        self._paused = list(self._processes.values())
        for process in self._paused:
            with suppress(psutil.Error):
                process.suspend()


def _descendants(root: int) -> list[int]:
    if not linux.LISTS_CHILDREN:
        with suppress(psutil.Error):
            return [child.pid for child in psutil.Process(root).children(recursive=True)]
        return []
    found = linux.children_of(root)  # psutil would read every process of the machine
    for pid in found:
        found.extend(linux.children_of(pid))
    return found


def _portable_cpu(pid: int) -> float | None:
    with suppress(psutil.Error):
        return sum(psutil.Process(pid).cpu_times()[:2])
    return None


class ProcessMonitor:
    """All the trees at one table, which share a core."""

    def __init__(self) -> None:
        self.cores_available = linux.available_cores()
        self._claim = socket.socket(socket.AF_UNIX)
        self.core = linux.claim_core(self._claim.bind)
        self._trees: list[Tree] = []
        self._ended_cpu_s = 0.0
        self._surveyed_at = self._queue_read_at = self._queued_s = 0.0

    def close(self) -> None:
        self._claim.close()

    def add(self, tree: Tree) -> None:
        self._trees.append(tree)

    def remove(self, tree: Tree) -> None:
        self._trees.remove(tree)
        self._ended_cpu_s += tree.cpu_s

    async def settle(self) -> None:
        """Give the bots a moment in which to hear how their game ended."""
        trees = [tree for tree in self._trees if not tree.is_waiting and tree.breach is None]
        for tree in trees:
            tree.begin_turn()
        for _ in range(_SETTLING_STEPS * bool(trees)):
            await trio.sleep(_SETTLING_STEP_S)
            if not sum(tree.count_cpu() for tree in trees):
                break
        for tree in trees:
            tree.end_turn()

    def glance(self) -> None:
        """Called before each question."""
        now = time.monotonic()
        if now > self._surveyed_at + _SURVEY_WHILE_QUICK_S:
            self._survey()
        if now > self._queue_read_at + _QUEUE_READING_S:
            self.time_queued_s()

    def time_queued_s(self) -> float:
        """How long the referee has waited for its core since the last call."""
        before, self._queued_s, self._queue_read_at = self._queued_s, linux.queued_seconds(), time.monotonic()
        return self._queued_s - before

    def _survey(self) -> None:
        for tree in self._trees:
            tree.survey()
        self._surveyed_at = time.monotonic()

    def look(self) -> None:
        """Called again and again while a bot thinks."""
        if time.monotonic() > self._surveyed_at + _SURVEY_EVERY_S:
            self._survey()
        for tree in self._trees:
            if not tree.is_waiting:
                tree.check_idleness()

    def foreign_cpu_s(self) -> float:
        """A counter that grows by the time that the table's core gives to other work."""
        if (busy := linux.core_busy_seconds(self.core)) is None:
            return 0.0
        return busy - time.process_time() - self._ended_cpu_s - sum(tree.cpu_s for tree in self._trees)
