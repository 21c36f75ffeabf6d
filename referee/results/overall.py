"""One order over several events. docs/contest.md gives the rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from referee.errors import InputError
from referee.results.standings import Standings
from referee.text import listed

MOST_EVENTS = 100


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
    places = [_places(event) for event in events]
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


def champion_text(rows: Sequence[OverallStanding]) -> str:
    if not (first := [row.bot for row in rows if row.rank == 1]):
        return "No bot has a game that counts."
    return f"{'Champion' if len(first) == 1 else 'Joint champions'}: {listed(first)}."


def doubts(event: Standings) -> Iterator[str]:
    if not event.record.is_over:
        yield "It is not over, so its places may change."
    elif not all(row.games for row in event.rows):
        yield "Some of its bots have no game that counts. `pitspit extend` plays their tables."
    elif not event.is_even:
        yield "Its tables are uneven, so its places may not be fair."
    if event.record.event.trial:
        yield "It is a gauntlet or a comparison, whose order may be no more than luck."
    if event.playoff is not None and not event.playoff.settled:
        yield "Its playoff is not settled, and counts by its order so far."


def _places(event: Standings) -> dict[str, int]:
    """House bots take none."""
    placed = {row.bot: place for place, row in event.placed() if row.games and not row.house}
    return {bot: 1 + sum(other < place for other in placed.values()) for bot, place in placed.items()}


def _merit(
    bot: str, events: Sequence[Standings], places: Sequence[dict[str, int]]
) -> tuple[Fraction, int, int, float]:
    own = [(event, field) for event, field in zip(events, places, strict=True) if bot in field]
    points = sum((Fraction(len(field) + 1 - field[bot], len(field)) for _, field in own), Fraction())
    shares = [[s for rival, s in event.head_to_head[bot].items() if rival in field] for event, field in own]
    means = [sum(each) / len(each) if each else 0.5 for each in shares]
    return points, len(own), sum(field[bot] == 1 for _, field in own), round(sum(means) / len(means), 9)
