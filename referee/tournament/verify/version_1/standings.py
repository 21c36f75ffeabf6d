"""The standings that follow from the games, with the keys of standings.json."""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import chain, pairwise, permutations
from typing import Any

from pitspit_sdk.games.catalog import GAMES
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.plan import LegPlan
from referee.tournament.verify.version_1.intervals import interval, told_apart
from referee.tournament.verify.version_1.ratings import ratings


def expected_standings(
    event: LegPlan, summaries: Sequence[GameSummary], disqualified: Set[str]
) -> dict[str, Any]:
    """Work out the keys of standings.json that follow from the games."""
    bots = [entry.name for entry in event.entries if entry.name not in disqualified]
    counting = _games_that_count(event, summaries, disqualified)
    times_above = _times_above(counting)
    rows = _rows(event, bots, counting, times_above)
    return {
        "game": event.settings.game,
        "commitment": event.commitment,
        "games": len(summaries),
        "games_scheduled": event.games,
        "questions": sum(seat.questions for summary in summaries for seat in summary.seats),
        "standings": rows,
        "head_to_head": _head_to_head([row["bot"] for row in rows], times_above),
    }


def _games_that_count(
    event: LegPlan, summaries: Sequence[GameSummary], disqualified: Set[str]
) -> Sequence[GameSummary]:
    """Leave out the games of disqualified bots, unless that would leave some other bot with no game."""
    bots_with_a_table: set[str] = set()
    for table in event.tables:
        names = {event.entries[position].name for position in table}
        if names.isdisjoint(disqualified):
            bots_with_a_table.update(names)
    if len(bots_with_a_table) + len(disqualified) < len(event.entries):
        return summaries
    return [summary for summary in summaries if disqualified.isdisjoint(seat.bot for seat in summary.seats)]


def _times_above(games: Sequence[GameSummary]) -> dict[tuple[str, str], float]:
    """Count how often the first bot of each pair finished above the second. A tie counts as half."""
    times_above: dict[tuple[str, str], float] = defaultdict(float)
    for summary in games:
        for one, other in permutations(summary.seats, 2):
            if one.place == other.place:
                times_above[one.bot, other.bot] += 0.5
            elif one.place < other.place:
                times_above[one.bot, other.bot] += 1
    return times_above


def _rows(
    event: LegPlan,
    bots: Sequence[str],
    games: Sequence[GameSummary],
    times_above: dict[tuple[str, str], float],
) -> list[dict[str, Any]]:
    """Build each bot's row, best first."""
    entries = {entry.name: entry for entry in event.entries}
    top_score = GAMES[event.settings.game].top_score(event.settings.rules)
    by_deal = _results_by_deal(event, games)
    results = {}
    samples = {}
    wins = []
    for bot in bots:
        results[bot] = list(chain.from_iterable(by_deal[bot].values()))
        samples[bot] = {deal: _mean_score(rotations) for deal, rotations in by_deal[bot].items()}
        wins.append([times_above[bot, other] for other in bots])
    scores = {bot: _mean_score(results[bot]) for bot in bots}
    bot_ratings = dict(zip(bots, ratings(wins), strict=True))
    best_first = sorted(bots, key=lambda bot: (-scores[bot], bot))
    clear_of_next = {}
    for bot, next_bot in pairwise(best_first):
        clear_of_next[bot] = told_apart(samples[bot], samples[next_bot], top_score)

    rows = []
    for bot in best_first:
        seats = results[bot]
        score = scores[bot]
        low, high = interval(list(samples[bot].values()), top_score)
        questions = sum(seat.questions for seat in seats)
        thinking_us = sum(seat.thinking_us for seat in seats)
        row = {
            "bot": bot,
            "rank": 1 + sum(other > score for other in scores.values()),
            "games": len(seats),
            "score": score,
            "low": min(low, score),
            "high": max(high, score),
            "clear_of_next": clear_of_next.get(bot),
            "rating": round(bot_ratings[bot], 1) + 0.0,  # Adding 0.0 turns -0.0 into 0.0.
            "strikes": sum(seat.strikes for seat in seats),
            "forfeits": sum(seat.forfeited for seat in seats),
            "mean_thinking_ms": round(thinking_us / max(1, questions)) / 1000,
            "max_thinking_ms": max((seat.slowest_us for seat in seats), default=0) / 1000,
            "house": entries[bot].house,
            "author": entries[bot].author,
            "sha256": entries[bot].sha256,
        }
        rows.append(row)
    return rows


def _results_by_deal(event: LegPlan, games: Sequence[GameSummary]) -> dict[str, dict[int, list[SeatSummary]]]:
    """Group the results, first by bot and then by deal."""
    results: dict[str, dict[int, list[SeatSummary]]] = defaultdict(lambda: defaultdict(list))
    for summary in games:
        for seat in summary.seats:
            results[seat.bot][summary.game // event.seats].append(seat)
    return results


def _head_to_head(
    bots: Sequence[str], times_above: dict[tuple[str, str], float]
) -> dict[str, dict[str, float]]:
    """Return, for each pair that has met, the share of games in which the first finished higher."""
    shares: dict[str, dict[str, float]] = {bot: {} for bot in bots}
    for one, other in permutations(bots, 2):
        meetings = times_above[one, other] + times_above[other, one]
        if meetings:
            shares[one][other] = times_above[one, other] / meetings
    return shares


def _mean_score(results: Sequence[SeatSummary]) -> float:
    return sum(seat.score for seat in results) / max(1, len(results))
