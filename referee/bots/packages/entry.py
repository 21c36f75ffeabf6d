"""An entry, which is a bot in an event, and the paths where its files are stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path


class EntryKind(StrEnum):
    """Where an entry came from."""

    BUILTIN = auto()
    FILE = auto()
    """A single .py file."""
    FOLDER = auto()
    ZIP = auto()
    EXTERNAL = auto()
    """A bot that the user starts by hand."""
    HUMAN = auto()
    INSTANCE = auto()
    """A `Bot` object that a Python program passed in."""


GUEST_KINDS = (EntryKind.EXTERNAL, EntryKind.HUMAN, EntryKind.INSTANCE)


@dataclass(frozen=True)
class Entry:
    """A bot in an event."""

    name: str
    """Unique in its roster, printable, and at most 64 characters long. It is not safe as a file name."""
    author: str
    kind: EntryKind
    sha256: str
    """The hash of its package. It is empty for a guest."""
    games: tuple[str, ...]
    house: bool = False
    """Whether it is a house bot, which pitspit adds to fill seats."""
    params: Mapping[str, str] = field(default_factory=dict, hash=False)
    opponent: bool = field(default=False, compare=False)
    """Whether it is one of the organiser's own opponents. Changing this does not make a new version."""
    upload: int = 0
    """In a hosted contest, the number of the upload whose build this is. Otherwise it is 0.

    The same files are a new version if they are built again, because the new build could differ.
    """

    @property
    def is_guest(self) -> bool:
        """Whether the entry has no files.

        A guest plays through the caller's process, and cannot be made to forget a deal.
        """
        return self.kind in GUEST_KINDS


@dataclass(frozen=True)
class LeftOut:
    """A bot that cannot play, for example because it cannot be packed or built."""

    name: str
    reason: str
    output: str = ""
    """The end of what its build printed."""


def package_path(store: Path, entry: Entry) -> Path:
    """Return the path of an entry's package in `store`, which is a folder of packages."""
    return store / f"{entry.sha256}.zip"


def kept_build_path(package: Path) -> Path:
    """Return the path of a package's kept build. If that file exists, it is used instead of a new build."""
    return package.with_suffix(".built.tar.gz")
