"""Finding the races of a Spit game: who beat whom, by how much, and what the loser needed.

This module holds no rules. To find out whether a quicker answer would have won, it tries that answer on a
copy of the game.
"""

from pitspit_sdk import spit
from pitspit_sdk.games.spit.flight import Flight
from referee.games.history import Kind, Race, Reason
from referee.games.spit.flights import FlightHistory, SpitMove


def races(history: FlightHistory) -> list[Race]:
    """List a race for each move that was too late, was dropped by a rival's move, or was the later slap."""
    game = spit.Game(history.replay.key, history.game.rules)
    flights = list(history.by_flight)
    found = []
    for index, flight in enumerate(flights):
        move = history.by_flight[flight]
        if move.fate and move.fate.rival and not isinstance(flight.move, spit.Wait):
            # Clear the game's past, so that a long game is as quick to copy as a short one.
            game.events.clear()
            game.flights.clear()
            game.fates.clear()
            found.append(_race(history, game, flights, index, move.fate.rival))
        _answer(game, flight, flight.thinking_us)
    return found


def _race(history: FlightHistory, game: spit.Game, flights: list[Flight], index: int, last: Flight) -> Race:
    """Work out the race that flight `index` lost. `last` is the rival's move that finally stopped it."""
    lost = flights[index]
    loser = history.by_flight[lost]
    rivals = _rivals(history, loser, lost, last)
    rival, quicker_by_us = _least_saving_that_wins(game, flights, index, rivals)
    margin_us = lost.stamp_us - rival.stamp_us

    reason: Reason
    if lost.struck:
        reason = "strike"
    elif margin_us == 0:
        reason = "coin"
    elif quicker_by_us is None:
        reason = "reach"
    else:
        reason = "thinking"

    kind: Kind
    if _blocks(rival, lost, game.rules):
        kind = "pile"
    elif isinstance(lost.move, spit.Slap):
        kind = "slap"
    else:
        kind = "layout_end"
    return Race(
        kind=kind,
        winner=history.by_flight[rival],
        loser=loser,
        margin_us=margin_us,
        quicker_by_us=quicker_by_us,
        lost_to=reason,
    )


def _least_saving_that_wins(
    game: spit.Game, flights: list[Flight], index: int, rivals: list[Flight]
) -> tuple[Flight, int | None]:
    """Find how much less thinking would have let flight `index` land, and which rival it had to beat.

    Returns the last rival and None if no saving would have been enough.
    """
    lost = flights[index]
    if lost.struck:
        return rivals[-1], None
    for rival in reversed(rivals):
        # A stamp equal to the rival's wins if the coin falls right. A microsecond less needs no coin.
        to_tie_us = lost.stamp_us - rival.stamp_us
        for saving_us in (to_tie_us, to_tie_us + 1):
            thinking_us = lost.thinking_us - saving_us
            if thinking_us >= 0 and _lands(game.copy(), flights, index, thinking_us):
                return rival, saving_us
    return rivals[-1], None


def _rivals(history: FlightHistory, loser: SpitMove, lost: Flight, last: Flight) -> list[Flight]:
    """List, in order, the rival's moves that each ended a time in which the lost move could have landed.

    A quick rival may play several cards on one pile, and the slow card may fit again between two of them.
    """
    rules = history.game.rules
    end = history.by_flight[last].event
    assert end is not None
    rivals = []
    could_land = True
    for index in range(loser.events_before, end + 1):
        other = history.by_event[index]
        assert other.flight is not None and other.fate is not None
        if other.fate.outcome == "landed" and _same_pile(other.flight, lost):
            blocked = _blocks(other.flight, lost, rules)
            if could_land and (blocked or other.flight is last):
                rivals.append(other.flight)
            could_land = not blocked
        elif other.flight is last and could_land:
            rivals.append(last)
    return rivals or [last]


def _same_pile(one: Flight, other: Flight) -> bool:
    """Say whether both moves play a card on the same centre pile."""
    first = one.move
    second = other.move
    return isinstance(first, spit.Play) and isinstance(second, spit.Play) and first.centre == second.centre


def _blocks(rival: Flight, lost: Flight, rules: spit.Rules) -> bool:
    """Say whether the lost move's card does not fit on the card that the rival played on its pile."""
    if not (isinstance(rival.move, spit.Play) and isinstance(lost.move, spit.Play)):
        return False
    return _same_pile(rival, lost) and not spit.fits(lost.move.card, rival.move.card, rules)


def _lands(game: spit.Game, flights: list[Flight], index: int, thinking_us: int) -> bool:
    """Say whether flight `index` lands with this much thinking, if all other answers stay the same."""
    _answer(game, flights[index], thinking_us)
    tried = game.flights[-1]
    while tried not in game.fates:
        index += 1
        _answer(game, flights[index], flights[index].thinking_us)
    return game.fates[tried].outcome == "landed"


def _answer(game: spit.Game, flight: Flight, thinking_us: int) -> None:
    """Give the game a flight's answer, with this much thinking in its stamp."""
    used_us = game.rules.free_ms * 1000 + thinking_us
    if flight.struck:
        game.strike(flight.seat, used_us)
    else:
        game.accept(flight.seat, flight.move, used_us)
