"""A pool that keeps bots' processes between batches, because starting one costs as much as a few games.

The only reason to give a bot a fresh process is that no process may see the same deal twice. So the pool
remembers the keys of the deals that each process has played. It reuses a process only for a batch of the
same entry that has none of those keys. A process is paused while it waits.
"""

import resource
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import trio

from referee.bots.runtime.connection import Connection, ProcessConnection
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.bots.runtime.process_start import ProcessPlan
from referee.common.errors import unwrap_exception_group

# A process plays at most as many games as one batch may have. So reuse brings a bot that leaks memory no
# nearer to its limits than a single batch could.
MAX_GAMES_PER_PROCESS = 50
_MIB = 1024 * 1024
_MAX_POOL_BYTES = 2048 * _MIB
# The pools of all the tables on a machine may together hold this much of its available memory.
_SHARE_OF_MEMORY = 0.25
_FDS_PER_PROCESS = 10
_RESERVED_FDS = 160


@dataclass(frozen=True)
class _PooledProcess:
    """A bot's process, and what decides whether it may be reused."""

    connection: ProcessConnection
    plan: ProcessPlan
    """The plan that started it, without the log and the first game, which differ for each batch."""
    deal_keys: Set[bytes]
    """The keys of all the deals that it has been given."""

    def can_play(self, plan: ProcessPlan, deal_keys: Set[bytes]) -> bool:
        """Return whether this process may be reused for a batch with this plan and these deals."""
        return (
            self.plan == plan
            and self.deal_keys.isdisjoint(deal_keys)
            and len(self.deal_keys) + len(deal_keys) <= MAX_GAMES_PER_PROCESS
        )

    def is_worth_keeping(self) -> bool:
        """Return whether this process is well within its limits, and may play more games."""
        tree = self.connection.tree
        memory_limit_bytes = self.plan.config.settings.limits.memory_mb * _MIB
        return (
            tree.limit_failure is None
            and tree.resident_bytes < memory_limit_bytes // 2
            and len(self.deal_keys) < MAX_GAMES_PER_PROCESS
        )


class BotProcessPool:
    """The reusable processes of one table. It has at most one for each entry."""

    def __init__(self, monitor: ProcessMonitor) -> None:
        self._monitor = monitor
        self._waiting: dict[str, _PooledProcess] = {}
        """By the entry's name. The process that has waited longest comes first."""
        self._playing: dict[str, _PooledProcess] = {}
        memory_share = psutil.virtual_memory().available * _SHARE_OF_MEMORY / monitor.cores_available
        self._max_bytes = min(_MAX_POOL_BYTES, memory_share)
        max_open_files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._max_processes = (max_open_files - _RESERVED_FDS) // _FDS_PER_PROCESS

    async def connect(self, name: str, plan: ProcessPlan, deal_keys: Set[bytes]) -> Connection:
        """Return a connection to a process of this entry that has seen none of these deals.

        Reuse the entry's waiting process if possible. Otherwise close it, and start a new one.
        """
        general_plan = replace(plan, log=Path(), replay_name="")
        waiting = self._waiting.pop(name, None)
        if waiting is not None and waiting.can_play(general_plan, deal_keys):
            self._playing[name] = replace(waiting, deal_keys=waiting.deal_keys | deal_keys)
            await waiting.connection.begin_game(plan.replay_name, plan.log)
            return waiting.connection

        await _close_all([] if waiting is None else [waiting])
        connection = await ProcessConnection.open(plan, self._monitor)
        self._playing[name] = _PooledProcess(connection, general_plan, deal_keys)
        return connection

    async def take_back(self, names: Iterable[str]) -> None:
        """Pause the processes of these entries, whose batch is over. Close those that cannot be kept."""
        returned = {name: self._playing.pop(name) for name in names}
        self._waiting.update(returned)
        for process in returned.values():
            process.connection.tree.pause_in_pool()

        to_close = []
        for name, process in returned.items():
            if not process.is_worth_keeping():
                to_close.append(self._waiting.pop(name))
        while self._waiting and self._is_too_full():
            oldest_name = next(iter(self._waiting))
            to_close.append(self._waiting.pop(oldest_name))
        await _close_all(to_close)

    async def close(self, gently: bool) -> None:
        """Close every waiting process. With `gently`, each first gets time to exit by itself."""
        waiting = self._waiting
        self._waiting = {}
        await _close_all(waiting.values(), gently)

    def _is_too_full(self) -> bool:
        if len(self._waiting) > self._max_processes:
            return True
        resident_bytes = sum(process.connection.tree.resident_bytes for process in self._waiting.values())
        return resident_bytes > self._max_bytes


async def _close_all(processes: Iterable[_PooledProcess], gently: bool = True) -> None:
    with unwrap_exception_group():
        async with trio.open_nursery() as nursery:
            for process in processes:
                nursery.start_soon(process.connection.close, gently)
