"""A bot's log. Past its limit only the end is kept, since that is where a traceback is.

The referee's own lines start with "[pitspit:". Where a bot prints that text, the log has a backslash before
the colon. So nothing that a bot prints can be read as a line of the referee's.
"""

import fcntl
import os

TAIL_BYTES = 4096
# The most of one bot's prints in one game that is shown with the game.
MAX_PRINTS = 256 * 1024
_SHOWN_LINES = 15
_PREFIX, _ESCAPED_PREFIX = b"[pitspit:", b"[pitspit\\:"
_GAME, _CUT = "[pitspit: the game", "[pitspit: this log was cut at"
_TOO_MANY_PRINTS = (
    f"\n[pitspit: this game's prints are over {MAX_PRINTS // 1024} KiB. The rest are only in the log.]\n"
)


class CappedLog:
    """Appends output. Several may share a file and its limit. A failure to write is no one's fault.

    A game's mark is written with its first output, so that a silent bot has no log.
    """

    def __init__(self, path: str, limit_bytes: int, replay_name: str = "") -> None:
        self.path = path
        self.has_new_text = False
        """Set by each write. Whoever reads the new text clears it."""
        self._limit_bytes = limit_bytes
        self._tail = self._tails_mark = b""
        self._overflow = 0
        self.begin_game(path, replay_name)

    def begin_game(self, path: str, replay_name: str) -> None:
        if path != self.path:
            self.close()
        self.path, self._mark, self._unmarked_size = path, _mark_of(replay_name), size_of(path)

    def write(self, output: bytes) -> None:
        """Add what the bot printed."""
        output = _escaped(output)
        room = self._room()
        self._add(output[:room], output[room:])

    def write_notice(self, text: str) -> None:
        """Add a line of the referee's own. The limit never splits it, so a bot cannot supply its end."""
        line = _PREFIX + b" " + _escaped(text.encode()) + b"]\n"
        if len(line) <= self._room():
            self._add(line, b"")
        else:
            self._add(b"", line)

    def close(self) -> None:
        if left_out := self._overflow - len(self._tail):
            self._append(f"\n{_CUT} {self._limit_bytes // 1024} KiB; {left_out:,} bytes left out]\n".encode())
        if self._tail:
            self._append(self._tails_mark.replace(b"begins]", b"goes on]") + self._tail)
        self._tail, self._overflow = b"", 0

    def _room(self) -> int:
        if self._overflow:
            return 0
        return max(0, self._limit_bytes - TAIL_BYTES - size_of(self.path))

    def _add(self, kept: bytes, overflow: bytes) -> None:
        """Write `kept` to the file, and hold the end of `overflow` until the log is closed."""
        if kept:
            self._append(kept, self._mark)
            self.has_new_text = True
        if overflow:
            earlier = self._tail if self._tails_mark == self._mark else b""
            later = _escaped_after(earlier, overflow)
            self._tail = (earlier + later[-TAIL_BYTES:])[-TAIL_BYTES:]
            self._tails_mark = self._mark
            self._overflow += len(later)

    def _append(self, output: bytes, mark: bytes = b"") -> None:
        try:
            with open(self.path, "a+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX)  # whoever writes first in a game writes its mark
                size = file.seek(0, os.SEEK_END)
                ending = os.pread(file.fileno(), len(_PREFIX), max(0, size - len(_PREFIX)))
                if mark and size == self._unmarked_size:
                    if ending and not ending.endswith(b"\n"):
                        file.write(b"\n")
                    file.write(mark + output)
                else:
                    file.write(_escaped_after(ending, output))
        except OSError:
            return


def _escaped(output: bytes) -> bytes:
    return output.replace(_PREFIX, _ESCAPED_PREFIX)


def _escaped_after(earlier: bytes, output: bytes) -> bytes:
    """Return `output`, escaped where it would complete a prefix that starts in `earlier`."""
    most = len(_PREFIX) - 1  # so neither side of the join holds a whole prefix
    ending = earlier[-most:]
    joined = _escaped(ending + output[:most])
    return joined[len(ending) :] + output[most:]


def _mark_of(replay_name: str) -> bytes:
    return f"{_GAME} {replay_name} begins]\n".encode() if replay_name else b""


class LogFollower:
    """Reads what is added to a log from now on, during one game, up to MAX_PRINTS bytes."""

    def __init__(self, path: str | os.PathLike[str], replay_name: str) -> None:
        self._path = path
        self._replay_name = replay_name
        self._position = size_of(path)
        self._stop = self._position + MAX_PRINTS

    def read_new(self) -> str:
        """Return the text that was added since the last call, without the game's marks."""
        room = self._stop - self._position
        if room < 0:
            return ""
        try:
            with open(self._path, "rb") as file:
                file.seek(self._position)
                added = file.read(room + 1)
        except OSError:
            return ""
        self._position += len(added)
        text = added[:room].decode(errors="replace")
        # When a full log is closed, it gets its last lines, which may be those of an earlier game.
        unmarked, is_marked, _ = text.partition(f"{_GAME} ")
        if is_marked:
            text = unmarked.removesuffix("\n") + (printed_in(text, self._replay_name) or "")
        return text + _TOO_MANY_PRINTS if len(added) > room else text


def printed_in(log: str, replay_name: str) -> str | None:
    """The part of a log that belongs to this game, the last time it was played."""
    parts = []
    for piece in log.split(f"{_GAME} ")[1:]:
        mark, _, printed = piece.partition("\n")
        if mark == f"{replay_name} begins]":
            parts = [printed]
        elif mark == f"{replay_name} goes on]":
            parts.append(printed)
    return "".join(parts) if parts else None


def was_cut(log: str) -> bool:
    return _CUT in log


def size_of(path: str | os.PathLike[str]) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def log_tail(path: str | os.PathLike[str], since: int = 0) -> str:
    """The last lines written after byte `since`. Untrusted text."""
    try:
        with open(path, "rb") as file:
            file.seek(max(since, size_of(path) - TAIL_BYTES))
            lines = file.read(TAIL_BYTES).decode(errors="replace").splitlines()
    except OSError:
        return ""
    return "\n".join(line[:300] for line in lines[-_SHOWN_LINES:])
