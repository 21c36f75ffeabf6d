"""Where jobs run, and playing again what a failure of the machine made void."""

from collections.abc import Callable, Iterable
from typing import Protocol

import trio

from referee.bots.packages.entry import Entry, LeftOut
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import MachineError, ungrouped
from referee.play.workers.job import Job, OnResult

MAX_FRUITLESS_TRIES = 3
_SECOND_THOUGHTS_S = 0.25
Warn = Callable[[str], None]


class ExecutorLost(MachineError):
    """A failure that playing the games again would not mend."""


class Executor(Protocol):
    slots: int
    """How many jobs it takes at once."""

    async def admit(self, entry: Entry, config: RunConfig, check_startup: bool) -> LeftOut | None:
        """Build the entry wherever it may play, and with `check_startup` see that it starts."""

    def was_built_before(self, entry: Entry) -> bool:
        """Whether an admitted entry is known to have come from the cache."""

    async def run(self, job: Job, config: RunConfig, report: OnResult) -> None:
        """Raises MachineError if it fails; what was not reported is then void."""


async def dispatch(
    executor: Executor,
    jobs: Iterable[Job],
    config: RunConfig,
    report: OnResult,
    warn: Warn,
    wanted: Callable[[Job], bool] = lambda job: True,
) -> None:
    """Run every job for as long as it is wanted. `jobs` is read lazily, and each result is reported once."""
    waiting, running = filter(wanted, jobs), dict[trio.CancelScope, Job]()

    async def fill_one_slot() -> None:
        for job in waiting:
            with trio.CancelScope() as scope:
                running[scope] = job
                await _run_whole(executor, job, config, report, warn)
            del running[scope]

    async def drop_unwanted() -> None:
        while True:
            await trio.sleep(_SECOND_THOUGHTS_S)
            for scope in [scope for scope, job in running.items() if not wanted(job)]:
                scope.cancel()

    with ungrouped():
        async with trio.open_nursery() as watching:
            watching.start_soon(drop_unwanted)
            async with trio.open_nursery() as nursery:
                for _ in range(executor.slots):
                    nursery.start_soon(fill_one_slot)
            watching.cancel_scope.cancel()


async def _run_whole(
    executor: Executor, job: Job | None, config: RunConfig, report: OnResult, warn: Warn
) -> None:
    fruitless = 0

    def take(result: object) -> None:
        nonlocal job, fruitless
        report(result)
        job, fruitless = job and job.after(result), 0

    while job is not None:
        try:
            await executor.run(job, config, take)
        except MachineError as error:
            fruitless += 1
            if fruitless >= MAX_FRUITLESS_TRIES or isinstance(error, ExecutorLost):
                raise
            if job is not None:
                warn(f"{error} No bot is blamed: playing {job} again.")
