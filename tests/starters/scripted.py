"""A referee that follows a script, so that a starter's every reply can be compared with the Python one's."""

import os
import runpy
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import grpc

from pitspit_sdk import pits, spit
from pitspit_sdk._wire.referee_pb2 import (
    CAUSE_ILLEGAL_MOVE,
    GAME_PITS,
    GAME_SPIT,
    RULING_STRIKE,
    Fault,
    Hello,
    PlayRequest,
    PlayResponse,
)
from referee.bots.packages.manifest import parse_manifest
from referee.common.bundled import bundled_path
from tests.simulate import key_of
from tests.starters.conversation import transcript

TOKEN = "a-token"
FAULT = "the words of a fault"
REFUSAL = "the words of a refusal"
_FIELD_FROM_THE_FUTURE = b"\xfa\x06\x00"  # number 111, empty


@cache
def _python_starter():
    return runpy.run_path(str(bundled_path("sample_bots/python/bot.py")))["Starter"]()


def starter_move(turn):
    """Return the move that the Python starter makes."""
    return _python_starter().pits(turn) if isinstance(turn, pits.Turn) else _python_starter().spit(turn)


@cache
def script():
    """Return some messages that need no reply, then seat 0's messages in games between Python starters."""
    fault = Fault(ruling=RULING_STRIKE, cause=CAUSE_ILLEGAL_MOVE, explanation=FAULT)
    messages = [
        PlayRequest(hello=Hello(protocol_version=1, token=TOKEN, games=[GAME_PITS, GAME_SPIT])),
        PlayResponse.FromString(PlayResponse(game_id=1).SerializeToString() + _FIELD_FROM_THE_FUTURE),
        PlayResponse(game_id=1, fault=fault),
    ]
    games = [spit.Rules(), spit.Rules(ace_wraps=False), pits.Rules(), pits.Rules(lone_wilds="high")]
    for game_id, rules in enumerate(games * 2, start=1):
        messages += transcript(game_id, rules, key_of(game_id), lambda question: starter_move(question.turn))
    return messages


@contextmanager
def dead_proxy():
    """Yield variables that name a proxy on a loopback port of ours, which refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        names = ["http_proxy", "https_proxy", "grpc_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
        yield dict.fromkeys(names, url) | {"no_proxy": "", "NO_PROXY": ""}


def run_against(play, folder, transport):
    """Run the bot that is built in `folder` to its end, with `play` serving its stream."""
    handler = grpc.stream_stream_rpc_method_handler(
        play, PlayRequest.FromString, PlayResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("pitspit.v1.RefereeService", {"Play": handler})
    with ThreadPoolExecutor(1) as pool, tempfile.TemporaryDirectory() as short, dead_proxy() as proxy:
        server = grpc.server(pool, [service], options=[("grpc.so_reuseport", 0)])
        if transport == "unix":
            address = f"unix://{short}/socket"
            server.add_insecure_port(address)
        else:
            address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        variables = {"PITSPIT_ADDRESS": address, "PITSPIT_TOKEN": TOKEN, "PATH": search_path}
        try:
            return subprocess.run(
                parse_manifest((folder / "bot.toml").read_bytes()).run.argv,
                cwd=folder,
                env=os.environ | proxy | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=120,
            )
        finally:
            server.stop(None).wait()


def assert_follows_the_script(folder, transport):
    """Assert that the bot in `folder` replies to every message as the Python starter does."""
    messages = script()
    replies = []

    def play(requests, _context):
        for message in messages:
            if isinstance(message, PlayRequest):
                replies.append(next(requests))
            else:
                yield message

    done = run_against(play, folder, transport)
    assert done.returncode == 0, done.stdout
    assert FAULT in done.stdout
    expected = [message for message in messages if isinstance(message, PlayRequest)]
    for reply, wanted in zip(replies, expected, strict=True):
        if reply.answer.move.HasField("meld"):
            # A starter may send the legal move back whole. The referee ignores its strength.
            reply.answer.move.meld.ClearField("strength")
        assert reply == wanted


def assert_reports_a_refusal(folder):
    """Assert that the bot prints the reason and exits with status 1 when the referee refuses it."""

    def play(requests, context):
        next(requests)
        context.abort(grpc.StatusCode.UNAUTHENTICATED, REFUSAL)

    done = run_against(play, folder, "unix")
    assert done.returncode == 1
    assert REFUSAL in done.stdout
