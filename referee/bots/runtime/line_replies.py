"""Finding a bot's reply in a line of its output, which may also hold a print."""

import json
from contextlib import suppress
from typing import Any

from referee.bots.runtime.transport import MAX_MESSAGE_BYTES

_decoder = json.JSONDecoder()
# How many opening braces of one line are tried as the start of a reply.
_MOST_BRACES = 32


def is_answer(found: dict[str, Any]) -> bool:
    return "question_id" in found and "move" in found


def _is_reply(found: object) -> bool:
    return isinstance(found, dict) and (is_answer(found) or found.get("ready") is True)


def whole_line_reply(line: bytes) -> dict[str, Any] | None:
    """Return the reply if the line holds nothing else."""
    if b"{" in line and len(line) <= MAX_MESSAGE_BYTES:
        with suppress(ValueError, RecursionError):
            found: dict[str, Any] = _decoder.decode(line.decode(errors="replace").removeprefix("\ufeff"))
            if _is_reply(found):
                return found
    return None


def reply_among_prints(line: bytes) -> dict[str, Any] | None:
    """Return the last reply in a line that has other text before or after it."""
    key = max(line.rfind(b'"question_id"'), line.rfind(b'"ready"'))
    start = line.rfind(b"{", 0, max(0, key))
    for _ in range(_MOST_BRACES):
        if start < 0:
            break
        text = line[start : start + MAX_MESSAGE_BYTES].decode(errors="replace")
        with suppress(ValueError, RecursionError):
            found: dict[str, Any] = _decoder.raw_decode(text)[0]
            if _is_reply(found):
                return found
        start = line.rfind(b"{", 0, start)
    return None
