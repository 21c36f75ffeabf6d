"""Calls an async function of the service from a command. It is apart from `process.py`, as it loads Trio."""

import signal
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import trio

from referee.cli.process_setup import exit_for_signal
from referee.cli.terminal.progress import Reporter
from referee.common.errors import unwrap_exception_group

ResultT = TypeVar("ResultT")


def call_service(function: Callable[..., Awaitable[ResultT]], *arguments: Any) -> ResultT:
    """Run the function and show its progress. It gets an `on_progress` callback as its last argument."""
    with Reporter() as on_progress:
        return run_until_stopped(function, *arguments, on_progress)


def run_until_stopped(function: Callable[..., Awaitable[ResultT]], *arguments: Any) -> ResultT:
    """Run the function, and return its result.

    A signal that should end this process cancels the function first, so that it leaves nothing behind.
    """
    stop_signals = [
        number for number in signal.valid_signals() if signal.getsignal(number) is exit_for_signal
    ]
    received_signals = []

    async def cancel_on_signal(scope: trio.CancelScope, task_status: trio.TaskStatus[None]) -> None:
        with trio.open_signal_receiver(*stop_signals) as signals:
            task_status.started()
            async for number in signals:
                received_signals.append(number)
                scope.cancel()

    async def run_function() -> ResultT:
        with unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                with trio.CancelScope() as scope:
                    if stop_signals:
                        await nursery.start(cancel_on_signal, scope)
                    result = await function(*arguments)
                nursery.cancel_scope.cancel()
        if received_signals:
            exit_for_signal(received_signals[0], None)
        return result

    return trio.run(run_function)
