"""From a bot's package to a program: unpacked, given its requirements and built, once, in the cache."""

import os
import platform
import re
import shlex
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from referee.bots.builds import kept_builds, python_env
from referee.bots.builds.build_step import Outcome, run_step
from referee.bots.builds.cache import cached, remove_tree
from referee.bots.builds.limit_monitor import build_limits
from referee.bots.builds.mirrors import behind_a_gateway, user_mirrors
from referee.bots.builds.requirements import local_path, prepare_requirements
from referee.bots.packages.command import Command
from referee.bots.packages.contents import REQUIREMENTS, shown
from referee.bots.packages.entry import kept_build_of
from referee.bots.packages.manifest import MANIFEST, Manifest
from referee.bots.packages.unpacking import read_manifest, unpack
from referee.bots.runtime.program import ETC_FILES, INSIDE, Launch, Program
from referee.bots.runtime.python_host import hides_a_module, host_paths
from referee.bots.runtime.sandbox import Sandbox, SandboxConfig, bounded
from referee.bots.runtime.toolchains import install_hint
from referee.common.errors import BotFilesError, InputError, MachineError
from referee.common.files import file_sha256
from referee.common.text import printable
from referee.games.settings.values import BuildOptions

_LAYOUT_VERSION = 1
_NOT_FOUND_STATUS = 127
_NOT_FOUND = re.compile(r"([\w+.-]+): (?:command )?not found$", re.MULTILINE)
# What tools print when they ignore the proxy.
_NO_NETWORK = re.compile(
    r"UnknownHost|name resolution|(not|unable to) resolve host|network is unreachable|EAI_AGAIN|ENOTFOUND",
    re.IGNORECASE,
)
_MOST_REFUSED_CHARACTERS = 400
_A_PYTHON = re.compile(r"(py|python[\d.]*)(\.exe)?")
# Downloads and compilers' caches go with the build's /tmp: they are large, and play needs none of them.
_SCRATCH = {"GOCACHE": "/tmp/go-build", "GOMODCACHE": "/tmp/go-mod", "npm_config_cache": "/tmp/npm"}
_QUIET = {
    "NO_COLOR": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
    "DOTNET_NOLOGO": "1",
}
# The user's own settings must not send a build's results out of the built copy.
_REDIRECTIONS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "PIP_TARGET", "PIP_PREFIX", "PIP_USER")


def build(
    package: Path,
    sandbox_config: SandboxConfig,
    options: BuildOptions | None = None,
    *,
    to_keep: bool = False,
) -> Program:
    """The program in `package`, from its kept build or the cache if it can. Raises BotFilesError."""
    if not package.is_file():
        raise InputError(f"The bot's package {shown(package)} is missing: put it back.")
    manifest, options, archive = read_manifest(package), options or BuildOptions(), kept_build_of(package)
    sdk = python_env.sdk_copy(sandbox_config.sandbox)

    def program_in(slot: Path) -> Program:
        return Program(slot, sdk, manifest.run, sandbox_config.sandbox, manifest.stdio)

    def make(slot: Path) -> None:
        unpack(package, program_in(slot).folder)
        _Builder(program_in(slot), manifest, sandbox_config, options).build()

    def restore(slot: Path) -> None:
        kept_builds.restore(archive, slot)
        python_env.lead_to_this_python(slot / "env", _last_on_path(program_in(slot)))

    if to_keep and not archive.exists():
        slot = cached(("to keep", str(archive)), make)
        try:
            kept_builds.keep(slot, archive)
        finally:
            remove_tree(slot)
    if archive.exists():
        status = archive.stat()
        slot = cached((archive.name, status.st_size, status.st_mtime_ns, _this_python()), restore)
    else:
        # Outside the sandbox a bot may change its own files, which is no damage to the cache.
        changeable = () if sandbox_config.sandbox else ("bot/", "home/")
        slot = cached(_key(package, manifest, sandbox_config, options), make, changeable)
    _check_installed(manifest.run, program_in(slot), sandbox_config)
    return program_in(slot)


def _this_python() -> object:
    return platform.machine(), sys.version, [str(path) for path in host_paths()]


def _last_on_path(program: Program) -> Path | None:
    """A script's folder, if a file in it would hide a standard module."""
    script = program.run.script
    return (program.root / "bot" / script).parent if script and hides_a_module(script) else None


