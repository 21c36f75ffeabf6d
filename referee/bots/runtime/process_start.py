"""Starting a bot's process: create its transport and its pipes, then run it under a launcher."""

import errno
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import trio

from referee.bots.runtime import launcher
from referee.bots.runtime.line_transport import LineTransport
from referee.bots.runtime.log import LogFollower
from referee.bots.runtime.program import Launch, Program
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import kernel_limits
from referee.bots.runtime.transport import Transport

# The whole path of a Unix socket must fit in about 100 bytes.
_MAX_TEMP_PATH_BYTES = 60


@dataclass(frozen=True)
class ProcessPlan:
    """Everything that is needed to start a bot's process. One plan may be used many times."""

    program: Program
    config: RunConfig
    log: Path
    replay_name: str = ""
    """The name of the replay of the process's first game."""

    @property
    def log_limit_bytes(self) -> int:
        """The size at which the bot's log is cut."""
        return self.config.settings.limits.log_kb * 1024


@dataclass(frozen=True)
class StartedProcess:
    """A launcher that has just started, and the resources that must be closed when it ends."""

    launcher_process: trio.Process
    transport: Transport
    socket_folder: Path | None
    """The temporary folder that holds the gRPC socket. It is None for JSON lines."""
    log: Path
    log_follower: LogFollower
    prints_fd: int
    """The pipe that the launcher reads the bot's prints from. The referee polls it, and never reads it."""


async def start_process(plan: ProcessPlan, core: int | None) -> StartedProcess:
    """Start a bot under a launcher, on this core. If that fails, nothing is left open."""
    settings = plan.config.settings
    log = plan.log.absolute()
    log_follower = LogFollower(log, plan.replay_name)
    with ExitStack() as on_failure, ExitStack() as always:
        prints_read_fd, prints_write_fd = os.pipe()
        on_failure.callback(os.close, prints_read_fd)
        always.callback(os.close, prints_write_fd)

        transport: Transport
        if plan.program.stdio:
            transport = LineTransport(log, plan.log_limit_bytes, plan.replay_name)
            socket_folder = None
            transport_fds = transport.bot_fds
            variables = {}
        else:
            # grpcio is slow to import, and a bot on JSON lines does not need it.
            from referee.bots.runtime.grpc_transport import GrpcTransport

            socket_folder = Path(tempfile.mkdtemp(prefix="pitspit-", dir=_temp_folder_for_sockets()))
            on_failure.callback(shutil.rmtree, socket_folder, ignore_errors=True)
            transport = GrpcTransport(_socket_path(socket_folder), settings.game)
            transport_fds = []
            variables = {"PITSPIT_ADDRESS": transport.address, "PITSPIT_TOKEN": transport.token}
        on_failure.callback(transport.close)

        pipe_fds = [*transport_fds, prints_read_fd, prints_write_fd]
        launch = plan.program.launch(plan.config.sandbox_config, socket_folder, variables, settings.limits)
        launcher_command = _launcher_command(plan, core, socket_folder, pipe_fds)
        launcher_process = await _run_launcher(launcher_command, launch, pipe_fds)
        on_failure.pop_all()

    if isinstance(transport, LineTransport):
        transport.close_bot_fds()
    return StartedProcess(
        launcher_process=launcher_process,
        transport=transport,
        socket_folder=socket_folder,
        log=log,
        log_follower=log_follower,
        prints_fd=prints_read_fd,
    )


def _launcher_command(
    plan: ProcessPlan, core: int | None, socket_folder: Path | None, pipe_fds: list[int]
) -> list[str]:
    """Return the launcher's command line, up to the bot's command. `launcher.py` explains each argument."""
    memory_mb, tasks = kernel_limits(plan.config.settings.limits)
    return [
        sys.executable,
        "-I",
        "-S",
        launcher.__file__,
        str(plan.log.absolute()),
        plan.replay_name,
        str(plan.log_limit_bytes),
        "" if core is None else str(core),
        "" if socket_folder is None else _socket_path(socket_folder),
        " ".join(map(str, pipe_fds)),
        str(memory_mb),
        str(tasks),
    ]


async def _run_launcher(launcher_command: list[str], launch: Launch, pipe_fds: list[int]) -> trio.Process:
    """Start the launcher, where neither it nor the bot can reach the terminal or get its Ctrl-C."""
    # A session for each bot slows every question by a tenth. With no terminal, a process group is enough.
    needs_session = _has_terminal()
    return await trio.lowlevel.open_process(
        [*launcher_command, *launch.argv],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=launch.env,
        cwd=launch.cwd,
        pass_fds=pipe_fds,
        start_new_session=needs_session,
        process_group=None if needs_session else 0,
    )


def _has_terminal() -> bool:
    """Return whether this process may have a controlling terminal."""
    try:
        os.close(os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK))
    except OSError as error:
        return error.errno != errno.ENXIO
    return True


def _socket_path(socket_folder: Path) -> str:
    return str(socket_folder / "socket")


def _temp_folder_for_sockets() -> str:
    """Return the usual temporary folder, or /tmp if the usual path does not suit a socket's address.

    The path must be short. It must also have no special characters, since gRPC reads an address as a URI.
    """
    folder = tempfile.gettempdir()
    is_plain = folder.isascii() and all(character.isalnum() or character in "/_-." for character in folder)
    if is_plain and len(folder) <= _MAX_TEMP_PATH_BYTES:
        return folder
    return "/tmp"
