"""The interface of a place where jobs run, and the loop that gives jobs to it."""

from collections.abc import Callable, Iterable
from typing import Protocol

import trio

from referee.bots.packages.entry import Entry, LeftOut
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import MachineError, Warn, unwrap_exception_group
from referee.play.workers.job import Job, OnResult

# A job is given up when it fails this many times with no result in between.
_MAX_FAILURES_IN_A_ROW = 3
# How often a running job is checked to see if it is still wanted.
_WANTED_POLL_S = 0.25


class ExecutorLost(MachineError):
    """The executor can run no more jobs, so playing the games again would not help."""


class Executor(Protocol):
    """A place where jobs run: this machine, or a cluster."""

    max_jobs: int
    """How many jobs it runs at once."""

    @property
    def cores(self) -> int:
        """How many jobs can really run now. On a cluster this changes, and may be less than `max_jobs`."""

    async def prepare_bot(self, entry: Entry, config: RunConfig, check_startup: bool) -> LeftOut | None:
        """Build the bot on every machine where it may play. With `check_startup`, also check that it starts.

        Returns why the bot cannot play, or None if it can.
        """

    def forget_bot(self, entry: Entry) -> None:
        """Forget a prepared bot that will play no more."""

    def was_built_before(self, entry: Entry) -> bool:
        """Return whether a prepared bot's build is known to have come from the cache."""

    async def run(self, job: Job, config: RunConfig, on_result: OnResult) -> None:
        """Run a job, and pass on each result as it comes.

        Raises MachineError if the machine fails. Any work that has given no result is then void.
        """


async def dispatch(
    executor: Executor,
    jobs: Iterable[Job],
    config: RunConfig,
    on_result: OnResult,
    warn: Warn,
    is_wanted: Callable[[Job], bool] = lambda job: True,
) -> None:
    """Run the jobs, as many at once as the executor allows. Each result is passed on exactly once.

    `jobs` is read lazily. A job that is no longer wanted is skipped, or cancelled if it has begun.
    Raises MachineError if a job keeps failing.
    """
    waiting = filter(is_wanted, jobs)
    running: dict[trio.CancelScope, Job] = {}

    async def run_waiting_jobs() -> None:
        for job in waiting:
            with trio.CancelScope() as scope:
                running[scope] = job
                await _run_with_retries(executor, job, config, on_result, warn)
            del running[scope]

    async def cancel_unwanted_jobs() -> None:
        while True:
            await trio.sleep(_WANTED_POLL_S)
            for scope, job in running.items():
                if not is_wanted(job):
                    scope.cancel()

    with unwrap_exception_group():
        async with trio.open_nursery() as background:
            background.start_soon(cancel_unwanted_jobs)
            async with trio.open_nursery() as nursery:
                for _ in range(executor.max_jobs):
                    nursery.start_soon(run_waiting_jobs)
            background.cancel_scope.cancel()


async def _run_with_retries(
    executor: Executor, job: Job, config: RunConfig, on_result: OnResult, warn: Warn
) -> None:
    """Run a job to its end. After a failure of the machine, run what is left of it again."""
    remaining: Job | None = job
    failures_in_a_row = 0

    def handle_result(result: object) -> None:
        nonlocal remaining, failures_in_a_row
        on_result(result)
        failures_in_a_row = 0
        if remaining is not None:
            remaining = remaining.remaining_after(result)

    while remaining is not None:
        try:
            await executor.run(remaining, config, handle_result)
        except MachineError as error:
            failures_in_a_row += 1
            if failures_in_a_row >= _MAX_FAILURES_IN_A_ROW or isinstance(error, ExecutorLost):
                raise
            if remaining is not None:
                warn(f"{error} No bot is blamed: playing {remaining} again.")
