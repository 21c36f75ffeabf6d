"""Choosing the game that the front page offers to watch.

Only the latest games are looked at, so the cost does not grow with a ladder's history. A choice is kept for
a while, so that the page does not change under the reader.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Turn
from referee.common.errors import Error, InputError
from referee.games.replay.summary import GameSummary
from referee.hosting.contest import ContestEvent
from referee.hosting.routes.contest_view import ContestView, event_links
from referee.reports.pages.report import Report
from referee.reports.replays.loading import history_of, open_replay
from referee.reports.server.results_watcher import Snapshot

RECENT_GAMES = 200
KEEP_S = 60
_TURNS_TO_DRAW = 60
_EXAMPLE_SEED = "example"


@dataclass(frozen=True)
class FeaturedGame:
    """A game that is worth watching."""

    event: ContestEvent
    summary: GameSummary
    address: str
    turns: list[Turn]
    """Its first questions. The page draws one of them."""


@dataclass(frozen=True)
class _Choice:
    game: FeaturedGame | None
    results_version: str
    chosen_at: float


class FeaturedGames:
    """Keeps one featured game for each event. Any thread may use it."""

    def __init__(self, view: ContestView, clock: Callable[[], float] = time.monotonic) -> None:
        self._view = view
        self._clock = clock
        self._lock = threading.Lock()
        self._choices: dict[ContestEvent, _Choice] = {}

    def latest(self, game: str) -> FeaturedGame | None:
        """Return a good game of the final, or else of the ladder. Return None if neither has one."""
        for event in self._view.contest.begun_events():
            if event.game != game:
                continue
            # The front page must still open if the games cannot be read.
            with self._lock, suppress(Error, OSError):
                featured = self._featured_in(event)
                if featured is not None:
                    return featured
        return None

    def _featured_in(self, event: ContestEvent) -> FeaturedGame | None:
        snapshot = self._view.snapshot(event)
        choice = self._choices.get(event)
        if choice is None or self._is_outdated(choice, snapshot):
            choice = _Choice(_load_best_game(event, snapshot), snapshot.version, self._clock())
            self._choices[event] = choice
        return choice.game

    def _is_outdated(self, choice: _Choice, snapshot: Snapshot) -> bool:
        if choice.results_version == snapshot.version:
            return False
        if choice.game is None or self._clock() >= choice.chosen_at + KEEP_S:
            return True
        return not _is_in_force(choice.game.summary, snapshot.report)


def best_recent_game(report: Report) -> GameSummary | None:
    """Return the best of an event's latest games that count and have no fault, or None.

    A game with more entrants is better, then one between better bots, then a closer one, then a later one.
    """
    places = {row.bot: place for place, row in report.placed}
    entrants = {row.bot for row in report.standings.entrants()}

    def order(game: GameSummary) -> tuple[int, int, float, int]:
        entrant_count = sum(seat.bot in entrants for seat in game.seats)
        place_total = sum(places.get(seat.bot, len(places)) for seat in game.seats)
        best, second, *_ = sorted((seat.score for seat in game.seats), reverse=True)
        return -entrant_count, place_total, best - second, -game.game

    recent = report.standings.summaries[-RECENT_GAMES:]
    for game in sorted(recent, key=order):
        if not game.faults and _is_in_force(game, report):
            return game
    return None


@cache
def example_turns(game: str) -> list[Turn]:
    """Return the first questions of a made-up game, to draw while no game has been played."""
    machine = GAMES[game].new(_EXAMPLE_SEED)
    turns: list[Turn] = []
    while machine.asking and len(turns) < _TURNS_TO_DRAW:
        seat = machine.asking[0]
        turns.append(machine.turn(seat))
        legal = machine.legal(seat)
        machine.answer(seat, legal[len(legal) // 2])  # The first moves are the dullest.
    return turns


def _is_in_force(game: GameSummary, report: Report) -> bool:
    """Return whether a game counts, in the standings or in a playoff, and has no disqualified bot."""
    standings = report.standings
    if any(seat.bot in standings.record.disqualified for seat in game.seats):
        return False
    return standings.uncounted.get(game.game) in (None, "playoff")


def _load_best_game(event: ContestEvent, snapshot: Snapshot) -> FeaturedGame | None:
    """Choose a game, and read its first questions. Return None if there is no game, or no replay."""
    summary = best_recent_game(snapshot.report)
    if summary is None:
        return None
    try:
        with open_replay(snapshot.reading.replay_path(summary.game)) as replay:
            turns = [move.turn for move in history_of(replay).moves[:_TURNS_TO_DRAW]]
    except (InputError, OSError):
        return None
    return FeaturedGame(event, summary, event_links(event).game(summary.game) or "", turns)
