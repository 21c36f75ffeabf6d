"""The Python that runs the referee also runs Python bots. This module finds what a bot needs of it."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

from referee.bots.runtime.toolchains import paths_under_prefix

# These make a bot's output unbuffered and its hashing repeatable, and keep maths libraries to one thread.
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
    """Return the real path of the referee's Python interpreter, outside any virtual environment."""
    executable = getattr(sys, "_base_executable", sys.executable)
    return Path(executable).resolve()


def host_paths() -> list[Path]:
    """Return the paths that a sandbox must show so that the interpreter and the referee's packages load."""
    return [
        interpreter(),
        Path(sysconfig.get_path("stdlib")),
        *paths_under_prefix(Path(sys.base_prefix)),
        *package_folders(),
        *_libraries_loaded_from(_library_path_folders()),
    ]


def loader_variables() -> dict[str, str]:
    """Return LD_LIBRARY_PATH with only the folders that this Python loads a library from, if any."""
    folders = _library_path_folders()
    libraries = _libraries_loaded_from(folders)
    used_folders = []
    for folder in folders:
        if any(folder in library.parents for library in libraries):
            used_folders.append(str(folder))
    if not used_folders:
        return {}
    return {"LD_LIBRARY_PATH": os.pathsep.join(used_folders)}


def shadows_a_module(script: str) -> bool:
    """Return whether a script with this name, such as random.py, would shadow a module that the SDK needs."""
    module_name = Path(script).stem
    return module_name in sys.stdlib_module_names or module_name in ("grpc", "google", "pitspit_sdk")


def package_folder(name: str) -> Path:
    """Return the folder of a package that is installed with the referee."""
    spec = importlib.util.find_spec(name)
    assert spec is not None and spec.origin is not None, f"the referee is installed without {name}"
    return Path(spec.origin).parent


def package_folders() -> list[Path]:
    """Return the folders that the referee's packages are installed in.

    This is not all of `sys.path`, which may include a checkout or the working folder. Those may hold results.
    """
    folders = [Path(path) for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    folders.append(package_folder("grpc").parent)
    return list(dict.fromkeys(folder.resolve() for folder in folders))


def _library_path_folders() -> tuple[Path, ...]:
    """Return the real paths of the absolute folders in the user's LD_LIBRARY_PATH, without repeats."""
    listed = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    folders = [Path(os.path.realpath(folder)) for folder in listed if os.path.isabs(folder)]
    return tuple(dict.fromkeys(folders))


@cache
def _libraries_loaded_from(folders: tuple[Path, ...]) -> list[Path]:
    """Return the libraries that the interpreter, its modules and grpcio load from these folders.

    A sandbox shows only these files, because the folders may hold anything else as well.
    """
    if not folders:
        return []
    ldd = shutil.which("ldd")
    if ldd is None:
        return []
    standard_modules = Path(sysconfig.get_path("stdlib"), "lib-dynload").glob("*.so")
    grpc_modules = package_folder("grpc").rglob("*.so")
    argv = [Path(ldd), interpreter(), *standard_modules, *grpc_modules]
    env = {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folders))}
    result = subprocess.run(argv, env=env, capture_output=True)
    loaded = {Path(path) for path in re.findall(r" => (/.*) \(0x", os.fsdecode(result.stdout))}
    libraries = []
    for library in sorted(loaded):
        if any(library.is_relative_to(folder) for folder in folders):
            libraries.append(library)
    return libraries
