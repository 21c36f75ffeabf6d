"""A worker process, as the coordinator sees it."""

import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Self

import psutil
import trio

from referee.bots.runtime.program import Program
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import MachineError, ungrouped
from referee.play.workers.job import Job, OnResult
from referee.play.workers.process import PARTING_S

# Long enough for a debugger or a checkpoint to look at it.
MOST_STOPPED_S = 30
# More than the waits for a bot to exit and for its launcher.
_DISMISSAL_S = 15


class WorkerDied(MachineError):
    pass


@dataclass(frozen=True)
class Worker:
    _process: trio.Process
    _channel: Connection

    @classmethod
    async def start(cls) -> Self:
        ours, theirs = Pipe()
        with theirs:
            process = await trio.lowlevel.open_process(
                [sys.executable, "-P", "-m", "referee.play.workers.process", str(theirs.fileno())],
                env={"GRPC_VERBOSITY": "NONE", **os.environ},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C goes to the coordinator alone, which ends the workers
            )
        return cls(process, ours)

    async def run(self, order: tuple[Job, RunConfig, dict[str, Program]], report: OnResult) -> None:
        with ungrouped():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(self._watch)
                await self._wait_for(partial(self._channel.send, order))
                while not isinstance(
                    message := await self._wait_for(self._channel.recv), MachineError | None
                ):
                    report(message)
                nursery.cancel_scope.cancel()
        if message is not None:
            raise message

    async def _watch(self) -> None:
        """It counts looks, not time, so that a machine that was asleep as a whole loses no worker."""
        stopped_s = 0
        while stopped_s < MOST_STOPPED_S:
            await trio.sleep(1)
            with suppress(psutil.Error):
                status = psutil.Process(self._process.pid).status()
                stopped_s = (
                    stopped_s + 1 if status in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP) else 0
                )
        self._process.kill()
        raise MachineError(f"A worker process was stopped for {MOST_STOPPED_S} s, and is replaced.")

    async def _wait_for(self, call: Callable[[], object]) -> object:
        try:
            return await trio.to_thread.run_sync(
                call, abandon_on_cancel=True, limiter=trio.CapacityLimiter(1)
            )
        except (EOFError, OSError):
            raise WorkerDied("A worker process died.") from None

    async def dismiss(self) -> None:
        """End one that has no job. Its waiting bots exit first, so their logs are whole on return."""
        self._channel.close()
        with trio.move_on_after(_DISMISSAL_S):
            await self._process.wait()
        await self.stop()

    async def stop(self) -> None:
        """It gets a moment in which to end its bots. Else their launchers end them."""
        assert self._process.stdin is not None
        with trio.CancelScope(shield=True):
            await self._process.stdin.aclose()
            with trio.move_on_after(PARTING_S):
                await self._process.wait()
            self._process.kill()
            await self._process.wait()
