"""The starter bots in sample_bots/: copying one for `pitspit new`, and finding which tools it lacks."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from referee.bots.builds.sample_files import SAMPLE_FILES
from referee.bots.packages.contents import printable_short
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.names import clean_name
from referee.bots.runtime.toolchains import KNOWN_TOOLS
from referee.common.bundled import bundled_path
from referee.common.errors import InputError
from referee.common.text import did_you_mean, printable

_JSON_LINES = ("stdio",)
_JSON_LINES_PAGE = "json-lines.md"
_CJSON = "cJSON (Debian and Ubuntu: apt install libcjson-dev; macOS: brew install cjson)"
# For each tool: the option that prints its version, and the oldest version that works.
# Go 1.21 is enough, because it downloads a later Go by itself.
_MINIMUM_VERSIONS = {
    "node": ("--version", (18, 0)),
    "go": ("version", (1, 21)),
    "cargo": ("--version", (1, 88)),
    "javac": ("-version", (17, 0)),
}
_TITLES = {"javascript": "JavaScript", "cpp": "C++", "csharp": "C#", "php": "PHP"}
_PROTO_FILES = [f"proto/pitspit/v1/{name}.proto" for name in ("cards", "pits", "referee", "spit")]


@dataclass(frozen=True)
class RequiredLibrary:
    """A library that a starter needs."""

    description: str
    """What to install, in words that follow "install"."""
    test_command: str
    """A command that fails if the library is not installed."""


@dataclass(frozen=True)
class Starter:
    """A small working bot in one language, for an entrant to copy and change."""

    language: str
    """This is also the name of its folder in sample_bots/."""
    first_file: str
    """The file to open first. That is the strategy, if the starter has one."""
    tools: tuple[str, ...] = ()
    """The programs that must be installed."""
    aliases: tuple[str, ...] = ()
    """Other names for the language."""
    protocols: tuple[str, ...] = ("grpc",)
    library: RequiredLibrary | None = None
    package_manager: str = ""
    """The tool with which its build downloads packages. Such a build needs the network."""

    @property
    def title(self) -> str:
        """The language's name, as people write it."""
        return _TITLES.get(self.language, self.language.title())


STARTERS = (
    Starter("python", "bot.py", aliases=("py", "python3")),
    Starter(
        "javascript",
        "strategy.js",
        tools=("node", "npm"),
        aliases=("js", "node", "nodejs", "node.js"),
        package_manager="npm",
    ),
    Starter("go", "strategy.go", tools=("go",), aliases=("golang",), package_manager="Go modules"),
    Starter("rust", "src/strategy.rs", tools=("cargo", "cc"), aliases=("rs",), package_manager="Cargo"),
    Starter("java", "src/main/java/bot/Strategy.java", tools=("javac", "mvn"), package_manager="Maven"),
    Starter(
        "cpp",
        "strategy.cpp",
        tools=("c++", "make", "cmake", "pkg-config", "grpc_cpp_plugin"),
        aliases=("c++", "cxx"),
        library=RequiredLibrary(KNOWN_TOOLS["grpc_cpp_plugin"], "pkg-config --exists grpc++ protobuf"),
    ),
    Starter(
        "c",
        "bot.c",
        tools=("cc",),
        protocols=_JSON_LINES,
        library=RequiredLibrary(_CJSON, "cc -E -include cjson/cJSON.h -x c /dev/null"),
    ),
    Starter("csharp", "Bot.cs", tools=("dotnet",), aliases=("c#", "cs", "dotnet"), protocols=_JSON_LINES),
    Starter(
        "haskell",
        "Bot.hs",
        tools=("ghc",),
        aliases=("hs",),
        protocols=_JSON_LINES,
        library=RequiredLibrary(KNOWN_TOOLS["ghc"], "ghc-pkg latest aeson"),
    ),
    Starter(
        "lua",
        "bot.lua",
        tools=("lua",),
        protocols=_JSON_LINES,
        library=RequiredLibrary(KNOWN_TOOLS["lua"], "lua -l cjson -e ''"),
    ),
    Starter(
        "perl",
        "bot.pl",
        tools=("perl",),
        aliases=("pl",),
        protocols=_JSON_LINES,
        library=RequiredLibrary(KNOWN_TOOLS["perl"], "perl -MJSON::PP -e ''"),
    ),
    Starter("php", "bot.php", tools=("php",), protocols=_JSON_LINES),
    Starter(
        "r",
        "bot.R",
        tools=("Rscript",),
        protocols=_JSON_LINES,
        library=RequiredLibrary(KNOWN_TOOLS["Rscript"], "Rscript -e 'library(jsonlite)'"),
    ),
    Starter("ruby", "bot.rb", tools=("ruby",), aliases=("rb",), protocols=_JSON_LINES),
    Starter("other", "README.md", protocols=("stdio", "grpc")),
)
# `pitspit new` also copies this example. It is not in STARTERS, which all play the same strategy.
C_SEARCH = Starter("c-search", "bot.c", tools=("cc",), protocols=_JSON_LINES)


