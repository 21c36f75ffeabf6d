"""Running one command of a build: bounded in time, output and appetite, and leaving no process behind."""

import os
import select
import signal
import stat
import subprocess
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from referee.bots.builds.cache import heed_cancellation
from referee.bots.builds.limit_monitor import BuildLimitMonitor, build_limits
from referee.bots.runtime.process_state import after_reset
from referee.bots.runtime.program import Launch
from referee.bots.runtime.sandbox import kernel_bounds, require_standard_limits
from referee.bots.runtime.sandbox_start import SandboxStart
from referee.common.errors import MachineError
from referee.common.text import printable, printable_lines
from referee.games.settings.values import BuildOptions

MAX_OUTPUT_BYTES = 16 * 1024
MAX_OUTPUT_LINES = 60
_LOOK_EVERY_S = 0.05
_MARK = "PITSPIT_BUILD"
# Standard input is a pipe that only the referee holds open. However the referee ends, even by SIGKILL,
# the pipe closes and the watcher kills the build's process group.
_WATCHED = 'exec 3<&0 </dev/null; ( (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); "$@" 3<&-; exit'


@dataclass(frozen=True)
class Outcome:
    status: int | None
    excess: str | None
    """The limit that it broke, in words that follow "The build"."""
    output: str
    """The end of standard output and error together, safe to print."""


def run_step(launch: Launch, slot: Path, options: BuildOptions, deadline: float) -> Outcome:
    """Run a command until it ends, or until `deadline` by time.monotonic."""
    mark = uuid.uuid4().hex
    require_standard_limits(options.processes)
    tail = bytearray()
    sandbox = SandboxStart(launch.argv, kernel_bounds(build_limits(options)))
    with subprocess.Popen(
        after_reset(["/bin/sh", "-c", _WATCHED, "sh", *sandbox.command]),
        env={**launch.env, _MARK: mark},
        cwd=launch.cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        pass_fds=[*sandbox.passed, *launch.passed],
    ) as process:
        assert process.stdout is not None
        pipe, limit_monitor, excess, looked = (
            process.stdout.fileno(),
            BuildLimitMonitor(process.pid, slot, options),
            None,
            0.0,
        )
        try:
            while process.poll() is None and excess is None:
                heed_cancellation()
                if (now := time.monotonic()) > deadline:
                    excess = f"took longer than its limit of {options.timeout_s} s"
                elif now > looked + _LOOK_EVERY_S:
                    excess, looked = limit_monitor.excess(), now
                if _read_more(pipe, tail, wait_s=0.1) == 0:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(0.1)
            status = process.poll()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            _kill_marked(mark)
            never_started = sandbox.end(process.returncode)
        _read_more(pipe, tail, wait_s=0)
    lines = tail.decode(errors="replace").strip().splitlines()
    if never_started:
        raise MachineError(
            f"The sandbox for a build failed to start ({printable(''.join(lines[-1:]), 300)})."
        )
    _unlock(slot)
    excess = excess or limit_monitor.excess(has_ended=True)
    return Outcome(status, excess, printable_lines("\n".join(lines[-MAX_OUTPUT_LINES:])))


def _unlock(slot: Path) -> None:
    """A bot that locked its folders would make the sandbox fail, which counts as the machine's fault."""
    for folder in (slot / name for name in ("bot", "env", "home", "tmp")):
        if folder.is_dir() and not folder.is_symlink():
            folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def _read_more(pipe: int, tail: bytearray, wait_s: float) -> int | None:
    """Add what the pipe holds to `tail`. Gives the number of bytes: 0 at its end, None if none came."""
    poller = select.poll()
    poller.register(pipe, select.POLLIN)
    if not poller.poll(wait_s * 1000):
        return None
    chunk = os.read(pipe, 1024 * 1024)
    tail += chunk
    del tail[:-MAX_OUTPUT_BYTES]
    return len(chunk)


def _kill_marked(mark: str) -> None:
    """Kill what left the process group, as Gradle's daemon does. It still has this step's environment."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_MARK) == mark:
                process.kill()
