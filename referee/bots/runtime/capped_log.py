"""Writing a bot's log. `log.py` describes its format.

The launcher imports this module every time a bot starts, so it must import very little.
"""

import fcntl
import os

from referee.bots.runtime.log import CUT_NOTICE_START, MARKER_START, TAIL_BYTES, file_size

_PREFIX = b"[pitspit:"
_ESCAPED_PREFIX = b"[pitspit\\:"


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
            notice = f"\n{CUT_NOTICE_START} {self._limit_bytes // 1024} KiB; {left_out:,} bytes left out]\n"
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
    return f"{MARKER_START}{replay_name} begins]\n".encode()
