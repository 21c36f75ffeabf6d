"""A worker process, as its parent sees it. `job_loop.py` is the other side, and describes the messages."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import TYPE_CHECKING, ClassVar

import psutil
import trio

from referee.common.errors import MachineError, unwrap_exception_group
from referee.play.workers.child_process import ChildProcess

if TYPE_CHECKING:  # These are slow to import, and a spare worker starts before they are needed.
    from referee.bots.runtime.program import Program
    from referee.bots.runtime.run_config import RunConfig
    from referee.play.workers.job import Job, OnResult

# How long a worker may be stopped by a signal. This is long enough for a debugger or a checkpoint.
MAX_STOPPED_S = 30
# This is longer than the waits for a bot to exit and for its launcher.
_CLOSE_TIMEOUT_S = 15


class WorkerDied(MachineError):
    """A worker process ended before its job was done."""


class Worker:
    """A child process that runs one job at a time."""

    _spare: ClassVar["Worker | None"] = None

    def __init__(self, child: ChildProcess, channel: Connection) -> None:
        self._child = child
        self._channel = channel

    @classmethod
    async def start_spare(cls) -> None:
        """Start a worker process now, for the next call of `start` to take."""
        cls._spare = await cls.start()

    @classmethod
    def kill_spare(cls) -> None:
        """Kill the spare worker, if nothing has taken it."""
        if cls._spare is not None:
            cls._spare._child.kill()
            trio.run(cls._spare.stop)

    @classmethod
    async def start(cls) -> "Worker":
        """Start a worker process, or take the spare one."""
        spare = cls._spare
        if spare is not None:
            cls._spare = None
            return spare
        parent_end, child_end = Pipe()
        with child_end:
            child = await ChildProcess.start(
                "referee.play.workers.process",
                child_end.fileno(),
                env={"GRPC_VERBOSITY": "NONE", **os.environ},
                pass_fds=[child_end.fileno()],
            )
        return cls(child, parent_end)

    async def run(
        self, job: "Job", config: "RunConfig", programs: "dict[str, Program]", on_result: "OnResult"
    ) -> None:
        """Run a job, and pass on each result as it comes. Raises MachineError if the job or worker fails."""
        with unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._kill_if_stopped_too_long)
                await self._use_channel(partial(self._channel.send, (job, config, programs)))
                while True:
                    message = await self._use_channel(self._channel.recv)
                    if message is None or isinstance(message, MachineError):
                        break
                    on_result(message)
                nursery.cancel_scope.cancel()
        if message is not None:
            raise message

    async def close(self) -> None:
        """End a worker that has no job. Its waiting bots exit first, so their logs are complete on return."""
        self._channel.close()
        await self._child.wait(_CLOSE_TIMEOUT_S)
        await self._child.stop()

    async def stop(self) -> None:
        """Interrupt the worker. If it does not end its bots in time, their launchers end them."""
        await self._child.stop()

    async def _kill_if_stopped_too_long(self) -> None:
        """Kill the worker and raise MachineError, if it stays stopped for `MAX_STOPPED_S`.

        This counts one check each second and does not read a clock. So no worker is lost when the whole
        machine was asleep.
        """
        stopped_s = 0
        while stopped_s < MAX_STOPPED_S:
            await trio.sleep(1)
            with suppress(psutil.Error):
                status = psutil.Process(self._child.pid).status()
                if status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
                    stopped_s += 1
                else:
                    stopped_s = 0
        self._child.kill()
        raise MachineError(f"A worker process was stopped for {MAX_STOPPED_S} s, and is replaced.")

    async def _use_channel(self, call: Callable[[], object]) -> object:
        """Make a blocking call to the channel on a thread. Raises WorkerDied if the other end has closed."""
        # Each call has its own limiter, so that it never waits for one of Trio's shared threads.
        limiter = trio.CapacityLimiter(1)
        try:
            return await trio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiter)
        except (EOFError, OSError):
            raise WorkerDied("A worker process died.") from None
