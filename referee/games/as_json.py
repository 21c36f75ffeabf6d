"""Converting cards, moves and game events to JSON values."""

import re
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.options import Options


def as_json_value(value: Any, rules: Options | None = None) -> Any:
    """Convert a card, a move, a game event or a list of them to JSON values.

    A move or a game event gets a `type`. That is its class's name, which is public and so never changes.
    With `rules`, a move also gets the keys that depend on them.
    """
    if isinstance(value, Card):
        return str(value)
    if isinstance(value, list | tuple):
        return [as_json_value(item, rules) for item in value]
    if not is_dataclass(value):
        return value
    document: dict[str, Any] = {}
    if isinstance(value, Move | Event):
        document["type"] = type_name(type(value))
    for field in fields(value):
        if field.name != "wire":
            document[field.name] = as_json_value(getattr(value, field.name), rules)
    if rules is not None and isinstance(value, Move):
        for key in value.rule_keys:
            document[key] = getattr(value, key)(rules)
    return document


@cache
def type_name(kind: type) -> str:
    """Return a class's name in snake case: "TrickMove" gives "trick_move"."""
    return re.sub(r"\B[A-Z]", r"_\g<0>", kind.__name__).lower()
