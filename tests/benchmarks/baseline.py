"""The limit of gRPC: a bare threaded server that trades a question-sized message with five Python clients.

python -m tests.benchmarks.baseline BYTES       prints round trips a second
"""

import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue

import grpc

CLIENTS = 5
WARM_UP_TRIPS = 500
TIMED_TRIPS = 10_000


def client(address):
    outbox = SimpleQueue()
    outbox.put(b"hello")
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        for message in channel.stream_stream("/bench.Echo/Play")(iter(outbox.get, None)):
            outbox.put(message)
        outbox.put(None)


def server(size):
    """Like a table, it asks one client at a time."""
    joined, answers = SimpleQueue(), SimpleQueue()

    def stream(requests, context):
        next(requests)
        joined.put(questions := SimpleQueue())
        for question in iter(questions.get, None):
            yield question
            answers.put(next(requests))

    method = grpc.stream_stream_rpc_method_handler(stream)
    service = grpc.method_handlers_generic_handler("bench.Echo", {"Play": method})
    listener = grpc.server(ThreadPoolExecutor(CLIENTS), [service])
    with tempfile.TemporaryDirectory() as folder:
        address = f"unix://{folder}/socket"
        listener.add_insecure_port(address)
        listener.start()
        clients = [subprocess.Popen([sys.executable, __file__, address]) for _ in range(CLIENTS)]
        seats = [joined.get(timeout=60) for _ in clients]
        for trips in (WARM_UP_TRIPS, TIMED_TRIPS):
            started = time.perf_counter()
            for trip in range(trips):
                seats[trip % CLIENTS].put(bytes(size))
                answers.get()
        print(TIMED_TRIPS / (time.perf_counter() - started))
        for seat in seats:
            seat.put(None)
        for process in clients:
            process.wait()
        listener.stop(None).wait()


if __name__ == "__main__":
    server(int(sys.argv[1])) if sys.argv[1].isdigit() else client(sys.argv[1])
