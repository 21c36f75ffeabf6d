"""One order over several events. docs/guides/contest.md gives the rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from referee.common.errors import InputError
from referee.common.text import listed
from referee.tournament.standings.playoff import playoff_legs
from referee.tournament.standings.standings import Standings

MOST_EVENTS = 100
_RIVALS_NAMED = 4


@dataclass(frozen=True)
class OverallStanding:
    bot: str
    rank: int
    points: float
    places: list[int | None]
    """By event; None where it has no game that counts."""
    head_to_head: float


def check_count(folders: Sequence[Path]) -> None:
    if len(folders) > MOST_EVENTS:
        raise InputError(f"{len(folders):,} events are past the limit of {MOST_EVENTS}.")


def check_distinct(folders: Sequence[Path], events: Sequence[Standings]) -> None:
    begun = [event.record.chain.lines[0] for event in events]
    for later, link in enumerate(begun):
        if (first := begun.index(link)) < later:
            raise InputError(f"{folders[first]} and {folders[later]} are the same event. Name it once.")


def overall(events: Sequence[Standings]) -> list[OverallStanding]:
    places = [event.entrant_places() for event in events]
    bots = sorted(set().union(*places))
    merit = {bot: _merit(bot, events, places) for bot in bots}
    return [
        OverallStanding(
            bot,
            1 + sum(other > merit[bot] for other in merit.values()),
            float(merit[bot][0]),
            [own.get(bot) for own in places],
            merit[bot][-1],
        )
        for bot in sorted(bots, key=merit.__getitem__, reverse=True)
    ]


def champions(rows: Sequence[OverallStanding]) -> list[str]:
    """List the bots in first place."""
    return [row.bot for row in rows if row.rank == 1]


def champion_text(rows: Sequence[OverallStanding]) -> str:
    first = champions(rows)
    if not first:
        return "There is no champion, because no entrant has a game that counts."
    return f"{'Champion' if len(first) == 1 else 'Joint champions'}: {listed(first)}."


def champion_doubts(events: Sequence[Standings], rows: Sequence[OverallStanding]) -> list[str]:
    """Return the sentences that must go with `champion_text`, so that it claims no more than is known."""
    first = champions(rows)
    if not first:
        return []
    if len(first) > 1:
        return [f"{listed(first)} are exactly level, so they share first place."]
    champion = rows[0]
    if len(rows) == 1:
        return [f"{champion.bot} is the only entrant with games that count."]
    sentences = []
    level = [row.bot for row in rows[1:] if row.points == champion.points]
    if level:
        sentences.append(f"{champion.bot} has the same points as {listed(level)}, and wins on a tie-break.")
    places = [event.entrant_places() for event in events]
    close = [row.bot for row in rows[1:] if not _is_surely_ahead(champion.bot, row.bot, events, places)]
    if close:
        rivals = listed(close, _RIVALS_NAMED)
        sentences.append(f"The lead of {champion.bot} over {rivals} is too close to tell. It may be luck.")
    return sentences


def doubts(event: Standings) -> Iterator[str]:
    """Yield what a reader should know before trusting the places of one event."""
    if not event.record.is_over:
        yield "It is not over, so its places may change."
    elif not all(row.games for row in event.rows):
        yield "Some of its bots have no game that counts, so they have no place."
    elif not event.is_even:
        yield "Its tables are uneven, so its places may not be fair."
    if event.record.event.trial:
        yield "It is a gauntlet or a comparison, whose order may be no more than luck."
    if event.playoff is None:
        if playoff_legs(event.record):
            yield "Its playoff no longer stands, so its places go by score."
    elif not event.playoff.finished:
        yield "Its playoff is not finished, and counts by its order so far."
    elif not event.playoff.settled:
        yield "Its playoff is finished, but some of its bots were too close to tell apart."
    for bot in event.former_leaders:
        yield f"{bot} was in first place, and was then disqualified."


def _is_surely_ahead(
    champion: str, rival: str, events: Sequence[Standings], places_by_event: Sequence[dict[str, int]]
) -> bool:
    """Say whether the champion would keep more points if every doubtful place went to the rival."""
    least_lead = Fraction()
    for event, places in zip(events, places_by_event, strict=True):
        count = len(places)
        # A bot that is not in the event earns nothing, as if it were placed after the last one.
        worst = _place_range(event, places, champion)[1] if champion in places else count + 1
        best = _place_range(event, places, rival)[0] if rival in places else count + 1
        lead = best - worst
        if champion in places and rival in places and event.is_surely_above(champion, rival):
            lead = max(lead, 1)
        if count:
            least_lead += Fraction(lead, count)
    return least_lead > 0


def _place_range(event: Standings, places: dict[str, int], bot: str) -> tuple[int, int]:
    """Return the best and the worst place among the entrants that the games leave open for a bot."""
    others = [other for other in places if other != bot]
    best = 1 + sum(event.is_surely_above(other, bot) for other in others)
    worst = len(places) - sum(event.is_surely_above(bot, other) for other in others)
    return min(best, places[bot]), max(worst, places[bot])


def _merit(
    bot: str, events: Sequence[Standings], places: Sequence[dict[str, int]]
) -> tuple[Fraction, int, int, float]:
    own = [(event, field) for event, field in zip(events, places, strict=True) if bot in field]
    points = sum((Fraction(len(field) + 1 - field[bot], len(field)) for _, field in own), Fraction())
    shares = [[s for rival, s in event.head_to_head[bot].items() if rival in field] for event, field in own]
    means = [sum(each) / len(each) if each else 0.5 for each in shares]
    return points, len(own), sum(field[bot] == 1 for _, field in own), round(sum(means) / len(means), 9)
