"""Run jobs on a Dask cluster.

A worker is *usable* when it has passed `machines.check_worker` and has built every bot so far. Each job is a
Dask task, which the scheduler places on one of the usable workers. Workers may join or leave at any time.

All tasks send their results through one Dask queue, as they happen. `_poll` reads that queue, and puts each
message in the inbox of its task. When a worker dies, Dask would start its task again from the first game.
Such a task is dropped, and `dispatch` submits what is left of the job. So no result is passed on twice.
"""

import pickle
import uuid
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import trio
from distributed import Queue

from referee.bots.packages.entry import Entry, EntryKind, LeftOut, package_path
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import Error, InputError, MachineError, Warn, unwrap_exception_group
from referee.games.settings.values import MAX_JOBS
from referee.play.workers.cluster import machines, node
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.cluster.connection import ClusterConnection
from referee.play.workers.executor import Executor, ExecutorLost
from referee.play.workers.job import Job, OnResult

_POLL_S = 0.1
_FAILURES_TO_RETIRE = 2


@asynccontextmanager
async def open_cluster(
    access: ClusterAccess, max_jobs: int | None, entries: Sequence[Entry], config: RunConfig, warn: Warn
) -> AsyncIterator[Executor]:
    """Connect to a cluster, check its machines, and yield an executor for it.

    Raises InputError if a machine is not set up correctly. If such a worker joins later, it gets no jobs.
    """
    connection = ClusterConnection(access)
    guests = [entry for entry in entries if entry.is_guest]
    if guests:
        raise InputError(
            f"{guests[0].name} cannot play on a cluster: {guests[0].kind} needs this terminal. "
            "Leave it out, or play without a cluster."
        )
    zip_names = [entry.name for entry in entries if entry.kind == EntryKind.ZIP]
    machines.require_tls(connection, connection.address, zip_names)
    await connection.connect()
    try:
        await machines.require_same_version(connection, worker=None)
        with unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                executor = _ClusterExecutor(connection, max_jobs, zip_names, config, warn)
                await executor.start(nursery)
                yield executor
                nursery.cancel_scope.cancel()
    finally:
        await connection.close()


