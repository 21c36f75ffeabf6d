"""Problems that the organiser should know of, for as long as they last."""

from collections.abc import Callable

from referee.service.progress import ProgressCallback, warner

SetNotice = Callable[[str, str | None], None]
"""It takes a topic, and the text of its problem or None once that is over."""


class Notices:
    """The current problems, by topic. They are kept in memory, because one of them may be a full disk."""

    def __init__(self, on_progress: ProgressCallback) -> None:
        self._warn = warner(on_progress)
        self._texts: dict[str, str] = {}

    def set(self, topic: str, text: str | None) -> None:
        """Show this text on the organiser's page, and print it if it is new. None removes the notice."""
        if text is None:
            self._texts.pop(topic, None)
        elif self._texts.get(topic) != text:
            self._texts[topic] = text
            self._warn(text)

    def texts(self) -> list[str]:
        return list(self._texts.values())
