"""How bots are run, and where their files and logs are."""

from dataclasses import dataclass
from pathlib import Path

from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.packages.names import path_safe_name
from referee.bots.runtime.sandbox import SandboxConfig
from referee.games.settings.values import Settings


@dataclass(frozen=True)
class RunConfig:
    """Everything that is needed to build and run an event's bots. It comes from the user's request."""

    settings: Settings
    sandbox: bool
    """Whether bots and builds run in the sandbox."""
    in_process: bool = False
    """Whether trusted Python bots are loaded into the worker, and get no process of their own."""
    unclocked: bool = False
    """Whether the time limits are switched off."""
    hidden: tuple[str, ...] = ()
    """Paths that no sandbox may show, such as the results folder."""
    store: Path = Path()
    """The folder of the entries' packages."""
    logs: Path = Path()
    """The folder of the bots' logs."""
    keeps_builds: bool = False
    """Whether each build is saved in the store, so that the same build plays from then on."""

    @property
    def sandbox_config(self) -> SandboxConfig:
        """The part of this configuration that the sandbox needs."""
        return SandboxConfig(
            sandbox=self.sandbox, read_only=self.settings.sandbox.read_only, hidden=self.hidden
        )

    def allows_in_process(self, entry: Entry) -> bool:
        """Return whether this entry, if it is a Python script, may play inside the referee's process."""
        return self.in_process and entry.kind != EntryKind.ZIP


def log_path(logs: Path, bot: str, batch: str) -> Path:
    """Return the path of a bot's log for one batch."""
    return logs / path_safe_name(bot) / f"{batch}.log"
