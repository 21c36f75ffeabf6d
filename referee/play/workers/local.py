"""This machine as a venue. Bots are built on threads, and jobs run in worker processes, each on a core.

With guests, jobs run in the caller's own process, which is neither pinned nor given a bot's script.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Self

import trio

from referee.bots.builds.build import build
from referee.bots.builds.cache import build_time
from referee.bots.packages.entry import Entry, EntryKind, LeftOut, package_path
from referee.bots.packages.unpacking import read_manifest
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.bots.runtime.program import Program
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.errors import BotFilesError, MachineError
from referee.common.files import cache_folder
from referee.play.table.table import Guests, Table, close_all
from referee.play.workers.job import Job, OnResult, StartupCheck
from referee.play.workers.worker import Worker, WorkerDied


class LocalExecutor:
    def __init__(self, slots: int, guests: Guests | None = None) -> None:
        self.slots = slots if guests is None else 1
        self._guests = guests
        self._idle: list[Worker] = []
        self._built: dict[Entry, _Built] = {}
        self._opened = time.time()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error: object, *_: object) -> None:
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                while self._idle:
                    nursery.start_soon(self._idle.pop().dismiss)
            if self._guests is not None:
                await close_all(self._guests.players.values(), gently=error is None)

    async def admit(self, entry: Entry, config: RunConfig, check_startup: bool) -> LeftOut | None:
        refusals: list[LeftOut] = []
        try:
            await self._builds_of([entry], config)
        except BotFilesError as error:
            return LeftOut(entry.name, str(error), error.output)
        if check_startup and not entry.is_guest and entry.kind != EntryKind.BUILTIN:
            await self.run(StartupCheck((entry,)), config, refusals.append)
        return next(iter(refusals), None)

    async def run(self, job: Job, config: RunConfig, report: OnResult) -> None:
        built = await self._builds_of(job.entries, config)
        programs = {name: each.program for name, each in built.items()}

        def report_if_fair(result: object) -> None:
            if job.blames(result) and not all(each.is_whole() for each in built.values()):
                raise MachineError(f"Files of a built bot have gone from the cache, {cache_folder()}.")
            report(result)

        if self._guests is not None:
            with closing(ProcessMonitor()) as watch:
                return await job.run(Table(config, programs, watch, self._guests), report_if_fair)
        worker = self._idle.pop() if self._idle else await Worker.start()
        try:
            await worker.run((job, config, programs), report_if_fair)
        except BaseException as error:
            await worker.stop()
            if isinstance(error, WorkerDied) and config.in_process:
                raise MachineError(f"{error} With --in-process a bot can end it, as by os._exit.") from None
            raise
        self._idle.append(worker)

    def was_built_before(self, entry: Entry) -> bool:
        return (self._built[entry].times[0] or self._opened) < self._opened

    async def _builds_of(self, entries: Sequence[Entry], config: RunConfig) -> dict[str, "_Built"]:
        def bring_up_to_date(entry: Entry) -> None:
            if entry not in self._built or not self._built[entry].is_whole():
                program = _build(entry, config)
                self._built[entry] = _Built(program, (build_time(program.slot), build_time(program.sdk)))

        own = [entry for entry in entries if not entry.is_guest]
        for entry in own:
            await trio.to_thread.run_sync(bring_up_to_date, entry)
        return {entry.name: self._built[entry] for entry in own}


@dataclass(frozen=True)
class _Built:
    program: Program
    times: tuple[float | None, float | None]

    def is_whole(self) -> bool:
        """One that was damaged and then built again, while a game used it, is not."""
        return None not in self.times and self.times == (
            build_time(self.program.slot),
            build_time(self.program.sdk),
        )


def _build(entry: Entry, config: RunConfig) -> Program:
    package = package_path(config.store, entry)
    manifest = read_manifest(package)
    inside = config.trusts(entry) and manifest.run.script is not None and not manifest.stdio
    sandbox_config = SandboxConfig(sandbox=False) if inside else config.sandbox_config
    return build(package, sandbox_config, config.settings.build, to_keep=config.keeps_builds)
