"""The longest time that a contest's final can take, and the changes that would fit it into a night."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.settings.values import MAX_JOBS, Settings
from referee.hosting.final_size import FinalSize, final_size
from referee.service.contest_settings import ContestTerms
from referee.service.durations import BotTimes, leg_seconds
from referee.service.tournament_file import TournamentFile

NIGHT_HOURS = 10
NIGHT_SECONDS = NIGHT_HOURS * 3600
_MAX_MOVE_MS = 3_600_000
# If less than this is left for a move, other settings are lowered too.
_USEFUL_MOVE_MS = 20
# The settings to lower, in the order in which they are tried. Those that harm a contest least come first.
_REDUCTIONS = (
    ("time.ready_ms", 1000),
    ("time.bank_ms", 500),
    ("time.start_ms", 5000),
    ("contest.playoff_deals", 40),
    *(("deals", deals) for deals in (48, 24, 12, 8, 4)),
    ("time.ready_ms", 200),
    ("time.bank_ms", 100),
    ("time.start_ms", 2000),
    ("deals", 2),
    ("deals", 1),
)


@dataclass(frozen=True)
class Changes:
    """A number of cores and some lower settings, which together fit a final into a night."""

    cores: int
    settings: dict[str, int]
    """The new values, by their keys in the contest's file. It is empty if nothing has to change."""


@dataclass(frozen=True)
class FinalForecast:
    """The finals of one or more games, which are played one after the other.

    Its methods raise InputError if a final would have too many tables or games.
    """

    games: Sequence[Settings]
    terms: ContestTerms
    deals: int | None
    limits: TimeLimits
    """The limits to use in place of those in `games`. All games have the same limits."""
    entrants: int

    @classmethod
    def from_files(cls, files: Sequence[TournamentFile], entrants: int) -> Self:
        """Return the forecast for a contest. `files` is its file, read once for each game."""
        first = files[0]
        return cls(
            [file.settings for file in files], first.contest, first.deals, first.settings.time, entrants
        )

    def by_game(self) -> dict[str, Self]:
        """Return a forecast for each game alone."""
        return {settings.game: replace(self, games=[settings]) for settings in self.games}

    def sizes(self) -> list[FinalSize]:
        """Return the size of each game's final."""
        return [final_size(settings, self.terms, self.deals, self.entrants) for settings in self.games]

    def longest_seconds(self, cores: int) -> float:
        """Return the duration on this many cores, if every bot uses all its time."""
        times = BotTimes.at_limits(self.limits)
        seconds = 0.0
        for settings, size in zip(self.games, self.sizes(), strict=True):
            seconds += leg_seconds(settings, size.round_robin, times, cores)
            seconds += leg_seconds(settings, size.playoff, times, cores)
        return seconds

    def fits_night(self, cores: int) -> bool:
        """Return whether the longest duration on this many cores is at most a night."""
        return self.longest_seconds(cores) <= NIGHT_SECONDS

    def cores_to_fit(self) -> int | None:
        """Return the fewest cores on which it fits into a night, or None if --jobs cannot be that high."""
        choices = range(1, MAX_JOBS + 1)
        index = bisect_left(choices, True, key=self.fits_night)
        return choices[index] if index < len(choices) else None

    def move_ms_to_fit(self, cores: int) -> int | None:
        """Return the highest time.move_ms with which it fits into a night, or None if there is none."""

        def is_too_long(move_ms: int) -> bool:
            return not self._with_setting("time.move_ms", move_ms).fits_night(cores)

        choices = range(1, _MAX_MOVE_MS + 1)
        index = bisect_left(choices, True, key=is_too_long)
        return choices[index - 1] if index > 0 else None

    def changes_to_fit(self, cores: int) -> Changes | None:
        """Return changes that fit it into a night, or None if none are found.

        The cores are doubled only if lower settings are not enough.
        """
        while cores <= MAX_JOBS:
            settings = self._settings_to_fit(cores)
            if settings is not None:
                return Changes(cores, settings)
            cores *= 2
        return None

    def _settings_to_fit(self, cores: int) -> dict[str, int] | None:
        """Lower one setting after another, until a useful time is left for a move. Return None if none is."""
        settings = {}
        reduced = self
        reductions = list(_REDUCTIONS)
        useful_move_ms = min(_USEFUL_MOVE_MS, self.limits.move_ms)
        while True:
            move_ms = reduced.move_ms_to_fit(cores)
            if move_ms is not None and move_ms >= useful_move_ms:
                break
            if not reductions:
                return None
            key, value = reductions.pop(0)
            candidate = reduced._with_setting(key, value)
            if candidate.longest_seconds(cores=1) < reduced.longest_seconds(cores=1):
                reduced = candidate
                settings[key] = value
        if move_ms < self.limits.move_ms:
            settings["time.move_ms"] = move_ms
        return settings

    def _with_setting(self, key: str, value: int) -> Self:
        """Return a copy in which one key of the contest's file has this value."""
        table, _, name = key.rpartition(".")
        if table == "time":
            return replace(self, limits=replace(self.limits, **{name: value}))
        if table == "contest":
            return replace(self, terms=self.terms.model_copy(update={name: value}))
        return replace(self, deals=value)
