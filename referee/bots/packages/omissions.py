"""Notes to a bot's author about files that are not packed, and libraries that are not installed."""

import re
from contextlib import suppress
from pathlib import Path

from referee.bots.packages.contents import REQUIREMENTS, printable_short
from referee.bots.packages.manifest import MANIFEST, Manifest
from referee.bots.packages.packing import NOT_IMPORTED, STANDARD_NAME, PackingList
from referee.bots.packages.unpacking import read_first_bytes, read_sizes
from referee.common.errors import InputError
from referee.common.text import counted
from referee.common.text_input import MAX_TOML_BYTES, parse_toml

_MAX_NAMES_LISTED = 10
_PYPROJECT = "pyproject.toml"
_DEPENDENCY_FILE = re.compile(r"pyproject\.toml|Pipfile|environment\.ya?ml|[Rr]equirements?(\.txt){0,2}")
_ADVICE_BY_REASON = {
    NOT_IMPORTED: (
        f"If the bot needs more files, put it in a folder with a {MANIFEST}, and use that folder as the bot."
    ),
    STANDARD_NAME: "If the bot should import your own file, rename that file.",
}


def notes_on_files_not_packed(name: str, packed: PackingList) -> list[str]:
    """Return notes about files that a single .py bot mentions, but that were not packed with it."""
    notes = []
    for reason, advice in _ADVICE_BY_REASON.items():
        paths = [path for path in packed.left_out if packed.left_out[path] == reason]
        if paths:
            notes.append(f"{name} is packed without {short_list(paths)}: {reason}. {advice}")
    return notes


def notes_on_libraries_not_installed(name: str, package: Path, manifest: Manifest) -> list[str]:
    """Return notes for a Python bot that lists its libraries in a file which pitspit does not install from.

    This is not an error. Such a file often lists what only training needs, and the bot can play without it.
    """
    if manifest.build is not None or not re.search(r"\bpython|\.py\b", str(manifest.run)):
        return []
    files = read_sizes(package)
    if any(file.lower() == REQUIREMENTS for file in files):
        return []
    notes = []
    for file in filter(_DEPENDENCY_FILE.fullmatch, files):
        if file != _PYPROJECT or _has_dependencies(read_first_bytes(package, file, MAX_TOML_BYTES)):
            notes.append(
                f"What {name} lists in {file} is not installed. List what it needs in {REQUIREMENTS}."
            )
    return notes


def short_list(names: list[str]) -> str:
    """Join the first few names with commas, and say how many others there are."""
    text = ", ".join(printable_short(name) for name in names[:_MAX_NAMES_LISTED])
    if len(names) > _MAX_NAMES_LISTED:
        text += f" and {counted(len(names) - _MAX_NAMES_LISTED, 'other')}"
    return text


def _has_dependencies(pyproject: bytes) -> bool:
    """Return whether the bytes of a pyproject.toml list any dependencies."""
    with suppress(InputError, AttributeError):  # the file may have any value where a table belongs
        table = parse_toml(pyproject, _PYPROJECT)
        project = table.get("project", {})
        poetry = table.get("tool", {}).get("poetry", {})
        return bool(project.get("dependencies") or poetry.get("dependencies"))
    return False
