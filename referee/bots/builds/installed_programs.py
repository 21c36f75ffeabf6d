"""Checking that the programs which a bot's commands start exist, and explaining what to do if not."""

import os
import re
import shutil
from pathlib import Path

from referee.bots.packages.command import Command
from referee.bots.packages.contents import printable_short
from referee.bots.packages.manifest import MANIFEST, Manifest
from referee.bots.runtime.program import SANDBOX_ROOT, Program
from referee.bots.runtime.python_host import host_paths
from referee.bots.runtime.sandbox import Sandbox, SandboxConfig
from referee.bots.runtime.toolchains import install_hint
from referee.common.errors import BotFilesError

_PYTHON_PROGRAM = re.compile(r"(py|python[\d.]*)(\.exe)?")


def is_provided_with_bot(name: str) -> bool:
    """Return whether a command's program comes from the bot's folder or its Python environment."""
    is_relative_path = "/" in name and not name.startswith("/")
    return is_relative_path or name in ("python", "python3", "pip", "pip3")


def check_installed(command: Command, program: Program, sandbox_config: SandboxConfig) -> None:
    """Raise BotFilesError if a command starts a program that the bot would not find on this machine."""
    name = command.program
    if name is None or is_provided_with_bot(name) or name.startswith(f"{SANDBOX_ROOT}/"):
        return
    if "/" not in name and os.path.lexists(program.build_folder / "env/bin" / name):
        return
    sandbox = Sandbox(sandbox_config, host_paths()) if sandbox_config.sandbox else None
    for folder in program.environment(sandbox)["PATH"].split(os.pathsep):
        found = shutil.which(name, path=folder)
        if found and (sandbox is None or sandbox.can_see(Path(found))):
            return
    raise BotFilesError(missing_program_message(name, program))


def check_main_file_exists(manifest: Manifest, program: Program) -> None:
    """Raise BotFilesError if, after the build, the bot lacks the file that its run command starts."""
    main_file = _main_file(manifest.run)
    if main_file is None or os.path.isabs(main_file) or os.path.lexists(program.folder / main_file):
        return
    if _PYTHON_PROGRAM.fullmatch(Path(main_file).name):
        raise BotFilesError(missing_program_message(main_file, program))
    if ".." in Path(main_file).parts:
        problem = "is outside the bot's folder. Move it into the folder"
    elif manifest.build:
        problem = f"the build did not make. Correct the run line or the build line in {MANIFEST}"
    else:
        problem = (
            f"is not among the bot's files. Correct the run line in {MANIFEST}, "
            "or add a build line that makes the file"
        )
    raise BotFilesError(f"The run command names {printable_short(main_file)}, which {problem}.")


def missing_program_message(name: str, program: Program) -> str:
    """Explain why the bot cannot find the program called `name`, and what to do about it."""
    printable_name = printable_short(name)
    if _PYTHON_PROGRAM.fullmatch(Path(name).name):
        return (
            f"The bot needs {printable_name}, which was not found. "
            f"Instead, write python in {MANIFEST}. That means the Python that runs pitspit."
        )
    if "/" not in name and os.path.isfile(program.folder / name):
        return (
            f"The program {printable_name} is in the bot's folder, "
            f"so write it as ./{printable_name} in {MANIFEST}."
        )
    if program.sandboxed and (installed_path := shutil.which(name)):
        return (
            f"The bot needs {printable_short(installed_path)}, which the sandbox does not show. "
            "Add the folder that it is installed in to the setting sandbox.read_only."
        )
    return f"The bot needs {printable_name}, which is not installed: {install_hint(name)}."


def _main_file(run: Command) -> str | None:
    """Return the script that a command runs, or its program if that is a path, or else None."""
    if run.script:
        return run.script
    if run.program and "/" in run.program:
        return run.program
    return None
