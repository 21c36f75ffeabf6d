"""What `python` means to a bot: the referee's interpreter, in a virtual environment of the bot's own.

Imports are looked for in the bot's folder, the SDK, the standard library, the bot's own packages, and
last the referee's packages, which supply grpcio and protobuf.
"""

import compileall
import importlib.util
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from referee.bots.builds.cache import cached
from referee.bots.runtime.python_host import interpreter, package_folder, package_folders
from referee.common.files import sha256_of

IMPORT_SDK = (
    "import grpc, importlib, pkgutil, pitspit_sdk._wire as wire\n"
    "for module in pkgutil.walk_packages(wire.__path__, wire.__name__ + '.'):\n"
    "    importlib.import_module(module.name)"
)

_VERSIONED = f"python{sys.version_info.major}.{sys.version_info.minor}"
_PATH_FILE = "pitspit.pth"


def installed_packages() -> list[str]:
    """The referee's packages with their versions. pip counts them as meeting a bot's requirements."""
    return sorted(path.name for folder in package_folders() for path in folder.glob("*.dist-info"))


def sdk_copy(sandboxed: bool) -> Path:
    """A folder of just the SDK and `pitspit`, compiled, since a sandboxed bot cannot write bytecode."""
    home = package_folder("pitspit_sdk").parent
    files = {
        path.relative_to(home): path.read_bytes()
        for name in ("pitspit", "pitspit_sdk")
        for path in sorted((home / name).rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(home).parts
    }

    def make(slot: Path) -> None:
        for path, content in files.items():
            (slot / path).parent.mkdir(parents=True, exist_ok=True)
            (slot / path).write_bytes(content)
        compileall.compile_dir(slot, quiet=2)

    digests = {str(path): sha256_of(content) for path, content in files.items()}
    return cached(("sdk", digests, sys.version, sandboxed), make)


def create_environment(folder: Path, last_on_path: Path | None) -> None:
    """Make a virtual environment that names no path of its own, so that it can be mounted anywhere."""
    programs = folder / "bin"
    programs.mkdir(parents=True)
    for name in ("pip", "pip3"):
        (programs / name).write_text('#!/bin/sh\nexec python -m pip "$@"\n')
        (programs / name).chmod(0o755)
    (folder / "lib64").symlink_to("lib")
    _own_packages(folder).mkdir(parents=True)
    lead_to_this_python(folder, last_on_path)


def lead_to_this_python(folder: Path, last_on_path: Path | None) -> None:
    """The environment may have been built on another machine, by a stranger who left links in it."""

    def cleared(path: Path) -> bool:
        with suppress(OSError):
            if os.path.realpath(path.parent) == str(path.parent) and os.access(path.parent, os.W_OK):
                path.unlink(missing_ok=True)
                return path.parent.is_dir()
        return False

    paths = [*package_folders(), *pip_wheel(), *filter(None, [last_on_path])]
    if cleared(settings := folder / "pyvenv.cfg"):
        settings.write_text(f"home = {interpreter().parent}\ninclude-system-site-packages = false\n")
    if cleared(listing := _own_packages(folder) / _PATH_FILE):
        listing.write_text("".join(f"{path}\n" for path in paths))
    for name in ("python", "python3", _VERSIONED):
        if cleared(link := folder / "bin" / name):
            link.symlink_to(interpreter())


def has_own_packages(folder: Path) -> bool:
    try:
        return os.listdir(_own_packages(folder)) != [_PATH_FILE]
    except OSError:  # the build may have done anything to its environment
        return True


def has_pip() -> bool:
    return importlib.util.find_spec("pip") is not None or bool(pip_wheel())


def _own_packages(folder: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "posix_venv", {"base": str(folder)}))


def pip_wheel() -> list[Path]:
    """The pip that comes with Python, for a referee installed without one, as by uv or pipx."""
    if importlib.util.find_spec("pip") is not None:
        return []
    shipped = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    folders = (shipped, Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or shipped))
    return [wheel.resolve() for folder in folders for wheel in folder.glob("pip-*.whl")][:1]
