"""A contest's terms, and where its things lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import RunConfig
from referee.games.settings.values import Settings
from referee.hosting.database import ContestDatabase
from referee.service.contest_settings import ContestTerms
from referee.service.request import RunOptions
from referee.tournament.record import layout

Kind = Literal["final", "ladder"]
KINDS: tuple[Kind, ...] = ("final", "ladder")


@dataclass(frozen=True)
class ContestEvent:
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
    database: ContestDatabase
    name: str
    terms: ContestTerms
    """As they were at the start. The deadline can change since, so take it from `stored_deadline`."""
    settings: Mapping[str, Settings]
    """By game."""
    deals: int | None
    """A table, in the final."""
    run_options: RunOptions
    hidden: tuple[str, ...]
    opponents: Sequence[Entry] = ()
    """The organiser's own bots."""

    @property
    def store(self) -> Path:
        return self.database.private / layout.BOTS

    @property
    def opponent_names(self) -> list[str]:
        return [entry.name for entry in self.opponents]

    def opponents_in(self, game: str) -> list[Entry]:
        return [entry for entry in self.opponents if game in entry.games]

    def events(self, *kinds: Kind) -> list[ContestEvent]:
        return [ContestEvent(kind, game) for kind in kinds or KINDS for game in self.settings]

    def folder_of(self, event: ContestEvent) -> Path:
        return self.folder / event.name

    def config(self, game: str) -> RunConfig:
        return RunConfig(self.settings[game], sandbox=True, hidden=self.hidden, store=self.store)

    def begun_finals(self) -> list[ContestEvent]:
        return [final for final in self.events("final") if self.folder_of(final).exists()]