class _ClusterExecutor:
    """The `Executor` for a Dask cluster. It knows each worker by its address."""

    def __init__(
        self,
        connection: ClusterConnection,
        max_jobs: int | None,
        zip_names: list[str],
        config: RunConfig,
        warn: Warn,
    ) -> None:
        # With no limit, it takes a job for every thread that may yet join. The spare jobs wait in `run`.
        self.max_jobs = max_jobs or MAX_JOBS
        self._connection = connection
        self._zip_names = zip_names
        self._wants_sandbox = config.sandbox
        self._warn = warn
        self._threads_by_worker: dict[str, int] = {}
        """How many threads each worker has, for all the workers that are in the cluster now."""
        self._usable_workers: dict[str, int] = {}
        """The workers that may be given jobs, each with its number of failures since its last result."""
        self._prepared_bots: dict[tuple[str, int], tuple[Entry, str]] = {}
        """The bots that every usable worker has built, by `_build_key`, each with the name of its game."""
        self._configs: dict[tuple[str, Path], RunConfig] = {}
        """The latest config for each game and store. They say where the packages are, for a new worker."""
        self._preparing_lock = trio.Lock()
        self._thread_limiter = trio.CapacityLimiter(1)
        """Lets one job run for each thread of the usable workers."""
        self._inboxes: dict[str, deque[tuple[str, bytes]]] = {}
        """The unread messages of each task, by its key. Each is a worker's address and a pickle."""

    async def start(self, nursery: trio.Nursery) -> None:
        """Check the workers that are there, and start polling the cluster. Raises InputError."""
        connection = self._connection
        self._queue: Any = await connection.call(Queue, client=connection.client)
        with trio.move_on_after(connection.connect_timeout_s):
            while True:
                self._threads_by_worker = await connection.threads_by_worker()
                if self._threads_by_worker:
                    break
                await trio.sleep(_POLL_S)
        if not self._threads_by_worker:
            address = connection.address
            raise InputError(
                f"The Dask scheduler at {address} has no workers. Start one with: dask worker {address}"
            )
        for worker in self._threads_by_worker:
            await self._check_worker(worker)
            self._usable_workers[worker] = 0
        nursery.start_soon(self._poll, nursery)

    @property
    def cores(self) -> int:
        """How many jobs can run now."""
        return min(self.max_jobs, int(self._thread_limiter.total_tokens))

    async def prepare_bot(self, entry: Entry, config: RunConfig, check_startup: bool) -> LeftOut | None:
        """Build the bot on every usable worker. Return why it cannot play, or None if it can.

        It must work on all of them. Otherwise it would be a matter of luck which games it can play.
        """
        outcomes: dict[str, LeftOut | None] = {}

        async def try_on(worker: str) -> None:
            try:
                outcomes[worker] = await self._prepare_on(worker, entry, config, check_startup)
            except MachineError as error:
                self._retire(worker, error)

        def untried_workers() -> list[str]:
            return [worker for worker in self._usable_workers if worker not in outcomes]

        while not outcomes or untried_workers():
            await self._wait_for_usable_worker()
            with unwrap_exception_group():
                async with trio.open_nursery() as nursery:
                    for worker in untried_workers():
                        nursery.start_soon(try_on, worker)
        for worker, left_out in sorted(outcomes.items()):
            if left_out is None:
                continue
            if all(outcomes.values()):
                return left_out
            reason = f"{left_out.reason} That is so on the worker {worker}, not on all."
            return replace(left_out, reason=reason)
        self._configs[config.settings.game, config.store] = config
        self._prepared_bots[_build_key(entry)] = (entry, config.settings.game)
        return None

    def forget_bot(self, entry: Entry) -> None:
        """Stop building this bot on the workers that join."""
        self._prepared_bots.pop(_build_key(entry), None)

    def was_built_before(self, entry: Entry) -> bool:
        """Return False, because the workers do not say what came from their caches."""
        return False

    async def run(self, job: Job, config: RunConfig, on_result: OnResult) -> None:
        """Run a job on a usable worker, and pass on each result. Raises MachineError if the worker fails."""
        self._configs[config.settings.game, config.store] = config
        async with self._thread_limiter:
            async with self._preparing_lock:
                # A job may bring house bots, which were not prepared with the others.
                for entry in job.entries:
                    if _build_key(entry) not in self._prepared_bots:
                        await self.prepare_bot(entry, config, check_startup=False)
                await self._wait_for_usable_worker()
            await self._run_task(job, config, list(self._usable_workers), on_result)

    async def _check_worker(self, worker: str) -> None:
        await machines.check_worker(
            self._connection, worker, self._zip_names, self._wants_sandbox, self._warn
        )

    async def _prepare_on(
        self, worker: str, entry: Entry, config: RunConfig, check_startup: bool
    ) -> LeftOut | None:
        """Send a bot to one worker, and build it there. Return why it cannot play there, or None."""
        failures: list[LeftOut] = []
        await machines.send_bot(self._connection, worker, entry, config.store)
        await self._run_task(node.PrepareBot(entry, check_startup), config, [worker], failures.append)
        return failures[0] if failures else None

    async def _run_task(
        self, work: node.Work, config: RunConfig, workers: list[str], on_result: OnResult
    ) -> None:
        """Run a task on one of these workers, and pass on its results in order. Raises MachineError."""
        connection = self._connection
        task = node.Task(f"pitspit-{uuid.uuid4().hex}", self._queue.name, work, config)
        inbox: deque[tuple[str, bytes]] = deque()
        self._inboxes[task.key] = inbox
        future = await connection.call(connection.client.submit, task, key=task.key, workers=workers)
        has_started = False
        try:
            while inbox or self._may_send_more(future, workers):
                if not inbox:
                    await trio.sleep(_POLL_S / 2)
                    continue
                worker, pickled_message = inbox.popleft()
                match pickle.loads(pickled_message):
                    case node.TaskStarted() if has_started:
                        break  # Its worker died, and Dask has started it again from the beginning.
                    case node.TaskStarted():
                        has_started = True
                        workers = [worker]
                    case node.LogOutput(path, output):
                        _append_to_log(config.logs / path, output)
                    case node.TaskEnded(None):
                        return
                    case node.TaskEnded(error):
                        failure = MachineError(f"On the worker {worker}: {error}")
                        self._count_failure(worker, failure, retire_now=isinstance(error, InputError))
                        raise failure
                    case result:
                        if worker in self._usable_workers:
                            self._usable_workers[worker] = 0
                        on_result(result)
            await connection.require_scheduler()  # The worker is not to blame if the scheduler is lost.
            failure = MachineError(f"The worker {workers[0]} has failed, or left the cluster.")
            self._count_failure(workers[0], failure)
            raise failure
        finally:
            del self._inboxes[task.key]
            future.release()

    def _may_send_more(self, future: Any, workers: list[str]) -> bool:
        """Return whether a task has not failed, and a worker that may run it is still in the cluster."""
        if future.status in ("error", "cancelled"):
            return False
        return any(worker in self._threads_by_worker for worker in workers)

    def _count_failure(self, worker: str, error: MachineError, *, retire_now: bool = False) -> None:
        """Count a failure. A worker that keeps failing is retired, so that it cannot stop the event."""
        if worker not in self._usable_workers:
            return
        self._usable_workers[worker] += 1
        # When a worker fails, the tasks on all its threads fail. That should count only once.
        max_failures = _FAILURES_TO_RETIRE * self._threads_by_worker[worker]
        if retire_now or self._usable_workers[worker] >= max_failures:
            self._retire(worker, error)

    def _retire(self, worker: str, error: Error) -> None:
        """Give this worker no more jobs, and tell the user why."""
        self._usable_workers.pop(worker, None)
        if not self._connection.is_lost:
            self._warn(f"{error} That worker gets no more games until it is restarted.")

    async def _poll(self, nursery: trio.Nursery) -> None:
        """Keep delivering the tasks' messages, and following which workers are in the cluster.

        If the scheduler is lost, this ends quietly. Each waiting task then finds that it has no worker, asks
        the scheduler itself, and raises the error.
        """
        with suppress(ExecutorLost):
            while True:
                # The workers are listed before the queue is read. So everything that a lost worker sent has
                # been delivered before its loss is seen.
                threads_by_worker = await self._connection.threads_by_worker()
                items = await self._connection.call(self._queue.get, batch=True)
                for task_key, worker, pickled_message in items:
                    if task_key in self._inboxes:
                        self._inboxes[task_key].append((worker, pickled_message))
                self._update_workers(threads_by_worker, nursery)
                await trio.sleep(_POLL_S)
        self._threads_by_worker = {}
        self._usable_workers = {}

    def _update_workers(self, threads_by_worker: dict[str, int], nursery: trio.Nursery) -> None:
        """Start setting up the workers that have joined, and forget those that have left."""
        for worker in threads_by_worker:
            if worker not in self._threads_by_worker:
                nursery.start_soon(self._set_up_new_worker, worker)
        self._threads_by_worker = threads_by_worker
        for worker in list(self._usable_workers):
            if worker not in threads_by_worker:
                del self._usable_workers[worker]
        usable_threads = sum(threads_by_worker[worker] for worker in self._usable_workers)
        self._thread_limiter.total_tokens = max(1, usable_threads)

    async def _set_up_new_worker(self, worker: str) -> None:
        """Check a worker that has joined, and build every bot on it. Then it is usable."""
        built: set[tuple[str, int]] = set()
        try:
            await self._check_worker(worker)
            while True:
                # More bots may be prepared while this worker is building.
                missing = [bot for key, bot in self._prepared_bots.items() if key not in built]
                if not missing:
                    break
                entry, game = missing[0]
                config = self._config_with_package(entry, game)
                left_out = await self._prepare_on(worker, entry, config, check_startup=False)
                if left_out is not None:
                    raise InputError(f"The worker {worker} cannot build {left_out.name}. {left_out.reason}")
                built.add(_build_key(entry))
            if worker in self._threads_by_worker:
                self._usable_workers[worker] = 0
        except Error as error:
            self._retire(worker, error)

    def _config_with_package(self, entry: Entry, game: str) -> RunConfig:
        """Return a config of this game whose store has the entry's package, or else its newest config."""
        configs = [config for config in reversed(self._configs.values()) if config.settings.game == game]
        return next((config for config in configs if package_path(config.store, entry).exists()), configs[0])

    async def _wait_for_usable_worker(self) -> None:
        """Return when some worker is usable. Raises ExecutorLost if none comes in time."""
        connection = self._connection
        timeout_s = connection.run_timeout_s
        if not self._usable_workers:
            await connection.require_scheduler()
            self._warn(f"The cluster has no worker that can play. Waiting up to {timeout_s:g} s for one.")
        with trio.move_on_after(timeout_s):
            while not self._usable_workers:
                await trio.sleep(_POLL_S)
            return
        raise ExecutorLost(f"The Dask scheduler at {connection.address} has no worker left that can play.")


def _build_key(entry: Entry) -> tuple[str, int]:
    """Return a value that is equal for the entries that share a build."""
    return entry.sha256, entry.upload


def _append_to_log(path: Path, output: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as log:
        log.write(output)
