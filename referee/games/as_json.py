"""Cards, moves and events as JSON."""

import re
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Move


def plain(value: Any) -> Any:
    """A move's or an event's `type` is its class's name, which is public and so never changes."""
    if isinstance(value, Card):
        return str(value)
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if not is_dataclass(value):
        return value
    named: dict[str, Any] = {"type": type_name(type(value))} if isinstance(value, Move | Event) else {}
    return named | {
        part.name: plain(getattr(value, part.name)) for part in fields(value) if part.name != "wire"
    }


@cache
def type_name(kind: type) -> str:
    return re.sub(r"\B[A-Z]", r"_\g<0>", kind.__name__).lower()
