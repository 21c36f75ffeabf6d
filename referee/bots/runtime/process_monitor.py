"""The process monitor: it holds bots to their resource limits, and stops them from computing out of turn.

How it works. All the bots at a table share one core with the referee, and only one of them is asked at a
time. Each bot has a `ProcessTree`, which is all the processes below its launcher. The table's
`ProcessMonitor` holds the trees. It has no thread or task: the table calls it before each question, and
repeatedly while a bot thinks. There are two checks.

1. *Resource limits* (`ProcessTree.check_limits`). Find the tree's processes, and count them, their threads
   and their memory. This costs as much as several questions. So it is done after a slow answer, and otherwise
   only when enough time has passed since the last check.
2. *Computing out of turn* (`ProcessTree.check_out_of_turn_cpu`). Read the tree's processor time, which is
   cheap. Time that is used between the bot's turns adds up, and each turn takes a small allowance off the
   total. If the total passes a threshold, the bot is paused with SIGSTOP between its turns from then on.
   Pausing every bot would be simpler, but it would cost about as much as the question itself.

Invariants:

- A tree that has broken a limit is paused, and its `limit_failure` never changes again.
- A bot that has been caught computing out of turn is paused between turns for the life of its process.
- Computing out of turn is never a fault. Its only result is the pausing.
- A tree that waits in the pool between batches is paused.
- `ProcessTree.count_cpu` returns each moment of processor time only once, to whoever calls it first.
"""

import socket
import time
from contextlib import suppress

import psutil
import trio

from pitspit_sdk.protocol.messages import Cause
from referee.bots.runtime import linux
from referee.games.rulings.records import Failure, ResourceLimits

# How often the resource limits are checked while a bot thinks.
_LIMIT_CHECK_INTERVAL_S = 0.1
# How often they are checked while all answers are quick. This can be less often, because a bot that takes
# much memory or starts many processes usually also gives a slow answer.
_QUICK_PLAY_LIMIT_CHECK_INTERVAL_S = 0.5
_QUEUED_TIME_INTERVAL_S = 0.02
# The processor time that a bot may use after each turn. It is more than gRPC needs to finish sending.
_OUT_OF_TURN_ALLOWANCE_S = 0.001
# How far a bot may go over that allowance in total, before it is paused between turns.
_OUT_OF_TURN_THRESHOLD_S = 0.01
_IDLE_WAIT_STEP_S = 0.002
_MAX_IDLE_WAIT_STEPS = 25
_MIB = 1024 * 1024


