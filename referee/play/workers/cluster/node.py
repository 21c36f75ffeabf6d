"""What runs in a Dask worker. Nothing here uses a path of the coordinator's, or outlives its task."""

import hashlib
import pickle
import tempfile
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import trio
from distributed import Queue, Worker, get_client, get_worker

import pitspit_sdk
import referee
from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import sandbox_problem
from referee.common.errors import Error, MachineError, cause_of, ungrouped
from referee.common.files import file_sha256, hash_if_present
from referee.play.workers.cluster.connection import on_a_thread
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor

_WATCH_S = 0.5
_SILENCE_S = 60
_REFEREEING = ("builds", "packages", "replay", "rulings", "runtime", "settings", "table", "workers")

Work = Job | tuple[Entry, bool]
"""A job to run, or an entry to admit and whether with an audition."""


@dataclass(frozen=True)
class Printed:
    """More of a log, whose path is relative to the folder of logs."""

    log: Path
    output: bytes


@dataclass(frozen=True)
class Ended:
    error: Error | None


@dataclass(frozen=True)
class Task:
    """Submitted as one opaque function, since Dask would search a task's arguments for keys.

    Into the queue go its key, its worker's address and a pickle: first of None, then of each result and
    Printed, and last of Ended. It raises nothing, so that Dask logs no deal's key.
    """

    key: str
    queue: str
    work: Work = field(repr=False)
    config: RunConfig

    def __call__(self) -> None:
        worker = get_worker()
        queue: Any = Queue(self.queue, get_client())  # type: ignore[no-untyped-call]
        with suppress(OSError, KeyError), closing(queue):

            def send(item: object) -> None:
                queue.put([self.key, worker.address, pickle.dumps(item)])

            send(None)
            try:
                with tempfile.TemporaryDirectory(dir=worker.local_directory) as logs, ungrouped():
                    trio.run(self._while_wanted, worker, Path(logs), send)
                send(Ended(None))
            except (Error, OSError) as error:
                send(Ended(error if isinstance(error, Error) else MachineError(f"{cause_of(error)}.")))

    async def _while_wanted(self, worker: Worker, logs: Path, send: OnResult) -> None:
        tls = worker.security.get_tls_config_for_role("worker")  # type: ignore[no-untyped-call]
        hidden = tuple(filter(None, (worker.local_directory, tls["key"], tls["cert"])))
        sandbox = self.config.sandbox and sandbox_problem() is None
        config = replace(self.config, sandbox=sandbox, hidden=hidden, store=_store(worker), logs=logs)
        sent: Counter[Path] = Counter()

        def send_logs() -> None:
            for path in logs.rglob("*.log"):
                with path.open("rb") as log:
                    log.seek(sent[path])
                    if output := log.read():
                        send(Printed(path.relative_to(logs), output))
                        sent[path] += len(output)

        def report(result: object) -> None:
            send_logs()
            send(result)

        async with trio.open_nursery() as nursery, LocalExecutor(1) as executor:
            nursery.start_soon(self._watch, worker.address)
            if isinstance(self.work, Job):
                await executor.run(self.work, config, report)
            elif refusal := await executor.admit(self.work[0], config, self.work[1]):
                report(refusal)
            nursery.cancel_scope.cancel()
        send_logs()

    async def _watch(self, address: str) -> None:
        """Dask cannot stop a running task. Its scheduler only stops listing one that nobody waits for."""
        processing = partial(get_client().processing, [address])
        with suppress(Exception):
            while self.key in (await on_a_thread(processing, _SILENCE_S))[address]:
                await trio.sleep(_WATCH_S)
        raise MachineError("It was told to stop.")


# The rest is called outside any task, whether or not the worker's threads are busy.


def edition() -> str:
    """Names the code that decides games. Two checkouts may share a version number and yet differ."""
    folders = [Path(pitspit_sdk.__path__[0]), *(Path(referee.__path__[0], name) for name in _REFEREEING)]
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    digest = hashlib.sha256(b"".join(sources).replace(b"\r\n", b"\n")).hexdigest()
    return f"pitspit {version('pitspit')} (code {digest[:8]}) with Dask {version('distributed')}"


def has_file(name: str, sha256: str, dask_worker: Worker) -> bool:
    return hash_if_present(_store(dask_worker) / name) == sha256


def receive(name: str, sha256: str, ticket: str, part: bytes, dask_worker: Worker) -> None:
    """Add the next part of a package or a kept build; an empty part ends it."""
    unfinished = _store(dask_worker) / f".{ticket}.partial"
    try:
        unfinished.parent.mkdir(mode=0o700, exist_ok=True)
        with unfinished.open("ab") as file:
            file.write(part)
        if not part and file_sha256(unfinished) != sha256:
            raise OSError(f"{name} does not match its hash")
    except OSError:
        unfinished.unlink(missing_ok=True)
        raise
    if not part:
        unfinished.replace(unfinished.with_name(name))


def _store(worker: Worker) -> Path:
    """In the worker's own folder, which Dask removes."""
    return Path(worker.local_directory, "pitspit-bots")
