"""The starter bots in sample_bots/: copying one out, and saying what it needs that is not installed."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.contents import shown
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.names import clean_name
from referee.bots.runtime.toolchains import TOOLS
from referee.common.bundled import bundled
from referee.common.errors import InputError
from referee.common.text import printable, suggestion

_LINES = ("stdio",)
_LINES_PAGE = "json-lines.md"
_CJSON = "cJSON (Debian and Ubuntu: apt install libcjson-dev)"
# How to ask a tool for its version, and the oldest that will do. Go 1.21 fetches a later Go itself.
_OLDEST = {
    "node": ("--version", (18, 0)),
    "go": ("version", (1, 21)),
    "cargo": ("--version", (1, 88)),
    "javac": ("-version", (17, 0)),
}
# Running or installing a starter where it lies leaves the first; the last is of no use to a bot.
_NOT_COPIED = shutil.ignore_patterns("__pycache__", "node_modules", "target", "build", "obj", "replay.proto")


@dataclass(frozen=True)
class Starter:
    language: str
    """Also its folder in sample_bots/."""
    first_file: str
    """Where its user begins: the strategy, if it has one."""
    tools: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    protocols: tuple[str, ...] = ("grpc",)
    library: tuple[str, str] | None = None
    """What to install, if this command fails."""


STARTERS = (
    Starter("python", "bot.py", aliases=("py", "python3")),
    Starter("javascript", "strategy.js", ("node", "npm"), ("js", "node", "nodejs", "node.js")),
    Starter("go", "strategy.go", ("go",), ("golang",)),
    Starter("rust", "src/strategy.rs", ("cargo", "cc"), ("rs",)),
    Starter("java", "src/main/java/bot/Strategy.java", ("javac", "mvn")),
    Starter(
        "cpp",
        "strategy.cpp",
        ("c++", "make", "cmake", "pkg-config", "grpc_cpp_plugin"),
        ("c++", "cxx"),
        library=(TOOLS["grpc_cpp_plugin"], "pkg-config --exists grpc++ protobuf"),
    ),
    Starter("c", "bot.c", ("cc",), (), _LINES, (_CJSON, "cc -E -include cjson/cJSON.h -x c /dev/null")),
    Starter("csharp", "Bot.cs", ("dotnet",), ("c#", "cs", "dotnet"), _LINES),
    Starter("haskell", "Bot.hs", ("ghc",), ("hs",), _LINES, (TOOLS["ghc"], "ghc-pkg latest aeson")),
    Starter("lua", "bot.lua", ("lua",), (), _LINES, (TOOLS["lua"], "lua -l cjson -e ''")),
    Starter("perl", "bot.pl", ("perl",), ("pl",), _LINES, (TOOLS["perl"], "perl -MJSON::PP -e ''")),
    Starter("php", "bot.php", ("php",), (), _LINES),
    Starter("r", "bot.R", ("Rscript",), (), _LINES, (TOOLS["Rscript"], "Rscript -e 'library(jsonlite)'")),
    Starter("ruby", "bot.rb", ("ruby",), ("rb",), _LINES),
    Starter("other", "README.md", protocols=("stdio", "grpc")),
)


def starter_for(language: str) -> Starter:
    for starter in STARTERS:
        if language.strip().lower() in (starter.language, *starter.aliases):
            return starter
    *languages, other = (starter.language for starter in STARTERS)
    raise InputError(
        f'There is no starter for "{printable(language, 40)}".{suggestion(language, [*languages, other])} '
        f"Choose {', '.join(languages)}, or {other} for any other language."
    )


def copy_starter(starter: Starter, folder: Path) -> str:
    """Fill a new or empty folder, and return the bot's name. A failure leaves the folder empty."""
    real = Path(os.path.realpath(folder))
    if any(real.iterdir()) if real.is_dir() else os.path.lexists(folder):
        raise InputError(f"{shown(folder)} already exists: name a new folder, or an empty one.")
    folder.mkdir(parents=True, exist_ok=True)
    name = clean_name(Path(os.path.abspath(folder)).name)
    try:
        _copy(bundled("sample_bots") / starter.language, folder)
        if "grpc" in starter.protocols:
            _copy(bundled("proto"), folder / "proto")
        if "stdio" in starter.protocols:
            shutil.copyfile(bundled(f"docs/reference/{_LINES_PAGE}"), folder / _LINES_PAGE)
        _write_name(folder / MANIFEST, name)
    except BaseException:
        for made in folder.iterdir():
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        raise
    return name


def missing_tools(starter: Starter) -> list[str]:
    """What to install before this starter can be built, each as the object of "install"."""
    missing = [TOOLS[tool] for tool in starter.tools if shutil.which(tool) is None or _is_too_old(tool)]
    if starter.library is not None and _fails(shlex.split(starter.library[1])):
        missing.append(starter.library[0])
    return list(dict.fromkeys(missing))


def _copy(source: Path, target: Path) -> None:
    """Contents alone: an installed package may be read-only, and its copy must not be."""
    target.mkdir(exist_ok=True)
    names = os.listdir(source)
    for name in set(names) - _NOT_COPIED(source, names):
        if (source / name).is_dir():
            _copy(source / name, target / name)
        else:
            shutil.copyfile(source / name, target / name)


def _write_name(manifest: Path, name: str) -> None:
    # A clean name has no control characters, so these two are all that TOML needs escaped.
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    text = re.sub(r"(?m)^name = .*", lambda _: f'name = "{escaped}"', manifest.read_text("utf-8"), count=1)
    manifest.write_text(text, "utf-8")


def _is_too_old(tool: str) -> bool:
    """False where the tool does not say."""
    if tool not in _OLDEST:
        return False
    option, oldest = _OLDEST[tool]
    try:
        # In /, since a project's folder can make Go and rustup download the version that it names.
        said = subprocess.run([tool, option], cwd="/", capture_output=True, errors="replace", timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.search(r"(?m)^(?:v|go version go|cargo |javac )(\d+)\.(\d+)", said.stdout + said.stderr)
    return version is not None and (int(version[1]), int(version[2])) < oldest


def _fails(command: list[str]) -> bool:
    """False where its program is missing."""
    return bool(
        shutil.which(command[0])
        and subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
    )
