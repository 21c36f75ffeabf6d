"""What a Python file seems to need, found without running it."""

import ast
import warnings
from pathlib import Path, PurePosixPath

from referee.bots.packages.contents import MAX_DEPTH, MAX_PATH_BYTES, MIB

_MAX_SCANNED_BYTES = 2 * MIB


def mentions(source: Path, package: tuple[str, ...]) -> tuple[set[tuple[str, ...]], set[PurePosixPath]]:
    """The dotted names that it imports, but for the SDK's, and its strings that could be paths beside it."""
    if not source.is_file() or source.stat().st_size > _MAX_SCANNED_BYTES:
        return set(), set()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set(), set()  # Python says what is wrong when the bot starts
    modules: list[tuple[str, ...]] = []
    paths = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [_parts(alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package):
            start = package[: len(package) + 1 - node.level] if node.level else ()
            start += _parts(node.module) if node.module else ()
            modules += [(*start, alias.name) for alias in node.names]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            paths.append(PurePosixPath(node.value[:MAX_PATH_BYTES]))
    return (
        {module for module in modules if module[0] != "pitspit_sdk"},
        {path for path in paths if not path.is_absolute() and ".." not in path.parts},
    )


def _parts(dotted: str) -> tuple[str, ...]:
    return tuple(dotted[:MAX_PATH_BYTES].split("."))[:MAX_DEPTH]
