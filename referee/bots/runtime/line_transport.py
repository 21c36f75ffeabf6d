"""The JSON-lines transport: one message on each line of a bot's standard input and output.

How it works. `send` writes as much as the pipe takes, and `receive` writes the rest while it waits. The bot's
output is split into lines, and each line is one of three things:

- A reply by itself. It is queued for `receive`.
- A print. It goes to the bot's log.
- A *shared line*, which has a reply and other text. It goes to the log, and is also queued.

A shared line may be a real reply after a print with no line break. It may also be only a print that quotes a
reply. So the player waits `shared_line_wait_us` for a reply by itself, before it accepts the shared line.

Invariants:

- Neither pipe ever blocks the referee.
- During a game, output is read only in the bot's turn. So the time that its prints take is charged to it.
- At most MAX_MESSAGE_BYTES of an unfinished line are kept in memory.
"""

import json
import os
import re
import select
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import trio

from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.protocol.messages import MAX_NOTE, truncate_note
from pitspit_sdk.protocol.moves import decode_move_cached
from referee.bots.runtime.capped_log import CappedLog
from referee.bots.runtime.line_messages import JSON_LINES
from referee.bots.runtime.line_replies import is_answer, reply_among_prints, whole_line_reply
from referee.bots.runtime.transport import (
    BLOCKING_WAIT_S,
    MAX_MESSAGE_BYTES,
    STREAM_CLOSED,
    Arrival,
    Transport,
)
from referee.common.errors import unwrap_exception_group
from referee.common.text import counted

_CHUNK_BYTES = 64 * 1024
_MAX_CHUNKS_READ_AT_CLOSE = 16
# This matches a note that is too long. Group 1 is its start, which is more than enough for the longest
# allowed note even at four bytes a character. The rest of the match can be dropped.
_LONG_NOTE = re.compile(
    rb'("note"\s*:\s*"(?:[^"\\\n]|\\u.{4}|\\[^u]){%d})(?:[^"\\\n]++|\\.)*+' % (4 * MAX_NOTE + 4)
)
# The wait after a shared line is at first twice the usual time for a move. A bot that has printed a copy of
# its reply before gets the longer wait.
_FIRST_SHARED_LINE_WAIT_US = 2_000_000
_LONGER_SHARED_LINE_WAIT_US = 20_000_000
_SHARED_LINE_NOTICE = (
    "a print shared its line with a reply. The reply counts. End each print with a line break, or print to "
    "standard error."
)


