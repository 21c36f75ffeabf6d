"""The connection to a Dask scheduler. Dask's client lives on an asyncio thread, which nothing else knows of.

No call waits for ever: each ends when its worker leaves the cluster or the scheduler stops answering.
"""

import asyncio
import logging
import threading
import warnings
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any, Generic, Self, TypeVar

import dask
import trio
from dask.utils import parse_timedelta
from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from referee.errors import InputError, MachineError
from referee.text import printable
from referee.tournament.cluster_access import TLS, ClusterAccess, full_address
from referee.tournament.venue import VenueLost

_CONNECT_TIMEOUT = "distributed.comm.timeouts.connect"
_LIBRARIES = ("distributed", "tornado", "asyncio")
_ROLL_CALL_S = 0.25
_TIMEOUTS_MID_RUN = 6

ResultT = TypeVar("ResultT")


class WorkerGone(MachineError):
    def __init__(self, worker: str) -> None:
        super().__init__(f"The worker {worker} has left the cluster.")


class CallFailed(MachineError):
    """A function raised an exception on the cluster, or could not be loaded there."""

    def __init__(self, where: str, cause: BaseException) -> None:
        super().__init__(f"The {where} failed: {_in_words(cause)}.")
        self.cause = cause


class Running(Generic[ResultT]):
    """A coroutine on Dask's thread, as trio sees it. Leaving the `with` block cancels it."""

    def __init__(self, coroutine: Coroutine[Any, Any, ResultT], loop: asyncio.AbstractEventLoop) -> None:
        self._ended = trio.Event()
        self._token = trio.lowlevel.current_trio_token()
        self._future = asyncio.run_coroutine_threadsafe(coroutine, loop)
        self._future.add_done_callback(self._wake)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._future.cancel()

    async def ends_within(self, seconds: float) -> bool:
        with trio.move_on_after(seconds):
            await self._ended.wait()
        return self._ended.is_set()

    async def result(self) -> ResultT:
        await self._ended.wait()
        return self._future.result()

    def _wake(self, _: object) -> None:
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._ended.set)


