"""A bot's log. Past its limit only the end is kept, since that is where a traceback is."""

import fcntl
import os

TAIL_BYTES = 4096
_SHOWN_LINES = 15
_GAME, _CUT = "[pitspit: the game", "[pitspit: this log was cut at"


class CappedLog:
    """Appends output. Several may share a file and its limit. A failure to write is no one's fault.

    A game's mark is written with its first output, so that a silent bot has no log.
    """

    def __init__(self, path: str, limit_bytes: int, replay_name: str = "") -> None:
        self.path = path
        self._limit_bytes = limit_bytes
        self._tail = self._tails_mark = b""
        self._overflow = 0
        self.begin_game(path, replay_name)

    def begin_game(self, path: str, replay_name: str) -> None:
        if path != self.path:
            self.close()
        self.path, self._mark, self._unmarked_size = path, _mark_of(replay_name), size_of(path)

    def write(self, output: bytes) -> None:
        room = 0 if self._overflow else max(0, self._limit_bytes - TAIL_BYTES - size_of(self.path))
        kept, rest = output[:room], output[room:]
        if kept:
            self._append(kept, self._mark)
        if rest:
            earlier = self._tail if self._tails_mark == self._mark else b""
            self._tail, self._tails_mark = (earlier + rest[-TAIL_BYTES:])[-TAIL_BYTES:], self._mark
            self._overflow += len(rest)

    def close(self) -> None:
        if left_out := self._overflow - len(self._tail):
            self._append(f"\n{_CUT} {self._limit_bytes // 1024} KiB; {left_out:,} bytes left out]\n".encode())
        if self._tail:
            self._append(self._tails_mark.replace(b"begins]", b"goes on]") + self._tail)
        self._tail, self._overflow = b"", 0

    def _append(self, output: bytes, mark: bytes = b"") -> None:
        try:
            with open(self.path, "a+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX)  # whoever writes first in a game writes its mark
                if mark and (size := file.seek(0, os.SEEK_END)) == self._unmarked_size:
                    in_a_line = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
                    output = b"\n" * bool(in_a_line) + mark + output
                file.write(output)
        except OSError:
            return


def _mark_of(replay_name: str) -> bytes:
    return f"{_GAME} {replay_name} begins]\n".encode() if replay_name else b""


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
