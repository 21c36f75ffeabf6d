"""Encoding the referee's messages as JSON lines.

A line holds the same information as the gRPC message, with the same spelling as `pitspit replay export`.

Questions are on the hot path, and the same cards, moves and game events occur again and again. So a question
is joined together from cached pieces of JSON text, and does not go through `json`.
"""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any, get_args, get_origin

from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.machine import Event, Move, Turn
from pitspit_sdk.protocol.basics import CACHE_SIZE
from pitspit_sdk.protocol.messages import PROTOCOL_VERSION, Fault, GameEnd, GameStart
from referee.bots.runtime.transport import MessageEncoder
from referee.games.as_json import as_json_value, type_name

_compact_json = json.JSONEncoder(separators=(",", ":")).encode
_CARD_JSON = {card: f'"{card}"' for card in DECK_WITH_JOKERS}
# A question's "view" holds only the fields that a game adds to Turn, and not those that `Turn.recall` fills.
_BASE_TURN_FIELDS = {field.name for field in fields(Turn)}


def _start_line(game_id: int, start: GameStart) -> bytes:
    return _line("game_start", game_id, {"protocol_version": PROTOCOL_VERSION, **as_json_value(start)})


def _fault_line(game_id: int, fault: Fault) -> bytes:
    return _line("fault", game_id, as_json_value(fault))


def _end_line(game_id: int, end: GameEnd) -> bytes:
    return _line("game_end", game_id, as_json_value(end))


def _line(message_type: str, game_id: int, content: dict[str, Any]) -> bytes:
    message = {"type": message_type, "game_id": game_id, **content}
    return f"{_compact_json(message)}\n".encode()


def _question_line(game_id: int, question_id: int, turn: Turn) -> bytes:
    view = _dataclass_json(turn)
    game_events = ",".join(map(_cached_json, turn.events))
    legal_moves = ",".join(map(_cached_json, turn.legal))
    return (
        f'{{"type":"question","game_id":{game_id},"question_id":{question_id},'
        f'"time_left_ms":{turn.time_left_ms},"view":{view},'
        f'"events":[{game_events}],"legal":[{legal_moves}]}}\n'
    ).encode()


@lru_cache(CACHE_SIZE, typed=True)  # `typed` is needed because a Card is equal to an int.
def _cached_json(value: Any) -> str:
    """Return the JSON text of any hashable value."""
    if isinstance(value, tuple):
        return f"[{','.join(map(_cached_json, value))}]"
    if is_dataclass(value):
        return _dataclass_json(value)
    return _compact_json(as_json_value(value))


def _dataclass_json(value: Any) -> str:
    value_type: Any = type(value)
    encode = _dataclass_encoder(value_type)
    return encode(value)


def _cards_json(cards: tuple[Card, ...]) -> str:
    return f"[{','.join(map(_CARD_JSON.__getitem__, cards))}]"


def _optional_cards_json(cards: tuple[Card | None, ...]) -> str:
    return f"[{','.join(map(_cached_json, cards))}]"


@cache
def _dataclass_encoder(value_type: Any) -> Callable[[Any], str]:
    """Build the function that turns an instance of this dataclass into JSON text."""
    members = []
    if issubclass(value_type, Move | Event):
        members.append(f'"type":"{type_name(value_type)}"')
    getters_and_encoders = []
    for field in fields(value_type):
        if issubclass(value_type, Turn) and (field.name in _BASE_TURN_FIELDS or not field.compare):
            continue
        members.append(f'"{field.name}":%s')
        getters_and_encoders.append((attrgetter(field.name), _field_encoder(field.type)))
    template = "{" + ",".join(members) + "}"

    def encode_instance(value: Any) -> str:
        # This runs for every question, and a list is faster here than a generator.
        field_texts = [encode(get(value)) for get, encode in getters_and_encoders]
        return template % tuple(field_texts)

    return encode_instance


def _field_encoder(annotation: Any) -> Callable[[Any], str]:
    """Return the function that turns a field of this type into JSON text.

    A tuple of cards must stay out of the cache, where it would be mistaken for an equal tuple of numbers.
    """
    if annotation is int:
        return str
    if get_origin(annotation) is tuple:
        item_type = get_args(annotation)[0]
        if item_type is Card:
            return _cards_json
        if Card in get_args(item_type):
            return _optional_cards_json
    return _cached_json


JSON_LINES = MessageEncoder(start=_start_line, question=_question_line, fault=_fault_line, end=_end_line)
