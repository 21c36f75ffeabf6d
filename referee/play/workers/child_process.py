"""Start and stop a Python child process that never outlives its parent.

The parent uses `ChildProcess`, and the child's module calls `run_as_child`. The worker processes and the
background processes of a hosted contest both work in this way.

The child's standard input is a pipe from the parent. The parent writes one pickled argument to it, and then
keeps it open. The pipe closes when the parent stops the child, and also when the parent dies, even by
`kill -9`. The child then gets a KeyboardInterrupt, and has `_CLEANUP_S` seconds to clean up before it exits.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn, Self

import trio

from referee.common.errors import Error

_CLEANUP_S = 3


class ChildProcess:
    """A running child process, as its parent sees it."""

    def __init__(self, process: trio.Process) -> None:
        self._process = process

    @classmethod
    async def start(
        cls,
        module: str,
        argument: object,
        *,
        capture_output: bool = False,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> Self:
        """Run `python -m module`, and send it the argument for its main function.

        With `capture_output`, the caller must call `read_lines`. Without it, the child's standard output is
        discarded, and its standard error is the parent's.
        """
        process = await trio.lowlevel.open_process(
            [sys.executable, "-P", "-m", module],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if capture_output else subprocess.DEVNULL,
            stderr=subprocess.STDOUT if capture_output else None,
            pass_fds=pass_fds,
            start_new_session=True,  # Ctrl-C goes only to the parent, which then stops its children.
        )
        assert process.stdin is not None
        child = cls(process)
        try:
            await process.stdin.send_all(pickle.dumps(argument))
        except trio.BrokenResourceError:
            pass  # The child has died already. The caller finds that out in the same way as a later death.
        except BaseException:
            await child.stop()
            raise
        return child

    @property
    def pid(self) -> int:
        """The child's process ID."""
        return self._process.pid

    @property
    def is_running(self) -> bool:
        """Whether the child has not exited yet."""
        return self._process.poll() is None

    async def read_lines(self, on_line: Callable[[str], None]) -> None:
        """Pass on each line that the child prints. Return when it and its own children have all exited."""
        assert self._process.stdout is not None
        unfinished_line = b""
        async with self._process.stdout as output:
            async for chunk in output:
                lines = (unfinished_line + chunk).split(b"\n")
                unfinished_line = lines.pop()
                for line in lines:
                    on_line(line.decode(errors="replace"))
        if unfinished_line:
            on_line(unfinished_line.decode(errors="replace"))

    async def wait(self, timeout_s: float) -> None:
        """Wait until the child exits, or until the time is over."""
        with trio.move_on_after(timeout_s):
            await self._process.wait()

    def kill(self) -> None:
        """Kill the child at once, with no time to clean up."""
        self._process.kill()

    async def stop(self) -> None:
        """Ask the child to exit, and kill it if it takes too long. This call cannot be cancelled."""
        assert self._process.stdin is not None
        with trio.CancelScope(shield=True):
            await self._process.stdin.aclose()
            await self.wait(_CLEANUP_S)
            self.kill()
            await self._process.wait()


def run_as_child(main: Callable[[Any], Awaitable[None]]) -> NoReturn:
    """Run `main` with the parent's argument, until it returns or the parent stops this process. Then exit."""
    with suppress(KeyboardInterrupt, Error, ConnectionError, EOFError):
        argument = pickle.load(sys.stdin.buffer)
        _watch_parent()
        trio.run(main, argument)
    os._exit(0)  # A normal exit would wait for any threads that a bot in this process left running.


def _watch_parent() -> None:
    """Start a thread that ends this process when the pipe from the parent closes.

    It is a thread and not a task, because a bot that runs in this process may never return.
    """
    parent_pipe = os.dup(0)
    main_thread = threading.get_ident()

    def exit_when_pipe_closes() -> None:
        os.read(parent_pipe, 1)
        signal.pthread_kill(main_thread, signal.SIGINT)
        time.sleep(_CLEANUP_S)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=exit_when_pipe_closes, daemon=True).start()
    # Nothing else may read from the pipe, so standard input becomes /dev/null.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
