"""Work that needs no bot, on this machine's worker processes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError, as_our_errors
from referee.games.settings.values import Settings
from referee.play.table.table import Table
from referee.play.workers.executor import Warn, dispatch
from referee.play.workers.job import Job, OnResult
from referee.play.workers.local import LocalExecutor


@dataclass(frozen=True)
class _FunctionJob(Job):
    work: Callable[[], Any]

    async def run(self, table: Table, report: OnResult) -> None:
        try:
            with as_our_errors():
                report(self.work())
        except InputError as error:  # trying again would not mend it
            report(error)

    def __str__(self) -> str:
        return "its share"


async def run_functions(
    works: Iterable[Callable[[], Any]], slots: int, settings: Settings, report: OnResult, warn: Warn
) -> None:
    """Each must pickle, and so must its result."""

    def take(result: object) -> None:
        if isinstance(result, InputError):
            raise result
        report(result)

    async with LocalExecutor(slots) as executor:
        config = RunConfig(settings, sandbox=False)
        await dispatch(executor, (_FunctionJob((), work) for work in works), config, take, warn)
