"""The standings that follow from the games, with the keys of standings.json."""

from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import pairwise, permutations
from typing import Any

from pitspit_sdk.games.catalog import GAMES
from referee.games.replay.summary import GameSummary, SeatSummary
from referee.tournament.record.plan import LegPlan
from referee.tournament.verify.version_1.intervals import interval, told_apart
from referee.tournament.verify.version_1.ratings import ratings


def derived(event: LegPlan, summaries: Sequence[GameSummary], disqualified: Set[str]) -> dict[str, Any]:
    entries = {entry.name: entry for entry in event.entries if entry.name not in disqualified}
    by_deal: dict[str, dict[int, list[SeatSummary]]] = defaultdict(lambda: defaultdict(list))
    above: dict[tuple[str, str], float] = defaultdict(float)
    for summary in _counting(event, summaries, disqualified):
        for seat in summary.seats:
            by_deal[seat.bot][summary.game // event.seats].append(seat)
        for one, other in permutations(summary.seats, 2):
            above[one.bot, other.bot] += 0.5 if one.place == other.place else one.place < other.place

    top_score = GAMES[event.settings.game].top_score(event.settings.rules)
    games = {bot: [seat for deal in by_deal[bot].values() for seat in deal] for bot in entries}
    scores = {bot: _mean_score(own) for bot, own in games.items()}
    samples = {bot: {deal: _mean_score(own) for deal, own in by_deal[bot].items()} for bot in entries}
    strengths = dict(zip(entries, ratings([[above[a, b] for b in entries] for a in entries]), strict=True))
    names = sorted(entries, key=lambda bot: (-scores[bot], bot))
    clear = {a: told_apart(samples[a], samples[b], top_score) for a, b in pairwise(names)}

    def row(bot: str) -> dict[str, Any]:
        own, score = games[bot], scores[bot]
        low, high = interval(list(samples[bot].values()), top_score)
        questions = sum(seat.questions for seat in own)
        return {
            "bot": bot,
            "rank": 1 + sum(other > score for other in scores.values()),
            "games": len(own),
            "score": score,
            "low": min(low, score),
            "high": max(high, score),
            "clear_of_next": clear.get(bot),
            "rating": round(strengths[bot], 1) + 0.0,
            "strikes": sum(seat.strikes for seat in own),
            "forfeits": sum(seat.forfeited for seat in own),
            "mean_thinking_ms": round(sum(seat.thinking_us for seat in own) / max(1, questions)) / 1000,
            "max_thinking_ms": max((seat.slowest_us for seat in own), default=0) / 1000,
            "house": entries[bot].house,
            "author": entries[bot].author,
            "sha256": entries[bot].sha256,
        }

    return {
        "game": event.settings.game,
        "commitment": event.commitment,
        "games": len(summaries),
        "games_scheduled": event.games,
        "questions": sum(seat.questions for summary in summaries for seat in summary.seats),
        "standings": [row(bot) for bot in names],
        "head_to_head": {
            a: {b: above[a, b] / met for b in names if (met := above[a, b] + above[b, a])} for a in names
        },
    }


def _counting(event: LegPlan, summaries: Sequence[GameSummary], out: Set[str]) -> Sequence[GameSummary]:
    """A disqualified bot's games count for nobody, unless that would leave some other bot with none."""
    tables = [{event.entries[index].name for index in table} for table in event.tables]
    still_playing = set().union(*(table for table in tables if not table & out))
    if len(still_playing) + len(out) < len(event.entries):
        return summaries
    return [summary for summary in summaries if not any(seat.bot in out for seat in summary.seats)]


def _mean_score(games: Sequence[SeatSummary]) -> float:
    return sum(seat.score for seat in games) / max(1, len(games))
