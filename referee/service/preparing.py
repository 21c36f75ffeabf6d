"""The two steps that every command takes before it plays: gathering the bots, and building them.

    async with gathered_bots(request, on_progress) as (bots, store):
        ...  # The command checks or changes the bots here, before anything is built.
        config = choose_config(request, bots.entries, store, warn)
        async with prepare_bots(bots, config, request, on_progress) as prepared:
            await prepared.play(jobs, on_result)

A command that continues a stored event already has its bots and its config, and takes only the second step.
"""

import tempfile
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import trio

from referee.bots.packages.contents import REQUIREMENTS
from referee.bots.packages.entry import Entry, EntryKind, package_path
from referee.bots.packages.gathering import GatheredBots
from referee.bots.packages.unpacking import read_manifest, read_sizes
from referee.bots.runtime.process_state import limits_warning
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import kernel_limits, require_standard_limits
from referee.common.errors import InputError, Warn
from referee.play.table.table import Guests
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.executor import Executor, dispatch
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor
from referee.service.progress import AwaitingBot, Note, ProgressCallback, make_warn
from referee.service.request import Request, RunOptions, gather_bots, local_max_jobs


@dataclass
class PreparedBots:
    """Bots that are built, together with the executor that runs their jobs."""

    bots: GatheredBots
    """Its entries are ready to play. Those that could not be built or started are in its `left_out`."""
    gathered: list[Entry]
    """Every bot whose files could be read, whether or not it could be built."""
    config: RunConfig
    _executor: Executor
    _warn: Warn

    async def play(
        self, jobs: Iterable[Job], on_result: OnResult, is_wanted: Callable[[Job], bool] = lambda job: True
    ) -> None:
        """Run the jobs, and call `on_result` with each result. Drop a job that is no longer wanted."""
        await dispatch(self._executor, jobs, self.config, on_result, self._warn, is_wanted)

    async def result_of(self, job: Job) -> Any:
        """Run one job that has one result, and return that result."""
        results: list[Any] = []
        await self.play([job], results.append)
        return results[0]


@asynccontextmanager
async def gathered_bots(
    request: Request, on_progress: ProgressCallback
) -> AsyncIterator[tuple[GatheredBots, Path]]:
    """Pack the request's bots into a temporary folder. Yield them, and that folder."""
    with tempfile.TemporaryDirectory(prefix="pitspit-") as temporary_folder:
        store = Path(temporary_folder, "bots")
        bots = await trio.to_thread.run_sync(gather_bots, request, store, on_progress)
        yield bots, store


@asynccontextmanager
async def prepare_bots(
    bots: GatheredBots,
    config: RunConfig,
    options: RunOptions,
    on_progress: ProgressCallback,
    *,
    check_startup: bool = False,
) -> AsyncIterator[PreparedBots]:
    """Build the bots wherever they will play. With `check_startup`, also check that each one starts."""
    warn = make_warn(on_progress)
    if options.cluster.address is None:
        _check_process_limits(bots, config, warn)
    async with open_executor(options, bots, config, on_progress) as executor:
        admitted = []
        left_out = list(bots.left_out)
        for entry in bots.entries:
            if entry.kind in (EntryKind.FOLDER, EntryKind.ZIP):
                on_progress(Note(f"Preparing {entry.name} ..."))
            refusal = await executor.prepare_bot(entry, config, check_startup)
            if refusal is None:
                admitted.append(entry)
            else:
                left_out.append(refusal)
        if options.seed is not None:
            _warn_of_builds_after_seed(admitted, config, executor, warn)
        ready = replace(bots, entries=admitted, left_out=left_out)
        yield PreparedBots(ready, bots.entries, config, executor, warn)


def _check_process_limits(bots: GatheredBots, config: RunConfig, warn: Warn) -> None:
    """Stop before any game if the bots' processes could not have their usual resource limits."""
    only_guests = bool(bots.entries) and all(entry.is_guest for entry in bots.entries)
    if only_guests or config.in_process:
        return
    _, max_tasks = kernel_limits(config.settings.limits)
    require_standard_limits(max_tasks)
    if warning := limits_warning():
        warn(warning)


def open_executor(
    options: RunOptions, bots: GatheredBots, config: RunConfig, on_progress: ProgressCallback
) -> AbstractAsyncContextManager[Executor]:
    """Return the executor that the options ask for: a cluster's, or this machine's."""
    warn = make_warn(on_progress)
    if options.cluster.address is not None:
        try:
            from referee.play.workers.cluster.executor import open_cluster  # Dask is an optional extra.
        except ModuleNotFoundError as error:
            raise InputError(
                f"A cluster needs Dask, and {error.name} is not installed. "
                'In the folder of pitspit, run: pip install ".[cluster]"'
            ) from None
        return open_cluster(options.cluster, options.jobs, bots.entries, config, warn)
    if options.cluster != ClusterAccess():
        raise InputError("There are settings for a cluster, but no address. Add --cluster ADDRESS.")

    def report_waiting(name: str, address: str, token: str) -> None:
        on_progress(AwaitingBot(name, address, token))

    has_guests = any(entry.is_guest for entry in bots.entries)
    guests = Guests(bots.instances, report_waiting) if has_guests else None
    return LocalExecutor(local_max_jobs(options.jobs, warn), guests)


def _warn_of_builds_after_seed(
    entries: Iterable[Entry], config: RunConfig, executor: Executor, warn: Warn
) -> None:
    """Warn of zips that have just run code to build. That code could have looked up a public seed."""
    names = []
    for entry in entries:
        is_new_zip = entry.kind == EntryKind.ZIP and not executor.was_built_before(entry)
        if is_new_zip and _runs_code_to_build(package_path(config.store, entry)):
            names.append(entry.name)
    if names:
        warn(
            f"{', '.join(names)} had the network for a build after the seed was chosen. If the seed is "
            "public, a build can look it up, and then the bot knows every card. "
            "Build the bots before such a seed is known, with: pitspit check"
        )


def _runs_code_to_build(package: Path) -> bool:
    has_requirements = any(path.lower() == REQUIREMENTS for path in read_sizes(package))
    return has_requirements or read_manifest(package).build is not None