class ClusterLink:
    """Use `connect`, then the other methods, from trio. `close` is for any thread."""

    def __init__(self, access: ClusterAccess) -> None:
        """Checks the address and the TLS files, and sends nothing. Raises InputError."""
        dask.config.update_defaults({"distributed": {"comm": {"timeouts": {"connect": "10s"}}}})
        self.timeout_s = float(parse_timedelta(dask.config.get(_CONNECT_TIMEOUT)))
        self.patience_s = _TIMEOUTS_MID_RUN * self.timeout_s
        """How long a run that has begun waits for the cluster."""
        self.address, self._security = _secured(access)
        self.threads: dict[str, int] = {}
        """Of the workers that are in the cluster now, by address."""
        self._client: Any = None
        self._lost = False
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="dask", daemon=True).start()
        # Failures reach the user as one message each, and versions are checked more strictly than Dask does.
        for name in (*_LIBRARIES, *logging.root.manager.loggerDict):
            if name.partition(".")[0] in _LIBRARIES:  # Dask gives some inner loggers a level of their own
                logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        warnings.simplefilter("ignore", VersionMismatchWarning)

    async def connect(self) -> None:
        try:
            await self._across(self._connect())
        except Exception as error:
            kind = "TLS and trusts this certificate" if self.address.startswith(TLS) else "no TLS"
            cause = (
                "no answer" if isinstance(error, TimeoutError) else _in_words(error.__cause__ or error)
            ).rpartition(">: ")[2]
            raise InputError(
                f"Cannot reach a Dask scheduler at {self.address} ({cause}). "
                f"Check that `dask scheduler` is running at that address, and that it uses {kind}."
            ) from None

    def close(self) -> None:
        """The scheduler then cancels all that this link started."""
        with suppress(Exception):
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(self.timeout_s)
        self._loop.call_soon_threadsafe(self._loop.stop)

    def check(self) -> None:
        if self._lost:
            raise VenueLost(f"The Dask scheduler at {self.address} no longer answers.")

    async def ask_scheduler(self, function: Callable[[], ResultT]) -> ResultT:
        call = partial(self._client.run_on_scheduler, function)
        answer: ResultT = await self._across(self._watched(None, call))
        return answer

    async def ask(self, worker: str, function: Callable[..., Awaitable[ResultT]], *arguments: Any) -> ResultT:
        """Call a function on the worker's event loop, whether or not its threads are busy."""
        call = partial(self._client.run, function, *arguments, workers=[worker])
        answers: dict[str, ResultT] = await self._across(self._watched(worker, call))
        return answers[worker]

    def occupying(self, worker: str, key: str, task: Callable[[], ResultT]) -> Running[ResultT]:
        """Start a task on one of this worker's threads. Dask never moves it to another worker."""

        async def submit() -> ResultT:
            future = self._client.submit(task, key=key, workers=[worker])
            try:
                result: ResultT = await future
                return result
            finally:
                future.release()

        return Running(self._watched(worker, submit), self._loop)

    async def _across(self, coroutine: Coroutine[Any, Any, ResultT]) -> ResultT:
        with Running(coroutine, self._loop) as running:
            return await running.result()

    # The rest runs on Dask's thread.

    async def _connect(self) -> None:
        self._client = Client(  # type: ignore[no-untyped-call]
            self.address, security=self._security, asynchronous=True, set_as_default=False, name="pitspit"
        )
        async with asyncio.timeout(self.timeout_s * 1.2):  # Dask's own timeout, which knows more, comes first
            await self._client
            self.threads = await self._client.nthreads()
        self._watcher = asyncio.create_task(self._keep_roll())

    async def _close(self) -> None:
        for task in asyncio.all_tasks() - {asyncio.current_task()} if self._lost else ():
            task.cancel()
        if self._client is not None:
            await self._client.close()

    async def _keep_roll(self) -> None:
        while not self._lost:
            await asyncio.sleep(_ROLL_CALL_S)
            await self._call_roll()

    async def _call_roll(self) -> None:
        try:
            async with asyncio.timeout(self.patience_s):
                self.threads = await self._client.nthreads()
        except Exception:
            self._lost = True

    async def _watched(self, worker: str | None, call: Callable[[], Awaitable[ResultT]]) -> ResultT:
        async def attempt() -> ResultT:
            return await call()

        task = asyncio.create_task(attempt())
        try:
            while not (await asyncio.wait([task], timeout=_ROLL_CALL_S))[0]:
                self._check_present(worker)
        finally:
            task.cancel()
        error = ConnectionError("cancelled") if task.cancelled() else task.exception()
        if error is None:
            return task.result()
        await self._call_roll()  # to learn which end failed
        self._check_present(worker)
        if worker is not None and isinstance(error, OSError):
            raise WorkerGone(worker)
        raise CallFailed("scheduler" if worker is None else f"worker {worker}", error)

    def _check_present(self, worker: str | None) -> None:
        self.check()
        if worker is not None and worker not in self.threads:
            raise WorkerGone(worker)


def _secured(access: ClusterAccess) -> tuple[str, Security]:
    """The whole address, and Dask's own TLS settings with ours on top."""
    for flag, path in access.tls_files.items():
        if not path.is_file():
            key = flag.removeprefix("--").replace("-", "_")
            raise InputError(f"There is no file {path}. Correct {flag}, or {key} under [cluster].")
    ours = {"tls_ca_file": access.tls_ca_file, "tls_client_cert": access.tls_cert}
    ours["tls_client_key"] = access.tls_key
    try:
        security = Security(**{name: str(path) for name, path in ours.items() if path})  # type: ignore[no-untyped-call]
        has_tls = security.get_connection_args("client")["ssl_context"] is not None  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot use the TLS settings ({_in_words(error)}). "
            "The CA, the certificate and its own key must be PEM files that you can read."
        ) from None
    address = full_address(access.address or "", tls=has_tls or bool(access.tls_files))
    if address.startswith(TLS) and not has_tls:
        raise InputError(
            f"{address} needs a CA and a certificate: pass --tls-ca-file, --tls-cert and --tls-key, "
            "or set them in Dask's configuration."
        )
    if not address.startswith(TLS) and security.require_encryption:
        raise InputError(f"The TLS settings do not fit {address}: start the address with {TLS}.")
    return address, security


def _in_words(error: BaseException) -> str:
    return printable(str(error) or type(error).__name__, 300).rstrip(".")
