"""Finding where each language's tools are installed, so that the sandbox can show them and little else."""

import os
import shutil
from functools import lru_cache
from pathlib import Path

# What to install to get each group of programs. The versions are those that the starter bots need, and apt
# is suggested only where it has those versions.
_WHAT_TO_INSTALL = {
    "cargo rustc": "Rust 1.88 or later, with rustup",
    "go": "Go 1.24 or later, from go.dev/dl (apt's is often too old)",
    "node npm npx": "Node.js 18 or later, and npm (Debian 12+, Ubuntu 24.04+: apt install nodejs npm)",
    "java javac": "a JDK, 17 or later (Debian 12+, Ubuntu 24.04+: apt install default-jdk)",
    "mvn": "Maven (Debian and Ubuntu: apt install maven)",
    "gradle": "Gradle, from gradle.org (apt's is often too old)",
    "cmake": "CMake (Debian and Ubuntu: apt install cmake)",
    "ninja": "Ninja (Debian and Ubuntu: apt install ninja-build)",
    "make cc c++ gcc g++": "a C and C++ compiler and make (Debian and Ubuntu: apt install build-essential)",
    "dotnet": "the .NET SDK, 8 or later (conda-forge: dotnet-sdk; Ubuntu: apt install dotnet-sdk-8.0)",
    "ghc": "GHC and aeson (Debian and Ubuntu: apt install ghc libghc-aeson-dev)",
    "lua": "Lua and cjson (Debian and Ubuntu: apt install lua5.4 lua-cjson)",
    "perl": "Perl (Debian and Ubuntu: apt install perl)",
    "php": "PHP 8 or later (Debian and Ubuntu: apt install php-cli)",
    "Rscript": "R and jsonlite (Debian and Ubuntu: apt install r-base-core r-cran-jsonlite)",
    "ruby": "Ruby (Debian and Ubuntu: apt install ruby)",
    "pkg-config": "pkg-config (Debian and Ubuntu: apt install pkg-config)",
    "protoc": "the protobuf compiler (Debian and Ubuntu: apt install protobuf-compiler)",
    "grpc_cpp_plugin": (
        "gRPC for C++ (Debian and Ubuntu: apt install libgrpc++-dev libprotobuf-dev protobuf-compiler-grpc)"
    ),
}

_HOME_VARIABLES = ("JAVA_HOME", "GOROOT")
# A folder that has one of these is a JDK, Go or Maven, and holds nothing else.
_SINGLE_TOOL_MARKERS = ("lib/jvm.cfg", "pkg/tool", "bin/m2.conf")
_PREFIX_SUBFOLDERS = ("bin", "lib", "lib64", "libexec", "include", "share", "ssl")


def _what_to_install_by_program() -> dict[str, str]:
    by_program = {}
    for programs, description in _WHAT_TO_INSTALL.items():
        for program in programs.split():
            by_program[program] = description
    return by_program


KNOWN_TOOLS = _what_to_install_by_program()
"""Each program that pitspit knows, with what to install to get it."""


def install_hint(program: str) -> str:
    """Return what to do about a missing program, as a phrase that starts with "install"."""
    if program in KNOWN_TOOLS:
        return f"install {KNOWN_TOOLS[program]}"
    return "install it, or correct the command in bot.toml"


def toolchain_paths() -> tuple[Path, ...]:
    """Return the files and folders of the known tools that are on the user's PATH."""
    tool_homes = tuple(toolchain_variables().values())
    search_path = os.environ.get("PATH", os.defpath)
    return _find_toolchain_paths(search_path, tool_homes, Path.home())


def toolchain_variables() -> dict[str, str]:
    """Return the environment variables that let the tools find their files when HOME is another folder."""
    variables = {name: os.environ[name] for name in _HOME_VARIABLES if os.environ.get(name)}
    variables["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    return {name: folder for name, folder in variables.items() if is_dedicated_folder(Path(folder))}


def paths_under_prefix(prefix: Path) -> list[Path]:
    """Return the folders that a program installed under `prefix` needs.

    The rest of the prefix is left out, because it may hold settings and credentials.
    """
    if not is_dedicated_folder(prefix):
        return []
    if any(os.path.exists(prefix / marker) for marker in _SINGLE_TOOL_MARKERS):
        return [prefix]
    return [prefix / name for name in _PREFIX_SUBFOLDERS if os.path.isdir(prefix / name)]


def is_dedicated_folder(folder: Path) -> bool:
    """Return whether this is an existing folder that is not shared with the user's personal files.

    The shared folders are the home folder, the folders above it, ~/.local and /tmp.
    """
    if not folder.is_absolute() or not os.path.isdir(folder):
        return False
    real_folder = folder.resolve()
    home = Path.home().resolve()
    if home.is_relative_to(real_folder):
        return False
    return real_folder not in (home / ".local", Path("/tmp"))


@lru_cache(maxsize=4)
def _find_toolchain_paths(
    search_path: str, tool_homes: tuple[str, ...], _user_home: Path
) -> tuple[Path, ...]:
    """Search for each known tool. `_user_home` is an argument only so that it is part of the cache's key."""
    paths = [Path(home) for home in tool_homes]
    for tool in KNOWN_TOOLS:
        program = shutil.which(tool, path=search_path)
        if program is None or not os.path.isabs(program):
            continue
        paths.append(Path(program))
        folder = Path(program).resolve().parent
        if folder.name == "bin":
            paths += paths_under_prefix(folder.parent)
        elif (folder / "host/fxr").is_dir() and is_dedicated_folder(folder):  # This is .NET.
            paths.append(folder)
            if folder.parent.name == "lib":
                paths += paths_under_prefix(folder.parent.parent)
    return tuple(dict.fromkeys(paths))
