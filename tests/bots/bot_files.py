"""Making bots' folders and zips, and running them, for the tests of packing, building and the sandbox."""

import stat
import subprocess
import zipfile

from referee.bots.builds.build import build
from referee.bots.packages.packing import pack
from referee.bots.runtime.sandbox import sandbox_problem
from tests.needs import need

RUN_PYTHON = 'run = "python bot.py"\n'


def need_sandbox():
    """Require a working sandbox for the calling test."""
    need(sandbox_problem() is None, f"a sandbox ({sandbox_problem()})")


def write_files(folder, files):
    """Write each text or bytes in `files` at its relative path in `folder`, and return the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_zip(path, files, links=None):
    """Write a zip with these files and symbolic links, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for name, destination in (links or {}).items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(member, destination)
    return path


def packed(folder, files):
    """Write a bot's files in `folder`, pack them, and return the package's path."""
    package = folder.with_suffix(".zip")
    pack(write_files(folder, files), package)
    return package


def built(folder, files, sandbox_config, **options):
    """Write, pack and build a bot, and return its program."""
    return build(packed(folder, files), sandbox_config, **options)


def output_of(program, sandbox_config, socket_folder=None, **variables):
    """Run a built program, assert that it succeeds, and return what it printed."""
    launch = program.launch(sandbox_config, socket_folder, variables)
    process = subprocess.run(
        launch.argv, env=launch.env, cwd=launch.cwd, capture_output=True, text=True, timeout=60
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()
