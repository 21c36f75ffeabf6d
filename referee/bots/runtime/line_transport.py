"""One bot's standard input and output, as JSON lines. Whatever it prints that is no reply goes to its log.

Neither pipe ever blocks the referee. Output is read only in the bot's own turn, so it pays for its prints.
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
from pitspit_sdk.protocol.messages import MAX_NOTE, cut_note
from pitspit_sdk.protocol.moves import read_listed_move
from referee.bots.runtime.line_messages import JSON_LINES
from referee.bots.runtime.line_replies import is_answer, reply_among_prints, whole_line_reply
from referee.bots.runtime.log import CappedLog
from referee.bots.runtime.transport import BLOCKING_WAIT_S, CLOSED, MAX_MESSAGE_BYTES, Arrival, Transport
from referee.common.errors import ungrouped
from referee.common.text import counted

_CHUNK_BYTES = 1 << 16
_LAST_CHUNKS = 16
# The start of a note, more than enough at four bytes a character, and then the rest of it.
_LONG_NOTE = re.compile(
    rb'("note"\s*:\s*"(?:[^"\\\n]|\\u.{4}|\\[^u]){%d})(?:[^"\\\n]++|\\.)*+' % (4 * MAX_NOTE + 4)
)
# Twice the usual time for a move. A bot that has printed a copy of its reply before gets the longer wait.
_FIRST_WAIT_US, _LONGER_WAIT_US = 2_000_000, 20_000_000
_SHARED_LINE = (
    "a print shared its line with a reply. The reply counts. End each print with a line break, or print to "
    "standard error."
)


class LineTransport(Transport):
    has_hello = False
    dialect = JSON_LINES
    own_line_wait_us = _FIRST_WAIT_US

    def __init__(self, log: Path, log_bytes: int, replay_name: str = "") -> None:
        self._log = CappedLog(str(log), log_bytes, replay_name)
        bots_input, self._input = os.pipe()
        self._output, bots_output = os.pipe()
        self.bots_ends = [bots_input, bots_output]
        os.set_blocking(self._input, False)
        os.set_blocking(self._output, False)
        self._poller = select.poll()
        self._poller.register(self._output, select.POLLIN)
        self._unsent = b""
        self._replies: deque[tuple[dict[str, Any], bool]] = deque()
        """Each with whether it shared its line."""
        self._line = b""
        self._line_is_too_long = self._is_broken = self._is_ended = False
        self._printed_since_send = False
        self._advice = ""

    def release_bots_ends(self) -> None:
        """Once the bot has them, or its closing of them would not show."""
        while self.bots_ends:
            os.close(self.bots_ends.pop())

    def send(self, wire: bytes) -> None:
        self._unsent += wire
        self._printed_since_send = False
        self._write()

    async def receive(self, seconds: float, *, at_once: bool = False) -> Arrival | None:
        deadline = time.monotonic() + seconds
        while not self._replies and not self._is_broken:
            if (left_s := deadline - time.monotonic()) <= 0:
                return None
            if self._unsent:  # the pipe is full
                await self._wait_for_either(left_s)
                self._write()
            elif at_once and seconds <= BLOCKING_WAIT_S:
                self._poller.poll(left_s * 1000)
            else:
                with trio.move_on_after(left_s):
                    await trio.lowlevel.wait_readable(self._output)
            self._read()
        if not self._replies:
            return Arrival(time.monotonic(), CLOSED)
        reply, shares_line = self._replies.popleft()
        return Arrival(time.monotonic(), reply, shares_line)

    def is_reply(self, message: dict[str, Any], wanted: str, game_id: int, question_id: int) -> bool:
        if self._unsent:  # it cannot have read the question
            return False
        if wanted == "ready":
            return not is_answer(message)
        return is_answer(message) and message["question_id"] in (question_id, str(question_id))

    def move_in(self, answer: dict[str, Any], turn: Turn) -> Move:
        # Some languages have no integers, and print 2 as 2.0.
        if (
            type(place := answer["move"]) in (int, float)
            and 0 <= place < len(turn.legal)
            and place == int(place)
        ):
            return turn.legal[int(place)]
        shown = "That" if isinstance(place, list | dict) else json.dumps(place)[:80]
        self._log.write_notice(
            f"{shown} is no place in legal, which has {counted(len(turn.legal), 'move')}. "
            f"Answer with a number from 0 to {len(turn.legal) - 1}."
        )
        return read_listed_move(b"")

    def note_in(self, answer: dict[str, Any]) -> str:
        if (note := answer.get("note")) is None:
            return ""
        with suppress(RecursionError):
            return cut_note(note if isinstance(note, str) else json.dumps(note))
        return "…"

    def settle_shared_line(self, was_reply: bool) -> None:
        if not self.own_line_wait_us:
            return
        # The wait is not charged to the bot, so it may run out only once for each process.
        if was_reply:
            self.own_line_wait_us = 0
            self._log.write_notice(_SHARED_LINE)
        else:
            self.own_line_wait_us = _LONGER_WAIT_US

    def take_print_flag(self) -> bool:
        has_new_text, self._log.has_new_text = self._log.has_new_text, False
        return has_new_text

    def end_game(self) -> None:
        self._read()
        if self._line:  # a print with no line break belongs to this game, and not to the next
            self._log.write(self._line)
        self._line, self._line_is_too_long = b"", False

    def begin_game(self, log: Path, replay_name: str) -> None:
        self._log.begin_game(str(log), replay_name)

    def end_stream(self) -> None:
        if not self._is_ended:
            self._write()
            self._read()
            self._advice = self._mistake()
            self._is_ended = True
            os.close(self._input)

    def close(self) -> None:
        self.end_stream()
        self.release_bots_ends()
        had_replied = bool(self._replies)
        for _ in range(_LAST_CHUNKS):
            self._read()
        if self._replies and not had_replied:
            self._advice = "It does not flush its output: its reply came only when it exited."
        self._log.write(self._line)
        self._log.close()
        os.close(self._output)

    def why_silent(self) -> str:
        return self._advice

    def _mistake(self) -> str:
        if self._line or self._line_is_too_long:
            return "Its last line has no end: finish each line with a line break, and flush."
        if self._replies:
            return ""
        if self._printed_since_send:
            return 'It printed no reply, such as the line {"ready": true} or {"question_id": 1, "move": 0}.'
        return "It printed nothing. It must read one line at a time, and flush after each reply."

    async def _wait_for_either(self, seconds: float) -> None:
        async def wait(until: Callable[[int], Awaitable[None]], descriptor: int) -> None:
            await until(descriptor)
            nursery.cancel_scope.cancel()

        with trio.move_on_after(seconds), ungrouped():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(wait, trio.lowlevel.wait_readable, self._output)
                nursery.start_soon(wait, trio.lowlevel.wait_writable, self._input)

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent, self._is_broken = b"", True

    def _read(self) -> None:
        try:
            chunk = os.read(self._output, _CHUNK_BYTES)
        except BlockingIOError:
            return
        self._is_broken |= not chunk
        if len(unread := self._line + chunk) > MAX_MESSAGE_BYTES:
            unread = _LONG_NOTE.sub(rb"\1", unread)
        *lines, self._line = unread.split(b"\n")
        printed: list[bytes] = []
        for line in lines:
            reply = None if self._line_is_too_long else whole_line_reply(line)
            self._line_is_too_long = False
            if reply is not None:
                self._replies.append((reply, False))
                continue
            printed += line, b"\n"
            reply = reply_among_prints(line)
            if reply is not None:
                self._replies.append((reply, True))
        if len(self._line) > MAX_MESSAGE_BYTES:  # keep its end, where a reply may have begun
            printed.append(self._line[:-MAX_MESSAGE_BYTES])
            self._line, self._line_is_too_long = self._line[-MAX_MESSAGE_BYTES:], True
        if printed:
            self._printed_since_send = True
            self._log.write(b"".join(printed))
