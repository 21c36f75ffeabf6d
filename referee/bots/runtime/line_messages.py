"""Encoding the referee's messages as JSON lines.

A line holds the same information as the gRPC message, with the same spelling as `pitspit replay export`.
"""

from typing import Any

from pitspit_sdk.games.machine import Turn
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.messages import PROTOCOL_VERSION, Fault, GameEnd, GameStart
from referee.bots.runtime.transport import MessageEncoder
from referee.games.as_json import as_json_value
from referee.games.json_text import compact_json, json_writer_for


def _start_line(game_id: int, start: GameStart) -> bytes:
    return _line("game_start", game_id, {"protocol_version": PROTOCOL_VERSION, **as_json_value(start)})


def _fault_line(game_id: int, fault: Fault) -> bytes:
    return _line("fault", game_id, as_json_value(fault))


def _end_line(game_id: int, end: GameEnd, rules: Options | None) -> bytes:
    return _line("game_end", game_id, as_json_value(end, rules))


def _line(message_type: str, game_id: int, content: dict[str, Any]) -> bytes:
    message = {"type": message_type, "game_id": game_id, **content}
    return f"{compact_json(message)}\n".encode()


def _question_line(game_id: int, question_id: int, turn: Turn) -> bytes:
    writer = json_writer_for(turn.rules)
    view = writer.dataclass_json(turn)
    game_events = ",".join(map(writer.cached_json, turn.events))
    legal_moves = ",".join(map(writer.cached_json, turn.legal))
    return (
        f'{{"type":"question","game_id":{game_id},"question_id":{question_id},'
        f'"time_left_ms":{turn.time_left_ms},"view":{view},'
        f'"events":[{game_events}],"legal":[{legal_moves}]}}\n'
    ).encode()


JSON_LINES = MessageEncoder(start=_start_line, question=_question_line, fault=_fault_line, end=_end_line)
