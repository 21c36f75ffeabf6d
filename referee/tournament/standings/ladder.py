"""A ladder's standings. Its bots do not all meet equally often, so it ranks them by rating, not by score."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from referee.tournament.standings.scoreboard import rank_among
from referee.tournament.standings.standings import Standing, Standings, compute_standings


def rank_by_rating(standings: Standings) -> Standings:
    """Return these standings with their rows ranked by rating. Bots with no games come last."""
    ranks = _rating_ranks(standings.rows)
    last_rank = len(ranks) + 1
    previous_ranks = _previous_rating_ranks(standings)
    ordered = sorted(standings.rows, key=lambda row: ranks.get(row.bot, last_rank))
    next_by_score = {row.bot: next_row.bot for row, next_row in pairwise(standings.rows)}
    next_by_rating = {row.bot: next_row.bot for row, next_row in pairwise(ordered)}
    rows = []
    for row in ordered:
        rank = ranks.get(row.bot, last_rank)
        if row.bot not in next_by_rating:
            clear_of_next = None
        elif next_by_rating[row.bot] == next_by_score.get(row.bot):
            clear_of_next = row.clear_of_next
        else:
            clear_of_next = False  # The row's answer is about another bot than the one that now follows it.
        ranked_row = replace(
            row,
            rank=rank,
            previous_rank=previous_ranks.get(row.bot),
            best_rank=min(row.best_rank, rank),
            worst_rank=max(row.worst_rank, rank),
            clear_of_next=clear_of_next,
        )
        rows.append(ranked_row)
    return replace(standings, rows=rows)


def _previous_rating_ranks(standings: Standings) -> dict[str, int]:
    """Return the ranks by rating as they were before the last leg."""
    record = standings.record
    if len(record.legs) < 2:
        return {}
    before = record.as_of(record.legs[-2].chain_length_at_end)
    return _rating_ranks(compute_standings(before, standings.summaries).rows)


def _rating_ranks(rows: Sequence[Standing]) -> dict[str, int]:
    """Return the rank by rating of each bot that has games."""
    ratings = {row.bot: row.rating for row in rows if row.games}
    return {bot: rank_among(rating, ratings.values()) for bot, rating in ratings.items()}