def starter_for(language: str) -> Starter:
    """Return the starter for a language's name or alias. Raises InputError if there is none."""
    for starter in (*STARTERS, C_SEARCH):
        if language.strip().lower() in (starter.language, *starter.aliases):
            return starter
    names = [starter.language for starter in STARTERS]
    raise InputError(
        f'There is no starter for "{printable(language, 40)}".{did_you_mean(language, names)} '
        f"Choose {', '.join(names[:-1])}, or {names[-1]} for any other language."
    )


def starter_files(starter: Starter) -> dict[str, Path]:
    """Return the path of each file that a copy of this starter has, by its name in the copy."""
    folder = bundled_path("sample_bots") / starter.language
    files = {name: folder / name for name in SAMPLE_FILES[starter.language]}
    if "grpc" in starter.protocols:
        files.update({name: bundled_path(name) for name in _PROTO_FILES})
    if "stdio" in starter.protocols:
        files[_JSON_LINES_PAGE] = bundled_path(f"docs/reference/{_JSON_LINES_PAGE}")
    return files


def copy_starter(starter: Starter, folder: Path) -> str:
    """Copy a starter into a new or empty folder, and return the new bot's name.

    Raises InputError if the folder is not empty. If copying fails, the folder is left empty.
    """
    if not _is_new_or_empty(folder):
        raise InputError(f"{printable_short(folder)} already exists. Name a new folder, or an empty one.")
    folder.mkdir(parents=True, exist_ok=True)
    name = clean_name(Path(os.path.abspath(folder)).name)
    try:
        for file_name, source in starter_files(starter).items():
            (folder / file_name).parent.mkdir(parents=True, exist_ok=True)
            # Permissions are not copied. An installed pitspit may be read-only, but the copy must not be.
            shutil.copyfile(source, folder / file_name)
        _set_bot_name(folder / MANIFEST, name)
    except BaseException:
        _empty_folder(folder)
        raise
    return name


def missing_tools(starter: Starter) -> list[str]:
    """List what must be installed before this starter can be built, in words that follow "install"."""
    missing = [KNOWN_TOOLS[tool] for tool in starter.tools if shutil.which(tool) is None or _is_too_old(tool)]
    if starter.library is not None and _is_missing(starter.library):
        missing.append(starter.library.description)
    return list(dict.fromkeys(missing))


def _is_new_or_empty(folder: Path) -> bool:
    real_folder = Path(os.path.realpath(folder))
    if real_folder.is_dir():
        return not any(real_folder.iterdir())
    return not os.path.lexists(folder)


def _empty_folder(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _set_bot_name(manifest: Path, name: str) -> None:
    # A clean name has no control characters, so TOML needs only these two characters to be escaped.
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    text = re.sub(r"(?m)^name = .*", lambda _: f'name = "{escaped}"', manifest.read_text("utf-8"), count=1)
    manifest.write_text(text, "utf-8", newline="\n")


def _is_too_old(tool: str) -> bool:
    """Return whether a tool's version is known to be too old."""
    if tool not in _MINIMUM_VERSIONS:
        return False
    option, minimum = _MINIMUM_VERSIONS[tool]
    try:
        # Run it in /, because a project's folder can make Go or rustup download the version that it names.
        process = subprocess.run([tool, option], cwd="/", capture_output=True, errors="replace", timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return False
    match = re.search(r"(?m)^(?:v|go version go|cargo |javac )(\d+)\.(\d+)", process.stdout + process.stderr)
    if match is None:
        return False
    version = (int(match[1]), int(match[2]))
    return version < minimum


def _is_missing(library: RequiredLibrary) -> bool:
    """Return whether a library is known to be missing. If its tool is missing too, that is not known."""
    command = shlex.split(library.test_command)
    if shutil.which(command[0]) is None:
        return False
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode != 0
