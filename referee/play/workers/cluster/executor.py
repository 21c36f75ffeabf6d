"""A Dask cluster as a venue. The scheduler places each job, among the workers that have built every bot.

Results come back through one queue as they happen. Dask would start a dead worker's task again from its first
game, so such a task is dropped, and `dispatch` submits what is left of it.
"""

import pickle
import uuid
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import trio
from distributed import Queue

from referee.bots.packages.entry import Entry, EntryKind, LeftOut
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import Error, InputError, MachineError, ungrouped
from referee.games.settings.values import MAX_JOBS
from referee.play.workers.cluster import machines, node
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.cluster.connection import ClusterConnection
from referee.play.workers.executor import Executor, ExecutorLost, Warn
from referee.play.workers.job import Job, OnResult

_POLL_S = 0.1
_FAILURES_TO_RETIRE = 2


@asynccontextmanager
async def open_cluster(
    access: ClusterAccess, jobs: int | None, entries: Sequence[Entry], config: RunConfig, warn: Warn
) -> AsyncIterator[Executor]:
    """A worker that is unfit at the start raises InputError. One that joins later is only left idle."""
    link, zips = ClusterConnection(access), [entry.name for entry in entries if entry.kind == EntryKind.ZIP]
    for guest in (entry for entry in entries if entry.is_guest):
        raise InputError(
            f"{guest.name} cannot play on a cluster: {guest.kind} needs this terminal. "
            "Leave it out, or play without a cluster."
        )
    machines.require_tls(link, link.address, zips)
    await link.connect()
    try:
        await machines.require_same_edition(link, None)
        with ungrouped():
            async with trio.open_nursery() as nursery:
                cluster = _Cluster(link, jobs, zips, config, warn)
                await cluster.start(nursery)
                yield cluster
                nursery.cancel_scope.cancel()
    finally:
        await link.close()


