"""Finding a bot's reply in one line of its output. The line may also hold a print."""

import json
from contextlib import suppress
from typing import Any

from referee.bots.runtime.transport import MAX_MESSAGE_BYTES

_decoder = json.JSONDecoder()
# How many opening braces in one line are tried as the start of a reply.
_MAX_BRACES_TRIED = 32
_BYTE_ORDER_MARK = "\ufeff"


def is_answer(message: dict[str, Any]) -> bool:
    """Return whether this JSON object has the keys of an answer to a question."""
    return "question_id" in message and "move" in message


def _is_reply(value: object) -> bool:
    """Return whether this JSON value is an answer, or says that the bot is ready."""
    if not isinstance(value, dict):
        return False
    return is_answer(value) or value.get("ready") is True


def whole_line_reply(line: bytes) -> dict[str, Any] | None:
    """Return the reply in a line that holds nothing else. Return None for any other line."""
    if b"{" in line and len(line) <= MAX_MESSAGE_BYTES:
        with suppress(ValueError, RecursionError):
            text = line.decode(errors="replace").removeprefix(_BYTE_ORDER_MARK)
            value: dict[str, Any] = _decoder.decode(text)
            if _is_reply(value):
                return value
    return None


def reply_among_prints(line: bytes) -> dict[str, Any] | None:
    """Return the last reply in a line that has other text before or after it, or None if there is none."""
    # Find the last key that a reply would have, and try each opening brace before it, from right to left.
    last_key = max(line.rfind(b'"question_id"'), line.rfind(b'"ready"'))
    start = line.rfind(b"{", 0, max(0, last_key))
    for _ in range(_MAX_BRACES_TRIED):
        if start < 0:
            break
        text = line[start : start + MAX_MESSAGE_BYTES].decode(errors="replace")
        with suppress(ValueError, RecursionError):
            value: dict[str, Any] = _decoder.raw_decode(text)[0]
            if _is_reply(value):
                return value
        start = line.rfind(b"{", 0, start)
    return None
