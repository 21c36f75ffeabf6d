"""The two steps that every command takes before it plays: gathering the bots, and preparing them.

    async with gathered_bots(request, on_progress) as (field, store):
        ...  # the command checks or changes the bots here, before anything is built
        config = choose_config(request, field.entries, store, warn)
        async with prepare_bots(field, config, request, on_progress) as prepared:
            await prepared.play(jobs, on_result)

A command that goes on with a stored event has its bots and its config already, and takes only the second step.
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
from referee.bots.runtime.sandbox import kernel_bounds, require_standard_limits
from referee.common.errors import InputError
from referee.play.table.table import Guests
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.executor import Executor, Warn, dispatch
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor
from referee.service.progress import AwaitingBot, Note, ProgressCallback, warner
from referee.service.request import Request, RunOptions, gather_field, local_slots


@dataclass
class PreparedBots:
    field: GatheredBots
    """Its entries are built and admitted."""
    gathered: list[Entry]
    """All whose files could be read."""
    config: RunConfig
    _executor: Executor
    _warn: Warn

    async def play(
        self, jobs: Iterable[Job], report: OnResult, wanted: Callable[[Job], bool] = lambda job: True
    ) -> None:
        await dispatch(self._executor, jobs, self.config, report, self._warn, wanted)

    async def result_of(self, job: Job) -> Any:
        results: list[Any] = []
        await self.play([job], results.append)
        return results[0]


@asynccontextmanager
async def gathered_bots(
    request: Request, on_progress: ProgressCallback
) -> AsyncIterator[tuple[GatheredBots, Path]]:
    """Pack the request's bots into a temporary folder. Yield them, and that folder."""
    with tempfile.TemporaryDirectory(prefix="pitspit-") as scratch:
        store = Path(scratch, "bots")
        yield await trio.to_thread.run_sync(gather_field, request, store, on_progress), store


@asynccontextmanager
async def prepare_bots(
    field: GatheredBots,
    config: RunConfig,
    options: RunOptions,
    on_progress: ProgressCallback,
    *,
    check_startup: bool = False,
) -> AsyncIterator[PreparedBots]:
    """Build the bots wherever they will play. With `check_startup`, also see that each one starts."""
    warn = warner(on_progress)
    if options.cluster.address is None:
        _check_process_limits(field, config, warn)
    async with _executor(options, field, config, on_progress) as executor:
        admitted = []
        left_out = list(field.left_out)
        for entry in field.entries:
            if entry.kind in (EntryKind.FOLDER, EntryKind.ZIP):
                on_progress(Note(f"Preparing {entry.name} ..."))
            refusal = await executor.admit(entry, config, check_startup)
            if refusal is None:
                admitted.append(entry)
            else:
                left_out.append(refusal)
        if options.seed is not None:
            zips = [entry for entry in admitted if entry.kind == EntryKind.ZIP]
            _warn_of_builds(zips, config, executor, warn)
        ready = replace(field, entries=admitted, left_out=left_out)
        yield PreparedBots(ready, field.entries, config, executor, warn)


def _check_process_limits(field: GatheredBots, config: RunConfig, warn: Warn) -> None:
    """Stop before any game if the bots' processes could not have their usual resource limits."""
    only_guests = bool(field.entries) and all(entry.is_guest for entry in field.entries)
    if not only_guests and not config.in_process:
        _, tasks = kernel_bounds(config.settings.limits)
        require_standard_limits(tasks)
        if warning := limits_warning():
            warn(warning)


def _warn_of_builds(zips: Iterable[Entry], config: RunConfig, executor: Executor, warn: Warn) -> None:
    packages = {
        entry.name: package_path(config.store, entry)
        for entry in zips
        if not executor.was_built_before(entry)
    }
    if names := [name for name, package in packages.items() if _runs_code_to_build(package)]:
        warn(
            f"{', '.join(names)} had the network for a build after the seed was chosen. A build can look up "
            "a public seed, and so every card. Build before such a seed is known, with: pitspit check"
        )


def _executor(
    options: RunOptions, field: GatheredBots, config: RunConfig, on_progress: ProgressCallback
) -> AbstractAsyncContextManager[Executor]:
    if options.cluster.address is not None:
        try:
            from referee.play.workers.cluster.executor import open_cluster  # Dask is an extra
        except ModuleNotFoundError as error:
            raise InputError(
                f"A cluster needs Dask, and {error.name} is not installed. "
                'In the folder of pitspit, run: pip install ".[cluster]"'
            ) from None
        return open_cluster(options.cluster, options.jobs, field.entries, config, warner(on_progress))
    if options.cluster != ClusterAccess():
        raise InputError("There are settings for a cluster, but no address. Add --cluster ADDRESS.")
    guests = Guests(field.instances, lambda *waiting: on_progress(AwaitingBot(*waiting)))
    has_guests = any(entry.is_guest for entry in field.entries)
    return LocalExecutor(local_slots(options.jobs, warner(on_progress)), guests if has_guests else None)


def _runs_code_to_build(package: Path) -> bool:
    has_requirements = any(path.lower() == REQUIREMENTS for path in read_sizes(package))
    return has_requirements or read_manifest(package).build is not None
