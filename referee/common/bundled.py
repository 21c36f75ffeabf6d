"""Finding the files that ship with the referee: sample_bots/, proto/ and docs/."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled_path(relative: str) -> Path:
    """Return the path of a file or folder of the repository, in a checkout or in an installed wheel."""
    wheel_folder = _PACKAGE / "_bundled"
    if wheel_folder.is_dir():
        return wheel_folder / relative
    return _PACKAGE.parent / relative