class ProcessTree:
    """All the processes below one root process, which is a bot's launcher or a build's shell."""

    def __init__(
        self, root_pid: int, limits: ResourceLimits, helper_processes: int, core: int | None
    ) -> None:
        """Track the processes below `root_pid`, and keep them on `core` if one is given.

        `helper_processes` is how many of them are ours, such as the sandbox's. The limits leave those out.
        """
        self.limit_failure: Failure | None = None
        """The failure for the resource limit that the tree has broken, if it has broken one."""
        self.cpu_s = 0.0
        """All the processor time that has been counted so far."""
        self.resident_bytes = 0
        """The tree's resident memory at the last check of the limits."""
        self.is_in_pool = False
        """Whether the tree is paused between two batches."""
        self._root_pid = root_pid
        self._limits = limits
        self._helper_processes = helper_processes
        self._core = core
        self._processes: dict[int, psutil.Process] = {}
        self._cpu_s_by_pid: dict[int, float] = {root_pid: 0.0}
        self._has_turn = True
        self._out_of_turn_cpu_s = 0.0
        self._pauses_between_turns = False
        self._paused: list[psutil.Process] = []

    @property
    def pids(self) -> list[int]:
        """The ids of the processes that were found by the last search."""
        return list(self._processes)

    @property
    def processes(self) -> list[psutil.Process]:
        """The processes that were found by the last search."""
        return list(self._processes.values())

    def begin_turn(self) -> None:
        """Start the bot's turn, and resume its processes if they are paused."""
        self.check_out_of_turn_cpu()
        self._out_of_turn_cpu_s = max(0.0, self._out_of_turn_cpu_s - _OUT_OF_TURN_ALLOWANCE_S)
        self._has_turn = True
        self.is_in_pool = False
        self.resume()

    def end_turn(self) -> None:
        """End the bot's turn. Any processor time that it uses from now on is out of turn."""
        self._has_turn = False
        self.count_cpu()
        if self._pauses_between_turns:
            self.pause()

    def pause_in_pool(self) -> None:
        """Pause the bot until its next turn. What it computed at the end of its last game is forgiven."""
        self.check_limits()
        self.pause()
        self.count_cpu()
        self.is_in_pool = True
        self._out_of_turn_cpu_s = 0.0

    def check_out_of_turn_cpu(self) -> None:
        """Add up the processor time that the bot uses out of turn, and pause it if that is too much."""
        if self._has_turn:
            return
        self._out_of_turn_cpu_s += self.count_cpu()
        if self._out_of_turn_cpu_s > _OUT_OF_TURN_THRESHOLD_S:
            self._pauses_between_turns = True
            self._out_of_turn_cpu_s = 0.0
            self.pause()

    def count_cpu(self) -> float:
        """Return the processor time in seconds that the tree has used since the last call."""
        used_s = 0.0
        for pid, before_s in self._cpu_s_by_pid.items():
            now_s = linux.cpu_seconds(pid) if linux.IS_LINUX else _portable_cpu_seconds(pid)
            if now_s is not None and now_s > before_s:
                used_s += now_s - before_s
                self._cpu_s_by_pid[pid] = now_s
        self.cpu_s += used_s
        return used_s

    def check_limits(self) -> None:
        """Check the resource limits. If the tree has broken one, set `limit_failure` and pause the tree."""
        if self.is_in_pool:
            # It is paused, so the cheap check is enough.
            self.check_out_of_turn_cpu()
            return
        if self.limit_failure is not None:
            return
        self._find_processes()
        threads = 0
        resident_bytes = 0
        for pid, process in self._processes.items():
            with suppress(psutil.Error):
                resident_bytes += process.memory_info().rss
                thread_ids = linux.threads_of(pid)
                threads += len(thread_ids) if thread_ids else process.num_threads()
            linux.pin(pid, self._core)  # A bot may have allowed itself more cores.
        self.resident_bytes = resident_bytes
        self.limit_failure = self._compare_with_limits(threads)
        if self.limit_failure is not None:
            self.pause()

    def _compare_with_limits(self, threads: int) -> Failure | None:
        """Return the failure for the first limit that the tree is over, or None if it is within them all."""
        limits = self._limits
        if len(self._processes) - self._helper_processes > limits.processes:
            return Failure(Cause.PROCESS_LIMIT, f"ran more than its limit of {limits.processes} processes")
        if threads - self._helper_processes > limits.threads:
            return Failure(Cause.PROCESS_LIMIT, f"ran more than its limit of {limits.threads} threads")
        # The quick figure is never too low, so the slow and exact one is needed only when it is over.
        if self.resident_bytes > limits.memory_mb * _MIB:
            used_mb = self._exact_memory_bytes() // _MIB
            if used_mb > limits.memory_mb:
                detail = f"used {used_mb} MiB of memory (the limit is {limits.memory_mb})"
                return Failure(Cause.MEMORY_LIMIT, detail)
        return None

    def _exact_memory_bytes(self) -> int:
        """Return the resident memory, counting only once the pages that forked processes share."""
        total = 0
        for process in self._processes.values():
            with suppress(psutil.Error):
                used = process.memory_info().rss
                with suppress(psutil.AccessDenied):
                    used = getattr(process.memory_full_info(), "pss", used)
                total += used
        return total

    def _find_processes(self) -> None:
        """Bring the list of the tree's processes up to date."""
        processes: dict[int, psutil.Process] = {}
        for pid in _descendants(self._root_pid):
            if pid in self._processes:
                processes[pid] = self._processes[pid]
            else:
                with suppress(psutil.Error):
                    processes[pid] = psutil.Process(pid)
        self._processes = processes
        self._cpu_s_by_pid = {pid: self._cpu_s_by_pid.get(pid, 0.0) for pid in (self._root_pid, *processes)}

    def pause(self) -> None:
        """Stop all the tree's processes with SIGSTOP."""
        self._find_processes()
        self._paused = list(self._processes.values())
        for process in self._paused:
            with suppress(psutil.Error):
                process.suspend()

    def resume(self) -> None:
        """Resume the processes that are paused."""
        for process in self._paused:
            with suppress(psutil.Error):
                process.resume()
        self._paused = []


