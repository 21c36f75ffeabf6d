"""The test vectors of Pits."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from pitspit_sdk import pits
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.pits.rules import SEATS
from referee.games.as_json import as_json_value
from referee.games.pits.vector_positions import random_position
from referee.games.vectors import Vector, card_names, result_json

_MOVES_FROM_A_POSITION = 2


def make_vectors(rules: pits.Rules, random: Random) -> Iterator[Vector]:
    """Yield vectors without end: a few from each position, or a whole exchange."""
    while True:
        game = random_position(rules, random)
        is_exchange = game.phase != "play"
        state = _state(game)
        moves_made = 0
        while game.asking:
            vector = _make_move(game, state, random)
            yield vector
            state = vector.next_state
            moves_made += 1
            is_done = game.phase == "play" if is_exchange else moves_made == _MOVES_FROM_A_POSITION
            if is_done:
                break


def _make_move(game: pits.Game, state: dict[str, Any], random: Random) -> Vector:
    """Answer one of the game's questions, and return the vector for that. `state` is the game's state now."""
    seat = random.choice(game.asking)
    legal = game.legal(seat)
    index = _choose(legal, len(game.hands[seat]), random)
    events_before = len(game.events)
    game.answer(seat, legal[index])
    chance = {"hands": _dealt_hands(game, game.events[events_before:])}
    return Vector(state=state, seat=seat, legal=legal, move=index, chance=chance, next_state=_state(game))


def _choose(legal: Sequence[Move], hand_size: int, random: Random) -> int:
    """Return the index of a random move. Large melds are more likely, above all one that empties the hand."""
    if legal[-1] is pits.PASS and random.random() < 0.2:
        return len(legal) - 1
    by_shape: dict[tuple[int, int], list[int]] = {}
    for index, move in enumerate(legal):
        if isinstance(move, pits.Meld):
            by_shape.setdefault(move.shape, []).append(index)
    if not by_shape:
        return random.randrange(len(legal))
    shapes = list(by_shape)
    width, ranks = shapes[-1]
    share_of_largest = 0.7 if width * ranks == hand_size else 0.3
    shape = shapes[-1] if random.random() < share_of_largest else random.choice(shapes)
    return random.choice(by_shape[shape])


def _dealt_hands(game: pits.Game, events: Sequence[Event]) -> list[list[str]] | None:
    """Return the hands as they were dealt, if these latest events began a round."""
    if not any(isinstance(event, pits.RoundStart) for event in events):
        return None
    hands = [list(hand) for hand in game.hands]
    # Both cards may have been given without a question. The pick that follows is always a question.
    for event in events:
        if isinstance(event, pits.Transfer):
            hands[event.seat].append(event.card)
    return [card_names(sorted(hand)) for hand in hands]


def _state(game: pits.Game) -> dict[str, Any]:
    """Return the whole state as JSON values."""
    chosen = game._chosen  # These choices are secret, so the SDK has no public name for them.
    return {
        "phase": "over" if game.result else game.phase,
        "asking": sorted(game.asking),
        "round": game.round,
        "dealer": game.dealer,
        "hands": [card_names(hand) for hand in game.hands],
        "scores": game.scores,
        "top": as_json_value(game.top, game.rules),
        "top_seat": game.top_seat,
        "played": card_names(game.played),
        "out": game.out,
        "last_order": game.last_order,
        "offered": card_names(game.offered),
        "chosen": [str(chosen[seat]) if seat in chosen else None for seat in range(SEATS)],
        "result": result_json(game.result),
    }
