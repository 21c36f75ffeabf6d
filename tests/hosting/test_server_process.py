"""What `serve` and `host` share: the socket, redirects, and the report of a bug."""

import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from referee.reports.server.application import listen
from tests.hosting.hosted import PATIENCE_S, Client

# It starts as every command does, and then serves these routes.
SERVER = """
import asyncio
from contextlib import suppress
from starlette.applications import Starlette
from starlette.routing import Route
from referee.cli import main
from referee.reports.server.application import listen, serve

def broken(request):
    raise ValueError("a bug in " + request.query_params["text"])

async def endless(request):
    print("waiting", flush=True)
    await asyncio.Event().wait()

def run_command(arguments, around_imports):
    routes = [Route("/broken", broken), Route("/folder/", broken), Route("/endless", endless)]
    with suppress(KeyboardInterrupt), listen(0) as listener:
        print(listener.getsockname()[1], flush=True)
        serve(Starlette(routes=routes), listener)

main.run_command = run_command
main.main()
"""


@contextmanager
def serving():
    """Yield a client. Afterwards its `errors` is what the server printed on standard error."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER], **pipes) as server:
        try:
            client = Client(f"http://127.0.0.1:{int(server.stdout.readline())}")
            client.output = server.stdout
            yield client
            server.send_signal(signal.SIGINT)
            client.errors = server.communicate(timeout=PATIENCE_S)[1]
        finally:
            server.kill()


def test_a_connection_sends_small_answers_at_once():
    with listen(0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_redirect_names_no_scheme_and_no_host():
    with serving() as client:
        for path, onward in (("/folder?bot=a%20b", "/folder/?bot=a%20b"), ("/broken/", "/broken")):
            assert client.ask(path, Host="cup.example.org").getheader("Location") == onward
    assert client.errors == ""


def test_a_bug_in_a_route_leaves_a_traceback_that_the_visitor_does_not_see():
    with serving() as client:
        answer = client.ask("/broken?text=%1B[2J")
        assert (answer.status, answer.text) == (500, "Internal Server Error")
    assert client.errors.count("Traceback") == 1
    assert "in broken" in client.errors and r"ValueError: a bug in \x1b[2J" in client.errors


@pytest.mark.slow
def test_a_request_that_is_cut_off_by_ctrl_c_leaves_no_traceback():
    with serving() as client:
        link = client.connect()
        link.request("GET", "/endless")
        assert client.output.readline() == "waiting\n"
    link.close()
    assert "Traceback" not in client.errors
