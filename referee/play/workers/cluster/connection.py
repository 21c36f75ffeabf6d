"""The connection to a Dask scheduler. Dask's calls block, so each runs on a thread, and none for ever."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import dask
import trio
from dask.utils import parse_timedelta
from distributed import Client, Security

from referee.common.errors import InputError, cause_of
from referee.common.text import printable
from referee.play.workers.cluster.access import TLS, ClusterAccess, full_address
from referee.play.workers.executor import ExecutorLost

_TIMEOUTS_MID_RUN = 6

ResultT = TypeVar("ResultT")


class ClusterConnection:
    def __init__(self, access: ClusterAccess) -> None:
        """Checks the address and the TLS files, and sends nothing. Raises InputError."""
        chosen = dask.config.get("distributed.comm.timeouts.connect", "10s", config=dask.config.collect())
        self.timeout_s = float(parse_timedelta(chosen))
        self.patience_s = _TIMEOUTS_MID_RUN * self.timeout_s
        """How long a run that has begun waits for the cluster."""
        self.address, self._security = _secured(access)
        self.client: Any = None
        self.insecure, self.is_lost = access.insecure, False

    async def connect(self) -> None:
        client = partial(
            Client,
            self.address,
            security=self._security,
            timeout=self.timeout_s,
            set_as_default=False,
            name="pitspit",
        )
        try:
            # Dask's own timeout, which knows more, comes first.
            self.client = await on_a_thread(client, self.timeout_s * 1.2)
        except Exception as error:
            kind = "TLS and trusts this certificate" if self.address.startswith(TLS) else "no TLS"
            silent = isinstance(error, TimeoutError | trio.TooSlowError)
            cause = "no answer" if silent else in_words(error.__cause__ or error).rpartition(">: ")[2]
            raise InputError(
                f"Cannot reach a Dask scheduler at {self.address} ({cause}). "
                f"Check that `dask scheduler` is running at that address, and that it uses {kind}."
            ) from None

    async def ask(self, function: Callable[..., ResultT], *arguments: Any, **options: Any) -> ResultT:
        """Make a call that only the scheduler's loss can fail."""
        if not self.is_lost:
            with suppress(Exception):
                return await on_a_thread(partial(function, *arguments, **options), self.patience_s)
        self.is_lost = True
        raise ExecutorLost(f"The Dask scheduler at {self.address} no longer answers.")

    async def close(self) -> None:
        """The scheduler then lets go of all that this link submitted."""
        with trio.CancelScope(shield=True), suppress(Exception):
            await on_a_thread(self.client.close, self.timeout_s)


async def on_a_thread(call: Callable[[], ResultT], seconds: float) -> ResultT:
    with trio.fail_after(seconds):
        return await trio.to_thread.run_sync(call, abandon_on_cancel=True)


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
            f"Cannot use the TLS settings ({in_words(error)}). "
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


def in_words(error: BaseException) -> str:
    return printable(cause_of(error) or type(error).__name__, 300).rstrip(".")
