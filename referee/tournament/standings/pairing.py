"""A trial's games in sets: those in which each candidate had the same cards in the same seat."""

from collections import defaultdict
from collections.abc import Iterable

from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.plan import LegPlan

Like = dict[str, tuple[int, SeatSummary]]
"""By candidate, its game and how it did there."""


def like_games(plan: LegPlan, games: Iterable[GameSummary]) -> dict[tuple[int, int], Like]:
    """By deal and rotation. Where the two candidates meet, a set is one game."""
    candidates, sets = set(plan.candidates), defaultdict[tuple[int, int], Like](dict)
    for game in games:
        for seat in game.seats:
            if seat.bot in candidates:
                sets[plan.cards_of(game.game), game.game % plan.seats][seat.bot] = game.game, seat
    return sets


def twin_of(plan: LegPlan, game: int) -> int | None:
    """In a comparison, the game in which the other bot had these cards in this seat."""
    if plan.trial is None or plan.trial.comparison is None:
        return None
    (table, at, rotation), tables = plan.locate(game), len(plan.tables)
    if tables == 1:
        return plan.game_at(table, at, 1 - rotation)
    return plan.game_at((table + plan.trial.lineups) % tables, at, rotation)
