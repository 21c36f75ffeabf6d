"""The one path from "these bots, these settings" to games: gather, build, admit, play."""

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
from referee.bots.runtime import cgroup
from referee.bots.runtime.process_state import limits_warning
from referee.bots.runtime.run_config import Stage
from referee.bots.runtime.sandbox import kernel_bounds, require_standard_limits
from referee.common.errors import InputError
from referee.play.table.table import Guests
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.executor import Executor, Warn, dispatch
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor
from referee.service.progress import AwaitingBot, Note, ProgressCallback, warner
from referee.service.request import Request, choose_conditions, gather_field, local_slots

Screen = Callable[[GatheredBots, Path], GatheredBots]
"""A command's say on the field before anything is built. It is also given the folder of the packages."""


@dataclass
class PreparedBots:
    field: GatheredBots
    """Its entries are built and admitted."""
    gathered: list[Entry]
    """All whose files could be read."""
    stage: Stage
    _executor: Executor
    _warn: Warn

    async def play(
        self, jobs: Iterable[Job], report: OnResult, wanted: Callable[[Job], bool] = lambda job: True
    ) -> None:
        await dispatch(self._executor, jobs, self.stage, report, self._warn, wanted)

    async def result_of(self, job: Job) -> Any:
        results: list[Any] = []
        await self.play([job], results.append)
        return results[0]


@asynccontextmanager
async def prepare_bots(
    request: Request,
    on_progress: ProgressCallback,
    source: Screen | tuple[GatheredBots, Stage],
    *,
    check_startup: bool = False,
) -> AsyncIterator[PreparedBots]:
    """`source` screens the request's bots, or is what a results folder has kept of them."""
    with tempfile.TemporaryDirectory(prefix="pitspit-") as name:
        if isinstance(source, tuple):
            field, stage = source
        else:
            store = Path(name, "bots")
            field = source(await trio.to_thread.run_sync(gather_field, request, store, on_progress), store)
            conditions = choose_conditions(request, field.entries, Path(name), warner(on_progress))
            stage = Stage(conditions, store, Path(name, "logs"))
            if conditions.sandbox and request.cluster.address is None:
                _warn_of_failed_control_group(warner(on_progress))
        if request.cluster.address is None:
            _check_process_limits(field, stage, warner(on_progress))
        async with _executor(request, field, stage, on_progress) as executor:
            admitted, left_out = [], list(field.left_out)
            for entry in field.entries:
                if entry.kind in (EntryKind.FOLDER, EntryKind.ZIP):
                    on_progress(Note(f"Preparing {entry.name} ..."))
                if (refusal := await executor.admit(entry, stage, check_startup)) is None:
                    admitted.append(entry)
                else:
                    left_out.append(refusal)
            if request.seed is not None:
                _warn_of_builds(
                    [e for e in admitted if e.kind == EntryKind.ZIP], stage, executor, warner(on_progress)
                )
            final = replace(field, entries=admitted, left_out=left_out)
            yield PreparedBots(final, field.entries, stage, executor, warner(on_progress))


def _warn_of_failed_control_group(warn: Warn) -> None:
    """Warn a user whose systemd unit asks for a control group, if none is in force."""
    problem = cgroup.control_group_problem() if cgroup.is_delegated() else None
    if problem is not None:
        warn(problem)


def _check_process_limits(field: GatheredBots, stage: Stage, warn: Warn) -> None:
    """Stop before any game if the bots' processes could not have their usual resource limits."""
    only_guests = bool(field.entries) and all(entry.is_guest for entry in field.entries)
    if not only_guests and not stage.conditions.in_process:
        _, tasks = kernel_bounds(stage.conditions.settings.limits)
        require_standard_limits(tasks)
        if warning := limits_warning():
            warn(warning)


def _warn_of_builds(zips: Iterable[Entry], stage: Stage, executor: Executor, warn: Warn) -> None:
    packages = {
        entry.name: package_path(stage.store, entry) for entry in zips if not executor.was_built_before(entry)
    }
    if names := [name for name, package in packages.items() if _runs_code_to_build(package)]:
        warn(
            f"{', '.join(names)} had the network for a build after the seed was chosen. A build can look up "
            "a public seed, and so every card. Build before such a seed is known, with: pitspit check"
        )


def _executor(
    request: Request, field: GatheredBots, stage: Stage, on_progress: ProgressCallback
) -> AbstractAsyncContextManager[Executor]:
    if request.cluster.address is not None:
        try:
            from referee.play.workers.cluster.executor import open_cluster  # Dask is an extra
        except ModuleNotFoundError as error:
            raise InputError(
                f"A cluster needs Dask, and {error.name} is not installed. "
                'In the folder of pitspit, run: pip install ".[cluster]"'
            ) from None
        return open_cluster(request.cluster, request.jobs, field.entries, stage, warner(on_progress))
    if request.cluster != ClusterAccess():
        raise InputError("There are settings for a cluster, but no address. Add --cluster ADDRESS.")
    guests = Guests(field.instances, lambda *waiting: on_progress(AwaitingBot(*waiting)))
    has_guests = any(entry.is_guest for entry in field.entries)
    return LocalExecutor(local_slots(request.jobs, warner(on_progress)), guests if has_guests else None)


def _runs_code_to_build(package: Path) -> bool:
    has_requirements = any(path.lower() == REQUIREMENTS for path in read_sizes(package))
    return has_requirements or read_manifest(package).build is not None
