"""The settings, their limits and their keys."""

import re
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.options import Options, between
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.catalog import GUIDES
from referee.games.rulings.records import ResourceLimits

MAX_READ_ONLY_PATHS = 64
MAX_BUILD_HOSTS = 64
MAX_JOBS = 1024
_HOST = re.compile(r"[A-Za-z0-9.-]{1,253}(:[0-9]{1,5})?")


@dataclass(frozen=True, kw_only=True)
class BuildOptions(Options):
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
    read_only: tuple[str, ...] = field(default=(), metadata={"expected": "a list of paths"})

    def __post_init__(self) -> None:
        if len(self.read_only) > MAX_READ_ONLY_PATHS:
            raise ValueError(f"read_only may list {MAX_READ_ONLY_PATHS} paths at most")
        if any("\0" in path for path in self.read_only):
            raise ValueError("no path in read_only may hold a null character")


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions(Options):
    tables: Literal["auto", "all", "balanced"] = "auto"


_SHARED: dict[str, type[Options]] = {
    "time": TimeLimits,
    "limits": ResourceLimits,
    "build": BuildOptions,
    "sandbox": SandboxOptions,
    "schedule": ScheduleOptions,
}


@dataclass(frozen=True)
class Settings:
    game: str
    rules: Any
    time: TimeLimits
    limits: ResourceLimits
    build: BuildOptions
    sandbox: SandboxOptions
    schedule: ScheduleOptions

    def by_key(self) -> dict[str, Any]:
        return {
            key: getattr(getattr(self, group), name) for key, (group, name) in setting_keys(self.game).items()
        }

    def without_thinking(self) -> "Settings":
        """For a game in which someone has no clock: a pause at a breakpoint must not lose a race."""
        return replace(self, rules=GUIDES[self.game].without_thinking(self.rules))


def setting_groups(game: str) -> dict[str, type[Options]]:
    return {"rules": GAMES[game].rules_type, **_SHARED}


def setting_keys(game: str) -> dict[str, tuple[str, str]]:
    """Each of a game's keys, with the group and the field that it sets."""
    return {
        f"{game if option.name in GUIDES[game].own_settings else group}.{option.name}": (group, option.name)
        for group, kind in setting_groups(game).items()
        for option in fields(kind)
    }


def all_keys() -> list[str]:
    return list(dict.fromkeys(key for game in GAMES for key in setting_keys(game)))
