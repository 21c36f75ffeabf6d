"""Run ordinary functions, which need no bots, on this machine's worker processes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError, Warn, convert_os_errors
from referee.games.settings.values import Settings
from referee.play.table.table import Table
from referee.play.workers.executor import dispatch
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor


@dataclass(frozen=True)
class _FunctionJob(Job):
    """Calls one function. Its result is what the function returns, or the InputError that it raises."""

    function: Callable[[], Any]

    async def run(self, table: Table, on_result: OnResult) -> None:
        try:
            with convert_os_errors():
                on_result(self.function())
        except InputError as error:
            # A job that raises is run again, and that would not fix the input.
            on_result(error)

    def __str__(self) -> str:
        return "that part of the work"


async def run_functions(
    functions: Iterable[Callable[[], Any]], max_jobs: int, settings: Settings, on_result: OnResult, warn: Warn
) -> None:
    """Call each function in a worker process, and pass its return value to `on_result`.

    The functions and their return values must be picklable. Raises the first InputError from a function.
    """

    def handle_result(result: object) -> None:
        if isinstance(result, InputError):
            raise result
        on_result(result)

    jobs = (_FunctionJob(entries=(), function=function) for function in functions)
    config = RunConfig(settings, sandbox=False)
    async with LocalExecutor(max_jobs) as executor:
        await dispatch(executor, jobs, config, handle_result, warn)
