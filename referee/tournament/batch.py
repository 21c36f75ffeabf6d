"""The unit of work: one table, one rotation of the seats, and a number of deals, on fresh bot processes."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from referee.bots.entries import Entry
from referee.bots.sandbox import Confinement
from referee.replay.record import Place
from referee.tournament.settings import Settings
from referee.tournament.summary import GameSummary


@dataclass(frozen=True)
class Conditions:
    """How an event's bots are run."""

    settings: Settings
    sandbox: bool
    in_process: bool = False
    unclocked: bool = False
    hidden: tuple[str, ...] = ()
    """Paths that no sandbox may show, such as the results folder."""

    @property
    def confinement(self) -> Confinement:
        return Confinement(self.sandbox, self.settings.sandbox.read_only, self.hidden)


@dataclass(frozen=True)
class Fixture:
    """One game to be played."""

    place: Place
    key: bytes
    game_id: int
    seats: tuple[str, ...]
    """Entries' names."""


@dataclass(frozen=True)
class Batch:
    name: str
    commitment: str
    entries: tuple[Entry, ...]
    fixtures: tuple[Fixture, ...]
    forfeits_in_a_row: tuple[int, ...]
    """By entry, before the first fixture."""

    def after(self, game: int, forfeiters: Iterable[str]) -> "Batch":
        """What is left once this game has been played."""
        fixtures = tuple(fixture for fixture in self.fixtures if fixture.place.game != game)
        if self.fixtures[0].place.game != game:
            return replace(self, fixtures=fixtures)
        names = set(forfeiters)
        runs = zip(self.entries, self.forfeits_in_a_row, strict=True)
        streaks = tuple(run + 1 if entry.name in names else 0 for entry, run in runs)
        return replace(self, fixtures=fixtures, forfeits_in_a_row=streaks)


@dataclass(frozen=True)
class Played:
    replay: bytes
    summary: GameSummary
    log_tails: dict[str, str]
    """By name, for the bots that forfeited. For the terminal only."""


def log_path(logs: Path, bot: str, batch: str) -> Path:
    safe = re.sub(r"[^A-Za-z0-9_-]", "_", bot)[:40]
    if safe != bot:
        safe += "." + hashlib.sha256(bot.encode()).hexdigest()[:8]
    return logs / safe / f"{batch}.log"
