"""A bot's Python environment.

For a bot, `python` is the referee's interpreter, in a virtual environment that belongs to that bot.
An import looks in these places, in order:

1. the bot's folder
2. the SDK
3. the standard library
4. the packages that the bot installed
5. the referee's packages, which supply grpcio and protobuf
"""

import compileall
import importlib.util
import os
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from referee.bots.builds.cache import cached_folder
from referee.bots.runtime.program import Program
from referee.bots.runtime.python_host import interpreter, package_folder, package_folders, shadows_a_module
from referee.common.files import sha256_of

# This script fails if a bot's own packages have broken grpcio or protobuf.
IMPORT_SDK_SCRIPT = (
    "import grpc, importlib, pkgutil, pitspit_sdk._wire as wire\n"
    "for module in pkgutil.walk_packages(wire.__path__, wire.__name__ + '.'):\n"
    "    importlib.import_module(module.name)"
)

_PYTHON_WITH_VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
_PTH_FILE = "pitspit.pth"


def installed_packages() -> list[str]:
    """List the referee's packages with their versions. pip counts them as meeting a bot's requirements."""
    names: list[str] = []
    for folder in package_folders():
        names += [path.name for path in folder.glob("*.dist-info")]
    return sorted(names)


def cached_sdk_copy(sandboxed: bool) -> Path:
    """Return a folder in the cache that holds only the packages `pitspit_sdk` and `pitspit`.

    They are compiled in advance, because a sandboxed bot cannot write bytecode.
    """
    root = package_folder("pitspit_sdk").parent
    files: dict[Path, bytes] = {}
    for name in ("pitspit", "pitspit_sdk"):
        for path in sorted((root / name).rglob("*")):
            relative_path = path.relative_to(root)
            if path.is_file() and "__pycache__" not in relative_path.parts:
                files[relative_path] = path.read_bytes()

    def write_copy(folder: Path) -> None:
        for path, content in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
        compileall.compile_dir(folder, quiet=2)

    hashes = {str(path): sha256_of(content) for path, content in files.items()}
    return cached_folder(("sdk", hashes, sys.version, sandboxed), write_copy)


def create_environment(program: Program) -> None:
    """Create a bot's virtual environment. It does not record its own path, so it can be mounted anywhere."""
    environment = program.build_folder / "env"
    bin_folder = environment / "bin"
    bin_folder.mkdir(parents=True)
    for name in ("pip", "pip3"):
        (bin_folder / name).write_text('#!/bin/sh\nexec python -m pip "$@"\n')
        (bin_folder / name).chmod(0o755)
    (environment / "lib64").symlink_to("lib")
    _site_packages(environment).mkdir(parents=True)
    point_at_this_python(program)


def point_at_this_python(program: Program) -> None:
    """Make a bot's virtual environment use this machine's interpreter and the referee's packages.

    The environment may have been built on another machine, by untrusted code that left links in it.
    """
    environment = program.build_folder / "env"
    import_paths = [*package_folders(), *pip_wheel()]
    script = program.run.script
    if script and shadows_a_module(script):
        # A file in the script's folder would hide a standard module, so that folder is searched last.
        import_paths.append((program.root / "bot" / script).parent)

    config_file = environment / "pyvenv.cfg"
    if _clear_for_writing(config_file):
        config_file.write_text(f"home = {interpreter().parent}\ninclude-system-site-packages = false\n")
    pth_file = _site_packages(environment) / _PTH_FILE
    if _clear_for_writing(pth_file):
        pth_file.write_text("".join(f"{path}\n" for path in import_paths))
    for name in ("python", "python3", _PYTHON_WITH_VERSION):
        link = environment / "bin" / name
        if _clear_for_writing(link):
            link.symlink_to(interpreter())


def has_own_packages(environment: Path) -> bool:
    """Return whether the build may have installed anything in this virtual environment."""
    try:
        return os.listdir(_site_packages(environment)) != [_PTH_FILE]
    except OSError:  # the build may have done anything to its environment
        return True


def has_pip() -> bool:
    """Return whether a bot's environment can run pip."""
    return importlib.util.find_spec("pip") is not None or bool(pip_wheel())


def pip_wheel() -> list[Path]:
    """Find the pip wheel that comes with Python, for a referee that uv or pipx installed without pip.

    Returns a list of that one path. It is empty if pip is installed, or if there is no such wheel.
    """
    if importlib.util.find_spec("pip") is not None:
        return []
    default_folder = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    distribution_folder = Path(sysconfig.get_config_var("WHEEL_PKG_DIR") or default_folder)
    for folder in (default_folder, distribution_folder):
        wheels = list(folder.glob("pip-*.whl"))
        if wheels:
            return [wheels[0].resolve()]
    return []


def _site_packages(environment: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "posix_venv", {"base": str(environment)}))


def _clear_for_writing(path: Path) -> bool:
    """Remove the file at `path`, and return whether a new one can be written there without using a link."""
    with suppress(OSError):
        passes_through_link = os.path.realpath(path.parent) != str(path.parent)
        if not passes_through_link and os.access(path.parent, os.W_OK):
            path.unlink(missing_ok=True)
            return path.parent.is_dir()
    return False
