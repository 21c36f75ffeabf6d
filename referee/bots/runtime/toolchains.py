"""Finding where each language's tools are installed, so that the sandbox can show them and little else."""

import os
import shutil
from functools import lru_cache
from pathlib import Path


def _how_to_install(name: str, apt: str, macos: str, systems: str = "Debian and Ubuntu") -> str:
    """Return a tool's name, with the packages for apt and the command for macOS that install it."""
    return f"{name} ({systems}: apt install {apt}; macOS: {macos})"


_RECENT_SYSTEMS = "Debian 12+, Ubuntu 24.04+"
# What to install to get each group of programs. The versions are those that the starter bots need, and apt
# is suggested only where it has those versions.
_WHAT_TO_INSTALL = {
    "cargo rustc": "Rust 1.88 or later, with rustup",
    "go": "Go 1.24 or later, from go.dev/dl (apt's is often too old)",
    "node npm npx": _how_to_install(
        "Node.js 18 or later, and npm", "nodejs npm", "brew install node", _RECENT_SYSTEMS
    ),
    "java javac": _how_to_install(
        "a JDK, 17 or later", "default-jdk", "brew install --cask temurin", _RECENT_SYSTEMS
    ),
    "mvn": _how_to_install("Maven", "maven", "brew install maven"),
    "gradle": "Gradle, from gradle.org (apt's is often too old)",
    "cmake": _how_to_install("CMake", "cmake", "brew install cmake"),
    "ninja": _how_to_install("Ninja", "ninja-build", "brew install ninja"),
    "make cc c++ gcc g++": _how_to_install(
        "a C and C++ compiler and make", "build-essential", "xcode-select --install"
    ),
    "dotnet": _how_to_install(
        "the .NET SDK, 8 or later",
        "dotnet-sdk-8.0",
        "brew install --cask dotnet-sdk",
        "conda-forge: dotnet-sdk; Ubuntu",
    ),
    "ghc": _how_to_install(
        "GHC and aeson",
        "ghc libghc-aeson-dev",
        "brew install ghc cabal-install, then cabal install --lib aeson",
    ),
    "lua": _how_to_install(
        "Lua and cjson", "lua5.4 lua-cjson", "brew install luarocks, then luarocks install lua-cjson"
    ),
    "perl": _how_to_install("Perl", "perl", "brew install perl"),
    "php": _how_to_install("PHP 8 or later", "php-cli", "brew install php"),
    "Rscript": _how_to_install(
        "R and jsonlite",
        "r-base-core r-cran-jsonlite",
        'brew install r, then install.packages("jsonlite") in R',
    ),
    "ruby": _how_to_install("Ruby", "ruby", "brew install ruby"),
    "pkg-config": _how_to_install("pkg-config", "pkg-config", "brew install pkgconf"),
    "protoc": _how_to_install("the protobuf compiler", "protobuf-compiler", "brew install protobuf"),
    "grpc_cpp_plugin": _how_to_install(
        "gRPC for C++", "libgrpc++-dev libprotobuf-dev protobuf-compiler-grpc", "brew install grpc"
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
