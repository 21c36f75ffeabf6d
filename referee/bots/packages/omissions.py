"""Notes on what a bot's author may expect to be packed or installed, and is not."""

import re
from contextlib import suppress
from pathlib import Path

from referee.bots.packages.contents import REQUIREMENTS, shown
from referee.bots.packages.manifest import MANIFEST, Manifest
from referee.bots.packages.packing import NOT_IMPORTED, STANDARD_NAME, Packed
from referee.bots.packages.unpacking import read_sizes, read_start
from referee.common.errors import InputError
from referee.common.text import counted
from referee.common.text_input import MAX_TOML_BYTES, parse_toml

_PYPROJECT = "pyproject.toml"
_LISTS_PACKAGES = re.compile(r"pyproject\.toml|Pipfile|environment\.ya?ml|[Rr]equirements?(\.txt){0,2}")
_REMEDIES = {
    NOT_IMPORTED: f"If the bot needs more, give it a folder with a {MANIFEST}, and name that folder.",
    STANDARD_NAME: "If the bot means its own module, rename that.",
}


def unpacked_neighbours(name: str, packed: Packed) -> list[str]:
    notes = []
    for reason, remedy in _REMEDIES.items():
        if paths := [path for path, why in packed.left_out.items() if why == reason]:
            notes.append(f"{name} is packed without {some_of(paths)}: {reason}. {remedy}")
    return notes


def uninstalled_packages(name: str, package: Path, manifest: Manifest) -> list[str]:
    """Only a note: a project's list often has what only its training needs, and the bot plays without."""
    if manifest.build is not None or not re.search(r"\bpython|\.py\b", str(manifest.run)):
        return []
    files = read_sizes(package)
    if REQUIREMENTS in map(str.lower, files):
        return []
    return [
        f"What {name} lists in {file} is not installed. List what it needs in {REQUIREMENTS}."
        for file in filter(_LISTS_PACKAGES.fullmatch, files)
        if file != _PYPROJECT or _has_dependencies(read_start(package, file, MAX_TOML_BYTES))
    ]


def some_of(names: list[str]) -> str:
    more = f" and {counted(len(names) - 10, 'other')}" if len(names) > 10 else ""
    return ", ".join(map(shown, names[:10])) + more


def _has_dependencies(pyproject: bytes) -> bool:
    with suppress(InputError, AttributeError):  # any value may stand where a table belongs
        table = parse_toml(pyproject, _PYPROJECT)
        homes = table.get("project", {}), table.get("tool", {}).get("poetry", {})
        return any(home.get("dependencies") for home in homes)
    return False