class LineTransport(Transport):
    """The referee's ends of the pipes that are one bot's standard input and output."""

    has_hello = False
    encoder = JSON_LINES
    shared_line_wait_us = _FIRST_SHARED_LINE_WAIT_US

    def __init__(self, log: Path, log_bytes: int, replay_name: str = "") -> None:
        self._log = CappedLog(str(log), log_bytes, replay_name)
        bot_stdin_fd, self._write_fd = os.pipe()
        self._read_fd, bot_stdout_fd = os.pipe()
        self.bot_fds = [bot_stdin_fd, bot_stdout_fd]
        """The bot's ends of the two pipes, for its process to inherit."""
        os.set_blocking(self._write_fd, False)
        os.set_blocking(self._read_fd, False)
        self._poller = select.poll()
        self._poller.register(self._read_fd, select.POLLIN)
        self._unsent = b""
        self._replies: deque[tuple[dict[str, Any], bool]] = deque()
        """The replies that `receive` has not returned yet, each with whether it shared its line."""
        self._partial_line = b""
        self._partial_line_was_cut = False
        self._bot_closed_pipe = False
        self._is_ended = False
        self._printed_since_send = False
        self._no_reply_hint = ""

    def close_bot_fds(self) -> None:
        """Close our copies of the bot's ends, once the bot has them. Only then can we see it close them."""
        while self.bot_fds:
            os.close(self.bot_fds.pop())

    def send(self, encoded: bytes) -> None:
        self._unsent += encoded
        self._printed_since_send = False
        self._write_unsent()

    async def receive(self, seconds: float, *, may_block: bool = False) -> Arrival | None:
        deadline = time.monotonic() + seconds
        while not self._replies and not self._bot_closed_pipe:
            time_left_s = deadline - time.monotonic()
            if time_left_s <= 0:
                return None
            if self._unsent:  # The pipe to the bot is full.
                await self._wait_readable_or_writable(time_left_s)
                self._write_unsent()
            elif may_block and seconds <= BLOCKING_WAIT_S:
                self._poller.poll(time_left_s * 1000)
            else:
                with trio.move_on_after(time_left_s):
                    await trio.lowlevel.wait_readable(self._read_fd)
            self._read_output()
        if not self._replies:
            return Arrival(time.monotonic(), STREAM_CLOSED)
        reply, shares_line = self._replies.popleft()
        return Arrival(time.monotonic(), reply, shares_line)

    def is_reply(self, message: dict[str, Any], kind: str, game_id: int, question_id: int) -> bool:
        if self._unsent:  # The bot cannot have read the whole question yet.
            return False
        if kind == "ready":
            return not is_answer(message)
        return is_answer(message) and message["question_id"] in (question_id, str(question_id))

    def move_in(self, answer: dict[str, Any], turn: Turn) -> Move:
        index = answer["move"]
        # Some languages have no integers, and print 2 as 2.0. Comparing exact types keeps out true and false.
        is_number = type(index) in (int, float)
        if is_number and 0 <= index < len(turn.legal) and index == int(index):
            return turn.legal[int(index)]
        shown = "That" if isinstance(index, list | dict) else json.dumps(index)[:80]
        self._log.write_notice(
            f'{shown} is not an index into the list "legal", which has {counted(len(turn.legal), "move")}. '
            f'Set "move" to a number from 0 to {len(turn.legal) - 1}.'
        )
        return decode_move_cached(b"")  # This is the malformed move of an answer that holds none.

    def note_in(self, answer: dict[str, Any]) -> str:
        note = answer.get("note")
        if note is None:
            return ""
        with suppress(RecursionError):
            if not isinstance(note, str):
                note = json.dumps(note)
            return truncate_note(note)
        return "…"

    def record_shared_line(self, was_reply: bool) -> None:
        if not self.shared_line_wait_us:
            return
        if was_reply:
            # The wait has run out. It is not charged to the bot, so that may happen only once per process.
            self.shared_line_wait_us = 0
            self._log.write_notice(_SHARED_LINE_NOTICE)
        else:
            self.shared_line_wait_us = _LONGER_SHARED_LINE_WAIT_US

    def take_print_flag(self) -> bool:
        has_new_text = self._log.has_new_text
        self._log.has_new_text = False
        return has_new_text

    def end_game(self) -> None:
        self._read_output()
        if self._partial_line:  # A print with no line break belongs to this game, and not to the next.
            self._log.write(self._partial_line)
        self._partial_line = b""
        self._partial_line_was_cut = False

    def begin_game(self, log: Path, replay_name: str) -> None:
        self._log.begin_game(str(log), replay_name)

    def end_stream(self) -> None:
        if self._is_ended:
            return
        self._write_unsent()
        self._read_output()
        self._no_reply_hint = self._guess_mistake()
        self._is_ended = True
        os.close(self._write_fd)

    def close(self) -> None:
        self.end_stream()
        self.close_bot_fds()
        had_replied = bool(self._replies)
        for _ in range(_MAX_CHUNKS_READ_AT_CLOSE):
            self._read_output()
        if self._replies and not had_replied:
            self._no_reply_hint = (
                "It does not flush its output, so its reply came only when it exited. "
                "Flush standard output after each reply."
            )
        self._log.write(self._partial_line)
        self._log.close()
        os.close(self._read_fd)

    def no_reply_hint(self) -> str:
        return self._no_reply_hint

    def _guess_mistake(self) -> str:
        """Return the likely reason why the bot has not replied, judging by its output so far."""
        if self._partial_line or self._partial_line_was_cut:
            return "Its last line has no line break. End each line with one, and then flush the output."
        if self._replies:
            return ""
        if self._printed_since_send:
            return (
                "It printed something, but no reply. "
                'A reply is a line such as {"ready": true} or {"question_id": 1, "move": 0}.'
            )
        return "It printed nothing. It must read one line at a time, and flush its output after each reply."

    async def _wait_readable_or_writable(self, seconds: float) -> None:
        """Wait until the bot has printed, or there is room to write to it, or the time is up."""

        async def wait_then_cancel(wait: Callable[[int], Awaitable[None]], fd: int) -> None:
            await wait(fd)
            nursery.cancel_scope.cancel()

        with trio.move_on_after(seconds), unwrap_exception_group():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(wait_then_cancel, trio.lowlevel.wait_readable, self._read_fd)
                nursery.start_soon(wait_then_cancel, trio.lowlevel.wait_writable, self._write_fd)

    def _write_unsent(self) -> None:
        """Write as much to the bot as its pipe takes now."""
        try:
            written = os.write(self._write_fd, self._unsent)
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = b""
            self._bot_closed_pipe = True
            return
        self._unsent = self._unsent[written:]

    def _read_output(self) -> None:
        """Read one chunk of the bot's output, if there is any. Queue its replies, and log its prints."""
        try:
            chunk = os.read(self._read_fd, _CHUNK_BYTES)
        except BlockingIOError:
            return
        if not chunk:
            self._bot_closed_pipe = True
        output = self._partial_line + chunk
        if len(output) > MAX_MESSAGE_BYTES:  # A long note must never cost a game.
            output = _LONG_NOTE.sub(rb"\1", output)
        *lines, self._partial_line = output.split(b"\n")

        prints: list[bytes] = []
        for line in lines:
            if self._partial_line_was_cut:
                # This is only the end of a line, so it is not a reply by itself.
                self._partial_line_was_cut = False
            else:
                reply = whole_line_reply(line)
                if reply is not None:
                    self._replies.append((reply, False))
                    continue
            prints += (line, b"\n")
            reply = reply_among_prints(line)
            if reply is not None:
                self._replies.append((reply, True))

        if len(self._partial_line) > MAX_MESSAGE_BYTES:
            # Keep the end of the line, where a reply may have begun.
            prints.append(self._partial_line[:-MAX_MESSAGE_BYTES])
            self._partial_line = self._partial_line[-MAX_MESSAGE_BYTES:]
            self._partial_line_was_cut = True
        if prints:
            self._printed_since_send = True
            self._log.write(b"".join(prints))
