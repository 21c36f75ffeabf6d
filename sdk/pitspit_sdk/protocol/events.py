"""Encoding and decoding game events. Many are repeated, so decoding is cached."""

from collections.abc import Iterable
from functools import lru_cache

from pitspit_sdk._wire import referee_pb2
from pitspit_sdk.games.machine import Event, Forfeit
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.basics import CACHE_SIZE
from pitspit_sdk.protocol.codecs import CODECS


def event_message(event: Event, rules: Options | None) -> referee_pb2.Event:
    """Return the message for an event of any game."""
    if isinstance(event, Forfeit):
        return referee_pb2.Event(forfeit={"seat": event.seat})
    for codec in CODECS.values():
        message = codec.event_message(event, rules)
        if message is not None:
            return message
    raise TypeError(f"{event!r} is not a game event")


def read_events(encoded: Iterable[bytes]) -> tuple[Event, ...]:
    """Decode game events. Kinds that this SDK does not know, from a newer referee, are left out."""
    return tuple(filter(None, map(_read_event, encoded)))


@lru_cache(CACHE_SIZE)
def _read_event(encoded: bytes) -> Event | None:
    """Decode one game event, or return None if its kind is unknown."""
    message = referee_pb2.Event.FromString(encoded)
    kind = message.WhichOneof("kind")
    if kind is None:
        return None
    body = getattr(message, kind)
    if kind == "forfeit":
        return Forfeit(body.seat)
    for codec in CODECS.values():
        event = codec.read_event(kind, body)
        if event is not None:
            return event
    return None
