"""One bot's gRPC stream: the bridge between grpcio's threads and trio.

Each bot has a server of its own, so that no bot can use up another's threads. An arrival is timed on the
thread that first reads it. Few messages are read ahead, so a bot that floods its stream pays for it itself.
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
from pitspit_sdk.protocol.messages import PROTOCOL_VERSION, Cause, cut_note
from pitspit_sdk.protocol.moves import read_move
from pitspit_sdk.protocol.notices import GAME_NAMES, end_message, fault_message, start_message
from pitspit_sdk.protocol.questions import question_bytes
from pitspit_sdk.protocol.wire import PlayRequest
from referee.bots.runtime.transport import (
    BLOCKING_WAIT_S,
    CLOSED,
    MAX_MESSAGE_BYTES,
    Arrival,
    Dialect,
    Transport,
)
from referee.common.errors import MachineError
from referee.games.rulings.records import Failure

# gRPC refuses a message over its own limit without saying so to the server. This one is far above ours, so
# that an oversized message can be named as the cause.
_TRANSPORT_LIMIT_BYTES = 64 * 1024 * 1024
_READ_AHEAD = 2
_STREAMS = 3
_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", _TRANSPORT_LIMIT_BYTES),
    ("grpc.enable_channelz", 0),
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.max_ping_strikes", 0),
)


def read_request(wire: bytes) -> PlayRequest | Failure:
    """A note that is too long, or no UTF-8, is mended: it must never cost a game."""
    found = _read_whole(wire)
    if isinstance(found, Failure):
        with suppress(DecodeError):
            if note := (loose := shallow.PlayRequest.FromString(wire)).answer.note:
                loose.answer.note = cut_note(note.decode(errors="replace")).encode()
                return _read_whole(loose.SerializeToString())
    return found


def _read_whole(wire: bytes) -> PlayRequest | Failure:
    if len(wire) > MAX_MESSAGE_BYTES:
        return Failure(
            Cause.OVERSIZED_MESSAGE, f"sent a message of {len(wire):,} bytes (the limit is 64 KiB)"
        )
    try:
        message = PlayRequest.FromString(wire)
    except DecodeError:
        return Failure(Cause.UNREADABLE_MESSAGE, "sent a message that does not parse as a PlayRequest")
    if message.WhichOneof("kind") is None:
        return Failure(Cause.UNREADABLE_MESSAGE, "sent a message with none of hello, ready and answer set")
    return message


class GrpcTransport(Transport):
    """Listens from the moment it is made, since a client that dials too early backs off for a second."""

    has_hello = True
    dialect = Dialect(
        lambda game_id, start: start_message(game_id, start).SerializeToString(),
        question_bytes,
        lambda game_id, fault: fault_message(game_id, fault).SerializeToString(),
        lambda game_id, end: end_message(game_id, end).SerializeToString(),
    )

    def __init__(self, socket_path: str | None, game: str | None) -> None:
        """With no `socket_path` it listens on loopback, where a caller without the token may be anyone.

        With no `game` it admits a bot whatever it plays.
        """
        self.token = secrets.token_hex(16)
        self._game = game
        self._is_private = socket_path is not None
        self._unused_token = threading.Lock()
        self._inbox: SimpleQueue[Arrival] = SimpleQueue()
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._room = threading.Event()
        self._closed = False
        self._woken: trio.Event | None = None
        self._trio = trio.lowlevel.current_trio_token()

        self._threads = ThreadPoolExecutor(_STREAMS, "stream")
        method: Any = grpc.stream_stream_rpc_method_handler(self._serve_stream)
        service = grpc.method_handlers_generic_handler("pitspit.v1.RefereeService", {"Play": method})
        self._server = grpc.server(
            self._threads, [service], options=_OPTIONS, maximum_concurrent_rpcs=_STREAMS
        )
        wanted = f"unix://{socket_path}" if socket_path else "127.0.0.1:0"
        try:
            port = self._server.add_insecure_port(wanted)
        except RuntimeError:
            raise MachineError(f"The referee cannot listen on {wanted}.") from None
        self.address = wanted if socket_path else f"127.0.0.1:{port}"
        self._server.start()

    def send(self, wire: bytes) -> None:
        self._outbox.put(wire)

    def is_reply(self, message: PlayRequest, wanted: str, game_id: int, question_id: int) -> bool:
        if message.WhichOneof("kind") != wanted:
            return False
        return wanted == "hello" or (message.game_id == game_id and message.answer.question_id == question_id)

    def move_in(self, answer: PlayRequest, turn: Turn) -> Move:
        return read_move(answer.answer.move)

    def note_in(self, answer: PlayRequest) -> str:
        return (note := answer.answer.note) and cut_note(note)

    async def receive(self, seconds: float, *, at_once: bool = False) -> Arrival | None:
        try:
            if at_once and seconds <= BLOCKING_WAIT_S:
                arrival = self._inbox.get(timeout=seconds)
            else:
                self._woken = woken = trio.Event()
                if self._inbox.empty():
                    with trio.move_on_after(seconds):
                        await woken.wait()
                self._woken = None
                arrival = self._inbox.get_nowait()
        except Empty:
            return None
        if not self._room.is_set():
            self._room.set()
        return arrival

    def end_stream(self) -> None:
        self._outbox.put(None)

    def close(self) -> None:
        self._closed = True
        self._room.set()
        self.end_stream()
        self._server.stop(None).wait()
        self._threads.shutdown()

    def _post(self, at: float, content: PlayRequest | Failure) -> None:
        self._inbox.put(Arrival(at, content))
        if (woken := self._woken) is not None:
            with suppress(trio.RunFinishedError):
                self._trio.run_sync_soon(woken.set)

    def _serve_stream(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        try:
            greeting = read_request(next(requests))
        except (StopIteration, grpc.RpcError):
            if self._is_private and not self._unused_token.locked():
                self._post(time.monotonic(), CLOSED)
            return
        self._admit(greeting, context)
        threading.Thread(target=self._read, args=(requests,), name="reader", daemon=True).start()
        yield from iter(self._outbox.get, None)

    def _admit(self, greeting: PlayRequest | Failure, context: grpc.ServicerContext) -> None:
        """Pass the greeting on, or end the stream."""
        status = grpc.StatusCode.FAILED_PRECONDITION
        if isinstance(greeting, Failure):
            failure = greeting
        elif not greeting.HasField("hello"):
            failure = Failure(Cause.BAD_GREETING, "sent another message in place of hello")
        elif not (
            hmac.compare_digest(greeting.hello.token.encode(), self.token.encode())
            and self._unused_token.acquire(blocking=False)
        ):
            status = grpc.StatusCode.UNAUTHENTICATED
            failure = Failure(Cause.BAD_GREETING, "greeted with a wrong or used token")
        elif (problem := self._unplayable(greeting)) is not None:
            self._post(time.monotonic(), failure := Failure(Cause.BAD_GREETING, problem))
        else:
            return self._post(time.monotonic(), greeting)
        if self._is_private and not self._unused_token.locked() and self._inbox.empty():
            self._post(time.monotonic(), failure)
        context.abort(status, f"This bot {failure.detail}.")

    def _unplayable(self, greeting: PlayRequest) -> str | None:
        if (version := greeting.hello.protocol_version) != PROTOCOL_VERSION:
            return f"speaks protocol version {version}, and the referee speaks {PROTOCOL_VERSION}"
        self.games = tuple(
            game for game, n in GAME_NAMES.numbers.items() if game and n in greeting.hello.games
        )
        if self._game is not None and self._game not in self.games:
            return f"does not play {self._game}"
        return None

    def _read(self, requests: Iterator[bytes]) -> None:
        with suppress(grpc.RpcError):
            for wire in requests:
                at = time.monotonic()
                content = read_request(wire)
                self._post(at, content)
                if isinstance(content, Failure):
                    return
                while self._inbox.qsize() >= _READ_AHEAD and not self._closed:
                    self._room.clear()
                    if self._inbox.qsize() >= _READ_AHEAD and not self._closed:
                        self._room.wait()
        self._post(time.monotonic(), CLOSED)
