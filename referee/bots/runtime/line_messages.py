"""The referee's messages as JSON lines: what gRPC sends, spelt as the export spells it.

A question is put together from pieces of text, since the same cards, moves and events recur all the time.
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
from referee.bots.runtime.transport import Dialect
from referee.games.as_json import plain, type_name

_compact = json.JSONEncoder(separators=(",", ":")).encode
_CARDS = {card: f'"{card}"' for card in DECK_WITH_JOKERS}
_NOT_IN_VIEW = {part.name for part in fields(Turn)}


def _start_line(game_id: int, start: GameStart) -> bytes:
    return _line("game_start", game_id, {"protocol_version": PROTOCOL_VERSION, **plain(start)})


def _fault_line(game_id: int, fault: Fault) -> bytes:
    return _line("fault", game_id, plain(fault))


def _end_line(game_id: int, end: GameEnd) -> bytes:
    return _line("game_end", game_id, plain(end))


def _line(kind: str, game_id: int, keys: dict[str, Any]) -> bytes:
    return f"{_compact({'type': kind, 'game_id': game_id, **keys})}\n".encode()


def _question_line(game_id: int, question_id: int, turn: Turn) -> bytes:
    return (
        f'{{"type":"question","game_id":{game_id},"question_id":{question_id},"time_left_ms":{turn.time_left_ms},'
        f'"view":{_record_text(turn)},"events":[{",".join(map(_text, turn.events))}],'
        f'"legal":[{",".join(map(_text, turn.legal))}]}}\n'
    ).encode()


@lru_cache(CACHE_SIZE, typed=True)  # a Card equals an int
def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{','.join(map(_text, value))}]"
    return _record_text(value) if is_dataclass(value) else _compact(plain(value))


def _record_text(value: Any) -> str:
    kind: Any = type(value)
    return _writer_of(kind)(value)


def _cards_text(cards: tuple[Card, ...]) -> str:
    return f"[{','.join(map(_CARDS.__getitem__, cards))}]"


def _maybe_cards_text(cards: tuple[Card | None, ...]) -> str:
    return f"[{','.join(map(_text, cards))}]"


@cache
def _writer_of(kind: Any) -> Callable[[Any], str]:
    parts = [part for part in fields(kind) if not (issubclass(kind, Turn) and part.name in _NOT_IN_VIEW)]
    named = [f'"type":"{type_name(kind)}"'] * issubclass(kind, Move | Event)
    template = "{" + ",".join([*named, *(f'"{part.name}":%s' for part in parts)]) + "}"
    steps = [(attrgetter(part.name), _writer_for(part.type)) for part in parts]
    return lambda value: template % tuple([write(read(value)) for read, write in steps])


def _writer_for(annotation: Any) -> Callable[[Any], str]:
    """Tuples of cards stay out of the cache, where they would pass for tuples of numbers."""
    item = get_args(annotation)[0] if get_origin(annotation) is tuple else None
    if item is Card:
        return _cards_text
    return _maybe_cards_text if Card in get_args(item) else str if annotation is int else _text


JSON_LINES = Dialect(_start_line, _question_line, _fault_line, _end_line)
