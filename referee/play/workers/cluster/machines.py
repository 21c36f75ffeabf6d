"""Check that a cluster's machines can referee games, and send the bots' files to them.

In this module, InputError means that a machine is not set up correctly. MachineError means that it failed.
"""

import re
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import trio

from referee.bots.packages.entry import Entry, kept_build_path, package_path
from referee.bots.runtime.sandbox import sandbox_problem
from referee.common.errors import InputError, MachineError, Warn
from referee.common.files import file_sha256
from referee.common.text import printable
from referee.play.workers.cluster import node
from referee.play.workers.cluster.access import TLS_SCHEME
from referee.play.workers.cluster.connection import ClusterConnection, call_on_thread, error_text

_PART_BYTES = 8 * 1024 * 1024
# When a worker cannot load a function, the scheduler passes the error on as text, in a plain Exception.
_CANNOT_LOAD = re.compile(r"(Exception\(.)?(ModuleNotFound|Import|Attribute)Error\(")


async def check_worker(
    connection: ClusterConnection, worker: str, zip_names: Sequence[str], wants_sandbox: bool, warn: Warn
) -> None:
    """Raise InputError unless this worker has the right code, and can run these zipped bots safely."""
    require_tls(connection, worker, zip_names)
    await require_same_version(connection, worker)
    if not wants_sandbox:
        return
    problem = await _call_remotely(connection, worker, sandbox_problem)
    if problem is None:
        return
    if zip_names:
        raise InputError(
            f"The worker {worker} has no sandbox. {problem} "
            f"Or, if you trust {zip_names[0]} and any other zips, start an event with --no-sandbox."
        )
    warn(f"Your bots run with no sandbox on the worker {worker}. {problem}")


def require_tls(connection: ClusterConnection, address: str, zip_names: Sequence[str]) -> None:
    """Raise InputError if zipped bots would be built where they can reach this address without TLS."""
    if zip_names and not connection.insecure and not address.startswith(TLS_SCHEME):
        raise InputError(
            f"{address} has no TLS, so a zip's build could make the cluster run anything, outside the "
            f"sandbox. Use TLS or, if you trust {zip_names[0]} and any other zips, pass --insecure-cluster."
        )


async def require_same_version(connection: ClusterConnection, worker: str | None) -> None:
    """Raise InputError unless a worker has the same code as this machine. None stands for the scheduler."""
    remote_version = await _call_remotely(connection, worker, node.code_version)
    if remote_version != node.code_version():
        raise _wrong_version_error(worker, remote_version)


async def send_bot(connection: ClusterConnection, worker: str, entry: Entry, store: Path) -> None:
    """Send a bot's package to a worker, and also its kept build if it has one."""
    package = package_path(store, entry)
    await _send_file(connection, worker, package, entry.sha256)
    kept_build = kept_build_path(package)
    if kept_build.exists():
        build_sha256 = await trio.to_thread.run_sync(file_sha256, kept_build)
        await _send_file(connection, worker, kept_build, build_sha256)


async def _send_file(connection: ClusterConnection, worker: str, path: Path, sha256: str) -> None:
    """Send a file in parts, unless the worker has it already. An empty part marks the end."""
    if await _call_remotely(connection, worker, node.has_file, path.name, sha256):
        return
    transfer_id = uuid.uuid4().hex
    with path.open("rb") as file:
        while True:
            part = file.read(_PART_BYTES)
            await _call_remotely(connection, worker, node.receive_part, path.name, sha256, transfer_id, part)
            if not part:
                break


async def _call_remotely(
    connection: ClusterConnection, worker: str | None, function: Callable[..., Any], *arguments: Any
) -> Any:
    """Call a function on this worker, or on the scheduler if `worker` is None. Return its result."""
    try:
        if worker is None:
            call = partial(connection.client.run_on_scheduler, function)
            return await call_on_thread(call, connection.run_timeout_s)
        call = partial(connection.client.run, function, *arguments, workers=[worker])
        results_by_worker = await call_on_thread(call, connection.run_timeout_s)
        return results_by_worker[worker]
    except Exception as error:
        if _CANNOT_LOAD.match(repr(error)):
            raise _wrong_version_error(worker, f"no pitspit, or another version ({error})") from None
        raise MachineError(f"The {_machine_name(worker)} failed: {error_text(error)}.") from None


def _wrong_version_error(worker: str | None, remote_version: str) -> InputError:
    return InputError(
        f"The {_machine_name(worker)} has {printable(remote_version, 200)}, "
        f"and this is {node.code_version()}. "
        'Install the same there with `pip install ".[cluster]"`, and restart it.'
    )


def _machine_name(worker: str | None) -> str:
    return "scheduler" if worker is None else f"worker {worker}"