def _key(package: Path, manifest: Manifest, sandbox_config: SandboxConfig, options: BuildOptions) -> object:
    """All that makes a build stale. A bot outside the sandbox can change its copy, so it gets its own."""
    commands = filter(None, (manifest.build, manifest.run))
    programs = (c.program for c in commands if c.program and not _is_provided(c.program))
    tools = [Path(found).resolve() for found in map(shutil.which, programs) if found]
    is_plain_python = manifest.build is None or manifest.run.script is not None
    return (
        _LAYOUT_VERSION,
        file_sha256(package),
        sandbox_config.sandbox and ("sandbox", sandbox_config.read_only),
        _this_python(),
        options.network,
        python_env.installed_packages() if is_plain_python else None,
        [(str(tool), tool.stat().st_mtime) for tool in tools],
    )


def _is_provided(name: str) -> bool:
    """Whether a command's program comes from the bot's folder or its Python environment."""
    return name in ("python", "python3", "pip", "pip3") or ("/" in name and not name.startswith("/"))


def _check_installed(command: Command, program: Program, sandbox_config: SandboxConfig) -> None:
    name = command.program
    if name is None or _is_provided(name) or name.startswith(f"{INSIDE}/"):
        return
    if os.path.lexists(program.slot / "env/bin" / name) and "/" not in name:
        return
    sandbox = Sandbox(sandbox_config, host_paths()) if sandbox_config.sandbox else None
    search_path = program.environment(sandbox)["PATH"].split(os.pathsep)
    found = filter(None, (shutil.which(name, path=folder) for folder in search_path))
    if not any(sandbox is None or sandbox.sees(Path(path)) for path in found):
        raise BotFilesError(_missing_program(name, program))


def _missing_program(name: str, program: Program) -> str:
    if _A_PYTHON.fullmatch(Path(name).name):
        return f"The bot needs {shown(name)}: write python in {MANIFEST}, which means the referee's own."
    if "/" not in name and os.path.isfile(program.folder / name):
        return f"The program {shown(name)} is in the bot's folder: write it as ./{shown(name)} in {MANIFEST}."
    if program.sandboxed and (found := shutil.which(name)):
        return (
            f"The bot needs {shown(found)}, which the sandbox does not show: "
            "add the folder that it is installed in to the setting sandbox.read_only."
        )
    return f"The bot needs {shown(name)}, which is not installed: {install_hint(name)}."


