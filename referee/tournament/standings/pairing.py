"""Matching up a trial's games: those in which each candidate had the same cards in the same seat."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.plan import LegPlan


class CandidateResult(NamedTuple):
    """The number of a game, and how a candidate did in it."""

    game: int
    seat: SeatSummary


def matching_games(
    plan: LegPlan, games: Iterable[GameSummary]
) -> dict[tuple[int, int], dict[str, CandidateResult]]:
    """Group the candidates' results by cards and rotation, and then by candidate.

    If the two candidates play each other, both results of a group come from one game.
    """
    candidates = set(plan.candidates)
    groups: dict[tuple[int, int], dict[str, CandidateResult]] = defaultdict(dict)
    for summary in games:
        cards = plan.cards_id(summary.game)
        rotation = summary.game % plan.seats
        for seat in summary.seats:
            if seat.bot in candidates:
                groups[cards, rotation][seat.bot] = CandidateResult(summary.game, seat)
    return groups


def paired_game(plan: LegPlan, game: int) -> int | None:
    """Return the game in which the other candidate had these cards in this seat.

    Return None if the event is not a comparison.
    """
    if plan.trial is None or plan.trial.comparison is None:
        return None
    table, slot_index, rotation = plan.locate(game)
    if len(plan.tables) == 1:
        return plan.game_number(table, slot_index, 1 - rotation)
    other_table = (table + plan.trial.lineups) % len(plan.tables)
    return plan.game_number(other_table, slot_index, rotation)
