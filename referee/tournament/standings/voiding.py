"""Which games an upheld appeal makes void."""

from collections.abc import Collection, Iterator

from pitspit_sdk.protocol.messages import Cause
from referee.common.errors import InputError
from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import Uncounted
from referee.tournament.standings.standings import Standings

_WHY_NOT_COUNTED = {
    Uncounted.VOID: "its deal is void",
    Uncounted.DISQUALIFIED: "one of its bots is disqualified",
    Uncounted.REPLACED: "one of its bots was replaced by a newer version or another bot",
    Uncounted.INCOMPLETE: "not all the games of its deal were played",
}


def why_it_no_longer_counts(standings: Standings, game: int) -> str | None:
    """Return a clause to follow "because", or None for a game that counts for a score or a playoff."""
    why = standings.uncounted.get(game)
    return _WHY_NOT_COUNTED.get(why) if why else None


def games_with_fault(standings: Standings, bot: str, cause: Cause) -> list[int]:
    """Of those that can be made void."""
    return [
        game.game
        for game in standings.summaries
        if any((fault.bot, fault.cause) == (bot, cause) for fault in game.faults)
        and _obstacle(standings, game.game) is None
    ]


def games_to_void(standings: Standings, appealed: Collection[int]) -> list[int]:
    """Every rotation of their deals, and of those from which a bot was withdrawn for a forfeit in them."""
    played, seats = {game.game: game for game in standings.summaries}, standings.record.event.seats
    for game in appealed:
        if game not in played:
            span = f" Its games go from {min(played)} to {max(played)}." if played else ""
            raise InputError(f"This event has played no game {game}.{span}")
        if (obstacle := _obstacle(standings, game)) is not None:
            raise InputError(f"Game {game} {obstacle}.")
    games = [
        *appealed,
        *(later for game in appealed for later in _withdrawals_after(standings, played, game)),
    ]
    deals = {game // seats for game in games if _obstacle(standings, game) is None}
    return sorted(game for game in played if game // seats in deals)


def _obstacle(standings: Standings, game: int) -> str | None:
    if why := why_it_no_longer_counts(standings, game):
        return f"no longer counts, because {why}"
    if standings.record.leg_of(game) is standings.record.open_leg:
        return "is in a leg that is not over. Finish that first, with: pitspit resume"
    return None


def _withdrawals_after(standings: Standings, played: dict[int, GameSummary], game: int) -> Iterator[int]:
    leg = standings.record.leg_of(game)
    assert leg is not None
    plan, (table, at, rotation) = leg.plan, leg.plan.locate(game)
    places = range(at + 1, min(plan.batch_of(at).stop, len(plan.slots[table])))
    rest_of_batch = [plan.game_at(table, later, rotation) for later in places]
    for bot in played[game].forfeiters:
        for later in rest_of_batch:
            if later not in played or bot not in played[later].forfeiters:
                break
            if any((fault.bot, fault.cause) == (bot, Cause.WITHDRAWN) for fault in played[later].faults):
                yield later
