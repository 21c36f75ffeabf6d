"""Files that ship with the referee: sample_bots/, proto/ and the rules pages."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(relative: str) -> Path:
    """The file or folder at this path of the repository, in a checkout or in an installed wheel."""
    in_wheel = _PACKAGE / "_bundled"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / relative
