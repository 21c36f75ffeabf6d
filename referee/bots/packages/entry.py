"""A bot as an event knows it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path


class EntryKind(StrEnum):
    BUILTIN = auto()
    FILE = auto()
    FOLDER = auto()
    ZIP = auto()
    EXTERNAL = auto()
    HUMAN = auto()
    INSTANCE = auto()
    """A `Bot` object that a Python program passed in."""


GUEST_KINDS = (EntryKind.EXTERNAL, EntryKind.HUMAN, EntryKind.INSTANCE)


@dataclass(frozen=True)
class Entry:
    name: str
    """Unique in its list, printable, at most 64 characters, not safe as a file name."""
    author: str
    kind: EntryKind
    sha256: str
    """Of its package's bytes; empty for a guest."""
    games: tuple[str, ...]
    house: bool = False
    params: Mapping[str, str] = field(default_factory=dict, hash=False)
    opponent: bool = field(default=False, compare=False)
    """Whether it is one of the organiser's own opponents. Marking a bot so does not make it a new version."""

    @property
    def is_guest(self) -> bool:
        """A guest has no files. It plays in the caller's process, and cannot be made to forget a deal."""
        return self.kind in GUEST_KINDS


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str
    output: str = ""


def package_path(store: Path, entry: Entry) -> Path:
    return store / f"{entry.sha256}.zip"


def kept_build_of(package: Path) -> Path:
    """Where there is one in a store, it plays, and the package is not built."""
    return package.with_suffix(".built.tar.gz")
