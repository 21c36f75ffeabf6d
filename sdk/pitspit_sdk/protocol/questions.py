"""Questions: a seat's view, its events and its legal moves. This is the hot path at both ends of a stream."""

from typing import Any

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.protocol import shallow
from pitspit_sdk.protocol.codecs import CODECS
from pitspit_sdk.protocol.events import event_bytes, read_events
from pitspit_sdk.protocol.messages import GameStart
from pitspit_sdk.protocol.moves import move_bytes, read_listed_move

_GAME_OF = {game.rules_type: name for name, game in GAMES.items()}


def question_bytes(game_id: int, question_id: int, turn: Turn) -> bytes:
    """An encoded PlayResponse."""
    game = _GAME_OF[type(turn.rules)]
    question = {
        "question_id": question_id,
        "time_left_ms": turn.time_left_ms,
        "events": [*map(event_bytes, turn.events)],
        "legal": [*map(move_bytes, turn.legal)],
        game: CODECS[game].view_fields(turn),
    }
    wire: bytes = shallow.PlayResponse(game_id=game_id, question=question).SerializeToString()
    return wire


def answer_bytes(game_id: int, question_id: int, move: Move, note: str = "") -> bytes:
    """An encoded PlayRequest."""
    answer = {"question_id": question_id, "move": move_bytes(move)}
    if note:
        answer["note"] = note.encode()
    wire: bytes = shallow.PlayRequest(game_id=game_id, answer=answer).SerializeToString()
    return wire


def read_question(question: Any, start: GameStart) -> Turn:
    """`question` is that of a shallow PlayResponse."""
    # A slice of a repeated field is a list made in one call, and much quicker to walk than the field.
    legal, events = tuple(map(read_listed_move, question.legal[:])), read_events(question.events[:])
    shared = start.seat, legal, events, question.time_left_ms, start.rules
    return CODECS[start.game].read_turn(shared, getattr(question, start.game))
