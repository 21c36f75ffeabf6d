"""The settings, their limits and their keys."""

import re
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.options import Options, between
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.rulings.records import ResourceLimits

if TYPE_CHECKING:
    from referee.games.guide import Guide

MAX_READ_ONLY_PATHS = 64
MAX_BUILD_HOSTS = 64
MAX_JOBS = 1024
_HOST = re.compile(r"[A-Za-z0-9.-]{1,253}(:[0-9]{1,5})?")


@dataclass(frozen=True, kw_only=True)
class BuildOptions(Options):
    """The `build.` settings: what the build of one bot may use."""

    timeout_s: int = between(1, 86_400, default=900)
    memory_mb: int = between(16, 1_048_576, default=8192)
    disk_mb: int = between(1, 1_048_576, default=8192)
    processes: int = between(1, 4096, default=1024)
    network: Literal["open", "registries", "none"] = "open"
    hosts: tuple[str, ...] = field(default=(), metadata={"expected": "a list of host names"})

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.hosts) > MAX_BUILD_HOSTS or not all(map(_HOST.fullmatch, self.hosts)):
            raise ValueError(f"hosts may list {MAX_BUILD_HOSTS} at most, each as NAME or NAME:PORT")


@dataclass(frozen=True, kw_only=True)
class SandboxOptions(Options):
    """The `sandbox.` settings: which other paths a bot may read."""

    read_only: tuple[str, ...] = field(default=(), metadata={"expected": "a list of paths"})

    def __post_init__(self) -> None:
        if len(self.read_only) > MAX_READ_ONLY_PATHS:
            raise ValueError(f"read_only may list {MAX_READ_ONLY_PATHS} paths at most")
        if any("\0" in path for path in self.read_only):
            raise ValueError("no path in read_only may hold a null character")


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions(Options):
    """The `schedule.` settings: how the tables of an event are chosen."""

    tables: Literal["auto", "all", "balanced"] = "auto"


# The groups of settings that are the same in every game.
_SHARED_GROUPS: dict[str, type[Options]] = {
    "time": TimeLimits,
    "limits": ResourceLimits,
    "build": BuildOptions,
    "sandbox": SandboxOptions,
    "schedule": ScheduleOptions,
}


@dataclass(frozen=True)
class Settings:
    """All the settings for one game, in their groups."""

    game: str
    rules: Any
    time: TimeLimits
    limits: ResourceLimits
    build: BuildOptions
    sandbox: SandboxOptions
    schedule: ScheduleOptions

    def by_key(self) -> dict[str, Any]:
        """Return the value of every setting, by its key."""
        values = {}
        for key, (group, name) in setting_keys(self.game).items():
            options = getattr(self, group)
            values[key] = getattr(options, name)
        return values

    def without_thinking(self) -> "Settings":
        """Return these settings, changed so that thinking time has no effect on the game.

        This is for a game in which a seat has no clock: a pause at a breakpoint must not lose a race.
        """
        return replace(self, rules=_guide(self.game).without_thinking(self.rules))


def _guide(game: str) -> "Guide":
    from referee.games.catalog import GUIDES  # This is slow to import, and a worker does not need it.

    return GUIDES[game]


def setting_groups(game: str) -> dict[str, type[Options]]:
    """Return the class of each of a game's groups of settings, by the group's name."""
    return {"rules": GAMES[game].rules_type, **_SHARED_GROUPS}


def setting_keys(game: str) -> dict[str, tuple[str, str]]:
    """Return each of a game's keys, with the group and the field that it sets.

    Most keys start with the group's name. A few start with the game's name instead, such as spit.free_ms.
    """
    keys = {}
    for group, group_type in setting_groups(game).items():
        for option in fields(group_type):
            prefix = game if option.name in _guide(game).own_settings else group
            keys[f"{prefix}.{option.name}"] = (group, option.name)
    return keys


def all_keys() -> list[str]:
    """Return the keys of all games' settings, each one once."""
    keys: dict[str, tuple[str, str]] = {}
    for game in GAMES:
        keys.update(setting_keys(game))
    return list(keys)
