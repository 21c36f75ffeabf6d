"""The connection to a Dask scheduler. Dask's calls block, so each one runs on a thread, with a timeout."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import dask
import trio
from dask.utils import parse_timedelta
from distributed import Client, Security

from referee.common.errors import InputError, describe_error
from referee.common.text import printable
from referee.play.workers.cluster.access import TLS_SCHEME, ClusterAccess, full_address
from referee.play.workers.executor import ExecutorLost

# A run that has begun waits this many times as long for the cluster as the first connection does.
_RUN_TIMEOUT_FACTOR = 6

ResultT = TypeVar("ResultT")


class ClusterConnection:
    """A Dask client that can be used from Trio."""

    def __init__(self, access: ClusterAccess) -> None:
        """Check the address and the TLS files, without sending anything. Raises InputError."""
        timeout = dask.config.get("distributed.comm.timeouts.connect", "10s", config=dask.config.collect())
        self.connect_timeout_s = float(parse_timedelta(timeout))
        self.run_timeout_s = _RUN_TIMEOUT_FACTOR * self.connect_timeout_s
        """How long a run that has begun waits for the cluster."""
        self.address, self._security = _address_and_security(access)
        self.client: Any = None
        self.insecure = access.insecure
        self.is_lost = False
        """Whether the scheduler has stopped answering."""

    async def connect(self) -> None:
        """Connect to the scheduler. Raises InputError if it cannot be reached."""
        create_client = partial(
            Client,
            self.address,
            security=self._security,
            timeout=self.connect_timeout_s,
            set_as_default=False,
            name="pitspit",
        )
        try:
            # Dask's own timeout should come first, because its error says more.
            self.client = await call_on_thread(create_client, self.connect_timeout_s * 1.2)
        except Exception as error:
            raise self._unreachable_error(error) from None

    async def call(self, function: Callable[..., ResultT], *arguments: Any, **options: Any) -> ResultT:
        """Make a call to Dask that can fail only if the scheduler is lost. Raises ExecutorLost."""
        if not self.is_lost:
            with suppress(Exception):
                return await call_on_thread(partial(function, *arguments, **options), self.run_timeout_s)
        self.is_lost = True
        raise ExecutorLost(f"The Dask scheduler at {self.address} no longer answers.")

    async def threads_by_worker(self) -> dict[str, int]:
        """Return how many threads each worker has, by the worker's address. Raises ExecutorLost."""
        threads: dict[str, int] = await self.call(self.client.nthreads)
        return threads

    async def require_scheduler(self) -> None:
        """Raise ExecutorLost if the scheduler does not answer."""
        await self.threads_by_worker()

    async def close(self) -> None:
        """Close the connection. The scheduler then drops every task that was submitted through it."""
        with trio.CancelScope(shield=True), suppress(Exception):
            await call_on_thread(self.client.close, self.connect_timeout_s)

    def _unreachable_error(self, error: Exception) -> InputError:
        if isinstance(error, TimeoutError | trio.TooSlowError):
            cause = "no answer"
        else:
            # Dask puts the repr of its connector in front of the cause.
            cause = error_text(error.__cause__ or error).rpartition(">: ")[2]
        uses_tls = self.address.startswith(TLS_SCHEME)
        encryption = "TLS and trusts this certificate" if uses_tls else "no TLS"
        return InputError(
            f"Cannot reach a Dask scheduler at {self.address} ({cause}). "
            f"Check that `dask scheduler` is running at that address, and that it uses {encryption}."
        )


async def call_on_thread(function: Callable[[], ResultT], timeout_s: float) -> ResultT:
    """Call a blocking function on a thread. Raises trio.TooSlowError if it takes too long."""
    with trio.fail_after(timeout_s):
        return await trio.to_thread.run_sync(function, abandon_on_cancel=True)


def error_text(error: BaseException) -> str:
    """Return a short, printable description of an error, with no full stop."""
    text = describe_error(error) or type(error).__name__
    return printable(text, 300).rstrip(".")


def _address_and_security(access: ClusterAccess) -> tuple[str, Security]:
    """Return the scheduler's full address, and the TLS settings. Raises InputError if they do not agree."""
    security, has_tls = _load_security(access)
    address = full_address(access.address or "", tls=has_tls or bool(access.tls_files))
    if address.startswith(TLS_SCHEME) and not has_tls:
        raise InputError(
            f"{address} needs a CA and a certificate: pass --tls-ca-file, --tls-cert and --tls-key, "
            "or set them in Dask's configuration."
        )
    if not address.startswith(TLS_SCHEME) and security.require_encryption:
        raise InputError(f"The TLS settings do not fit {address}: start the address with {TLS_SCHEME}.")
    return address, security


def _load_security(access: ClusterAccess) -> tuple[Security, bool]:
    """Return Dask's TLS settings with the user's files on top, and whether they are enough for TLS."""
    for flag, path in access.tls_files.items():
        if not path.is_file():
            key = flag.removeprefix("--").replace("-", "_")
            raise InputError(f"There is no file {path}. Correct {flag}, or {key} under [cluster].")
    paths = {
        "tls_ca_file": access.tls_ca_file,
        "tls_client_cert": access.tls_cert,
        "tls_client_key": access.tls_key,
    }
    options = {name: str(path) for name, path in paths.items() if path}
    try:
        security = Security(**options)  # type: ignore[no-untyped-call]
        connection_arguments = security.get_connection_args("client")  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot use the TLS settings ({error_text(error)}). "
            "The CA, the certificate and its own key must be PEM files that you can read."
        ) from None
    return security, connection_arguments["ssl_context"] is not None
