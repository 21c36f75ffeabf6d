"""Encoding and decoding moves. The same few moves are made all the time, so both directions are cached."""

from functools import lru_cache

from pitspit_sdk._wire import referee_pb2
from pitspit_sdk.games.machine import IllegalMove, Malformed, Move
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.basics import CACHE_SIZE
from pitspit_sdk.protocol.codecs import CODECS

_MAX_CACHED_BYTES = 256


@lru_cache(CACHE_SIZE)
def move_message(move: Move) -> referee_pb2.Move:
    """Return the message for a move, as an answer or a replay has it.

    It is cached and shared, so copy it and never change it.
    """
    return build_move_message(move, None)


def build_move_message(move: Move, rules: Options | None) -> referee_pb2.Move:
    """Return the message for a move. With `rules`, it also has the fields that depend on them."""
    if isinstance(move, Malformed):
        return referee_pb2.Move.FromString(move.wire)
    for codec in CODECS.values():
        try:
            message = codec.move_message(move, rules)
        except (KeyError, TypeError) as error:
            raise TypeError(
                f"This {type(move).__name__} holds a value of the wrong type. A card must be a Card, not a "
                "text or a number. The easiest way is to return one of the moves in turn.legal."
            ) from error
        if message is not None:
            return message
    raise TypeError(f"{move!r} is not a move")


@lru_cache(CACHE_SIZE)
def move_bytes(move: Move) -> bytes:
    """Return the encoded message for a move."""
    return move_message(move).SerializeToString()


def read_move(message: referee_pb2.Move) -> Move:
    """Return the move in an untrusted message, or Malformed if it holds no valid move.

    The bytes that a Malformed keeps for the replay are few, and reading them again gives the same result.
    """
    wire = message.SerializeToString()
    if len(wire) <= _MAX_CACHED_BYTES:
        return decode_move_cached(wire)
    return _decode_move(wire)


def _decode_move(wire: bytes) -> Move:
    """Return the move in an encoded message, or Malformed."""
    message = referee_pb2.Move.FromString(wire)
    message.DiscardUnknownFields()
    try:
        return _read_message(message)
    except IllegalMove as error:
        return Malformed(str(error), message.SerializeToString())


decode_move_cached = lru_cache(CACHE_SIZE)(_decode_move)


def _read_message(message: referee_pb2.Move) -> Move:
    """Return the move in a message. Raises IllegalMove."""
    kind = message.WhichOneof("kind")
    if kind is None:
        raise IllegalMove("the answer holds no move")
    body = getattr(message, kind)
    for codec in CODECS.values():
        move = codec.read_move(kind, body)
        if move is not None:
            return move
    raise AssertionError(f"no game has a move of the kind {kind}")
