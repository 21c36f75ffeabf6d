"""Under what conditions bots are run, and where their files and logs lie."""

from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.names import plain_name
from referee.bots.runtime.sandbox import Confinement
from referee.games.settings.values import Settings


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

    def trusts(self, entry: Entry) -> bool:
        """Whether this entry, if it is a Python script, may play inside the referee."""
        return self.in_process and entry.kind != EntryKind.ZIP


@dataclass(frozen=True)
class Stage:
    conditions: Conditions
    store: Path
    """The folder of the entries' packages."""
    logs: Path
    keeps_builds: bool = False
    """Whether each build is added to the store, to be the one that plays from then on."""


def log_path(logs: Path, bot: str, batch: str) -> Path:
    return logs / plain_name(bot) / f"{batch}.log"
