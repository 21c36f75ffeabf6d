"""Estimate how long the final will take, from the bots' measured times. The organiser's page shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from referee.common.errors import InputError
from referee.hosting.contest import Contest, ContestEvent
from referee.hosting.final_size import MIN_ENTRANTS, FinalSize, final_size
from referee.service.durations import BotTimes, leg_seconds, rough_duration
from referee.service.forecast import playing_cores
from referee.tournament.standings.standings import Standings

_CORES_FACT = "final_cores"


@dataclass(frozen=True)
class GameEstimate:
    """The estimate for one game's final, if it began now."""

    game: str
    entrants: int
    size: FinalSize
    seconds: float
    """The duration, including a playoff that plays all its deals."""


@dataclass(frozen=True)
class FinalEstimate:
    """The estimates for the finals that have not begun, and whose ladders have measured some bots."""

    games: list[GameEstimate]
    cores: int | None
    """None for a cluster whose size is not known. The durations are then for one core."""
    problems: list[str]
    """A message for each final that would have too many tables or games."""

    @property
    def seconds(self) -> float:
        """The duration of all the finals, which are played one after the other."""
        return sum(game.seconds for game in self.games)

    def duration_text(self, seconds: float) -> str:
        """Return one of this estimate's durations as text."""
        if self.cores is None:
            return f"{max(0.1, seconds / 3600):,.1f} core-hours"
        return rough_duration(seconds)


def store_final_cores(contest: Contest) -> int | None:
    """Store and return how many cores will play the final. That is None for a cluster of unknown size.

    Call this before `supervise`. After that, the server's process sees only some of the machine's cores.
    """
    # The game runner warns of too many jobs when it plays.
    cores = playing_cores(contest.run_options, warn=lambda text: None)
    contest.database.set_fact(_CORES_FACT, cores)
    return cores


def estimate_final(contest: Contest, ladders: Mapping[str, Standings]) -> FinalEstimate:
    """Estimate the final's duration. `ladders` has the standings of each ladder that has begun, by game."""
    cores = contest.database.fact(_CORES_FACT)
    games = []
    problems = []
    for game, standings in ladders.items():
        final = ContestEvent("final", game)
        thinking_ms = _thinking_ms_of_entrants(standings)
        if contest.has_begun(final) or len(thinking_ms) < MIN_ENTRANTS:
            continue
        try:
            games.append(_estimate_game(contest, game, thinking_ms, cores or 1))
        except InputError as error:
            problems.append(f"The {final.title} cannot be played. {error}")
    return FinalEstimate(games, cores, problems)


def _thinking_ms_of_entrants(standings: Standings) -> list[float]:
    """Return each entrant's mean time for a move, best entrant first. It is empty if none has played.

    A bot that has not played yet gets the mean of the others.
    """
    rows = [row for row in standings.rows if not row.house and row.bot not in standings.opponents]
    measured = [row.mean_thinking_ms for row in rows if row.games]
    if not measured:
        return []
    mean_ms = fmean(measured)
    return [row.mean_thinking_ms if row.games else mean_ms for row in rows]


def _estimate_game(contest: Contest, game: str, thinking_ms: list[float], cores: int) -> GameEstimate:
    """Estimate one final, with the ladder's leaders in its playoff. Raises InputError if it is too large."""
    settings = contest.settings[game]
    size = final_size(settings, contest.terms, contest.final_deals, len(thinking_ms))
    seats = size.round_robin.seats
    leaders_ms = thinking_ms[: max(seats, contest.terms.playoff_top)]
    seconds = 0.0
    for leg, bots_ms in ((size.round_robin, thinking_ms), (size.playoff, leaders_ms)):
        # House bots fill any empty seats, and they answer at once.
        mean_ms = sum(bots_ms) / max(seats, len(bots_ms))
        seconds += leg_seconds(settings, leg, BotTimes(ms_per_move=mean_ms), cores)
    return GameEstimate(game, len(thinking_ms), size, seconds)
