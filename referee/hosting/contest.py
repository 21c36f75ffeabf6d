"""A contest's terms, and where its things lie."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from referee.hosting.desk import Desk
from referee.packages.entry import Entry
from referee.results import layout
from referee.service.contest_terms import ContestTerms
from referee.service.running import Means
from referee.settings.values import Settings
from referee.table.stage import Conditions

Kind = Literal["final", "ladder"]
KINDS: tuple[Kind, ...] = ("final", "ladder")


@dataclass(frozen=True)
class Event:
    kind: Kind
    game: str

    @property
    def name(self) -> str:
        """Of its results folder, and of its pages."""
        return f"{self.kind}-{self.game}"

    @property
    def title(self) -> str:
        return f"{self.game.title()} {self.kind}"


@dataclass(frozen=True)
class Contest:
    folder: Path
    desk: Desk
    name: str
    terms: ContestTerms
    settings: Mapping[str, Settings]
    """By game."""
    deals: int | None
    """A table, in the final."""
    means: Means
    hidden: tuple[str, ...]
    standing: Sequence[Entry] = ()

    @property
    def store(self) -> Path:
        return self.desk.private / layout.BOTS

    @property
    def deadline(self) -> float:
        return self.terms.deadline.timestamp() if self.terms.deadline else math.inf

    def events(self, *kinds: Kind) -> list[Event]:
        return [Event(kind, game) for kind in kinds or KINDS for game in self.settings]

    def folder_of(self, event: Event) -> Path:
        return self.folder / event.name

    def conditions(self, game: str) -> Conditions:
        return Conditions(self.settings[game], sandbox=True, hidden=self.hidden)

    def is_closed(self) -> bool:
        """Whether the deadline has passed, and every upload that met it is at the desk."""
        return bool(self.desk.fact("closed"))
