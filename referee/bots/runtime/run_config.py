"""How bots are run, and where their files and logs are."""

from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.names import plain_name
from referee.bots.runtime.sandbox import SandboxConfig
from referee.games.settings.values import Settings


@dataclass(frozen=True)
class RunConfig:
    """All that is needed to build and run an event's bots. It is worked out once, from the user's request."""

    settings: Settings
    sandbox: bool
    in_process: bool = False
    unclocked: bool = False
    hidden: tuple[str, ...] = ()
    """Paths that no sandbox may show, such as the results folder."""
    store: Path = Path()
    """The folder of the entries' packages."""
    logs: Path = Path()
    """The folder of the bots' logs."""
    keeps_builds: bool = False
    """Whether each build is added to the store, to be the one that plays from then on."""

    @property
    def sandbox_config(self) -> SandboxConfig:
        """The part of this that the sandbox needs."""
        return SandboxConfig(self.sandbox, self.settings.sandbox.read_only, self.hidden)

    def trusts(self, entry: Entry) -> bool:
        """Say whether this entry, if it is a Python script, may play inside the referee."""
        return self.in_process and entry.kind != EntryKind.ZIP


def log_path(logs: Path, bot: str, batch: str) -> Path:
    """Return the path of a bot's log for one batch."""
    return logs / plain_name(bot) / f"{batch}.log"
