"""On JSON lines, a print on the same line as a reply costs no game, and a print is not taken for a reply."""

import json
import os

import pytest
import trio

from referee.bots.runtime import line_replies
from referee.bots.runtime.line_transport import LineTransport
from referee.bots.runtime.transport import MAX_MESSAGE_BYTES
from referee.games.replay.file import read
from tests.bots.bot_files import write_files
from tests.commands import pitspit_json

ANSWER = {"note": '{a} {"b"}', "question_id": 1, "move": 0}
PRINTS = [
    (b"thinking... ", b""),
    (b"", b" done"),
    (b"10%\r20%\r", b"\r"),
    (b'{\'a\': {1, 2}} {"b": 1} {"c": "', b"}{"),
    (b'{"a":' * 5000, b""),
    (b"", b"{" * 5000),
    (b'{"question_id": 0, "move": 5} ', b' sent "question_id" {1}'),
    (b"\xff\xfe\xe2", b"\xff"),
    *((b"x" * (size * MAX_MESSAGE_BYTES - 10), b"") for size in (1, 2, 9)),
]


def replies_found(tmp_path, output):
    """Return the replies that a transport finds in this output, each with whether it shared its line."""

    async def listen():
        transport = LineTransport(tmp_path / "log", 1 << 20)
        found = []
        for start in range(0, len(output), 4096):
            os.write(transport.bot_fds[1], output[start : start + 4096])
            while (arrival := await transport.receive(0.001)) is not None:
                found.append((arrival.content, arrival.shares_line))
        transport.close_bot_fds()
        while isinstance((arrival := await transport.receive(60)).content, dict):
            found.append((arrival.content, arrival.shares_line))
        transport.close()
        return found

    return trio.run(listen)


@pytest.mark.parametrize(("before", "after"), PRINTS, ids=range(len(PRINTS)))
@pytest.mark.parametrize("reply", [ANSWER, {"ready": True}], ids=["answer", "ready"])
def test_a_reply_is_found_among_prints_which_all_reach_the_log(tmp_path, before, reply, after):
    line = before + json.dumps(reply).encode() + after + b"\n"
    assert replies_found(tmp_path, line) == [(reply, True)]
    assert (tmp_path / "log").read_bytes() == line


def test_a_very_long_note_is_cut_in_a_shared_line_too(tmp_path):
    line = "thinking... " + json.dumps(ANSWER | {"note": "é" * 100_000}) + "\n"
    ((reply, _),) = replies_found(tmp_path, line.encode())
    assert reply["move"] == 0 and reply["note"].startswith("é" * 500)


@pytest.mark.parametrize(
    "line", [b'got {"question_id": 1, "events": [{"move": 0}]}', b'x {"ready": 1}', b'"ready" {', b"{}"]
)
def test_other_json_is_a_print(tmp_path, line):
    assert replies_found(tmp_path, line + b"\n") == []


def test_a_line_of_braces_is_parsed_only_a_few_times(monkeypatch):
    tries = []

    def refuse(text):
        tries.append(len(text))
        raise ValueError

    monkeypatch.setattr(line_replies._decoder, "raw_decode", refuse)
    assert line_replies.reply_among_prints(b'{"ready"' * 10_000 + b" " * 100_000) is None
    assert len(tries) == 32 and max(tries) <= MAX_MESSAGE_BYTES


BOT = """import json, sys

def send(reply, other):
    {send}

for message in map(json.loads, sys.stdin):
    if message["type"] == "game_start":
        send('{{"ready": true}}', '{{"ready": true}}')
    elif message["type"] == "question":
        send(*(json.dumps({{"question_id": message["question_id"], "move": move}}) for move in (0, 999)))
"""


@pytest.mark.parametrize(
    ("send", "notices"),
    [
        ('print("thinking... ", end=""); print(reply, "done")', 1),
        ('print("trying", other); print("sending", reply); print(reply); print("sent", reply)', 0),
    ],
    ids=["no line break", "quotes its replies"],
)
def test_such_a_bot_plays_its_own_moves_with_no_fault(tmp_path, send, notices):
    files = {"bot.py": BOT.format(send=send), "bot.toml": 'protocol = "stdio"\nrun = "python bot.py"'}
    flags = "--set", "rules.rounds=1", "--set", "time.bank_ms=60000", "--out", tmp_path / "game.replay"
    assert (
        pitspit_json("play", "pits", write_files(tmp_path / "bot", files), "greedy", *flags)["faults"] == []
    )
    assert not any(entry.reply.strays for entry in read(tmp_path / "game.replay").moves)
    assert (tmp_path / "game.seat0.log").read_text().count("[pitspit: a print shared its line") == notices
