"""Running one command of a build, within the build's limits, and leaving no process behind."""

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

from referee.bots.builds.build_clock import BuildClock
from referee.bots.builds.cache import raise_if_cancelled
from referee.bots.builds.limit_monitor import BuildLimitMonitor, build_limits
from referee.bots.runtime.process_state import with_state_reset
from referee.bots.runtime.program import Launch
from referee.bots.runtime.sandbox import kernel_limits, require_standard_limits
from referee.bots.runtime.sandbox_start import SandboxStart
from referee.common.errors import MachineError
from referee.common.text import printable, printable_lines
from referee.games.settings.values import BuildOptions

MAX_OUTPUT_BYTES = 16 * 1024
MAX_OUTPUT_LINES = 60
_LIMIT_CHECK_INTERVAL_S = 0.05
_PAUSE_STEP_S = 0.25
# Every process of a step inherits this variable, whose value is unique to the step.
_STEP_ID_VARIABLE = "PITSPIT_BUILD"
# This script runs the command, and also a watchdog that reads standard input. That is a pipe which only the
# referee holds open. However the referee ends, even by SIGKILL, the pipe closes and the watchdog kills the
# build's process group.
_WATCHDOG_SCRIPT = 'exec 3<&0 </dev/null; ( (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); "$@" 3<&-; exit'


@dataclass(frozen=True)
class StepResult:
    """How one command of a build ended."""

    status: int | None
    """Its exit status, or None if it was stopped."""
    broken_limit: str | None
    """The limit that it broke, if any, in words that follow "The build"."""
    output: str
    """The end of standard output and standard error together, safe to print."""


class _OutputTail:
    """Reads a pipe, and keeps only the last MAX_OUTPUT_BYTES."""

    def __init__(self, pipe: int) -> None:
        self._pipe = pipe
        self._bytes = bytearray()
        self.is_closed = False
        """Whether every process has closed its end of the pipe."""

    def read(self, wait_s: float) -> None:
        """Read what the pipe holds. If it is empty, wait for up to `wait_s` seconds."""
        poller = select.poll()
        poller.register(self._pipe, select.POLLIN)
        if not poller.poll(wait_s * 1000):
            return
        chunk = os.read(self._pipe, 1024 * 1024)
        self.is_closed = not chunk
        self._bytes += chunk
        del self._bytes[:-MAX_OUTPUT_BYTES]

    def lines(self) -> list[str]:
        """Return the lines that were kept."""
        return self._bytes.decode(errors="replace").strip().splitlines()


def run_step(launch: Launch, build_folder: Path, options: BuildOptions, clock: BuildClock) -> StepResult:
    """Run a command until it ends, breaks a limit, or uses up the time on `clock`.

    Raises MachineError if the sandbox fails to start.
    """
    step_id = uuid.uuid4().hex
    require_standard_limits(options.processes)
    sandbox = SandboxStart(launch.argv, kernel_limits(build_limits(options)))
    with subprocess.Popen(
        with_state_reset(["/bin/sh", "-c", _WATCHDOG_SCRIPT, "sh", *sandbox.command]),
        env={**launch.env, _STEP_ID_VARIABLE: step_id},
        cwd=launch.cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        pass_fds=[*sandbox.pass_fds, *launch.pass_fds],
    ) as process:
        assert process.stdout is not None
        output = _OutputTail(process.stdout.fileno())
        limit_monitor = BuildLimitMonitor(process.pid, build_folder, options)
        try:
            broken_limit = _wait_within_limits(process, output, limit_monitor, options, clock)
            status = process.poll()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            _kill_escaped_processes(step_id)
            sandbox_never_started = sandbox.end(process.returncode)
        output.read(wait_s=0)

    lines = output.lines()
    if sandbox_never_started:
        last_line = lines[-1] if lines else ""
        raise MachineError(f"The sandbox for a build failed to start ({printable(last_line, 300)}).")
    _restore_folder_permissions(build_folder)
    if not broken_limit:
        broken_limit = limit_monitor.broken_limit(has_ended=True)
    return StepResult(status, broken_limit, printable_lines("\n".join(lines[-MAX_OUTPUT_LINES:])))


def _wait_within_limits(
    process: subprocess.Popen[bytes],
    output: _OutputTail,
    limit_monitor: BuildLimitMonitor,
    options: BuildOptions,
    clock: BuildClock,
) -> str | None:
    """Read a command's output until it ends or breaks a limit. Returns the limit that it broke, or None."""
    broken_limit = None
    last_checked_at = 0.0
    while process.poll() is None and broken_limit is None:
        raise_if_cancelled()
        now = time.monotonic()
        if clock.is_over:
            broken_limit = f"took longer than its limit of {options.timeout_s} s"
        elif clock.must_pause:
            broken_limit = _pause(limit_monitor, clock)
        elif now > last_checked_at + _LIMIT_CHECK_INTERVAL_S:
            broken_limit = limit_monitor.broken_limit()
            clock.add_waiting(limit_monitor.count_waiting_s())
            last_checked_at = now
        output.read(wait_s=0.1)
        if output.is_closed:  # reading no longer waits, so wait for the process instead
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    return broken_limit


def _pause(limit_monitor: BuildLimitMonitor, clock: BuildClock) -> str | None:
    """Pause a command for as long as the clock asks for that. Returns the limit that it broke, or None."""
    paused_at = time.monotonic()
    broken_limit = None
    while clock.must_pause and broken_limit is None:
        raise_if_cancelled()
        # A process may have started or woken another, so the pause is repeated and the limits are checked.
        limit_monitor.pause()
        broken_limit = limit_monitor.broken_limit()
        time.sleep(_PAUSE_STEP_S)
    limit_monitor.resume()
    clock.add_pause(time.monotonic() - paused_at)
    return broken_limit


def _restore_folder_permissions(build_folder: Path) -> None:
    """Make the bot's top folders usable again.

    A bot that locked them would make the sandbox fail, and that would count as the machine's fault.
    """
    for name in ("bot", "env", "home", "tmp"):
        folder = build_folder / name
        if folder.is_dir() and not folder.is_symlink():
            folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def _kill_escaped_processes(step_id: str) -> None:
    """Kill processes that left the process group, as Gradle's daemon does. They still have the step's id."""
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(_STEP_ID_VARIABLE) == step_id:
                process.kill()
