"""The test vectors of Spit.

Each position is made up, often near the end of a layout. Both seats then tend to aim at the same centre
pile, so that moves arrive too late. Real stamps almost never tie, so some ties are arranged.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from pitspit_sdk import spit
from pitspit_sdk.games.cards import DECK
from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.spit.flight import Flight
from pitspit_sdk.games.spit.rules import SEATS, STOCK_SIZES
from referee.games.as_json import as_json_value
from referee.games.vectors import Vector, card_names, result_json

_MOVES_FROM_A_POSITION = 8
_MAX_SPIT_CARDS = 10
_MAX_START_US = 3_000_000_000  # Some clocks are past the largest 32-bit integer.


@dataclass
class _PileSizes:
    """The number of cards in each pile of a position. Each list is by seat."""

    stocks: list[list[int]]
    spit_cards: list[int]
    centres: list[int]


def make_vectors(rules: spit.Rules, random: Random) -> Iterator[Vector]:
    """Yield vectors without end, a few from each position."""
    while True:
        game = _random_position(rules, random)
        wait_share = random.choice((0.05, 0.05, 0.6))
        for _ in range(_MOVES_FROM_A_POSITION):
            if not game.asking:
                break
            yield _make_move(game, wait_share, random)


def _random_position(rules: spit.Rules, random: Random) -> spit.Game:
    """Return a game in a position that was made up. No move is in flight."""
    is_near_draw = random.random() < 0.25
    sizes = _sizes_near_draw(random) if is_near_draw else _random_sizes(random)
    is_last_layout = is_near_draw or random.random() < 0.2
    tops = random.sample(DECK, SEATS * (len(STOCK_SIZES) + 1))

    def pile(size: int) -> spit.Pile:
        return spit.Pile(tops.pop() if size else None, size)

    rows = [spit.Row(tuple(map(pile, sizes.stocks[seat])), sizes.spit_cards[seat]) for seat in range(SEATS)]
    turn = spit.Turn(
        seat=0,
        legal=(),
        events=(),
        time_left_ms=0,
        rules=rules,
        phase="play",
        layout=rules.max_layouts if is_last_layout else random.randint(1, rules.max_layouts),
        time_us=random.randrange(_MAX_START_US),
        mine=rows[0],
        theirs=rows[1],
        centres=(pile(sizes.centres[0]), pile(sizes.centres[1])),
    )
    return spit.Game.imagine(turn, random)


def _random_sizes(random: Random) -> _PileSizes:
    """Return sizes of any kind. Sometimes a seat began the layout with no spit cards."""
    stocks = [_random_stock_sizes(random.choice((0, 0.3, 1, 1)), random) for _ in range(SEATS)]
    spit_cards = [random.choice((0, 1, random.randint(0, _MAX_SPIT_CARDS))) for _ in range(SEATS)]
    short_seat = random.randrange(SEATS) if random.random() < 0.25 else None
    if short_seat is not None:
        spit_cards[short_seat] = 0

    in_centre = len(DECK) - sum(map(sum, stocks)) - sum(spit_cards)
    if short_seat is None:
        first_centre = random.randint(1, in_centre - 1)
    else:
        first_centre = 0 if short_seat == 0 else in_centre
    return _PileSizes(stocks, spit_cards, centres=[first_centre, in_centre - first_centre])


def _sizes_near_draw(random: Random) -> _PileSizes:
    """Return sizes with which the layout ends soon, and its slap can leave each seat with half the cards."""
    stocks = [_random_stock_sizes(0, random) for _ in range(SEATS)]
    # The other two cards of each half are the seat's one stock card and its one spit card.
    return _PileSizes(stocks, spit_cards=[1] * SEATS, centres=[len(DECK) // 2 - 2] * SEATS)


def _random_stock_sizes(share_in_use: float, random: Random) -> list[int]:
    """Return the sizes of one seat's stocks. If no stock is chosen to be in use, one stock has one card."""
    sizes = [random.randint(1, size) if random.random() < share_in_use else 0 for size in STOCK_SIZES]
    if not any(sizes):
        sizes[random.randrange(len(sizes))] = 1
    return sizes


