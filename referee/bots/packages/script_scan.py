"""Finding what a Python file seems to need, without running it."""

import ast
import warnings
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from referee.bots.packages.contents import MAX_DEPTH, MAX_PATH_BYTES, MIB

_MAX_SCANNED_BYTES = 2 * MIB

DottedName = tuple[str, ...]
"""A module's name, split at its dots."""


@dataclass(frozen=True)
class ScriptNeeds:
    """What one Python file seems to need."""

    modules: set[DottedName] = field(default_factory=set)
    """What it imports, except from the SDK."""
    paths: set[PurePosixPath] = field(default_factory=set)
    """Its string constants that could be paths of files beside it."""


def scan_script(source: Path, python_package: DottedName) -> ScriptNeeds:
    """Find the imports and possible paths in a Python file. Relative imports start at `python_package`."""
    tree = _parse(source)
    if tree is None:
        return ScriptNeeds()
    modules: list[DottedName] = []
    paths = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [_split_name(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules += _names_imported_from(node, python_package)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            paths.append(PurePosixPath(node.value[:MAX_PATH_BYTES]))
    return ScriptNeeds(
        modules={module for module in modules if module[0] != "pitspit_sdk"},
        paths={path for path in paths if not path.is_absolute() and ".." not in path.parts},
    )


def _parse(source: Path) -> ast.Module | None:
    """Parse a Python file. Returns None if it is missing, too large or not valid."""
    if not source.is_file() or source.stat().st_size > _MAX_SCANNED_BYTES:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.read_bytes())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Python will say what is wrong when the bot starts


def _names_imported_from(node: ast.ImportFrom, python_package: DottedName) -> list[DottedName]:
    """Return the full name of each thing that a `from ... import` statement imports."""
    if node.level > len(python_package):  # the import leads out of the bot's folder
        return []
    prefix: DottedName = ()
    if node.level:
        prefix = python_package[: len(python_package) + 1 - node.level]
    if node.module:
        prefix += _split_name(node.module)
    return [(*prefix, alias.name) for alias in node.names]


def _split_name(name: str) -> DottedName:
    return tuple(name[:MAX_PATH_BYTES].split("."))[:MAX_DEPTH]
