"""A bot's gRPC stream, as one blocking function: send a message or none, then wait for the next one.

grpcio's public API passes each message through two more threads, which costs a quarter of a table's speed. So
`_DirectStream` uses the call object underneath, which is private to grpcio. If that has changed,
`_ThreadedStream` uses the public API instead.
"""

from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import grpc

METHOD = "/pitspit.v1.RefereeService/Play"
# The referee is on this machine. A proxy would capture the call, and the other features would only slow it.
_DISABLED_FEATURES = ("enable_http_proxy", "enable_retries", "http2.bdp_probe", "enable_channelz")

Exchange = Callable[[bytes | None], bytes | None]
"""Sends a reply, unless it is None, and returns the next message.

Returns None when the stream ends normally. Raises StreamError when it ends in any other way.
"""


class StreamError(Exception):
    """The stream to the referee ended with an error."""


def connect(address: str) -> Exchange:
    """Open a stream to the referee, and return the function that exchanges messages on it."""
    channel = grpc.insecure_channel(address, options=[(f"grpc.{name}", 0) for name in _DISABLED_FEATURES])
    try:
        return _DirectStream(channel).exchange
    except (ImportError, AttributeError, TypeError):
        return _ThreadedStream(channel).exchange


class _DirectStream:
    """A stream that uses grpcio's private call object, on the caller's thread.

    Each operation is started with a tag, and grpcio reports that tag when the operation is complete.
    """

    def __init__(self, channel: Any) -> None:
        from grpc._cython import cygrpc  # type: ignore[attr-defined]

        self._channel = channel
        self._send = cygrpc.SendMessageOperation
        self._receive = cygrpc.ReceiveMessageOperation
        self._status = cygrpc.ReceiveStatusOnClientOperation(0)
        # Try the private API now. If it has changed, `connect` can still use the public one.
        self._send(b"", 0)
        _ = self._receive(0).message
        _ = self._status.code
        operations = {
            "own headers": cygrpc.SendInitialMetadataOperation((), 0),
            "their headers": cygrpc.ReceiveInitialMetadataOperation(0),
            "status": self._status,
        }
        batches = [([operation], tag) for tag, operation in operations.items()]
        call = channel._channel.segregated_call(0, METHOD.encode(), None, None, None, None, batches)
        self._start = call.operate
        self._next_event = call.next_event
        self._pending_tags = set(
            operations
        )  # The tags of unfinished operations. Empty once the call is over.

    def exchange(self, reply: bytes | None) -> bytes | None:
        """Send a reply, if there is one, and return the next message. See `Exchange`."""
        pending_tags = self._pending_tags
        received = self._receive(0)
        # Sending and receiving are separate batches. In one batch, a reply that can no longer be sent would
        # make the next message fail too. `_start` returns whether the operation was started.
        if pending_tags and reply is not None and self._start((self._send(reply, 0),), "sent"):
            pending_tags.add("sent")
        if pending_tags and self._start((received,), "received"):
            pending_tags.add("received")
            while "received" in pending_tags or "sent" in pending_tags:
                pending_tags.remove(self._next_event().tag)
            message: bytes | None = received.message()
            if message is not None:
                return message
        # The stream has ended. Wait for its status.
        while pending_tags:
            pending_tags.remove(self._next_event().tag)
        self._channel.close()
        if self._status.code() != grpc.StatusCode.OK.value[0]:
            raise StreamError(self._status.details())
        return None


class _ThreadedStream:
    """A stream that uses grpcio's public API."""

    def __init__(self, channel: grpc.Channel) -> None:
        self._channel = channel
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        play: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream(METHOD)
        self._inbox = play(iter(self._outbox.get, None))

    def exchange(self, reply: bytes | None) -> bytes | None:
        """Send a reply, if there is one, and return the next message. See `Exchange`."""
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
