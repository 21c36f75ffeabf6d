"""Writing and reading a bot's log.

A log has a size limit. Of the output past that limit only the end is kept, because a traceback comes last.

One log may cover several games. A *marker* line comes before each game's output:

    [pitspit: the game REPLAY_NAME begins]

All of the referee's lines start with "[pitspit:". If a bot prints that text, the log has a backslash before
the colon. So nothing that a bot prints can be mistaken for a line from the referee.

The launcher imports this module every time a bot starts, so it must import very little.
"""

import fcntl
import os

TAIL_BYTES = 4096
"""How much of the end of the output is kept when a log is full."""
MAX_PRINT_BYTES = 256 * 1024
"""How many bytes of one bot's prints in one game are shown with that game."""

_TAIL_LINES = 15
_TAIL_LINE_CHARACTERS = 300
_PREFIX = b"[pitspit:"
_ESCAPED_PREFIX = b"[pitspit\\:"
_MARKER_START = "[pitspit: the game "
_CUT_NOTICE_START = "[pitspit: this log was cut at"
_TOO_MANY_PRINTS_NOTICE = (
    f"\n[pitspit: this game's prints are over {MAX_PRINT_BYTES // 1024} KiB. The rest are only in the log.]\n"
)


class CappedLog:
    """Appends a bot's output to a log file, up to a size limit.

    Several of these may share one file and its limit. Errors in writing are ignored, because they are no
    bot's fault. A game's marker is written with its first output, so a bot that prints nothing has no log.
    """

    def __init__(self, path: str, limit_bytes: int, replay_name: str = "") -> None:
        self.path = path
        self.has_new_text = False
        """Each write to the file sets this. Whoever reads the new text clears it."""
        self._limit_bytes = limit_bytes
        self._overflow_bytes = 0
        """How much output did not fit in the file."""
        self._tail = b""
        """The end of the output that did not fit. `close` writes it."""
        self._tail_marker = b""
        """The marker of the game that the tail belongs to."""
        self.begin_game(path, replay_name)

    def begin_game(self, path: str, replay_name: str) -> None:
        """Record later output under this game, in the log at this path."""
        if path != self.path:
            self.close()
        self.path = path
        self._marker = _game_marker(replay_name)
        self._size_at_game_start = file_size(path)

    def write(self, output: bytes) -> None:
        """Add something that the bot printed."""
        output = _escape(output)
        room = self._room_left()
        self._add(fitting=output[:room], overflow=output[room:])

    def write_notice(self, text: str) -> None:
        """Add a line from the referee. The limit never splits the line, so a bot cannot supply its end."""
        line = _PREFIX + b" " + _escape(text.encode()) + b"]\n"
        if len(line) <= self._room_left():
            self._add(fitting=line, overflow=b"")
        else:
            self._add(fitting=b"", overflow=line)

    def close(self) -> None:
        """If the log is full, write how much was left out, and then the end of the output."""
        left_out = self._overflow_bytes - len(self._tail)
        if left_out:
            notice = f"\n{_CUT_NOTICE_START} {self._limit_bytes // 1024} KiB; {left_out:,} bytes left out]\n"
            self._append_to_file(notice.encode())
        if self._tail:
            marker = self._tail_marker.replace(b"begins]", b"goes on]")
            self._append_to_file(marker + self._tail)
        self._tail = b""
        self._overflow_bytes = 0

    def _room_left(self) -> int:
        """Return how many more bytes fit in the file, leaving room for the tail."""
        if self._overflow_bytes:
            return 0
        return max(0, self._limit_bytes - TAIL_BYTES - file_size(self.path))

    def _add(self, fitting: bytes, overflow: bytes) -> None:
        """Write `fitting` to the file, and hold the end of `overflow` until the log is closed."""
        if fitting:
            self._append_to_file(fitting, self._marker)
            self.has_new_text = True
        if overflow:
            is_same_game = self._tail_marker == self._marker
            earlier = self._tail if is_same_game else b""
            later = _escape_across_join(earlier, overflow)
            joined = earlier + later[-TAIL_BYTES:]
            self._tail = joined[-TAIL_BYTES:]
            self._tail_marker = self._marker
            self._overflow_bytes += len(later)

    def _append_to_file(self, output: bytes, marker: bytes = b"") -> None:
        """Append output. Put `marker` before it if nothing has been written in this game yet."""
        try:
            with open(self.path, "a+b") as file:
                # With the lock, only the first of several writers in a game writes its marker.
                fcntl.flock(file, fcntl.LOCK_EX)
                size = file.seek(0, os.SEEK_END)
                file_end = os.pread(file.fileno(), len(_PREFIX), max(0, size - len(_PREFIX)))
                if marker and size == self._size_at_game_start:
                    if file_end and not file_end.endswith(b"\n"):
                        file.write(b"\n")
                    file.write(marker + output)
                else:
                    file.write(_escape_across_join(file_end, output))
        except OSError:
            return


def _escape(output: bytes) -> bytes:
    return output.replace(_PREFIX, _ESCAPED_PREFIX)


def _escape_across_join(earlier: bytes, output: bytes) -> bytes:
    """Return `output`, escaped where it would complete a prefix that starts at the end of `earlier`."""
    # With this many bytes from each side, neither side holds a whole prefix.
    overlap = len(_PREFIX) - 1
    earlier_end = earlier[-overlap:]
    joined = _escape(earlier_end + output[:overlap])
    return joined[len(earlier_end) :] + output[overlap:]


def _game_marker(replay_name: str) -> bytes:
    """Return the line that comes before a game's output. A game with no name has none."""
    if not replay_name:
        return b""
    return f"{_MARKER_START}{replay_name} begins]\n".encode()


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
        before_marker, marker_start, _ = text.partition(_MARKER_START)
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
    for section in log.split(_MARKER_START)[1:]:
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
    return _CUT_NOTICE_START in log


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
