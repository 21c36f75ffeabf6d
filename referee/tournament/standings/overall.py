"""One order over several events, and the champion.

In an event with n entrants, first place earns n/n points, second place (n − 1)/n, and so on. The bot with the
most points in all is the champion. `_SortKey` lists the tie-breaks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from referee.common.errors import InputError
from referee.common.text import listed
from referee.tournament.standings.playoff import playoff_legs
from referee.tournament.standings.standings import Standings

MAX_EVENTS = 100
_MAX_RIVALS_NAMED = 4


@dataclass(frozen=True)
class OverallStanding:
    """One bot's row in the overall order. The fields are keys of the JSON."""

    bot: str
    rank: int
    points: float
    places: list[int | None]
    """Its place in each event. None where it has no game that counts."""
    head_to_head: float


class _SortKey(NamedTuple):
    """What decides the overall order, most important first. Higher is better."""

    points: Fraction
    events_played: int
    events_won: int
    head_to_head: float


def check_count(folders: Sequence[Path]) -> None:
    """Raise InputError if there are too many events."""
    if len(folders) > MAX_EVENTS:
        raise InputError(f"{len(folders):,} events are over the limit of {MAX_EVENTS}. Name fewer folders.")


def check_distinct(folders: Sequence[Path], events: Sequence[Standings]) -> None:
    """Raise InputError if two of the folders hold the same event."""
    first_lines = [event.record.chain.lines[0] for event in events]
    for index, line in enumerate(first_lines):
        first_index = first_lines.index(line)
        if first_index < index:
            raise InputError(f"{folders[first_index]} and {folders[index]} are the same event. Name it once.")


def overall(events: Sequence[Standings]) -> list[OverallStanding]:
    """Put the entrants of these events in one order, best first."""
    places_by_event = [event.entrant_places() for event in events]
    bots = sorted(set().union(*places_by_event))
    keys = {bot: _sort_key(bot, events, places_by_event) for bot in bots}
    rows = []
    for bot in sorted(bots, key=lambda bot: keys[bot], reverse=True):
        key = keys[bot]
        row = OverallStanding(
            bot=bot,
            rank=1 + sum(other > key for other in keys.values()),
            points=float(key.points),
            places=[places.get(bot) for places in places_by_event],
            head_to_head=key.head_to_head,
        )
        rows.append(row)
    return rows


def champions(rows: Sequence[OverallStanding]) -> list[str]:
    """List the bots in first place."""
    return [row.bot for row in rows if row.rank == 1]


def champion_text(rows: Sequence[OverallStanding]) -> str:
    """Return the sentence that names the champion."""
    first = champions(rows)
    if not first:
        return "There is no champion, because no entrant has a game that counts."
    title = "Champion" if len(first) == 1 else "Joint champions"
    return f"{title}: {listed(first)}."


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
        rivals = listed(close, _MAX_RIVALS_NAMED)
        sentences.append(f"The lead of {champion.bot} over {rivals} is small, so it may be luck.")
    return sentences


def doubts(event: Standings) -> Iterator[str]:
    """Yield what a reader should know before trusting the places of one event."""
    if not event.record.is_over:
        yield "It is not over, so its places may change."
    elif not all(row.games for row in event.rows):
        yield "Some of its bots have no game that counts, so they have no place."
    elif not event.is_even:
        yield "Its bots did not all meet the same rivals equally often, so its places may not be fair."
    if event.record.event.trial:
        yield "It is only a test of some bots (a gauntlet or a comparison), so its order may be luck."
    if event.playoff is None:
        if playoff_legs(event.record):
            yield "Its playoff no longer counts, so the scores decide its places."
    elif not event.playoff.finished:
        yield "Its playoff is not finished, so the playoff's order so far is used."
    elif not event.playoff.settled:
        yield "Its playoff is finished, but some of its bots were too close to tell apart."
    for bot in event.former_leaders:
        yield f"{bot} was in first place, and was then {event.record.why_out(bot)}."


def _is_surely_ahead(
    champion: str, rival: str, events: Sequence[Standings], places_by_event: Sequence[dict[str, int]]
) -> bool:
    """Say whether the champion would keep more points if every doubtful place went to the rival."""
    least_lead = Fraction()
    for event, places in zip(events, places_by_event, strict=True):
        count = len(places)
        # A bot that is not in the event earns nothing, as if it were placed after the last one.
        champion_place = _worst_place(event, places, champion) if champion in places else count + 1
        rival_place = _best_place(event, places, rival) if rival in places else count + 1
        lead = rival_place - champion_place
        if champion in places and rival in places and event.is_surely_above(champion, rival):
            lead = max(lead, 1)
        if count:
            least_lead += Fraction(lead, count)
    return least_lead > 0


def _best_place(event: Standings, places: dict[str, int], bot: str) -> int:
    """Return the best place among the entrants that a bot could deserve, given the games."""
    bots_above = sum(event.is_surely_above(other, bot) for other in places if other != bot)
    return min(1 + bots_above, places[bot])


def _worst_place(event: Standings, places: dict[str, int], bot: str) -> int:
    """Return the worst place among the entrants that a bot could deserve, given the games."""
    bots_below = sum(event.is_surely_above(bot, other) for other in places if other != bot)
    return max(len(places) - bots_below, places[bot])


def _sort_key(bot: str, events: Sequence[Standings], places_by_event: Sequence[dict[str, int]]) -> _SortKey:
    """Add up a bot's results over the events in which it has a place."""
    points = Fraction()
    events_won = 0
    mean_shares = []
    for event, places in zip(events, places_by_event, strict=True):
        if bot not in places:
            continue
        points += Fraction(len(places) + 1 - places[bot], len(places))
        if places[bot] == 1:
            events_won += 1
        shares = [share for rival, share in event.head_to_head[bot].items() if rival in places]
        mean_shares.append(sum(shares) / len(shares) if shares else 0.5)
    return _SortKey(
        points=points,
        events_played=len(mean_shares),
        events_won=events_won,
        # Rounded, so that a rounding error never separates two tied bots.
        head_to_head=round(sum(mean_shares) / len(mean_shares), 9),
    )
