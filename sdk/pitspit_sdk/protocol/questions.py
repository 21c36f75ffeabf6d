"""Encoding and decoding questions and answers. This is the hot path at both ends of a stream.

A question holds a seat's view, the game events that it has not seen yet, and its legal moves.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Event, Move, Turn
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol import shallow
from pitspit_sdk.protocol.basics import CACHE_SIZE, CACHED_RULES
from pitspit_sdk.protocol.codecs import CODECS
from pitspit_sdk.protocol.events import event_message, read_events
from pitspit_sdk.protocol.messages import GameStart
from pitspit_sdk.protocol.moves import build_move_message, decode_move_cached, move_bytes


@lru_cache(CACHED_RULES)
def _encoders_for(rules: Options) -> tuple[str, Callable[[Event], bytes], Callable[[Move], bytes]]:
    """Return the game's name, and the functions that encode its events and its legal moves.

    Each set of rules has its own caches, because a meld's strength depends on the rules.
    """

    @lru_cache(CACHE_SIZE)
    def event_bytes(event: Event) -> bytes:
        return event_message(event, rules).SerializeToString()

    @lru_cache(CACHE_SIZE)
    def legal_move_bytes(move: Move) -> bytes:
        return build_move_message(move, rules).SerializeToString()

    return game_for(rules).name, event_bytes, legal_move_bytes


def question_bytes(game_id: int, question_id: int, turn: Turn) -> bytes:
    """Return a question as an encoded PlayResponse."""
    game, event_bytes, legal_move_bytes = _encoders_for(turn.rules)
    question = {
        "question_id": question_id,
        "time_left_ms": turn.time_left_ms,
        "events": [*map(event_bytes, turn.events)],
        "legal": [*map(legal_move_bytes, turn.legal)],
        game: CODECS[game].view_fields(turn),
    }
    encoded: bytes = shallow.PlayResponse(game_id=game_id, question=question).SerializeToString()
    return encoded


def answer_bytes(game_id: int, question_id: int, move: Move, note: str = "") -> bytes:
    """Return an answer as an encoded PlayRequest."""
    answer = {"question_id": question_id, "move": move_bytes(move)}
    if note:
        answer["note"] = note.encode()
    encoded: bytes = shallow.PlayRequest(game_id=game_id, answer=answer).SerializeToString()
    return encoded


def read_question(question: Any, start: GameStart) -> Turn:
    """Build a Turn from the `question` field of a `shallow.PlayResponse`."""
    # A slice of a repeated field is a list made in one call, and much quicker to walk than the field.
    legal = tuple(map(decode_move_cached, question.legal[:]))
    events = read_events(question.events[:])
    common_fields = (start.seat, legal, events, question.time_left_ms, start.rules)
    return CODECS[start.game].read_turn(common_fields, getattr(question, start.game))
