"""The code that runs on a Dask worker.

Nothing here uses a path from the machine that submitted the task. Nothing that a task starts outlives it.
"""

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
from referee.common.errors import Error, MachineError, describe_error, unwrap_exception_group
from referee.common.files import file_sha256, hash_if_present
from referee.play.workers.cluster.connection import call_on_thread
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor

_WANTED_POLL_S = 0.5
_SCHEDULER_TIMEOUT_S = 60
# The folders of `referee` whose code can change the result of a game.
_GAME_DECIDING_FOLDERS = ("bots", "games", "play/table", "play/workers")


@dataclass(frozen=True)
class PrepareBot:
    """A request to build a bot, and perhaps to check that it starts."""

    entry: Entry
    check_startup: bool


Work = Job | PrepareBot


@dataclass(frozen=True)
class TaskStarted:
    """The first message of a task."""


@dataclass(frozen=True)
class LogOutput:
    """A message with more of a bot's log."""

    path: Path
    """The log's path, relative to the folder of logs."""
    output: bytes


@dataclass(frozen=True)
class TaskEnded:
    """The last message of a task."""

    error: Error | None


@dataclass(frozen=True)
class Task:
    """A Dask task. It is submitted as one callable, because Dask would search its arguments for task keys.

    It puts messages in a Dask queue: first `TaskStarted`, then its results and `LogOutput`, and last
    `TaskEnded`. Each item in the queue is the task's key, the worker's address, and the pickled message.
    The task raises nothing, so that Dask never writes a deal's key in its log.
    """

    key: str
    queue_name: str
    work: Work = field(repr=False)
    config: RunConfig

    def __call__(self) -> None:
        worker = get_worker()
        queue: Any = Queue(self.queue_name, get_client())  # type: ignore[no-untyped-call]

        def send(message: object) -> None:
            queue.put([self.key, worker.address, pickle.dumps(message)])

        with suppress(OSError, KeyError), closing(queue):
            send(TaskStarted())
            try:
                with (
                    tempfile.TemporaryDirectory(dir=worker.local_directory) as logs,
                    unwrap_exception_group(),
                ):
                    trio.run(self._run_while_wanted, worker, Path(logs), send)
                send(TaskEnded(None))
            except Error as error:
                send(TaskEnded(error))
            except OSError as error:
                send(TaskEnded(MachineError(f"{describe_error(error)}.")))

    async def _run_while_wanted(self, worker: Worker, logs: Path, send: OnResult) -> None:
        """Do the work, and send its results and logs. Raises MachineError if the task is cancelled."""
        config = self._config_on(worker, logs)
        bytes_sent: Counter[Path] = Counter()

        def send_new_log_output() -> None:
            for path in logs.rglob("*.log"):
                with path.open("rb") as log:
                    log.seek(bytes_sent[path])
                    output = log.read()
                if output:
                    send(LogOutput(path.relative_to(logs), output))
                    bytes_sent[path] += len(output)

        def send_result(result: object) -> None:
            send_new_log_output()
            send(result)

        async with trio.open_nursery() as nursery, LocalExecutor(max_jobs=1) as executor:
            nursery.start_soon(self._raise_when_cancelled, worker.address)
            if isinstance(self.work, Job):
                await executor.run(self.work, config, send_result)
            else:
                left_out = await executor.prepare_bot(self.work.entry, config, self.work.check_startup)
                if left_out is not None:
                    send_result(left_out)
            nursery.cancel_scope.cancel()
        send_new_log_output()

    def _config_on(self, worker: Worker, logs: Path) -> RunConfig:
        """Return the config with this worker's paths. The worker's folder and keys are hidden from bots."""
        tls = worker.security.get_tls_config_for_role("worker")  # type: ignore[no-untyped-call]
        private_paths = (worker.local_directory, tls["key"], tls["cert"])
        return replace(
            self.config,
            sandbox=self.config.sandbox and sandbox_problem() is None,
            hidden=tuple(path for path in private_paths if path),
            store=_bot_store(worker),
            logs=logs,
        )

    async def _raise_when_cancelled(self, address: str) -> None:
        """Raise MachineError once the scheduler no longer lists this task.

        Dask cannot stop a running task. Its scheduler only stops listing a task that nobody waits for.
        """
        list_tasks = partial(get_client().processing, [address])
        with suppress(Exception):
            while True:
                tasks_by_worker = await call_on_thread(list_tasks, _SCHEDULER_TIMEOUT_S)
                if self.key not in tasks_by_worker[address]:
                    break
                await trio.sleep(_WANTED_POLL_S)
        raise MachineError("It was told to stop.")


# The functions below are called outside any task, even when all the worker's threads are busy.
# Dask itself passes the argument that is named `dask_worker`.


def code_version() -> str:
    """Return the versions of pitspit and Dask, with a hash of the code that decides games.

    The hash is needed because two checkouts may have the same version number and yet differ.
    """
    folders = [Path(pitspit_sdk.__path__[0])]
    folders += [Path(referee.__path__[0], name) for name in _GAME_DECIDING_FOLDERS]
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"pitspit {version('pitspit')} (code {digest.hexdigest()[:8]}) with Dask {version('distributed')}"


def has_file(name: str, sha256: str, dask_worker: Worker) -> bool:
    """Return whether this worker has an undamaged copy of a package or a kept build."""
    return hash_if_present(_bot_store(dask_worker) / name) == sha256


def receive_part(name: str, sha256: str, transfer_id: str, part: bytes, dask_worker: Worker) -> None:
    """Store the next part of a package or a kept build. An empty part ends the file. Raises OSError."""
    is_last_part = not part
    unfinished = _bot_store(dask_worker) / f".{transfer_id}.partial"
    try:
        unfinished.parent.mkdir(mode=0o700, exist_ok=True)
        with unfinished.open("ab") as file:
            file.write(part)
        if is_last_part and file_sha256(unfinished) != sha256:
            raise OSError(f"{name} does not match its hash")
    except OSError:
        unfinished.unlink(missing_ok=True)
        raise
    if is_last_part:
        unfinished.replace(unfinished.with_name(name))


def _bot_store(worker: Worker) -> Path:
    """Return the folder for the bots' files. It is inside the worker's folder, which Dask removes."""
    return Path(worker.local_directory, "pitspit-bots")
