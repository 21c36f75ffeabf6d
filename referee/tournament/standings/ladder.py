"""A ladder's standings. Its tables are uneven, so it goes by rating where an event goes by score."""

from collections.abc import Sequence
from dataclasses import replace

from referee.tournament.standings.standings import Standing, Standings, tally


def by_rating(standings: Standings) -> Standings:
    record, ranks = standings.record, _ranks(standings.rows)
    before = (
        _ranks(tally(record.as_of(record.legs[-2].links), standings.summaries).rows)
        if record.legs[1:]
        else {}
    )
    next_by_score = dict(zip((row.bot for row in standings.rows), standings.rows[1:], strict=False))
    ordered = sorted(standings.rows, key=lambda row: ranks.get(row.bot, len(ranks) + 1))
    rows = [
        replace(
            row,
            rank=(rank := ranks.get(row.bot, len(ranks) + 1)),
            previous_rank=before.get(row.bot),
            best_rank=min(row.best_rank, rank),
            worst_rank=max(row.worst_rank, rank),
            clear_of_next=(following is next_by_score.get(row.bot) and row.clear_of_next)
            if following
            else None,
        )
        for row, following in zip(ordered, [*ordered[1:], None], strict=False)
    ]
    return replace(standings, rows=rows)


def _ranks(rows: Sequence[Standing]) -> dict[str, int]:
    played = [row for row in rows if row.games]
    return {row.bot: 1 + sum(other.rating > row.rating for other in played) for row in played}
