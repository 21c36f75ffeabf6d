"""Both ways of driving the stream, against a real server."""

import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from pitspit_sdk import _stream


@pytest.fixture(params=[_stream._DirectStream, _stream._ThreadedStream])
def talking_to(request, monkeypatch):
    """Give a context manager that serves `play` on a socket, and connects one kind of stream to it."""
    if request.param is _stream._ThreadedStream:
        monkeypatch.delattr("grpc._cython.cygrpc.ReceiveStatusOnClientOperation")
        direct = _stream._DirectStream.__init__

        def as_if_grpcio_had_changed(self, channel):
            try:
                direct(self, channel)
            finally:
                monkeypatch.undo()  # the public API needs it back

        monkeypatch.setattr(_stream._DirectStream, "__init__", as_if_grpcio_had_changed)

    @contextmanager
    def serve(play):
        method = grpc.stream_stream_rpc_method_handler(play)
        service = grpc.method_handlers_generic_handler("pitspit.v1.RefereeService", {"Play": method})
        with ThreadPoolExecutor(1) as pool, tempfile.TemporaryDirectory(dir="/tmp") as folder:
            server = grpc.server(pool, [service])
            address = f"unix://{folder}/socket"
            server.add_insecure_port(address)
            server.start()
            try:
                exchange = _stream.connect(address)
                assert type(exchange.__self__) is request.param
                yield exchange
            finally:
                server.stop(None).wait()

    return serve


def test_replies_and_notices_then_the_end(talking_to):
    def play(requests, context):
        yield next(requests) * 2
        yield b"notice"
        yield next(requests) * 100_000

    with talking_to(play) as exchange:
        assert [exchange(b"a"), exchange(None), exchange(b"b")] == [b"aa", b"notice", b"b" * 100_000]
        assert exchange(None) is None


def test_a_late_reply_does_not_lose_the_last_messages(talking_to):
    ended = threading.Event()

    def play(requests, context):
        context.add_callback(ended.set)
        next(requests)
        yield from (b"question", b"forfeit", b"end")

    with talking_to(play) as exchange:
        assert exchange(b"hello") == b"question"
        assert ended.wait(60)
        time.sleep(0.1)  # for the status to arrive too; either order must work
        assert [exchange(b"late"), exchange(None), exchange(None)] == [b"forfeit", b"end", None]


def test_a_refusal_is_raised_with_its_reason(talking_to):
    def play(requests, context):
        next(requests)
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "wrong token")

    with talking_to(play) as exchange, pytest.raises(_stream.StreamError, match="wrong token"):
        exchange(b"hello")


def test_nobody_listening_is_an_error(tmp_path):
    with pytest.raises(_stream.StreamError):
        _stream.connect("unix:///nonexistent/socket")(b"hello")
