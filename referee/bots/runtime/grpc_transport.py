"""The gRPC transport: one bot's stream, and the bridge between grpcio's threads and trio.

How it works. Each bot has a gRPC server to itself, so that no bot can use up another's threads. Three
threads take part:

- The server's thread (`_serve_stream`) checks the bot's `hello`, and then sends whatever is in the outbox.
- A reader thread (`_read_requests`) parses the bot's messages, and puts them in the inbox.
- The table's trio thread fills the outbox (`send`) and empties the inbox (`receive`).

Invariants:

- A message is timed on the thread that first reads it, so a bot is not charged for its time in the inbox.
- The token admits only one stream.
- The reader waits while the inbox holds `_MAX_READ_AHEAD` messages. So a bot that floods its stream slows
  only itself.
- The reader stops after it has put a Failure in the inbox.
"""

import hmac
import secrets
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

import grpc
import trio
from google.protobuf.message import DecodeError

from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.protocol import shallow
from pitspit_sdk.protocol.messages import PROTOCOL_VERSION, Cause, truncate_note
from pitspit_sdk.protocol.moves import read_move
from pitspit_sdk.protocol.notices import GAME_NAMES, end_message, fault_message, start_message
from pitspit_sdk.protocol.questions import question_bytes
from pitspit_sdk.protocol.wire import PlayRequest
from referee.bots.runtime.transport import (
    BLOCKING_WAIT_S,
    MAX_MESSAGE_BYTES,
    STREAM_CLOSED,
    Arrival,
    MessageEncoder,
    Transport,
)
from referee.common.errors import MachineError
from referee.games.rulings.records import Failure

# gRPC refuses a message over its limit without telling the server why. So its limit is set far above ours,
# and a ruling can name an oversized message as the cause.
_GRPC_MESSAGE_LIMIT_BYTES = 64 * 1024 * 1024
_MAX_READ_AHEAD = 2
_MAX_STREAMS = 3
_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", _GRPC_MESSAGE_LIMIT_BYTES),
    ("grpc.enable_channelz", 0),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.max_ping_strikes", 0),
)


def read_request(encoded: bytes) -> PlayRequest | Failure:
    """Parse a message from a bot. Return a Failure if it is too large or cannot be read.

    A note must never cost a game. So a note that is too long, or is not UTF-8, is repaired.
    """
    result = _parse_strictly(encoded)
    if isinstance(result, Failure):
        with suppress(DecodeError):
            unchecked = shallow.PlayRequest.FromString(encoded)  # This reads the note as bytes.
            if unchecked.answer.note:
                note = unchecked.answer.note.decode(errors="replace")
                unchecked.answer.note = truncate_note(note).encode()
                return _parse_strictly(unchecked.SerializeToString())
    return result


def _parse_strictly(encoded: bytes) -> PlayRequest | Failure:
    if len(encoded) > MAX_MESSAGE_BYTES:
        detail = f"sent a message of {len(encoded):,} bytes (the limit is 64 KiB)"
        return Failure(Cause.OVERSIZED_MESSAGE, detail)
    try:
        message = PlayRequest.FromString(encoded)
    except DecodeError:
        return Failure(Cause.UNREADABLE_MESSAGE, "sent a message that does not parse as a PlayRequest")
    if message.WhichOneof("kind") is None:
        return Failure(Cause.UNREADABLE_MESSAGE, "sent a message with none of hello, ready and answer set")
    return message


