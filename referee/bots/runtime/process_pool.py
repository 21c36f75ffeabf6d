"""Bots' processes that wait, paused, for another batch, since starting one costs as much as a few games.

A process must be fresh only so that it never meets a deal twice. So it is kept with the keys of its deals,
and goes on only to a batch of the same entry that has none of them.
"""

import resource
from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
import trio

from referee.bots.runtime.connection import Connection, ProcessConnection, ProcessPlan
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.common.errors import ungrouped

# As many as one batch may have, so that a bot which leaks gets no nearer to its limits than it could before.
MOST_GAMES = 50
_MOST_BYTES = 2 << 30
_SHARE_OF_MEMORY = 0.25
_DESCRIPTORS_EACH, _SPARE_DESCRIPTORS = 10, 160


@dataclass(frozen=True)
class _Process:
    connection: ProcessConnection
    plan: ProcessPlan
    """Without its log and its first game."""
    keys: Set[bytes]


class BotProcessPool:
    def __init__(self, watch: ProcessMonitor) -> None:
        self._watch = watch
        self._waiting: dict[str, _Process] = {}
        self._playing: dict[str, _Process] = {}
        share = psutil.virtual_memory().available * _SHARE_OF_MEMORY / watch.cores_available
        self._most_bytes = min(_MOST_BYTES, share)
        self._most = (resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _SPARE_DESCRIPTORS) // _DESCRIPTORS_EACH

    async def connect(self, name: str, plan: ProcessPlan, keys: Set[bytes]) -> Connection:
        """A process for the deals with these keys."""
        wanted, old = replace(plan, log=Path(), replay_name=""), self._waiting.pop(name, None)
        if (
            old
            and old.plan == wanted
            and old.keys.isdisjoint(keys)
            and len(old.keys) + len(keys) <= MOST_GAMES
        ):
            self._playing[name] = replace(old, keys=old.keys | keys)
            await old.connection.begin_game(plan.replay_name, plan.log)
        else:
            await _close([old] if old else [])
            self._playing[name] = _Process(await ProcessConnection.open(plan, self._watch), wanted, keys)
        return self._playing[name].connection

    async def keep(self, names: Iterable[str]) -> None:
        """The processes of these entries, whose batch is over."""
        kept = {name: self._playing.pop(name) for name in names}
        self._waiting |= kept
        for process in kept.values():
            process.connection.tree.wait()
        leaving = [self._waiting.pop(name) for name, process in kept.items() if not _may_wait(process)]
        while self._waiting and (
            len(self._waiting) > self._most or self._resident_bytes() > self._most_bytes
        ):
            leaving.append(self._waiting.pop(next(iter(self._waiting))))
        await _close(leaving)

    async def close(self, gently: bool) -> None:
        waiting, self._waiting = self._waiting, {}
        await _close(waiting.values(), gently)

    def _resident_bytes(self) -> int:
        return sum(process.connection.tree.resident_bytes for process in self._waiting.values())


def _may_wait(process: _Process) -> bool:
    tree, half_its_limit = process.connection.tree, process.plan.config.settings.limits.memory_mb << 19
    return tree.breach is None and tree.resident_bytes < half_its_limit and len(process.keys) < MOST_GAMES


async def _close(processes: Iterable[_Process], gently: bool = True) -> None:
    with ungrouped():
        async with trio.open_nursery() as nursery:
            for process in processes:
                nursery.start_soon(process.connection.close, gently)