def _descendants(root_pid: int) -> list[int]:
    """Return the ids of all the processes below this one."""
    if not linux.PROC_LISTS_CHILDREN:
        # This is slower, because psutil reads every process on the machine.
        try:
            return [child.pid for child in psutil.Process(root_pid).children(recursive=True)]
        except psutil.Error:
            return []
    descendants = linux.children_of(root_pid)
    for pid in descendants:  # The list grows during the loop, which thus reaches every generation.
        descendants.extend(linux.children_of(pid))
    return descendants


def _portable_cpu_seconds(pid: int) -> float | None:
    """Return the processor time that a process has used, or None if it is gone. This works on any system."""
    try:
        times = psutil.Process(pid).cpu_times()
    except psutil.Error:
        return None
    return times.user + times.system


class ProcessMonitor:
    """Claims a core for one table, and checks the process trees of all the bots at that table."""

    def __init__(self) -> None:
        self.cores_available = linux.available_cores()
        self._core_claim = socket.socket(socket.AF_UNIX)
        self.core = linux.claim_core(self._core_claim.bind)
        self._trees: list[ProcessTree] = []
        self._removed_trees_cpu_s = 0.0
        self._limits_checked_at = 0.0
        self._queued_s = 0.0
        self._queued_time_counted_at = 0.0

    def close(self) -> None:
        """Give up the claim on the core."""
        self._core_claim.close()

    def add(self, tree: ProcessTree) -> None:
        """Start checking a tree."""
        self._trees.append(tree)

    def remove(self, tree: ProcessTree) -> None:
        """Stop checking a tree."""
        self._trees.remove(tree)
        self._removed_trees_cpu_s += tree.cpu_s

    def check_before_question(self) -> None:
        """Do the checks that are due. This is called before every question, and usually does nothing."""
        now = time.monotonic()
        if now > self._limits_checked_at + _QUICK_PLAY_LIMIT_CHECK_INTERVAL_S:
            self._check_all_limits()
        if now > self._queued_time_counted_at + _QUEUED_TIME_INTERVAL_S:
            # Discard the time queued so far, so that it is not blamed on the bot that is asked next.
            self.count_queued_time()

    def check_while_waiting(self) -> None:
        """Check the limits if that is due, and look for bots that compute out of turn.

        This is called repeatedly while a bot thinks.
        """
        if time.monotonic() > self._limits_checked_at + _LIMIT_CHECK_INTERVAL_S:
            self._check_all_limits()
        for tree in self._trees:
            if not tree.is_in_pool:
                tree.check_out_of_turn_cpu()

    def count_queued_time(self) -> float:
        """Return how many seconds the referee has waited for its core since the last call."""
        before_s = self._queued_s
        self._queued_s = linux.queued_seconds()
        self._queued_time_counted_at = time.monotonic()
        return self._queued_s - before_s

    async def wait_until_bots_are_idle(self) -> None:
        """Let the bots run until they are idle, for a moment at most, to handle the end of their game."""
        trees = [tree for tree in self._trees if not tree.is_in_pool and tree.limit_failure is None]
        if not trees:
            return
        for tree in trees:
            tree.begin_turn()
        for _ in range(_MAX_IDLE_WAIT_STEPS):
            await trio.sleep(_IDLE_WAIT_STEP_S)
            used_s = sum(tree.count_cpu() for tree in trees)
            if used_s == 0:
                break
        for tree in trees:
            tree.end_turn()

    def other_work_cpu_s(self) -> float:
        """Return a counter of the time that the table's core has spent on work other than this table's.

        Only the difference between two readings has a meaning.
        """
        busy_s = linux.core_busy_seconds(self.core)
        if busy_s is None:
            return 0.0
        referee_s = time.process_time()
        bots_s = self._removed_trees_cpu_s + sum(tree.cpu_s for tree in self._trees)
        return busy_s - referee_s - bots_s

    def _check_all_limits(self) -> None:
        for tree in self._trees:
            tree.check_limits()
        self._limits_checked_at = time.monotonic()
