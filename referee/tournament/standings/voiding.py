"""Finding the games that become void together with those that the organiser names."""

from collections.abc import Collection, Iterator, Sequence

from pitspit_sdk.protocol.messages import Cause
from referee.common.errors import InputError
from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import Leg, Uncounted
from referee.tournament.standings.standings import Standings

_WHY_NOT_COUNTED = {
    Uncounted.VOID: "its deal is void",
    Uncounted.DISQUALIFIED: "one of its bots is disqualified",
    Uncounted.REMOVED: "one of its bots was removed from the contest",
    Uncounted.REPLACED: "one of its bots was replaced by a newer version or another bot",
    Uncounted.INCOMPLETE: "not all the games of its deal were played",
}


def why_it_no_longer_counts(standings: Standings, game: int) -> str | None:
    """Return a clause to follow "because", or None for a game that counts for a score or a playoff."""
    why = standings.uncounted.get(game)
    if standings.ladder and why is Uncounted.REPLACED:
        return None  # It still goes into the ratings.
    return _WHY_NOT_COUNTED.get(why) if why else None


def games_with_fault(standings: Standings, bot: str, cause: Cause) -> list[int]:
    """List the games that can be made void in which this bot had a fault with this cause."""
    summaries = standings.summaries.with_fault(bot, [cause])
    return [summary.game for summary in summaries if _why_cannot_void(standings, summary.game) is None]


def games_of_deal(standings: Standings, game: int) -> list[int]:
    """List the games that have been played of this game's deal."""
    seats = standings.record.event.seats
    first_game = game - game % seats
    return [number for number in range(first_game, first_game + seats) if standings.summaries.find(number)]


def games_to_void(standings: Standings, named: Collection[int]) -> list[int]:
    """List all the games that become void together with the appealed ones.

    A forfeit in an appealed game may have got a bot withdrawn from later games, so those are included.
    So is every rotation of each deal. Raises InputError if an appealed game cannot be made void.
    """
    played = standings.summaries
    for game in named:
        if played.find(game) is None:
            message = f"This event has played no game {game}."
            if played:
                message += f" Its games go from {played[0].game} to {played[-1].game}."
            raise InputError(message)
        problem = _why_cannot_void(standings, game)
        if problem is not None:
            raise InputError(f"Game {game} {problem}.")
    games = list(named)
    for game in named:
        games.extend(_withdrawals_after(standings, game))
    to_void = set()
    for game in games:
        if _why_cannot_void(standings, game) is None:
            to_void.update(games_of_deal(standings, game))
    return sorted(to_void)


def _why_cannot_void(standings: Standings, game: int) -> str | None:
    """Return words to follow "Game 5" that say why it cannot be made void, or None if it can."""
    reason = why_it_no_longer_counts(standings, game)
    if reason:
        return f"no longer counts, because {reason}"
    if standings.record.leg_of(game) is standings.record.open_leg:
        return "is in a leg that is not over. Finish that first, with: pitspit resume"
    return None


def _withdrawals_after(standings: Standings, game: int) -> Iterator[int]:
    """Yield the games from which a bot was withdrawn, in a run of forfeits that includes this game."""
    summary = standings.summaries.find(game)
    assert summary is not None
    for bot in summary.forfeiters:
        for later_game in _rest_of_batch(standings, game):
            later = standings.summaries.find(later_game)
            if later is None or bot not in later.forfeiters:
                break
            if _has_fault(later, bot, Cause.WITHDRAWN):
                yield later_game


def _rest_of_batch(standings: Standings, game: int) -> Sequence[int]:
    """List the games that follow this one in its batch."""
    leg = standings.record.leg_of(game)
    if not isinstance(leg, Leg):
        seats = standings.record.event.seats
        return range(game + seats, standings.summaries.deal_of(game).end_game, seats)
    plan = leg.plan
    table, slot_index, rotation = plan.locate(game)
    batch_end = min(plan.batch_range(slot_index).stop, len(plan.slots[table]))
    return [plan.game_number(table, index, rotation) for index in range(slot_index + 1, batch_end)]


def _has_fault(summary: GameSummary, bot: str, cause: Cause) -> bool:
    return any(fault.bot == bot and fault.cause == cause for fault in summary.faults)