class _Builder:
    """The steps that follow unpacking. Once one has run, the bot's folders may hold links to anywhere."""

    def __init__(
        self, program: Program, manifest: Manifest, sandbox_config: SandboxConfig, options: BuildOptions
    ) -> None:
        self.program = program
        self.manifest = manifest
        self.sandbox_config = sandbox_config
        self.options = options
        self.deadline = time.monotonic() + options.timeout_s
        self.has_network = options.network == "open" or not program.sandboxed
        self.mirrors, gateway = (
            (user_mirrors(), None) if self.has_network else behind_a_gateway(options.hosts)
        )
        self.gateway = gateway if options.network == "registries" else None

    def build(self) -> None:
        program, script = self.program, self.manifest.run.script
        self._lay_out()
        requirements = prepare_requirements(program.folder)
        has_modules = script is not None and len(list(program.folder.rglob("*.py"))) > 1
        with self._scratch_and_settings():
            if requirements:
                self._install(requirements)
            if self.manifest.build:
                self._check_slashes(self.manifest.build, "build")
                _check_installed(self.manifest.build, program, self.sandbox_config)
                self._require(self.manifest.build.argv, f"The build ({shown(self.manifest.build)})")
            if python_env.has_own_packages(program.slot / "env"):
                self._check_sdk()
            if has_modules:  # a file that does not compile matters only if the bot imports it
                self._run(["python", "-P", "-m", "compileall", "-qq", "."])
        self._check_slashes(self.manifest.run, "run")
        self._check_main_file()

    def _lay_out(self) -> None:
        slot = self.program.slot
        python_env.create_environment(slot / "env", _last_on_path(self.program))
        _write_files(slot / "etc", ETC_FILES)
        (slot / "home").mkdir()

    @contextmanager
    def _scratch_and_settings(self) -> Iterator[None]:
        slot = self.program.slot
        (slot / "tmp").mkdir()
        _write_files(slot / "home", self.mirrors.home_files)
        _write_files(slot / "settings", {path.name: text for path, text in self.mirrors.system_files.items()})
        yield
        remove_tree(slot / "tmp")
        remove_tree(slot / "settings")
        for name in self.mirrors.home_files:
            file = slot / "home" / name
            if (
                os.path.realpath(file) == str(file)
                and os.path.isfile(file)
                and os.access(file.parent, os.W_OK)
            ):
                file.unlink()

    def _install(self, requirements: str) -> None:
        if not python_env.has_pip():
            raise BotFilesError(
                f"The bot's {REQUIREMENTS} needs pip, which the referee's Python lacks: "
                "install it (Debian and Ubuntu: apt install python3-venv)."
            )
        pip = shlex.split("python -P -m pip install --no-input --progress-bar=off --no-warn-conflicts")
        line = local_path(self.program.folder / requirements)
        hint = f" It names a path outside the bot ({shown(line)}): name the package instead." if line else ""
        self._require([*pip, "-r", requirements], f"Installing {REQUIREMENTS}", hint)

    def _check_sdk(self) -> None:
        outcome = self._run(["python", "-P", "-c", python_env.IMPORT_SDK])
        if outcome.status != 0:
            raise BotFilesError(
                "The bot's packages break pitspit_sdk: do not pin grpcio or protobuf, which the referee "
                "supplies, and update any package that needs an old one.",
                outcome.output,
            )

    def _check_slashes(self, command: Command, key: str) -> None:
        if path := command.windows_path(lambda path: os.path.lexists(f"{self.program.folder}/{path}")):
            raise BotFilesError(f"The {key} command names {shown(path)}: write paths with /, not \\.")

    def _check_main_file(self) -> None:
        run = self.manifest.run
        main = run.script or (run.program if run.program and "/" in run.program else None)
        if main is None or os.path.isabs(main) or os.path.lexists(self.program.folder / main):
            return
        if _A_PYTHON.fullmatch(Path(main).name):
            raise BotFilesError(_missing_program(main, self.program))
        if ".." in Path(main).parts:
            cause = "lies outside the bot's folder: move it in"
        elif self.manifest.build:
            cause = f"the build did not make: correct run or build in {MANIFEST}"
        else:
            cause = f"is not among the bot's files: correct run in {MANIFEST}, or add a build"
        raise BotFilesError(f"The run command names {shown(main)}, which {cause}.")

    def _require(self, argv: list[str], what: str, hint: str = "") -> None:
        outcome = self._run(argv)
        if outcome.status == 0:
            return
        missing = _NOT_FOUND.findall(outcome.output)
        if outcome.status == _NOT_FOUND_STATUS and missing:
            raise BotFilesError(_missing_program(missing[-1], self.program), outcome.output)
        self._raise_if_network_failed()
        hint += self._network_hint(outcome.output)
        raise BotFilesError(f"{what} failed with exit status {outcome.status}.{hint}", outcome.output)

    def _raise_if_network_failed(self) -> None:
        if self.gateway and self.gateway.failure:
            raise MachineError(f"A build failed, and no bot is to blame: {self.gateway.failure}.")

    def _network_hint(self, output: str) -> str:
        """Say how build.network may have caused a failure, or nothing."""
        if self.has_network:
            return ""
        if self.gateway is None:
            return " It had no network, under build.network."
        if self.gateway.refused:
            refused = printable(", ".join(self.gateway.refused), _MOST_REFUSED_CHARACTERS)
            return (
                f" It asked for {refused}, which is not a known package registry. "
                "If the build needs it, ask the organiser to add it to build.hosts."
            )
        if _NO_NETWORK.search(output):
            return (
                " It seems to have tried the network directly. A build must use the proxy in https_proxy, "
                "which reaches only the package registries and the hosts in the organiser's build.hosts."
            )
        return ""

    def _run(self, argv: list[str]) -> Outcome:
        with self.gateway.opened(argv) if self.gateway else nullcontext((argv, None)) as (command, channel):
            launch = replace(self._launch(command), passed=() if channel is None else (channel,))
            outcome = run_step(launch, self.program.slot, self.options, self.deadline)
        if outcome.excess:
            hint = ""
            if time.monotonic() > self.deadline:  # a tool may retry a download until its time is over
                self._raise_if_network_failed()
                hint = self._network_hint(outcome.output)
            raise BotFilesError(f"The build {outcome.excess}.{hint}", outcome.output)
        return outcome

    def _launch(self, argv: list[str]) -> Launch:
        program, mirrors = self.program, self.mirrors
        if not program.sandboxed:
            env = {
                name: value for name, value in program.environment(None).items() if name not in _REDIRECTIONS
            }
            return Launch(argv, env | _QUIET, program.folder)
        sandbox = Sandbox(self.sandbox_config, [*host_paths(), *mirrors.paths])
        readable = program.fixed_mounts() | {
            p: program.slot / "settings" / p.name for p in mirrors.system_files
        }
        if self.has_network:
            del readable[Path("/etc/hosts")]  # it needs the host's own
        writable = program.own_mounts() | {Path("/tmp"): program.slot / "tmp"}
        argv = bounded(argv, build_limits(self.options), self.options.disk_mb << 20)
        argv = sandbox.command(
            argv, INSIDE / "bot", readable=readable, writable=writable, network=self.has_network
        )
        return Launch(
            argv, program.environment(sandbox) | mirrors.variables | _SCRATCH | _QUIET, program.slot
        )


def _write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
