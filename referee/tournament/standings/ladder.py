"""A ladder's standings.

- ladder_totals.py says which games count, and keeps running totals of them.
- ladder_figures.py works out the scores, ratings and ranks from those totals.

A results folder stores both, so it never has to go through all its games. `recompute_standings` does go
through them, for `verify` and for a reader who has only public/. The two ways give the same standings.
"""

from collections.abc import Mapping, Sequence

from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.record.plan import LegPlan
from referee.tournament.standings.ladder_figures import LadderFigures, compute_figures, pairs_of
from referee.tournament.standings.ladder_totals import PlayedDeal, add_up, deals_of
from referee.tournament.standings.played_games import GamesInMemory, PlayedGames
from referee.tournament.standings.standings import Standings


def ladder_standings(
    record: EventRecord,
    figures: LadderFigures,
    games: PlayedGames,
    uncounted: Mapping[int, Uncounted],
    left_out: Sequence[tuple[str, str]],
) -> Standings:
    """Put a ladder's figures together with its record and its games."""
    return Standings(
        record=record,
        method=2,
        summaries=games,
        uncounted=uncounted,
        rows=list(figures.rows),
        head_to_head=figures.head_to_head,
        is_even=False,
        deals_to_settle=None,
        playoff=figures.playoff,
        opponents=frozenset(entry.name for entry in record.known.values() if entry.opponent),
        clear_leads=frozenset(figures.clear_leads),
        left_out=[(bot, reason) for bot, reason in left_out if bot not in record.known],
        gaps={},
        comparison=None,
        ladder=figures,
    )


def recompute_standings(
    record: EventRecord,
    matches: Sequence[LegPlan],
    summaries: Mapping[int, GameSummary],
    left_out: Sequence[tuple[str, str]] = (),
) -> Standings:
    """Work out a ladder's standings from the games of its fixed legs, and from those of these matches."""
    deals: list[PlayedDeal] = []
    plans = [leg.plan for leg in record.legs] + list(matches)
    for plan in sorted(plans, key=lambda plan: plan.first_game):
        played = [summaries[game] for game in plan.numbers if game in summaries]
        deals.extend(deals_of(record, plan, played))
    totals, ranks_by_leg = add_up(record, deals)
    totals.counts["matches"] = len(matches)

    deals_by_game = {}
    uncounted = {}
    for deal, played_games in deals:
        reason = deal.why_uncounted(record)
        for summary in played_games:
            deals_by_game[summary.game] = deal
            if reason is not None:
                uncounted[summary.game] = reason
    games = GamesInMemory([summaries[game] for game in deals_by_game], deals_by_game)
    figures = compute_figures(record, totals, pairs_of(totals), ranks_by_leg, games)
    return ladder_standings(record, figures, games, uncounted, left_out)
