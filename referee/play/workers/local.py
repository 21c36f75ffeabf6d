"""Run jobs on this machine. Bots are built on threads, and jobs run in worker processes, one for each core.

A guest, such as a human player, lives in the caller's process. So with guests, jobs run in that process, one
at a time. That process is not pinned to a core, and no bot's script is loaded into it.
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


@dataclass(frozen=True)
class _BuiltBot:
    """A bot's program, and when its files in the cache were built."""

    program: Program
    bot_built_at: float | None
    sdk_built_at: float | None

    def is_intact(self) -> bool:
        """Return whether the same files are still in the cache.

        Files that were damaged and then built again, while a game was using them, are not the same.
        """
        if self.bot_built_at is None or self.sdk_built_at is None:
            return False
        if build_time(self.program.build_folder) != self.bot_built_at:
            return False
        return build_time(self.program.sdk) == self.sdk_built_at


class LocalExecutor:
    """The `Executor` for this machine. Use it in `async with`, which ends its worker processes."""

    def __init__(self, max_jobs: int, guests: Guests | None = None) -> None:
        self.max_jobs = max_jobs if guests is None else 1
        self._guests = guests
        self._idle_workers: list[Worker] = []
        self._built_bots: dict[Entry, _BuiltBot] = {}
        self._created_at = time.time()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, error_type: object, *_: object) -> None:
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                while self._idle_workers:
                    worker = self._idle_workers.pop()
                    nursery.start_soon(worker.close)
            if self._guests is not None:
                await close_all(self._guests.players.values(), gently=error_type is None)

    @property
    def cores(self) -> int:
        """How many jobs can run now."""
        return self.max_jobs

    async def prepare_bot(self, entry: Entry, config: RunConfig, check_startup: bool) -> LeftOut | None:
        """Build the bot, and check that it starts if asked to. Return why it cannot play, or None."""
        try:
            await self._ensure_built([entry], config)
        except BotFilesError as error:
            return LeftOut(entry.name, str(error), error.output)
        if not check_startup or entry.is_guest or entry.kind == EntryKind.BUILTIN:
            return None
        failures: list[LeftOut] = []
        await self.run(StartupCheck((entry,)), config, failures.append)
        return failures[0] if failures else None

    def forget_bot(self, entry: Entry) -> None:
        """Forget a bot that will play no more."""
        self._built_bots.pop(entry, None)

    def was_built_before(self, entry: Entry) -> bool:
        """Return whether a prepared bot's build is older than this executor."""
        built_at = self._built_bots[entry].bot_built_at
        if not built_at:
            return False
        return built_at < self._created_at

    async def run(self, job: Job, config: RunConfig, on_result: OnResult) -> None:
        """Run a job, and pass on each result as it comes. Raises MachineError if the machine fails."""
        bots = await self._ensure_built(job.entries, config)
        programs = {name: bot.program for name, bot in bots.items()}

        def pass_on_if_fair(result: object) -> None:
            # A bot must not be blamed for a crash that a cleaned cache caused.
            if job.may_blame_a_bot(result) and not all(bot.is_intact() for bot in bots.values()):
                raise MachineError(f"Files of a built bot have gone from the cache, {cache_folder()}.")
            on_result(result)

        if self._guests is None:
            await self._run_in_worker(job, config, programs, pass_on_if_fair)
        else:
            with closing(ProcessMonitor()) as monitor:
                await job.run(Table(config, programs, monitor, self._guests), pass_on_if_fair)

    async def _run_in_worker(
        self, job: Job, config: RunConfig, programs: dict[str, Program], on_result: OnResult
    ) -> None:
        """Run a job in an idle worker, or in a new one. A worker whose job fails is not used again."""
        if self._idle_workers:
            worker = self._idle_workers.pop()
        else:
            worker = await Worker.start()
        try:
            await worker.run(job, config, programs, on_result)
        except BaseException as error:
            await worker.stop()
            if isinstance(error, WorkerDied) and config.in_process:
                raise MachineError(
                    f"{error} With --in-process a bot can end it, for example by calling os._exit."
                ) from None
            raise
        self._idle_workers.append(worker)

    async def _ensure_built(self, entries: Sequence[Entry], config: RunConfig) -> dict[str, _BuiltBot]:
        """Build each bot that has no intact build. Return the builds by name. Guests have none."""

        def build_if_needed(entry: Entry) -> None:
            if entry not in self._built_bots or not self._built_bots[entry].is_intact():
                self._built_bots[entry] = _build_bot(entry, config)

        to_build = [entry for entry in entries if not entry.is_guest]
        for entry in to_build:
            await trio.to_thread.run_sync(build_if_needed, entry)
        return {entry.name: self._built_bots[entry] for entry in to_build}


def _build_bot(entry: Entry, config: RunConfig) -> _BuiltBot:
    """Build a bot, or take its build from the cache. Raises BotFilesError."""
    package = package_path(config.store, entry)
    manifest = read_manifest(package)
    runs_in_process = (
        config.allows_in_process(entry) and manifest.run.script is not None and not manifest.stdio
    )
    sandbox_config = SandboxConfig(sandbox=False) if runs_in_process else config.sandbox_config
    program = build(package, sandbox_config, config.settings.build, to_keep=config.keeps_builds)
    return _BuiltBot(
        program, bot_built_at=build_time(program.build_folder), sdk_built_at=build_time(program.sdk)
    )
