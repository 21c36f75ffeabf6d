"""Questions: a seat's view, its events and its legal moves. This is the hot path at both ends of a stream."""

from functools import cache, lru_cache
from typing import Any, cast

from pitspit_sdk._codec import shallow
from pitspit_sdk._codec.basics import CARD_NUMBERS, CARDS, EnumWords, card_numbers, known_cards
from pitspit_sdk._codec.events import PITS_PHASES, event_bytes, read_events
from pitspit_sdk._codec.moves import meld_bytes, move_bytes, read_listed_move, read_meld
from pitspit_sdk._messages import GameStart
from pitspit_sdk._wire import spit_pb2
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.games.pits import values as pits
from pitspit_sdk.games.spit import values as spit

_SPIT_PHASES = EnumWords(spit_pb2.SpitPhase.DESCRIPTOR)


def question_bytes(game_id: int, question_id: int, turn: Turn) -> bytes:
    """An encoded PlayResponse."""
    question = {
        "question_id": question_id,
        "time_left_ms": turn.time_left_ms,
        "events": [*map(event_bytes, turn.events)],
        "legal": [*map(move_bytes, turn.legal)],
    }
    if isinstance(turn, pits.Turn):
        question["pits"] = _pits_view(turn)
    elif isinstance(turn, spit.Turn):
        question["spit"] = _spit_view(turn)
    wire: bytes = shallow.PlayResponse(game_id=game_id, question=question).SerializeToString()
    return wire


def answer_bytes(game_id: int, question_id: int, move: Move) -> bytes:
    """An encoded PlayRequest."""
    answer = {"question_id": question_id, "move": move_bytes(move)}
    wire: bytes = shallow.PlayRequest(game_id=game_id, answer=answer).SerializeToString()
    return wire


def _pits_view(turn: pits.Turn) -> dict[str, Any]:
    return {
        "phase": PITS_PHASES.numbers[turn.phase],
        "round": turn.round,
        "dealer": turn.dealer,
        "hand": card_numbers(turn.hand),
        "hand_sizes": turn.hand_sizes,
        "scores": turn.scores,
        "top": turn.top and meld_bytes(turn.top),
        "top_seat": turn.top_seat,
        "played": card_numbers(turn.played),
        # None is passed over sooner than an empty list.
        "out": turn.out or None,
        "last_order": turn.last_order,
        "offered": card_numbers(turn.offered) if turn.offered else None,
        "forfeited": turn.forfeited or None,
    }


def _spit_view(turn: spit.Turn) -> dict[str, Any]:
    return {
        "phase": _SPIT_PHASES.numbers[turn.phase],
        "layout": turn.layout,
        "time_us": turn.time_us,
        "mine": _row_bytes(turn.mine),
        "theirs": _row_bytes(turn.theirs),
        "centres": [_pile_bytes(pile.top, pile.size) for pile in turn.centres],
    }


def _row_bytes(row: spit.Row) -> bytes:
    stocks = [_pile_bytes(pile.top, pile.size) for pile in row.stocks]
    wire: bytes = shallow.Row(stocks=stocks, spit_cards=row.spit_cards).SerializeToString()
    return wire


@cache
def _pile_bytes(top: Card | None, size: int) -> bytes:
    return spit_pb2.Pile(top=CARD_NUMBERS[top], size=size).SerializeToString()


@cache
def _read_pile(wire: bytes) -> spit.Pile:
    message = spit_pb2.Pile.FromString(wire)
    return spit.Pile(CARDS.get(message.top), message.size)


@lru_cache(16)
def _read_row(wire: bytes) -> spit.Row:
    message = shallow.Row.FromString(wire)
    return spit.Row(tuple(map(_read_pile, message.stocks[:])), message.spit_cards)


def read_question(question: Any, start: GameStart) -> Turn:
    """`question` is that of a shallow PlayResponse."""
    # A slice of a repeated field is a list made in one call, and much quicker to walk than the field.
    legal = cast(Any, tuple(map(read_listed_move, question.legal[:])))
    shared = (
        start.seat,
        legal,
        read_events(question.events[:]),
        question.time_left_ms,
        cast(Any, start.rules),
    )
    if start.game == "spit":
        table = question.spit
        rows = _read_row(table.mine), _read_row(table.theirs)
        centres = tuple(map(_read_pile, table.centres[:]))
        return spit.Turn(
            *shared, _SPIT_PHASES.words[table.phase], table.layout, table.time_us, *rows, centres
        )
    view = question.pits
    top = view.top
    return pits.Turn(
        *shared,
        PITS_PHASES.words[view.phase],
        view.round,
        view.dealer,
        known_cards(view.hand[:]),
        tuple(view.hand_sizes[:]),
        tuple(view.scores[:]),
        read_meld(top) if top else None,
        view.top_seat if top else None,
        known_cards(view.played[:]),
        tuple(view.out[:]),
        tuple(view.last_order[:]),
        known_cards(view.offered[:]),
        tuple(view.forfeited[:]),
    )