class GrpcTransport(Transport):
    """A gRPC server for one bot. The bot needs its `address` and `token` to connect."""

    has_hello = True
    encoder = MessageEncoder(
        start=lambda game_id, start: start_message(game_id, start).SerializeToString(),
        question=question_bytes,
        fault=lambda game_id, fault: fault_message(game_id, fault).SerializeToString(),
        end=lambda game_id, end, rules: end_message(game_id, end, rules).SerializeToString(),
    )

    def __init__(self, socket_path: str | None, game: str | None) -> None:
        """Start listening at once, because a client that connects too early waits a second to try again.

        With no `socket_path`, listen on loopback. There a caller without the token could be anyone, so its
        mistakes are not held against the bot. With no `game`, admit a bot whichever games it plays.
        Raise MachineError if the server cannot listen.
        """
        self.token = secrets.token_hex(16)
        self._game = game
        self._is_private = socket_path is not None
        self._token_used = threading.Lock()
        """The first stream that has the right token locks this, and it is never released."""
        self._inbox: SimpleQueue[Arrival] = SimpleQueue()
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        """Encoded messages for the bot. None ends the stream."""
        self._inbox_has_room = threading.Event()
        self._is_closed = False
        self._wakeup: trio.Event | None = None
        """What `receive` is waiting for, while it waits in trio."""
        self._trio_token = trio.lowlevel.current_trio_token()

        self._threads = ThreadPoolExecutor(_MAX_STREAMS, "stream")
        method: Any = grpc.stream_stream_rpc_method_handler(self._serve_stream)
        service = grpc.method_handlers_generic_handler("pitspit.v1.RefereeService", {"Play": method})
        self._server = grpc.server(
            self._threads, [service], options=_SERVER_OPTIONS, maximum_concurrent_rpcs=_MAX_STREAMS
        )
        if socket_path:
            self.address = f"unix://{socket_path}"
            self._bind(self.address)
        else:
            port = self._bind("127.0.0.1:0")
            self.address = f"127.0.0.1:{port}"
        self._server.start()

    def send(self, encoded: bytes) -> None:
        self._outbox.put(encoded)

    async def receive(self, seconds: float, *, may_block: bool = False) -> Arrival | None:
        try:
            if may_block and seconds <= BLOCKING_WAIT_S:
                arrival = self._inbox.get(timeout=seconds)
            else:
                # The wakeup is in place before the inbox is checked, so no arrival can be missed.
                wakeup = trio.Event()
                self._wakeup = wakeup
                if self._inbox.empty():
                    with trio.move_on_after(seconds):
                        await wakeup.wait()
                self._wakeup = None
                arrival = self._inbox.get_nowait()
        except Empty:
            return None
        if not self._inbox_has_room.is_set():
            self._inbox_has_room.set()
        return arrival

    def is_reply(self, message: PlayRequest, kind: str, game_id: int, question_id: int) -> bool:
        if message.WhichOneof("kind") != kind:
            return False
        if kind == "hello":
            return True
        return message.game_id == game_id and message.answer.question_id == question_id

    def move_in(self, answer: PlayRequest, turn: Turn) -> Move:
        return read_move(answer.answer.move)

    def note_in(self, answer: PlayRequest) -> str:
        note = answer.answer.note
        if not note:
            return ""
        return truncate_note(note)

    def end_stream(self) -> None:
        self._outbox.put(None)

    # If Ctrl-C came in the middle of grpcio's shutdown, its thread would go on serving, and then crash.
    @trio.lowlevel.enable_ki_protection
    def close(self) -> None:
        self._is_closed = True
        self._inbox_has_room.set()
        self.end_stream()
        self._server.stop(None).wait()
        self._threads.shutdown()

    def _bind(self, address: str) -> int:
        """Give the server this address, and return its port."""
        try:
            return self._server.add_insecure_port(address)
        except RuntimeError:
            raise MachineError(f"The referee cannot listen for a bot on {address}.") from None

    # The methods below run on the server's thread or on the reader thread.

    def _deliver(self, received_at: float, content: PlayRequest | Failure) -> None:
        """Put an arrival in the inbox, and wake `receive` if it is waiting in trio."""
        self._inbox.put(Arrival(received_at, content))
        wakeup = self._wakeup
        if wakeup is not None:
            with suppress(trio.RunFinishedError):
                self._trio_token.run_sync_soon(wakeup.set)

    def _serve_stream(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        """Handle one call of Play: check the greeting, start the reader, and yield the referee's messages."""
        try:
            greeting = read_request(next(requests))
        except (StopIteration, grpc.RpcError):
            if self._is_private and not self._token_used.locked():
                self._deliver(time.monotonic(), STREAM_CLOSED)
            return
        self._admit_or_abort(greeting, context)
        reader = threading.Thread(target=self._read_requests, args=(requests,), name="reader", daemon=True)
        reader.start()
        yield from iter(self._outbox.get, None)

    def _admit_or_abort(self, greeting: PlayRequest | Failure, context: grpc.ServicerContext) -> None:
        """Deliver a good greeting. For a bad one, abort the stream, which raises an exception."""
        status = grpc.StatusCode.FAILED_PRECONDITION
        if isinstance(greeting, Failure):
            failure = greeting
        elif not greeting.HasField("hello"):
            failure = Failure(Cause.BAD_GREETING, "sent another message in place of hello")
        elif not self._use_token(greeting.hello.token):
            status = grpc.StatusCode.UNAUTHENTICATED
            failure = Failure(Cause.BAD_GREETING, "greeted with a wrong or used token")
        else:
            problem = self._read_hello(greeting)
            if problem is None:
                self._deliver(time.monotonic(), greeting)
                return
            failure = Failure(Cause.BAD_GREETING, problem)
            self._deliver(time.monotonic(), failure)

        # Only the bot can reach a private socket, so there even a caller without the token is the bot.
        if self._is_private and not self._token_used.locked() and self._inbox.empty():
            self._deliver(time.monotonic(), failure)
        context.abort(status, f"This bot {failure.detail}.")

    def _use_token(self, token: str) -> bool:
        """Return whether the token is right and unused. If so, it now counts as used."""
        if not hmac.compare_digest(token.encode(), self.token.encode()):
            return False
        return self._token_used.acquire(blocking=False)

    def _read_hello(self, greeting: PlayRequest) -> str | None:
        """Record the games that the bot plays. Return why it cannot play here, or None if it can."""
        version = greeting.hello.protocol_version
        if version != PROTOCOL_VERSION:
            return f"speaks protocol version {version}, and the referee speaks {PROTOCOL_VERSION}"
        self.games = tuple(
            game for game, number in GAME_NAMES.numbers.items() if game and number in greeting.hello.games
        )
        if self._game is not None and self._game not in self.games:
            return f"does not play {self._game}"
        return None

    def _read_requests(self, requests: Iterator[bytes]) -> None:
        """Deliver the bot's messages, until its stream closes or a message cannot be read."""
        with suppress(grpc.RpcError):
            for encoded in requests:
                received_at = time.monotonic()
                content = read_request(encoded)
                self._deliver(received_at, content)
                if isinstance(content, Failure):
                    return
                while self._inbox.qsize() >= _MAX_READ_AHEAD and not self._is_closed:
                    self._inbox_has_room.clear()
                    # Check again, because `receive` may have made room just before the flag was cleared.
                    if self._inbox.qsize() >= _MAX_READ_AHEAD and not self._is_closed:
                        self._inbox_has_room.wait()
        self._deliver(time.monotonic(), STREAM_CLOSED)
