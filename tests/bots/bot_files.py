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
    need(sandbox_problem() is None, f"a sandbox ({sandbox_problem()})")


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_zip(path, files, links=None):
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
    package = folder.with_suffix(".zip")
    pack(write_files(folder, files), package)
    return package


def built(folder, files, sandbox_config, **options):
    return build(packed(folder, files), sandbox_config, **options)


def output_of(program, sandbox_config, socket_folder=None, **variables):
    launch = program.launch(sandbox_config, socket_folder, variables)
    ran = subprocess.run(
        launch.argv, env=launch.env, cwd=launch.cwd, capture_output=True, text=True, timeout=60
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.strip()
