"""The format of a bot's log, and reading it. `capped_log.py` writes it.

A log has a size limit. Of the output past that limit only the end is kept, because a traceback comes last.

One log may cover several games. A *marker* line comes before each game's output:

    [pitspit: the game REPLAY_NAME begins]

All of the referee's lines start with "[pitspit:". If a bot prints that text, the log has a backslash before
the colon. So nothing that a bot prints can be mistaken for a line from the referee.

The launcher imports this module every time a bot starts, so it must import very little.
"""

import os

TAIL_BYTES = 4096
"""How much of the end of the output is kept when a log is full."""
MAX_PRINT_BYTES = 256 * 1024
"""How many bytes of one bot's prints in one game are shown with that game."""
MARKER_START = "[pitspit: the game "
CUT_NOTICE_START = "[pitspit: this log was cut at"

_TAIL_LINES = 15
_TAIL_LINE_CHARACTERS = 300
_TOO_MANY_PRINTS_NOTICE = (
    f"\n[pitspit: this game's prints are over {MAX_PRINT_BYTES // 1024} KiB. The rest are only in the log.]\n"
)


class LogFollower:
    """Reads what is added to a log from now on, during one game, up to `MAX_PRINT_BYTES` bytes."""

    def __init__(self, path: str | os.PathLike[str], replay_name: str) -> None:
        self._path = path
        self._replay_name = replay_name
        self._offset = file_size(path)
        self._max_offset = self._offset + MAX_PRINT_BYTES

    def read_new(self) -> str:
        """Return the text that was added since the last call, without the markers."""
        room = self._max_offset - self._offset
        if room < 0:
            return ""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._offset)
                added = file.read(room + 1)  # The extra byte shows whether the limit has been passed.
        except OSError:
            return ""
        self._offset += len(added)
        text = added[:room].decode(errors="replace")

        # When a full log is closed, it gets its last lines, which may belong to an earlier game.
        before_marker, marker_start, _ = text.partition(MARKER_START)
        if marker_start:
            this_games_text = prints_of_game(text, self._replay_name)
            text = before_marker.removesuffix("\n")
            if this_games_text is not None:
                text += this_games_text
        if len(added) > room:
            text += _TOO_MANY_PRINTS_NOTICE
        return text


def prints_of_game(log: str, replay_name: str) -> str | None:
    """Return the part of a log's text that belongs to this game, or None if there is none.

    If the game was played more than once, return the part from the last time.
    """
    parts = []
    for section in log.split(MARKER_START)[1:]:
        marker_end, _, printed = section.partition("\n")
        if marker_end == f"{replay_name} begins]":
            parts = [printed]
        elif marker_end == f"{replay_name} goes on]":
            parts.append(printed)
    if not parts:
        return None
    return "".join(parts)


def was_cut(log: str) -> bool:
    """Return whether a log's text says that some output was left out."""
    return CUT_NOTICE_START in log


def file_size(path: str | os.PathLike[str]) -> int:
    """Return the size of a file in bytes, or 0 if it cannot be found."""
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def log_tail(path: str | os.PathLike[str], since: int = 0) -> str:
    """Return the last lines of a log that were written after byte `since`.

    The text comes from a bot, so it must not be trusted.
    """
    try:
        with open(path, "rb") as file:
            file.seek(max(since, file_size(path) - TAIL_BYTES))
            lines = file.read(TAIL_BYTES).decode(errors="replace").splitlines()
    except OSError:
        return ""
    return "\n".join(line[:_TAIL_LINE_CHARACTERS] for line in lines[-_TAIL_LINES:])
