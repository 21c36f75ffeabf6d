"""Notices: problems that the organiser should know about. Each is shown for as long as it lasts."""

import json
from collections.abc import Callable

from referee.common.errors import describe_error
from referee.service.progress import ProgressCallback, make_warn

SetNotice = Callable[[str, str | None], None]
"""A function that takes a topic and the text of its problem. The text is None once the problem is over."""

RETRY_AFTER_FAILURE_S = 15
"""How long work that is held up waits before it is tried again."""
_ENCODED_PREFIX = '{"topic": '


class Notices:
    """The current problems, by topic. They are kept in memory, because one of them may be a full disk."""

    def __init__(self, on_progress: ProgressCallback) -> None:
        self._warn = make_warn(on_progress)
        self._texts: dict[str, str] = {}

    def set(self, topic: str, text: str | None) -> None:
        """Show this text on the organiser's page, and print it if it is new. None removes the notice."""
        if text is None:
            self._texts.pop(topic, None)
        elif self._texts.get(topic) != text:
            self._texts[topic] = text
            self._warn(text)

    def texts(self) -> list[str]:
        """Return the text of each current notice."""
        return list(self._texts.values())


def held_up_text(work: str, error: Exception) -> str:
    """Return the notice for work that has failed and will be tried again, such as "The Spit ladder"."""
    return f"{work} is held up by a problem. It will be tried again. {describe_error(error)}"


def encode_notice(topic: str, text: str | None) -> str:
    """Return a notice as one line, which a background process can print for the server to read."""
    return json.dumps({"topic": topic, "text": text})


def decode_notice(line: str) -> tuple[str, str | None] | None:
    """Return the topic and text in a line from `encode_notice`, or None for any other line."""
    if not line.startswith(_ENCODED_PREFIX):
        return None
    try:
        notice = json.loads(line)
    except ValueError:
        return None
    return notice["topic"], notice["text"]
