"""Writing views, moves and game events as JSON text, quickly.

Questions are on the hot path, and the same cards, moves and game events occur again and again. So their text
is joined together from cached pieces, and does not go through `json`. It agrees with `as_json_value`.
"""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from operator import attrgetter, methodcaller
from typing import Any, get_args, get_origin

from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.machine import Event, Move, Turn
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.basics import CACHE_SIZE, CACHED_RULES
from referee.games.as_json import as_json_value, type_name

compact_json = json.JSONEncoder(separators=(",", ":")).encode
_CARD_JSON = {card: f'"{card}"' for card in DECK_WITH_JOKERS}
# A question's "view" holds only the fields that a game adds to Turn, and not those that `Turn.recall` fills.
_BASE_TURN_FIELDS = {field.name for field in fields(Turn)}

_Encoder = Callable[[Any], str]


class JsonWriter:
    """Writes JSON text under one set of house rules. A meld's strength depends on them."""

    def __init__(self, rules: Options) -> None:
        self._rules = rules
        self._cached_encoder = cache(self._dataclass_encoder)
        # `typed` is needed because a Card is equal to an int.
        self.cached_json: _Encoder = lru_cache(CACHE_SIZE, typed=True)(self._json)
        """It returns the JSON text of any hashable value."""

    def dataclass_json(self, value: Any) -> str:
        """Return the JSON text of a dataclass's instance. For a Turn, that is its view."""
        value_type: Any = type(value)
        encode = self._cached_encoder(value_type)
        return encode(value)

    def _json(self, value: Any) -> str:
        if isinstance(value, tuple):
            return self._items_json(value)
        if is_dataclass(value):
            return self.dataclass_json(value)
        return compact_json(as_json_value(value))

    def _items_json(self, items: tuple[Any, ...]) -> str:
        return f"[{','.join(map(self.cached_json, items))}]"

    def _dataclass_encoder(self, value_type: Any) -> _Encoder:
        """Build the function that turns an instance of this dataclass into JSON text."""
        members = []
        if issubclass(value_type, Move | Event):
            members.append(f'"type":"{type_name(value_type)}"')
        getters_and_encoders: list[tuple[Callable[[Any], Any], _Encoder]] = []
        for field in fields(value_type):
            if issubclass(value_type, Turn) and (field.name in _BASE_TURN_FIELDS or not field.compare):
                continue
            members.append(f'"{field.name}":%s')
            getters_and_encoders.append((attrgetter(field.name), self._field_encoder(field.type)))
        if issubclass(value_type, Move):
            for key in value_type.rule_keys:
                members.append(f'"{key}":%s')
                getters_and_encoders.append((methodcaller(key, self._rules), self.cached_json))
        template = "{" + ",".join(members) + "}"

        def encode_instance(value: Any) -> str:
            # This runs for every question, and a list is faster here than a generator.
            field_texts = [encode(get(value)) for get, encode in getters_and_encoders]
            return template % tuple(field_texts)

        return encode_instance

    def _field_encoder(self, annotation: Any) -> _Encoder:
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
                return self._items_json
        return self.cached_json


def _cards_json(cards: tuple[Card, ...]) -> str:
    return f"[{','.join(map(_CARD_JSON.__getitem__, cards))}]"


@lru_cache(CACHED_RULES)
def json_writer_for(rules: Options) -> JsonWriter:
    """Return the writer for these rules. All games with the same rules share it, and so its caches."""
    return JsonWriter(rules)
