"""What runs in a Dask worker. Nothing here uses a path of the coordinator's, or outlives its task.

The coroutines are called on the worker's event loop. `work` is the one task: it holds a thread while a child
process builds or plays, and ends that child once nobody waits for the task.
"""

import asyncio
import hashlib
import logging
import tempfile
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import trio
from distributed import Worker, get_worker
from distributed.core import Status

import pitspit_sdk
import referee
from referee.bots.cache import file_sha256
from referee.bots.entries import Entry, LeftOut, package_path
from referee.bots.sandbox import sandbox_problem
from referee.errors import InputError, MachineError
from referee.tournament.batch import Batch, Conditions, Played, log_path
from referee.tournament.cluster_build import Order, build_apart
from referee.tournament.running import run
from referee.tournament.venue import LocalWorkers, Stage

_WATCH_S = 0.1
_REFEREEING = ("bots", "replay", "rulings", "table", "tournament")


@dataclass(frozen=True)
class Facts:
    worker_id: str
    """Differs after a restart at the same address."""
    sandbox_problem: str | None


@dataclass(frozen=True)
class Building:
    entries: tuple[Entry, ...]
    vet: bool


@dataclass(frozen=True)
class Printed:
    """More of a bot's log."""

    bot: str
    output: bytes


News = Played | Printed | LeftOut | InputError | MachineError

_outboxes: dict[str, deque[News]] = {}
_emptying = threading.Lock()


def edition() -> str:
    """Names the code that decides games. Two checkouts may share a version number and yet differ."""
    folders = [Path(pitspit_sdk.__path__[0]), *(Path(referee.__path__[0], name) for name in _REFEREEING)]
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    digest = hashlib.sha256(b"".join(sources).replace(b"\r\n", b"\n")).hexdigest()
    return f"pitspit {version('pitspit')} (code {digest[:8]}) with Dask {version('distributed')}"


async def own_edition() -> str:
    return await asyncio.to_thread(edition)


async def facts(dask_worker: Worker) -> Facts:
    logging.getLogger("distributed.worker").addFilter(_is_not_polling)
    return Facts(dask_worker.id, await asyncio.to_thread(sandbox_problem))


def _is_not_polling(record: logging.LogRecord) -> bool:
    """Dask logs every call, and this one comes several times a second."""
    return record.args != (collect_news.__name__,)


async def lacking(entries: Sequence[Entry], dask_worker: Worker) -> list[Entry]:
    """One entry for each package that this worker does not have."""
    by_hash = {entry.sha256: entry for entry in entries}
    return [entry for entry in by_hash.values() if not package_path(_store(dask_worker), entry).exists()]


async def receive(entry: Entry, ticket: str, part: bytes, dask_worker: Worker) -> str | None:
    """Add the next part of a package; an empty part ends it. Gives what went wrong, if anything."""
    package = package_path(_store(dask_worker), entry)
    partial = package.with_name(f".{ticket}.partial")

    def add() -> str | None:
        try:
            partial.parent.mkdir(mode=0o700, exist_ok=True)
            with partial.open("ab") as file:
                file.write(part)
            if part:
                return None
            if file_sha256(partial) == entry.sha256:
                partial.replace(package)
                return None
            problem = "they do not match their hash"
        except OSError as error:
            problem = str(error)
        with suppress(OSError):
            partial.unlink()
        return problem

    return await asyncio.to_thread(add)


async def collect_news(ticket: str) -> list[News]:
    """What a task has to report so far. Each item is given once: here, or as the task's result."""
    with _emptying:
        outbox = _outboxes.get(ticket, deque())
        return [outbox.popleft() for _ in range(len(outbox))]


def work(ticket: str, worker_id: str, job: Batch | Building, conditions: Conditions) -> list[News]:
    """The task whose key is `ticket`. A failure is its last item of news, so that Dask logs no deal's key."""
    worker = get_worker()
    if worker.id != worker_id:  # Dask has tried the task again, and some of its games may have been reported
        return [MachineError("It has restarted.")]
    outbox = _outboxes[ticket] = deque()
    tls = worker.security.get_tls_config_for_role("worker")  # type: ignore[no-untyped-call]
    hidden = tuple(filter(None, (worker.local_directory, tls["key"], tls["cert"])))
    try:
        with tempfile.TemporaryDirectory(prefix="pitspit-", dir=worker.local_directory) as scratch:
            stage = Stage(replace(conditions, hidden=hidden), _store(worker), Path(scratch))
            run(_while_wanted, worker, ticket, job, stage)
    except (InputError, MachineError) as error:
        outbox.append(error)
    except OSError as error:
        outbox.append(MachineError(f"{error}."))
    finally:
        with _emptying:
            del _outboxes[ticket]
    return list(outbox)


async def _while_wanted(worker: Worker, ticket: str, job: Batch | Building, stage: Stage) -> None:
    async def watch() -> None:
        # Dask cannot stop a running task. It only marks it, as it does when the coordinator has gone.
        while worker.status in (Status.running, Status.paused):
            task = worker.state.tasks.get(ticket)
            if task is None or task.state == "cancelled":
                break
            await trio.sleep(_WATCH_S)
        raise MachineError("It was told to stop.")

    outbox = _outboxes[ticket]
    async with trio.open_nursery() as nursery:
        nursery.start_soon(watch)
        if isinstance(job, Batch):
            await _play(job, stage, outbox)
        elif refusal := await build_apart(Order(job.entries, stage, job.vet), stage.logs):
            outbox.append(refusal)
        nursery.cancel_scope.cancel()


async def _play(batch: Batch, stage: Stage, outbox: deque[News]) -> None:
    sent = {entry.name: 0 for entry in batch.entries}

    def send_logs() -> None:
        for bot in sent:
            with suppress(FileNotFoundError), log_path(stage.logs, bot, batch.name).open("rb") as log:
                log.seek(sent[bot])
                if output := log.read():
                    outbox.append(Printed(bot, output))
                    sent[bot] += len(output)

    def on_played(played: Played) -> None:
        send_logs()
        outbox.append(played)

    child = LocalWorkers(1)
    child.prepare(list(batch.entries), stage)  # finds them in the cache
    try:
        await child.play(batch, on_played)
    finally:
        await child.close()
        send_logs()


def _store(worker: Worker) -> Path:
    """In the worker's own folder, which Dask removes."""
    return Path(worker.local_directory, "pitspit-bots")
