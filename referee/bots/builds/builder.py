"""Building a bot whose files have been unpacked.

The build folder ends up with these folders:

    bot/     the bot's files, and what its build command made
    env/     its Python virtual environment
    etc/     the files that the sandbox shows in /etc
    home/    its home folder

While the build runs there are also tmp/, and settings/ for the mirror settings that belong in /etc.

A build runs untrusted code. After its first command, the bot's folders may hold links to anywhere, so
nothing here may write or delete through a link.
"""

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from referee.bots.builds import python_env
from referee.bots.builds.build_clock import BuildClock
from referee.bots.builds.build_step import StepResult, run_step
from referee.bots.builds.cache import remove_tree
from referee.bots.builds.installed_programs import (
    check_installed,
    check_main_file_exists,
    missing_program_message,
)
from referee.bots.builds.limit_monitor import build_limits
from referee.bots.builds.mirrors import mirrors_behind_proxy, user_mirrors
from referee.bots.builds.proxy import BuildProxy
from referee.bots.builds.requirements import find_outside_path, prepare_requirements
from referee.bots.packages.command import Command
from referee.bots.packages.contents import REQUIREMENTS, printable_short
from referee.bots.packages.manifest import Manifest
from referee.bots.runtime.program import ETC_FILES, SANDBOX_ROOT, Launch, Program
from referee.bots.runtime.python_host import host_paths
from referee.bots.runtime.sandbox import Sandbox, SandboxConfig, with_kernel_limits
from referee.common.errors import BotFilesError, MachineError
from referee.common.text import printable
from referee.games.settings.values import BuildOptions

_PIP_INSTALL = shlex.split("python -P -m pip install --no-input --progress-bar=off --no-warn-conflicts")
_COMMAND_NOT_FOUND_STATUS = 127
_COMMAND_NOT_FOUND = re.compile(r"([\w+.-]+): (?:command )?not found$", re.MULTILINE)
# What tools print when they ignore the proxy.
_NETWORK_ERROR = re.compile(
    r"UnknownHost|name resolution|(not|unable to) resolve host|network is unreachable|EAI_AGAIN|ENOTFOUND",
    re.IGNORECASE,
)
_MAX_REFUSED_HOSTS_LENGTH = 400
# Downloads and compilers' caches are removed with the build's /tmp. They are large, and games need none.
_CACHE_VARIABLES = {"GOCACHE": "/tmp/go-build", "GOMODCACHE": "/tmp/go-mod", "npm_config_cache": "/tmp/npm"}
_QUIET_VARIABLES = {
    "NO_COLOR": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
}
# If the user has set these, they would send a build's output out of the build folder.
_DROPPED_VARIABLES = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")