def _make_move(game: spit.Game, wait_share: float, random: Random) -> Vector:
    """Answer one of the game's questions, and return the vector for that."""
    seat = random.choice(game.asking)
    legal = game.legal(seat)
    rival = _flights_by_seat(game)[1 - seat]
    index = _choose(legal, rival, wait_share, random)
    thinking_us = _random_thinking_us(game.rules, random)
    if rival is not None and _can_tie(rival, legal[index]) and random.random() < 0.25:
        # Find out when this move will land, and give the other seat's move the same stamp.
        trial = game.copy()
        trial.answer(seat, legal[index], thinking_us)
        rival.stamp_us = trial.last_stamp_us

    state = _state(game)
    game.answer(seat, legal[index], thinking_us)
    flight = game.flights[-1]
    is_new_layout = game.layout != state["layout"]
    chance = {
        "reach_us": flight.reach_us,
        "tie_winner": _tie_winner(game, flight, rival),
        "decks": [_dealt_deck(game, owner) for owner in range(SEATS)] if is_new_layout else None,
    }
    return Vector(
        state=state,
        seat=seat,
        legal=legal,
        move=index,
        answer_details={"thinking_us": thinking_us},
        chance=chance,
        next_state=_state(game),
    )


def _can_tie(rival: Flight, move: Move) -> bool:
    """Return whether both moves take time to reach a pile."""
    return rival.move is not spit.WAIT and move is not spit.WAIT


def _choose(legal: Sequence[Move], rival: Flight | None, wait_share: float, random: Random) -> int:
    """Return the index of a random move. A play on the pile that the other seat aims at is more likely."""
    if legal[-1] is spit.WAIT and random.random() < wait_share:
        return len(legal) - 1
    target = rival.move.centre if rival and isinstance(rival.move, spit.Play) else None
    weights = []
    for move in legal:
        if isinstance(move, spit.Play):
            weights.append(40 if move.centre == target else 8)
        else:
            weights.append(0 if move is spit.WAIT else 1)
    return random.choices(range(len(legal)), weights)[0]


def _random_thinking_us(rules: spit.Rules, random: Random) -> int:
    """Return a thinking time. Many are within the free time, or just over it."""
    free_us = rules.free_ms * 1000
    over_us = free_us + random.randint(1, 300_000)
    return random.choice((0, random.randint(0, free_us), free_us, free_us + 1, over_us))


def _flights_by_seat(game: spit.Game) -> list[Flight | None]:
    """Return each seat's move that has not yet landed, or None."""
    flights: list[Flight | None] = [None] * SEATS
    for flight in game.flights:
        if flight not in game.fates:
            flights[flight.seat] = flight
    return flights


def _tie_winner(game: spit.Game, flight: Flight, rival: Flight | None) -> int | None:
    """Return the seat whose move landed first, if these two moves have the same stamp."""
    if rival is None or rival.stamp_us != flight.stamp_us:
        return None
    # `fates` is in the order in which things happened.
    return next(landed.seat for landed in game.fates if landed in (flight, rival))


def _dealt_deck(game: spit.Game, seat: int) -> list[str]:
    """Return a seat's cards in the order of their shuffle. No seat may have moved yet in this layout."""
    in_stocks = [card for stock in game.stocks[seat] for card in stock]
    return card_names([*in_stocks, *game.spit_cards[seat], *reversed(game.centres[seat])])


def _state(game: spit.Game) -> dict[str, Any]:
    """Return the whole state as JSON values."""
    in_flight = [
        None if flight is None else {"move": as_json_value(flight.move), "stamp_us": flight.stamp_us}
        for flight in _flights_by_seat(game)
    ]
    return {
        "phase": "over" if game.result else game.phase,
        "asking": sorted(game.asking),
        "layout": game.layout,
        "time_us": game.time_us,
        "stocks": [[card_names(stock) for stock in stocks] for stocks in game.stocks],
        "spit_cards": [card_names(cards) for cards in game.spit_cards],
        "centres": [card_names(centre) for centre in game.centres],
        "in_flight": in_flight,
        "waiting": sorted(game._waiting),  # No seat sees this, so the SDK has no public name for it.
        "result": result_json(game.result),
    }
