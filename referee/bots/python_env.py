"""What `python` means to a bot: the referee's interpreter, in a virtual environment of the bot's own.

Imports are looked for in the bot's folder, the SDK, the standard library, the bot's own packages, and
last the referee's packages, which supply grpcio and protobuf.
"""

import codecs
import compileall
import hashlib
import importlib.util
import os
import re
import sys
import sysconfig
from pathlib import Path

from referee.bots.cache import cached
from referee.bots.errors import BotFilesError
from referee.bots.toolchains import prefix_parts
from referee.files import MAX_TOML_BYTES

VARIABLES = {
    "PYTHONUNBUFFERED": "1",
    "PYTHONHASHSEED": "0",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMEXPR_NUM_THREADS": "1",
}
IMPORT_SDK = (
    "import grpc, importlib, pkgutil, pitspit_sdk._wire as wire\n"
    "for module in pkgutil.walk_packages(wire.__path__, wire.__name__ + '.'):\n"
    "    importlib.import_module(module.name)"
)
REQUIREMENTS = "requirements.txt"

_VERSIONED = f"python{sys.version_info.major}.{sys.version_info.minor}"
_PATH_FILE = "pitspit.pth"
_NAMES_PITSPIT = re.compile(r"^\s*pitspit([-_]sdk)?(?![\w.-])|#egg=pitspit\b", re.IGNORECASE)


def interpreter() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def host_paths() -> list[Path]:
    """What a sandbox must show for the interpreter and the referee's packages to load."""
    library = Path(sysconfig.get_path("stdlib"))
    return [interpreter(), library, *prefix_parts(Path(sys.base_prefix)), *_package_folders()]


def installed_packages() -> list[str]:
    """The referee's packages with their versions. pip counts them as meeting a bot's requirements."""
    return sorted(path.name for folder in _package_folders() for path in folder.glob("*.dist-info"))


def sdk_copy(sandboxed: bool) -> Path:
    """A folder that holds only the SDK, compiled, since a sandboxed bot cannot write bytecode."""
    source = _package_folder("pitspit_sdk")
    files = {
        path.relative_to(source.parent): path.read_bytes()
        for path in sorted(source.rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(source).parts
    }

    def make(slot: Path) -> None:
        for path, content in files.items():
            (slot / path).parent.mkdir(parents=True, exist_ok=True)
            (slot / path).write_bytes(content)
        compileall.compile_dir(slot, quiet=2)

    digests = {str(path): hashlib.sha256(content).hexdigest() for path, content in files.items()}
    return cached(("sdk", digests, sys.version, sandboxed), make)


def create_environment(folder: Path, last_on_path: Path | None) -> None:
    """Make a virtual environment that names no path of its own, so that it can be mounted anywhere."""
    programs = folder / "bin"
    programs.mkdir(parents=True)
    (folder / "pyvenv.cfg").write_text(
        f"home = {interpreter().parent}\ninclude-system-site-packages = false\n"
    )
    for name in ("python", "python3", _VERSIONED):
        (programs / name).symlink_to(interpreter())
    for name in ("pip", "pip3"):
        (programs / name).write_text('#!/bin/sh\nexec python -m pip "$@"\n')
        (programs / name).chmod(0o755)
    (folder / "lib64").symlink_to("lib")
    paths = [*_package_folders(), *_pip_wheel(), *filter(None, [last_on_path])]
    _own_packages(folder).mkdir(parents=True)
    (_own_packages(folder) / _PATH_FILE).write_text("".join(f"{path}\n" for path in paths))


def has_own_packages(folder: Path) -> bool:
    try:
        return os.listdir(_own_packages(folder)) != [_PATH_FILE]
    except OSError:  # the build may have done anything to its environment
        return True


def hides_a_module(script: str) -> bool:
    """Whether a main file of this name, like random.py, would be imported in place of what the SDK needs."""
    return Path(script).stem in {*sys.stdlib_module_names, "grpc", "google", "pitspit_sdk"}


def prepare_requirements(bot_folder: Path) -> str | None:
    """The name of the bot's requirements.txt if it asks for anything, after taking pitspit out of it.

    `pip freeze` lists pitspit, and pip would look for it on PyPI, where the name may be anyone's.
    """
    files = (path for path in sorted(bot_folder.iterdir()) if path.name.lower() == REQUIREMENTS)
    file = next(filter(os.path.isfile, files), None)
    if file is None:
        return None
    if file.stat().st_size > MAX_TOML_BYTES:
        raise BotFilesError(f"{REQUIREMENTS} is past the limit of {MAX_TOML_BYTES // 1024} KiB: shorten it.")
    content = file.read_bytes()
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    lines = content.decode("utf-16" if wide else "utf-8-sig", errors="replace").splitlines()
    lines = ["" if _NAMES_PITSPIT.search(line) else line for line in lines]
    file.write_text("\n".join(lines) + "\n", "utf-8")
    return file.name if any(line.partition("#")[0].strip() for line in lines) else None


def has_pip() -> bool:
    return importlib.util.find_spec("pip") is not None or bool(_pip_wheel())


def _own_packages(folder: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "posix_venv", {"base": str(folder)}))


def _package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    assert spec is not None and spec.origin is not None, f"the referee is installed without {name}"
    return Path(spec.origin).parent


def _package_folders() -> list[Path]:
    """Not all of sys.path: that may hold a checkout or the working folder, and results with it."""
    folders = [Path(path) for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]
    return list(dict.fromkeys(path.resolve() for path in (*folders, _package_folder("grpc").parent)))


def _pip_wheel() -> list[Path]:
    """The pip that comes with Python, for a referee installed without one, as by uv or pipx."""
    if importlib.util.find_spec("pip") is not None:
        return []
    shipped = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    folders = (shipped, Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or shipped))
    return [wheel.resolve() for folder in folders for wheel in folder.glob("pip-*.whl")][:1]
