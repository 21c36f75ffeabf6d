"""The referee's own Python, as a bot's process needs it."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

from referee.bots.runtime.toolchains import prefix_parts

PYTHON_VARIABLES = {
    "PYTHONUNBUFFERED": "1",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
}


def interpreter() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def host_paths() -> list[Path]:
    """What a sandbox must show for the interpreter and the referee's packages to load."""
    library = Path(sysconfig.get_path("stdlib"))
    paths = [interpreter(), library, *prefix_parts(Path(sys.base_prefix)), *package_folders()]
    return [*paths, *_libraries_from(_library_folders())]


def loader_variables() -> dict[str, str]:
    """The part of the user's LD_LIBRARY_PATH that this Python takes a library from."""
    folders = _library_folders()
    used = [str(folder) for folder in folders if any(folder in p.parents for p in _libraries_from(folders))]
    return {"LD_LIBRARY_PATH": os.pathsep.join(used)} if used else {}


def hides_a_module(script: str) -> bool:
    """Whether a main file of this name, like random.py, would be imported in place of what the SDK needs."""
    return Path(script).stem in {*sys.stdlib_module_names, "grpc", "google", "pitspit_sdk"}


def package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    assert spec is not None and spec.origin is not None, f"the referee is installed without {name}"
    return Path(spec.origin).parent


def package_folders() -> list[Path]:
    """Not all of sys.path: that may hold a checkout or the working folder, and results with it."""
    folders = [Path(path) for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    return list(dict.fromkeys(path.resolve() for path in (*folders, package_folder("grpc").parent)))


def _library_folders() -> tuple[Path, ...]:
    named = filter(os.path.isabs, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    return tuple(dict.fromkeys(Path(os.path.realpath(folder)) for folder in named))


@cache
def _libraries_from(folders: tuple[Path, ...]) -> list[Path]:
    """What the interpreter, its modules and grpcio load from these folders, which may hold anything else."""
    if not folders or (ldd := shutil.which("ldd")) is None:
        return []
    modules = Path(sysconfig.get_path("stdlib"), "lib-dynload").glob("*.so")
    argv = [Path(ldd), interpreter(), *modules, *package_folder("grpc").rglob("*.so")]
    env = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}
    listing = os.fsdecode(subprocess.run(argv, env=env, capture_output=True).stdout)
    loaded = set(map(Path, re.findall(r" => (/.*) \(0x", listing)))
    return sorted(path for path in loaded if any(map(path.is_relative_to, folders)))