class Builder:
    """Runs the steps of one build, which all share one time limit."""

    def __init__(
        self, program: Program, manifest: Manifest, sandbox_config: SandboxConfig, options: BuildOptions
    ) -> None:
        self._program = program
        self._build_folder = program.build_folder
        self._manifest = manifest
        self._sandbox_config = sandbox_config
        self._options = options
        self._clock = BuildClock(options.timeout_s)
        self._has_network = options.network == "open" or not program.sandboxed
        self._proxy: BuildProxy | None = None
        if self._has_network:
            self._mirrors = user_mirrors()
        else:
            self._mirrors, proxy = mirrors_behind_proxy(options.hosts)
            if options.network == "registries":
                self._proxy = proxy

    def build(self) -> None:
        """Run the whole build. Raises BotFilesError if the bot is at fault, and MachineError if not."""
        self._create_folders()
        requirements = prepare_requirements(self._program.folder)
        has_python_modules = self._has_python_modules()

        self._create_temporary_files()
        if requirements:
            self._install_requirements(requirements)
        if self._manifest.build:
            self._run_build_command(self._manifest.build)
        if python_env.has_own_packages(self._build_folder / "env"):
            self._check_sdk_still_imports()
        if has_python_modules:
            # A failure is ignored, because a file that does not compile matters only if the bot imports it.
            self._run(["python", "-P", "-m", "compileall", "-qq", "."])
        self._remove_temporary_files()

        self._check_no_windows_path(self._manifest.run, "run")
        check_main_file_exists(self._manifest, self._program)

    def _has_python_modules(self) -> bool:
        """Return whether this is a Python bot with more than one .py file."""
        if self._manifest.run.script is None:
            return False
        return len(list(self._program.folder.rglob("*.py"))) > 1

    def _create_folders(self) -> None:
        python_env.create_environment(self._program)
        _write_files(self._build_folder / "etc", ETC_FILES)
        (self._build_folder / "home").mkdir()

    def _create_temporary_files(self) -> None:
        """Create the build's /tmp, and write the settings files for its mirrors."""
        (self._build_folder / "tmp").mkdir()
        _write_files(self._build_folder / "home", self._mirrors.home_files)
        system_files = {path.name: text for path, text in self._mirrors.system_files.items()}
        _write_files(self._build_folder / "settings", system_files)

    def _remove_temporary_files(self) -> None:
        """Undo `_create_temporary_files`. A failed build needs no such step: its whole folder is removed."""
        remove_tree(self._build_folder / "tmp")
        remove_tree(self._build_folder / "settings")
        for name in self._mirrors.home_files:
            file = self._build_folder / "home" / name
            passes_through_link = os.path.realpath(file) != str(file)
            if not passes_through_link and os.path.isfile(file) and os.access(file.parent, os.W_OK):
                file.unlink()

    def _install_requirements(self, file_name: str) -> None:
        if not python_env.has_pip():
            raise BotFilesError(
                f"The bot's {REQUIREMENTS} needs pip, but the Python that runs pitspit does not have it. "
                "Install pip (Debian and Ubuntu: apt install python3-venv; macOS: python3 -m ensurepip)."
            )
        hint = ""
        line = find_outside_path(self._program.folder / file_name)
        if line:
            hint = (
                f" It names a path outside the bot ({printable_short(line)}). "
                "Write the name of the package instead."
            )
        self._run_or_raise([*_PIP_INSTALL, "-r", file_name], f"Installing {REQUIREMENTS}", hint)

    def _run_build_command(self, command: Command) -> None:
        self._check_no_windows_path(command, "build")
        check_installed(command, self._program, self._sandbox_config)
        self._run_or_raise(command.argv, f"The build ({printable_short(command)})")

    def _check_sdk_still_imports(self) -> None:
        result = self._run(["python", "-P", "-c", python_env.IMPORT_SDK_SCRIPT])
        if result.status != 0:
            raise BotFilesError(
                "The bot's packages break pitspit_sdk. Do not ask for a particular version of grpcio or "
                "protobuf, because pitspit supplies them. Update any package that needs an old version.",
                result.output,
            )

    def _check_no_windows_path(self, command: Command, key: str) -> None:
        def exists(path: str) -> bool:
            return os.path.lexists(f"{self._program.folder}/{path}")

        path = command.windows_path(exists)
        if path:
            raise BotFilesError(
                f"The {key} command names {printable_short(path)}. Write paths with /, not \\."
            )

    def _run_or_raise(self, argv: list[str], subject: str, hint: str = "") -> None:
        """Run a command that must succeed. If it fails, the error starts with `subject` and adds `hint`."""
        result = self._run(argv)
        if result.status == 0:
            return
        missing_programs = _COMMAND_NOT_FOUND.findall(result.output)
        if result.status == _COMMAND_NOT_FOUND_STATUS and missing_programs:
            raise BotFilesError(missing_program_message(missing_programs[-1], self._program), result.output)
        self._raise_if_network_failed()
        hint += self._network_hint(result.output)
        raise BotFilesError(f"{subject} failed with exit status {result.status}.{hint}", result.output)

    def _raise_if_network_failed(self) -> None:
        """Raise MachineError if the proxy could not reach a host that builds are allowed to use."""
        if self._proxy and self._proxy.failure:
            raise MachineError(f"A build failed, and no bot is to blame: {self._proxy.failure}.")

    def _network_hint(self, output: str) -> str:
        """Return sentences that say how the setting build.network may have caused a failure, or ""."""
        if self._has_network:
            return ""
        if self._proxy is None:
            return " It had no network, because of the setting build.network."
        if self._proxy.refused_hosts:
            hosts = printable(", ".join(self._proxy.refused_hosts), _MAX_REFUSED_HOSTS_LENGTH)
            return (
                f" It asked for {hosts}, which is not a known package registry. "
                "If the build needs it, ask the organiser to add it to build.hosts."
            )
        if _NETWORK_ERROR.search(output):
            return (
                " It seems to have tried the network directly. A build must use the proxy in https_proxy, "
                "which reaches only the package registries and the hosts in the organiser's build.hosts."
            )
        return ""

    def _run(self, argv: list[str]) -> StepResult:
        """Run a command, which may fail. Raises an error only if it breaks one of the build's limits."""
        if self._proxy is None:
            result = run_step(self._launch_for(argv), self._build_folder, self._options, self._clock)
        else:
            with self._proxy.serving(argv) as (wrapped_argv, descriptor):
                launch = replace(self._launch_for(wrapped_argv), pass_fds=(descriptor,))
                result = run_step(launch, self._build_folder, self._options, self._clock)
        if not result.broken_limit:
            return result
        hint = ""
        if self._clock.is_over:  # a tool may retry a download until its time is over
            self._raise_if_network_failed()
            hint = self._network_hint(result.output)
        raise BotFilesError(f"The build {result.broken_limit}.{hint}", result.output)

    def _launch_for(self, argv: list[str]) -> Launch:
        """Return how to start a command of this build, in the sandbox if the bot uses one."""
        if self._program.sandboxed:
            return self._sandboxed_launch_for(argv)
        inherited = self._program.environment(None)
        variables = {name: value for name, value in inherited.items() if name not in _DROPPED_VARIABLES}
        return Launch(argv, variables | _QUIET_VARIABLES, self._program.folder)

    def _sandboxed_launch_for(self, argv: list[str]) -> Launch:
        sandbox = Sandbox(self._sandbox_config, [*host_paths(), *self._mirrors.paths])
        readable = dict(self._program.read_only_mounts())
        for path in self._mirrors.system_files:
            readable[path] = self._build_folder / "settings" / path.name
        if self._has_network:
            del readable[Path("/etc/hosts")]  # the build needs this machine's real file instead
        writable = self._program.writable_mounts() | {Path("/tmp"): self._build_folder / "tmp"}

        limited_argv = with_kernel_limits(argv, build_limits(self._options), self._options.disk_mb << 20)
        sandboxed_argv = sandbox.command(
            limited_argv,
            SANDBOX_ROOT / "bot",
            readable=readable,
            writable=writable,
            network=self._has_network,
        )
        variables = self._program.environment(sandbox) | self._mirrors.variables
        return Launch(sandboxed_argv, variables | _CACHE_VARIABLES | _QUIET_VARIABLES, self._build_folder)


def _write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
