"""Calling the service from a command."""

import signal
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import trio

from referee.cli.process import exit_for_signal
from referee.cli.terminal.progress import Reporter
from referee.common.errors import ungrouped

ResultT = TypeVar("ResultT")


def call(function: Callable[..., Awaitable[ResultT]], *arguments: Any) -> ResultT:
    """Run it with one more argument, which shows its progress."""
    with Reporter() as on_progress:
        return run_until_stopped(function, *arguments, on_progress)


def run_until_stopped(function: Callable[..., Awaitable[ResultT]], *arguments: Any) -> ResultT:
    """A signal that ends this process first cancels the work, so that it leaves nothing behind."""
    stops = [number for number in signal.valid_signals() if signal.getsignal(number) is exit_for_signal]
    received = []

    async def watch(scope: trio.CancelScope, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(*stops) as signals:
            task_status.started()
            async for number in signals:
                received.append(number)
                scope.cancel()

    async def work() -> ResultT:
        with ungrouped():
            async with trio.open_nursery() as nursery:
                with trio.CancelScope() as scope:
                    if stops:
                        await nursery.start(watch, scope)
                    result = await function(*arguments)
                nursery.cancel_scope.cancel()
        return exit_for_signal(received[0], None) if received else result

    return trio.run(work)
