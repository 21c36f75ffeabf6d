"""The `Contest`, which holds a contest's settings and paths, and the error for a request that it refuses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import RunConfig
from referee.common.errors import InputError
from referee.games.settings.values import Settings
from referee.hosting.database import ContestDatabase
from referee.service.contest_settings import ContestTerms
from referee.service.request import RunOptions
from referee.tournament.record import layout

EventKind = Literal["final", "ladder"]
_EVENT_KINDS: tuple[EventKind, ...] = ("final", "ladder")


class Refusal(InputError):
    """A request that the contest refuses, with an HTTP status and a message for the visitor."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class ContestEvent:
    """The ladder or the final of one game."""

    kind: EventKind
    game: str

    @property
    def name(self) -> str:
        """The name of its results folder, which is also in its pages' addresses, such as "ladder-spit"."""
        return f"{self.kind}-{self.game}"

    @property
    def title(self) -> str:
        """Its name in a sentence, such as "Spit ladder"."""
        return f"{self.game.title()} {self.kind}"


@dataclass(frozen=True)
class Contest:
    """Everything about a contest that stays the same while `host` runs. Each process has a copy."""

    folder: Path
    database: ContestDatabase
    name: str
    terms: ContestTerms
    """The file's [contest] table at the start. The deadline can change, so use `stored_deadline` for that."""
    settings: Mapping[str, Settings]
    """The settings for each of the contest's games, by the game's name."""
    final_deals: int | None
    """How many deals each table plays in the final, or None for the default."""
    run_options: RunOptions
    hidden_paths: tuple[str, ...]
    """The paths that bots must not be able to read."""
    opponents: Sequence[Entry] = ()
    """The organiser's own bots, which every entrant meets and which win no place."""

    @property
    def store(self) -> Path:
        """The folder that holds the bots' packages and kept builds."""
        return self.database.private / layout.BOTS

    @property
    def scratch(self) -> Path:
        """The folder for temporary files. It is emptied whenever `host` starts."""
        return self.database.private / "scratch"

    @property
    def opponent_names(self) -> list[str]:
        """The names of the organiser's opponents."""
        return [entry.name for entry in self.opponents]

    def opponents_in(self, game: str) -> list[Entry]:
        """Return the organiser's opponents that play this game."""
        return [entry for entry in self.opponents if game in entry.games]

    def events(self, *kinds: EventKind) -> list[ContestEvent]:
        """Return the events of these kinds, begun or not. With no kinds, return the finals and ladders."""
        events = []
        for kind in kinds or _EVENT_KINDS:
            events += [ContestEvent(kind, game) for game in self.settings]
        return events

    def begun_events(self, *kinds: EventKind) -> list[ContestEvent]:
        """Return the events of these kinds that have begun. With no kinds, return all that have begun."""
        return [event for event in self.events(*kinds) if self.has_begun(event)]

    def has_begun(self, event: ContestEvent) -> bool:
        """Return whether the event's results folder has been created."""
        return self.folder_of(event).exists()

    def folder_of(self, event: ContestEvent) -> Path:
        """Return the path of the event's results folder."""
        return self.folder / event.name

    def run_config(self, game: str) -> RunConfig:
        """Return how bots are run in this game. A contest always uses the sandbox."""
        return RunConfig(self.settings[game], sandbox=True, hidden=self.hidden_paths, store=self.store)
