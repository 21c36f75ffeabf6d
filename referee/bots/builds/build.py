"""Turning a bot's package into a program, at most once for each version.

A build lives in a *build folder* in the cache (see `cache`). `build` fills that folder in one of two ways:

- It unpacks the package, installs the requirements and runs the build command (see `builder`).
- If the package has a *kept build* beside it, it unpacks that instead (see `kept_builds`).
"""

import platform
import shutil
import sys
from pathlib import Path

from referee.bots.builds import kept_builds, python_env
from referee.bots.builds.cache import cached_folder, raise_if_cancelled, remove_cached_folder, remove_tree
from referee.bots.builds.installed_programs import check_installed, is_provided_with_bot
from referee.bots.packages.contents import printable_short
from referee.bots.packages.entry import kept_build_path
from referee.bots.packages.manifest import Manifest
from referee.bots.packages.unpacking import read_manifest, unpack
from referee.bots.runtime.program import Program
from referee.bots.runtime.python_host import host_paths
from referee.bots.runtime.sandbox import SandboxConfig
from referee.common.errors import InputError
from referee.common.files import file_sha256, locked
from referee.games.settings.values import BuildOptions

_LAYOUT_VERSION = 1


def build(
    package: Path,
    sandbox_config: SandboxConfig,
    options: BuildOptions | None = None,
    *,
    to_keep: bool = False,
) -> Program:
    """Return the program in `package`. It is built only if it has no kept build and is not in the cache.

    With `to_keep`, a package that has no kept build is given one.
    Raises BotFilesError if the bot is at fault, and MachineError if this machine is.
    """
    if not package.is_file():
        raise InputError(f"The bot's package {printable_short(package)} is missing. Put that file back.")
    manifest = read_manifest(package)
    build_options = options or BuildOptions()
    kept_build = kept_build_path(package)
    sdk = python_env.cached_sdk_copy(sandbox_config.sandbox)

    def program_in(build_folder: Path) -> Program:
        return Program(build_folder, sdk, manifest.run, sandbox_config.sandbox, manifest.stdio)

    def run_builder(program: Program) -> None:
        # This is slow to import, and most builds are in the cache.
        from referee.bots.builds.builder import Builder

        Builder(program, manifest, sandbox_config, build_options).build()

    def build_from_package(build_folder: Path) -> None:
        program = program_in(build_folder)
        unpack(package, program.folder)
        run_builder(program)

    def build_to_keep(build_folder: Path) -> None:
        program = program_in(build_folder)
        unpack(package, program.folder)
        hashes = kept_builds.file_hashes(program.folder)
        run_builder(program)
        kept_builds.remove_unchanged_files(build_folder, hashes)

    def restore_kept_build(build_folder: Path) -> None:
        kept_builds.restore(kept_build, package, build_folder)
        python_env.point_at_this_python(program_in(build_folder))

    def make_kept_build() -> None:
        temporary_folder = cached_folder(("to archive", str(kept_build)), build_to_keep)
        try:
            kept_builds.save(temporary_folder, kept_build)
        finally:
            remove_tree(temporary_folder)

    if to_keep:
        # Two checks may have the same package. The first builds it, and the second uses that build.
        with locked(package, raise_if_cancelled):
            if not kept_build.exists():
                make_kept_build()

    if kept_build.exists():
        build_folder = cached_folder(_kept_build_key(kept_build), restore_kept_build)
    else:
        key = _package_key(package, manifest, sandbox_config, build_options)
        # Outside the sandbox a bot may change its own files. That does not count as damage to the cache.
        changeable = () if sandbox_config.sandbox else ("bot/", "home/")
        build_folder = cached_folder(key, build_from_package, changeable)
    program = program_in(build_folder)
    check_installed(manifest.run, program, sandbox_config)
    return program


def delete_kept_build(package: Path) -> None:
    """Delete a package's kept build, and its unpacked copy in the cache. It may have neither."""
    kept_build = kept_build_path(package)
    if kept_build.exists():
        remove_cached_folder(_kept_build_key(kept_build))
        kept_build.unlink()


def _kept_build_key(kept_build: Path) -> object:
    """Return the cache key of a kept build when it is unpacked."""
    status = kept_build.stat()
    return kept_build.name, status.st_size, status.st_mtime_ns, _python_key()


def _package_key(
    package: Path, manifest: Manifest, sandbox_config: SandboxConfig, options: BuildOptions
) -> object:
    """Return the cache key of a build. It holds everything that makes a build stale when it changes.

    Builds with and without the sandbox have different keys, because a bot outside it can change its files.
    """
    sandbox_key = ("sandbox", sandbox_config.read_only) if sandbox_config.sandbox else False
    may_use_our_packages = manifest.build is None or manifest.run.script is not None
    return (
        _LAYOUT_VERSION,
        file_sha256(package),
        sandbox_key,
        _python_key(),
        options.network,
        python_env.installed_packages() if may_use_our_packages else None,
        _tools_key(manifest),
    )


def _python_key() -> object:
    """Return the part of a cache key that identifies the Python that runs the referee."""
    return platform.machine(), sys.version, [str(path) for path in host_paths()]


def _tools_key(manifest: Manifest) -> object:
    """Return the path and modification time of each installed tool that the bot's commands start."""
    tools = []
    for command in (manifest.build, manifest.run):
        if command is None or not command.program or is_provided_with_bot(command.program):
            continue
        found = shutil.which(command.program)
        if found:
            tool = Path(found).resolve()
            tools.append((str(tool), tool.stat().st_mtime))
    return tools