class _Cluster:
    def __init__(
        self, link: ClusterConnection, jobs: int | None, zips: list[str], config: RunConfig, warn: Warn
    ):
        # With no limit there is a slot for every thread that may yet join. The spare ones wait in `run`.
        self.slots = jobs or MAX_JOBS
        self._link, self._config, self._warn = link, config, warn
        self._inspect = partial(machines.inspect, link, zips, config.sandbox, warn)
        self._threads: dict[str, int] = {}
        """Of the workers that are in the cluster now, by address."""
        self._fit: dict[str, int] = {}
        """Those that may be given jobs, each with its failures since its last result."""
        self._admitted: dict[str, Entry] = {}
        """By hash."""
        self._admitting, self._room = trio.Lock(), trio.CapacityLimiter(1)
        self._inboxes: dict[str, deque[tuple[str, bytes]]] = {}

    async def start(self, nursery: trio.Nursery) -> None:
        self._queue: Any = await self._link.ask(Queue, client=self._link.client)
        with trio.move_on_after(self._link.timeout_s):
            while not (threads := await self._link.ask(self._link.client.nthreads)):
                await trio.sleep(_POLL_S)
            self._threads = threads
        if not self._threads:
            address = self._link.address
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one with: dask worker {address}"
            )
        for worker in self._threads:
            await self._inspect(worker)
            self._fit[worker] = 0
        nursery.start_soon(self._poll, nursery)

    async def admit(self, entry: Entry, config: RunConfig, check_startup: bool) -> LeftOut | None:
        """A bot must do on every worker, or else which games it can play would be a matter of luck."""
        answers: dict[str, LeftOut | None] = {}

        async def try_on(worker: str) -> None:
            try:
                answers[worker] = await self._admit_on(worker, entry, config, check_startup)
            except MachineError as error:
                self._retire(worker, error)

        while not answers or self._fit.keys() - answers:
            await self._wait_for_a_worker()
            with ungrouped():
                async with trio.open_nursery() as nursery:
                    for worker in self._fit.keys() - answers:
                        nursery.start_soon(try_on, worker)
        for worker, refusal in sorted(answers.items()):
            if refusal is not None:
                where = "" if all(answers.values()) else f" That is so on the worker {worker}, not on all."
                return replace(refusal, reason=refusal.reason + where)
        self._admitted[entry.sha256] = entry
        return None

    def was_built_before(self, entry: Entry) -> bool:
        return False

    async def run(self, job: Job, config: RunConfig, report: OnResult) -> None:
        self._config = config
        async with self._room:
            async with self._admitting:
                for house in (entry for entry in job.entries if entry.sha256 not in self._admitted):
                    await self.admit(house, config, check_startup=False)
                await self._wait_for_a_worker()
            await self._follow(job, config, list(self._fit), report)

    async def _admit_on(
        self, worker: str, entry: Entry, config: RunConfig, check_startup: bool
    ) -> LeftOut | None:
        refusals: list[LeftOut] = []
        await machines.supply(self._link, worker, entry, config.store)
        await self._follow((entry, check_startup), config, [worker], refusals.append)
        return next(iter(refusals), None)

    async def _follow(self, work: node.Work, config: RunConfig, workers: list[str], report: OnResult) -> None:
        """Run a task on one of these workers, and pass on its results in order."""
        task = node.Task(f"pitspit-{uuid.uuid4().hex}", self._queue.name, work, config)
        inbox = self._inboxes[task.key] = deque()
        future = await self._link.ask(self._link.client.submit, task, key=task.key, workers=workers)
        begun = False
        try:
            while inbox or (future.status not in ("error", "cancelled") and self._threads.keys() & workers):
                if not inbox:
                    await trio.sleep(_POLL_S / 2)
                    continue
                worker, wire = inbox.popleft()
                match pickle.loads(wire):
                    case None if begun:  # Dask has started it anew
                        break
                    case None:
                        begun, workers = True, [worker]
                    case node.Printed(log, output):
                        (config.logs / log).parent.mkdir(parents=True, exist_ok=True)
                        with (config.logs / log).open("ab") as file:
                            file.write(output)
                    case node.Ended(None):
                        return
                    case node.Ended(error):
                        raise self._blame(
                            worker, f"On the worker {worker}: {error}", isinstance(error, InputError)
                        )
                    case result:
                        self._fit |= {worker: 0} if worker in self._fit else {}
                        report(result)
            await self._link.ask(self._link.client.nthreads)  # to learn which end failed
            raise self._blame(workers[0], f"The worker {workers[0]} has failed, or left the cluster.", False)
        finally:
            del self._inboxes[task.key]
            future.release()

    def _blame(self, worker: str, problem: str, unfit: bool) -> MachineError:
        """Stop using a worker that is unfit or keeps failing, so that it cannot stop the event."""
        error = MachineError(problem)
        if worker in self._fit:
            self._fit[worker] += 1
            # A worker's threads all fail when it does, and that counts once.
            if unfit or self._fit[worker] >= _FAILURES_TO_RETIRE * self._threads[worker]:
                self._retire(worker, error)
        return error

    def _retire(self, worker: str, error: Error) -> None:
        self._fit.pop(worker, None)
        if not self._link.is_lost:
            self._warn(f"{error} That worker gets no more games until it is restarted.")

    async def _poll(self, nursery: trio.Nursery) -> None:
        """A lost scheduler ends this quietly: whoever waits for it then finds no worker, and asks."""
        with suppress(ExecutorLost):
            while True:
                # The roll comes first, so that all that a lost worker sent is in before its loss is seen.
                threads = await self._link.ask(self._link.client.nthreads)
                for key, worker, wire in await self._link.ask(self._queue.get, batch=True):
                    self._inboxes.get(key, deque()).append((worker, wire))
                for newcomer in threads.keys() - self._threads.keys():
                    nursery.start_soon(self._welcome, newcomer)
                self._threads = threads
                self._fit = {worker: failures for worker, failures in self._fit.items() if worker in threads}
                self._room.total_tokens = max(1, sum(threads[worker] for worker in self._fit))
                await trio.sleep(_POLL_S)
        self._threads, self._fit = {}, {}

    async def _welcome(self, worker: str) -> None:
        built: set[str] = set()
        try:
            await self._inspect(worker)
            while lacking := [entry for sha256, entry in self._admitted.items() if sha256 not in built]:
                if refusal := await self._admit_on(worker, lacking[0], self._config, check_startup=False):
                    raise InputError(f"The worker {worker} cannot build {refusal.name}. {refusal.reason}")
                built.add(lacking[0].sha256)
            self._fit |= {worker: 0} if worker in self._threads else {}
        except Error as error:
            self._retire(worker, error)

    async def _wait_for_a_worker(self) -> None:
        if not self._fit:
            await self._link.ask(self._link.client.nthreads)
            self._warn(
                f"The cluster has no worker that can play. Waiting up to {self._link.patience_s:g} s for one."
            )
        with trio.move_on_after(self._link.patience_s):
            while not self._fit:
                await trio.sleep(_POLL_S)
            return
        raise ExecutorLost(f"The Dask scheduler at {self._link.address} has no worker left that can play.")
