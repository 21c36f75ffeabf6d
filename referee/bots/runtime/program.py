"""A built bot, and the command line that starts it.

A build's slot in the cache holds `bot` (its files), `env` (its Python environment), `home` (the sandboxed
build's HOME) and `etc`. In the sandbox the first three lie under /sandbox, in the build and in play alike.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.command import Command
from referee.bots.runtime.python_host import PYTHON_VARIABLES, hides_a_module, host_paths, loader_variables
from referee.bots.runtime.sandbox import (
    USER_ID,
    Sandbox,
    SandboxConfig,
    bounded,
    kernel_bounds,
    require_standard_limits,
)
from referee.games.rulings.records import ResourceLimits

INSIDE = Path("/sandbox")
OWN_FOLDERS = ("bot", "env", "home")
ETC_FILES = {
    "passwd": f"bot:x:{USER_ID}:{USER_ID}::{INSIDE}/home:/bin/sh\n",  # Java takes the home folder from here
    "group": f"bot:x:{USER_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
}
# Were they bubblewrap's own standard streams, it would hold them open after the bot had closed them.
_ON_ITS_PIPES = ("/bin/sh", "-c", 'exec "$@" <&3 >&4 3<&- 4>&-', "sh")


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    cwd: Path
    passed: tuple[int, ...] = ()
    """Descriptors that it inherits."""


@dataclass(frozen=True)
class Program:
    slot: Path
    sdk: Path
    run: Command
    sandboxed: bool
    stdio: bool = False
    """Whether it speaks JSON lines."""

    @property
    def folder(self) -> Path:
        """The built copy, which is the bot's working folder."""
        return self.slot / "bot"

    @property
    def script(self) -> Path | None:
        """The main file of a Python bot that the referee's interpreter runs."""
        return self.folder / self.run.script if self.run.script else None

    @property
    def uses_the_sdk(self) -> bool:
        return self.script is not None and not self.stdio

    @property
    def root(self) -> Path:
        """The slot, as the bot sees it."""
        return INSIDE if self.sandboxed else self.slot

    def launch(
        self,
        sandbox_config: SandboxConfig,
        socket_folder: Path | None,
        variables: Mapping[str, str],
        limits: ResourceLimits | None = None,
    ) -> Launch:
        """How to start the bot. `sandbox_config.sandbox` must be what it was for the build."""
        if sandbox_config.sandbox != self.sandboxed:
            raise ValueError("A bot is built once for the sandbox and once for running without it.")
        limits = limits or ResourceLimits()
        _, tasks = kernel_bounds(limits)
        require_standard_limits(tasks)
        safe_path = self.run.script and hides_a_module(self.run.script)
        variables = {"PYTHONSAFEPATH": "1", **variables} if safe_path else variables
        argv = [*_ON_ITS_PIPES, *self.run.argv] if self.stdio else self.run.argv
        if not self.sandboxed:
            return Launch(argv, {**self.environment(None), **variables}, self.folder)
        sandbox = Sandbox(sandbox_config, host_paths())
        readable = self.own_mounts() | self.fixed_mounts()
        if socket_folder is not None:
            readable[socket_folder] = socket_folder
        argv = bounded(argv, limits)
        argv = sandbox.command(argv, INSIDE / "bot", readable=readable, writable={}, network=False)
        return Launch(argv, {**self.environment(sandbox), **variables}, self.slot)

    def environment(self, sandbox: Sandbox | None) -> dict[str, str]:
        if sandbox is None:
            env = dict(os.environ)
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self.sdk), env.get("PYTHONPATH")]))
        else:
            env = sandbox.environment() | loader_variables()
            env |= {"PYTHONPATH": f"{INSIDE}/sdk", "HOME": f"{INSIDE}/home", "XDG_CACHE_HOME": "/tmp/cache"}
        env["PATH"] = os.pathsep.join([f"{self.root}/env/bin", env.get("PATH", os.defpath)])
        return env | PYTHON_VARIABLES | {"VIRTUAL_ENV": f"{self.root}/env"}

    def own_mounts(self) -> dict[Path, Path]:
        """What the build may write. Each is a mount of its own, so that none can be swapped for a link."""
        return {INSIDE / name: self.slot / name for name in OWN_FOLDERS}

    def fixed_mounts(self) -> dict[Path, Path]:
        return {INSIDE / "sdk": self.sdk} | {
            Path("/etc", name): self.slot / "etc" / name for name in ETC_FILES
        }
