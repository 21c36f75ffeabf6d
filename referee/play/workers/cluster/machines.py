"""Seeing that a cluster's machines are fit to referee, and sending them bots' packages.

InputError means that a machine is unfit; MachineError, that it failed.
"""

import itertools
import re
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import trio

from referee.bots.packages.entry import Entry, kept_build_of, package_path
from referee.bots.runtime.sandbox import sandbox_problem
from referee.common.errors import InputError, MachineError
from referee.common.files import file_sha256
from referee.common.text import printable
from referee.play.workers.cluster import node
from referee.play.workers.cluster.access import TLS
from referee.play.workers.cluster.connection import ClusterConnection, in_words, on_a_thread
from referee.play.workers.executor import Warn

_PART_BYTES = 8 * 1024 * 1024
# When a worker cannot load a function, the scheduler passes the error on as text, in a plain Exception.
_CANNOT_LOAD = re.compile(r"(Exception\(.)?(ModuleNotFound|Import|Attribute)Error\(")


async def ask_node(
    link: ClusterConnection, worker: str | None, function: Callable[..., Any], *arguments: Any
) -> Any:
    """Call a function on this worker or, with none, on the scheduler."""
    who = "scheduler" if worker is None else f"worker {worker}"
    try:
        if worker is None:
            return await on_a_thread(partial(link.client.run_on_scheduler, function), link.patience_s)
        call = partial(link.client.run, function, *arguments, workers=[worker])
        return (await on_a_thread(call, link.patience_s))[worker]
    except Exception as error:
        if _CANNOT_LOAD.match(repr(error)):
            raise _other_edition(who, f"no pitspit, or another version ({error})") from None
        raise MachineError(f"The {who} failed: {in_words(error)}.") from None


async def require_same_edition(link: ClusterConnection, worker: str | None) -> None:
    if (theirs := await ask_node(link, worker, node.edition)) != node.edition():
        raise _other_edition("scheduler" if worker is None else f"worker {worker}", theirs)


def _other_edition(who: str, theirs: str) -> InputError:
    return InputError(
        f"The {who} has {printable(theirs, 200)}, and this is {node.edition()}. "
        'Install the same there with `pip install ".[cluster]"`, and restart it.'
    )


def require_tls(link: ClusterConnection, address: str, zips: Sequence[str]) -> None:
    if zips and not link.insecure and not address.startswith(TLS):
        raise InputError(
            f"{address} has no TLS, so a zip's build could make the cluster run anything, outside the "
            f"sandbox. Use TLS or, if you trust {zips[0]} and any other zips, pass --insecure-cluster."
        )


async def inspect(
    link: ClusterConnection, zips: Sequence[str], sandbox: bool, warn: Warn, worker: str
) -> None:
    require_tls(link, worker, zips)
    await require_same_edition(link, worker)
    if not sandbox or (problem := await ask_node(link, worker, sandbox_problem)) is None:
        return
    if zips:
        raise InputError(
            f"The worker {worker} has no sandbox. {problem} "
            f"Or, if you trust {zips[0]} and any other zips, start an event with --no-sandbox."
        )
    warn(f"Your bots run with no sandbox on the worker {worker}. {problem}")


async def supply(link: ClusterConnection, worker: str, entry: Entry, store: Path) -> None:
    hashes = {(package := package_path(store, entry)): entry.sha256}
    if (build := kept_build_of(package)).exists():
        hashes[build] = await trio.to_thread.run_sync(file_sha256, build)
    for path, sha256 in hashes.items():
        if await ask_node(link, worker, node.has_file, path.name, sha256):
            continue
        ticket = uuid.uuid4().hex
        with path.open("rb") as file:
            for part in itertools.chain(iter(partial(file.read, _PART_BYTES), b""), [b""]):
                await ask_node(link, worker, node.receive, path.name, sha256, ticket, part)
