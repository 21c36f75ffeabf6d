"""A bot's gRPC stream, as one blocking call: send a message or none, then wait for the next.

grpcio's public API passes each message through two more threads, which costs a quarter of a table's speed.
So the stream drives the call underneath, which is private, and uses the public API if that has changed.
"""

from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import grpc

METHOD = "/pitspit.v1.RefereeService/Play"
# The referee is on this machine: a proxy would capture the call, and the rest would only slow it.
_TURNED_OFF = ("enable_http_proxy", "enable_retries", "http2.bdp_probe", "enable_channelz")

Exchange = Callable[[bytes | None], bytes | None]
"""Gives None at the stream's end. Raises StreamError if that is not a normal one."""


class StreamError(Exception):
    pass


def connect(address: str) -> Exchange:
    channel = grpc.insecure_channel(address, options=[(f"grpc.{name}", 0) for name in _TURNED_OFF])
    try:
        return _Direct(channel).exchange
    except (ImportError, AttributeError, TypeError):
        return _Threaded(channel).exchange


class _Direct:
    def __init__(self, channel: Any) -> None:
        from grpc._cython import cygrpc  # type: ignore[attr-defined]

        self._channel = channel
        self._send, self._receive = cygrpc.SendMessageOperation, cygrpc.ReceiveMessageOperation
        self._status = cygrpc.ReceiveStatusOnClientOperation(0)
        _ = self._send(b"", 0), self._receive(0).message, self._status.code  # to fail now, if at all
        batches = {
            "own headers": cygrpc.SendInitialMetadataOperation((), 0),
            "their headers": cygrpc.ReceiveInitialMetadataOperation(0),
            "status": self._status,
        }
        call = channel._channel.segregated_call(
            0, METHOD.encode(), None, None, None, None, [([step], tag) for tag, step in batches.items()]
        )
        self._start, self._next_event = call.operate, call.next_event
        self._due = set(batches)

    def exchange(self, reply: bytes | None) -> bytes | None:
        due, received = self._due, self._receive(0)
        # In two batches: a reply that can no longer be sent would take the next message down with it.
        if due and reply is not None and self._start((self._send(reply, 0),), "sent"):
            due.add("sent")
        if due and self._start((received,), "received"):
            due.add("received")
            while "received" in due or "sent" in due:
                due.remove(self._next_event().tag)
            message: bytes | None = received.message()
            if message is not None:
                return message
        while due:
            due.remove(self._next_event().tag)
        self._channel.close()
        if self._status.code() != grpc.StatusCode.OK.value[0]:
            raise StreamError(self._status.details())
        return None


class _Threaded:
    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        play: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream(METHOD)
        self._inbox = play(iter(self._outbox.get, None))

    def exchange(self, reply: bytes | None) -> bytes | None:
        if reply is not None:
            self._outbox.put(reply)
        try:
            return next(self._inbox)
        except StopIteration:
            self._outbox.put(None)
            self._channel.close()
            return None
        except grpc.RpcError as error:
            raise StreamError(error.details()) from None
