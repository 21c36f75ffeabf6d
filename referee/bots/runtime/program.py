"""A bot that has been built, and the command line that starts it.

Each build has a *build folder* in the cache, which holds:

    bot     the bot's files
    env     its Python environment
    home    the HOME of a sandboxed build
    etc     the files that a sandbox shows in /etc

In the sandbox the first three are under /sandbox, both during the build and during play.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.command import Command
from referee.bots.runtime.python_host import PYTHON_VARIABLES, host_paths, loader_variables, shadows_a_module
from referee.bots.runtime.sandbox import (
    USER_ID,
    Sandbox,
    SandboxConfig,
    kernel_limits,
    require_standard_limits,
    with_kernel_limits,
)
from referee.games.rulings.records import ResourceLimits

SANDBOX_ROOT = Path("/sandbox")
"""Where a sandboxed bot sees its build folder."""
WRITABLE_FOLDERS = ("bot", "env", "home")
"""The parts of a build folder that the build may write to."""
ETC_FILES = {
    # Java reads the home folder from here.
    "passwd": f"bot:x:{USER_ID}:{USER_ID}::{SANDBOX_ROOT}/home:/bin/sh\n",
    "group": f"bot:x:{USER_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}
# This makes descriptors 3 and 4 the standard input and output of a bot on JSON lines. If the pipes were
# bubblewrap's standard streams, it would hold them open after the bot had closed them.
_REDIRECT_TO_PIPES = ("/bin/sh", "-c", 'exec "$@" <&3 >&4 3<&- 4>&-', "sh")


@dataclass(frozen=True)
class Launch:
    """How to start one process: its command line, environment and working folder."""

    argv: list[str]
    env: dict[str, str]
    cwd: Path
    pass_fds: tuple[int, ...] = ()
    """The file descriptors that the process inherits."""


@dataclass(frozen=True)
class Program:
    """A bot that has been built, and is ready to run."""

    build_folder: Path
    """The build folder."""
    sdk: Path
    """The folder that holds the copy of the SDK that the bot imports."""
    run: Command
    sandboxed: bool
    stdio: bool = False
    """Whether the bot uses JSON lines. If not, it uses gRPC."""

    @property
    def folder(self) -> Path:
        """The built copy of the bot's files, which is its working folder."""
        return self.build_folder / "bot"

    @property
    def script(self) -> Path | None:
        """The main file of a Python bot that the referee's interpreter runs. It is None for other bots."""
        if not self.run.script:
            return None
        return self.folder / self.run.script

    @property
    def uses_the_sdk(self) -> bool:
        """Whether this is a Python bot that uses gRPC."""
        return self.script is not None and not self.stdio

    @property
    def root(self) -> Path:
        """The path of the build folder, as the bot sees it."""
        return SANDBOX_ROOT if self.sandboxed else self.build_folder

    def launch(
        self,
        sandbox_config: SandboxConfig,
        socket_folder: Path | None,
        variables: Mapping[str, str],
        limits: ResourceLimits | None = None,
    ) -> Launch:
        """Return how to start the bot, with these extra environment variables.

        Raise ValueError if `sandbox_config.sandbox` is not what it was for the build. Raise MachineError if
        this machine cannot give the bot its sandbox or its standard resource limits.
        """
        if sandbox_config.sandbox != self.sandboxed:
            raise ValueError("A bot is built once for the sandbox and once for running without it.")
        if limits is None:
            limits = ResourceLimits()
        _, tasks = kernel_limits(limits)
        require_standard_limits(tasks)
        if self.run.script and shadows_a_module(self.run.script):
            variables = {"PYTHONSAFEPATH": "1", **variables}
        argv = self.run.argv
        if self.stdio:
            argv = [*_REDIRECT_TO_PIPES, *argv]
        if not self.sandboxed:
            return Launch(argv, env={**self.environment(None), **variables}, cwd=self.folder)

        sandbox = Sandbox(sandbox_config, host_paths())
        readable = self.writable_mounts() | self.read_only_mounts()
        if socket_folder is not None:
            readable[socket_folder] = socket_folder
        argv = with_kernel_limits(argv, limits)
        argv = sandbox.command(argv, SANDBOX_ROOT / "bot", readable=readable, writable={}, network=False)
        return Launch(argv, env={**self.environment(sandbox), **variables}, cwd=self.build_folder)

    def environment(self, sandbox: Sandbox | None) -> dict[str, str]:
        """Return the environment variables for building or running the bot, in this sandbox or in none."""
        if sandbox is None:
            env = dict(os.environ)
            python_path = [str(self.sdk)]
            if env.get("PYTHONPATH"):
                python_path.append(env["PYTHONPATH"])
            env["PYTHONPATH"] = os.pathsep.join(python_path)
        else:
            env = sandbox.environment() | loader_variables()
            env["PYTHONPATH"] = f"{SANDBOX_ROOT}/sdk"
            env["HOME"] = f"{SANDBOX_ROOT}/home"
            env["XDG_CACHE_HOME"] = "/tmp/cache"
        env["PATH"] = os.pathsep.join([f"{self.root}/env/bin", env.get("PATH", os.defpath)])
        env.update(PYTHON_VARIABLES)
        env["VIRTUAL_ENV"] = f"{self.root}/env"
        return env

    def writable_mounts(self) -> dict[Path, Path]:
        """Return the folders that the build may write to, as a map from the sandbox's path to the host's.

        Each is a separate mount, so that a build cannot replace one with a symbolic link.
        """
        return {SANDBOX_ROOT / name: self.build_folder / name for name in WRITABLE_FOLDERS}

    def read_only_mounts(self) -> dict[Path, Path]:
        """Return what even the build may only read, as a map from the sandbox's path to the host's."""
        mounts = {SANDBOX_ROOT / "sdk": self.sdk}
        for name in ETC_FILES:
            mounts[Path("/etc", name)] = self.build_folder / "etc" / name
        return mounts
