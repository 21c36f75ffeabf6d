"""Where the languages' tools are installed, so that the sandbox can show them and little else."""

import os
import shutil
from functools import lru_cache
from pathlib import Path

# The versions are those that the starters need. apt is named only where it has them.
_INSTALL = {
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
TOOLS = {tool: what for tools, what in _INSTALL.items() for tool in tools.split()}

_HOME_VARIABLES = ("JAVA_HOME", "GOROOT")
# A folder with one of these is a JDK, Go or Maven, and holds nothing else.
_MARKS_OF_ONE_TOOL = ("lib/jvm.cfg", "pkg/tool", "bin/m2.conf")
_PARTS_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "share", "ssl")


def install_hint(program: str) -> str:
    return f"install {TOOLS.get(program, 'it, or correct the command in bot.toml')}"


def toolchain_paths() -> tuple[Path, ...]:
    """The files and folders of the known tools on the user's PATH."""
    homes = tuple(toolchain_variables().values())
    return _paths(os.environ.get("PATH", os.defpath), homes, Path.home())


def toolchain_variables() -> dict[str, str]:
    """What tells the tools where their own files are, once HOME is another folder."""
    variables = {name: os.environ[name] for name in _HOME_VARIABLES if os.environ.get(name)}
    variables["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or str(Path.home() / ".rustup")
    return {name: folder for name, folder in variables.items() if is_own_folder(Path(folder))}


def prefix_parts(prefix: Path) -> list[Path]:
    """What a program installed under `prefix` needs of it. Settings and credentials lie elsewhere in it."""
    if not is_own_folder(prefix):
        return []
    if any(os.path.exists(prefix / mark) for mark in _MARKS_OF_ONE_TOOL):
        return [prefix]
    return [prefix / part for part in _PARTS_OF_A_PREFIX if os.path.isdir(prefix / part)]


@lru_cache(maxsize=4)
def _paths(search_path: str, homes: tuple[str, ...], _user_home: Path) -> tuple[Path, ...]:
    paths = [Path(home) for home in homes]
    for tool in TOOLS:
        found = shutil.which(tool, path=search_path)
        if found is None or not os.path.isabs(found):
            continue
        real = Path(found).resolve()
        paths.append(Path(found))
        if real.parent.name == "bin":
            paths += prefix_parts(real.parent.parent)
        elif (real.parent / "host/fxr").is_dir() and is_own_folder(real.parent):  # .NET
            in_a_prefix = real.parent.parent.name == "lib"
            paths += [real.parent, *(prefix_parts(real.parents[2]) if in_a_prefix else ())]
    return tuple(dict.fromkeys(paths))


def is_own_folder(folder: Path) -> bool:
    """False for the home folder and the like, which hold the user's files as well as programs."""
    if not folder.is_absolute() or not os.path.isdir(folder):
        return False
    real, home = folder.resolve(), Path.home().resolve()
    return not home.is_relative_to(real) and real not in (home / ".local", Path("/tmp"))
