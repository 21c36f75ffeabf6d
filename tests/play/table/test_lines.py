"""JSON lines hold what gRPC sends, and docs/reference/json-lines.md is true."""

import json
import random
import re
import subprocess
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest
import trio

from pitspit_sdk import pits, spit
from pitspit_sdk._wire.referee_pb2 import PlayResponse
from pitspit_sdk.games.cards import parse_cards
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.games.pits.listing import Lister
from pitspit_sdk.protocol.messages import TimeLimits
from referee.bots.runtime.grpc_transport import GrpcTransport
from referee.bots.runtime.line_messages import JSON_LINES
from referee.bots.runtime.line_transport import LineTransport
from referee.games.replay.file import read
from referee.games.rulings.records import Reply
from referee.games.rulings.umpire import Umpire
from tests.bots.bot_files import write_files
from tests.commands import pitspit, pitspit_json
from tests.docs.pages import FENCED, ROOT, text_of
from tests.service.bots import script, source
from tests.simulate import key_of

PAGE = text_of(ROOT / "docs/reference/json-lines.md")
BLOCKS = dict(FENCED.findall(PAGE))
PARAMETER = "é"
MOVES = {"Meld", "Pass", "Choice", "Play", "Shift", "Wait", "Slap"}


@cache
def encoded_messages():
    """Return every kind of message, as both transports encode it. In half the games a seat gets strikes."""
    found = []
    dice = random.Random(1)
    for number, rules in enumerate([pits.Rules(rounds=3), spit.Rules(max_layouts=4)] * 4):
        umpire = Umpire(key_of(number), rules, TimeLimits())
        sent = []
        seats = range(game_for(rules).seats)
        sent += [("start", replace(umpire.start_notice(seat), params={PARAMETER: "1"})) for seat in seats]
        while (question := umpire.next_question()) is not None:
            turn = question.turn
            sent.append(("question", question.number, turn))
            is_wrong = number > 3 and turn.seat == 1 and question.number % 9 == 0
            entry = umpire.rule(
                turn.seat, Reply(Malformed("é") if is_wrong else dice.choice(turn.legal), strays=is_wrong)
            )
            sent += [("fault", notice) for notice in umpire.fault_notices(entry)]
        sent += [("end", umpire.end_notice(seat), rules) for seat in seats]
        found += [
            [getattr(encoder, kind)(7, *rest) for encoder in (GrpcTransport.encoder, JSON_LINES)]
            for kind, *rest in sent
        ]
    return found


def as_json(message):
    """Return a gRPC message as JSON lines should spell it, using only its descriptor."""
    name = message.DESCRIPTOR.name
    if name == "Move":
        return as_json(getattr(message, message.WhichOneof("kind")))
    keys = {"type": name.lower()} if name in MOVES else {}
    for field in message.DESCRIPTOR.fields:
        oneof = field.containing_oneof
        value = getattr(message, field.name)
        if field.message_type and field.message_type.GetOptions().map_entry:
            keys[field.name] = dict(value)
        elif oneof is None and field.is_repeated:
            keys[field.name] = [field_as_json(field, item) for item in value]
        elif oneof is None:
            is_absent = field.message_type is not None and not message.HasField(field.name)
            keys[field.name] = None if is_absent else field_as_json(field, value)
        elif message.HasField(field.name):
            keys |= (
                {"type": field.name, **as_json(value)}
                if oneof.name == "kind"
                else {oneof.name: as_json(value)}
            )
    if name == "PitsView" and keys["top"] is None:
        keys["top_seat"] = None
    return keys


def field_as_json(field, value):
    """Return one value of a gRPC field as JSON lines should spell it."""
    if field.enum_type is None:
        return as_json(value) if field.message_type else value
    prefix = re.sub(r"\B[A-Z]", r"_\g<0>", field.enum_type.name).upper()
    word = field.enum_type.values_by_number[value].name.removeprefix(f"{prefix}_")
    if prefix == "CARD":
        return {"UNSPECIFIED": None, "BLACK_JOKER": "BJ", "RED_JOKER": "RJ", "BJ": "BJ", "RJ": "RJ"}.get(
            word, word[0] + word[1:].lower()
        )
    return word.lower()


def test_each_line_holds_exactly_what_grpc_sends_that_seat():
    for wire, line in encoded_messages():
        due = as_json(PlayResponse.FromString(wire))
        assert json.loads(line) == due | ({"protocol_version": 1} if due["type"] == "game_start" else {})
        assert line.isascii() and line.index(b"\n") == len(line) - 1


def words_in(value):
    """Yield every key in a JSON value, and every type, phase and ruling that it names."""
    if isinstance(value, dict):
        yield from [*value, *(value[key] for key in ("type", "phase", "ruling") if key in value)]
        for inner in value.values():
            yield from words_in(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from words_in(inner)


def test_the_page_has_every_key_and_kind():
    words = {word for _, line in encoded_messages() for word in words_in(json.loads(line))}
    assert {"forfeit", "fault", "slap", "transfer"} <= words
    assert [word for word in words - {PARAMETER} if f"`{word}`" not in PAGE] == []


def test_the_longest_line_is_within_what_the_page_says_and_reaches_a_slow_reader(tmp_path):
    hand = sorted(parse_cards("2c 2d 2h 2s BJ RJ Kc Kd Kh Ks Ac"))
    turn = replace(pits.Game.new(1).turn(0, 0), legal=tuple(Lister(pits.Rules()).melds(hand, None)))
    line = JSON_LINES.question(1, 1, turn)
    assert 64 << 10 < len(line) < 256 << 10

    async def exchange():
        transport = LineTransport(tmp_path / "log", 1 << 16)
        counter = subprocess.Popen(
            ["sh", "-c", """sleep 0.1; echo "{\\"question_id\\": 1, \\"move\\": $(head -n 1 | wc -c)}" """],
            stdin=transport.bot_fds[0],
            stdout=transport.bot_fds[1],
        )
        transport.close_bot_fds()
        transport.send(line)
        arrival = await transport.receive(60)
        transport.close()
        counter.wait()
        return arrival.content["move"]

    assert trio.run(exchange) == len(line)


@pytest.mark.parametrize(
    ("place", "is_legal"),
    [(1, True), (1.0, True), *((p, False) for p in (-1, 2, 0.5, True, "0", [0], float("nan"), 10**400))],
)
def test_only_a_place_in_the_list_is_a_move(tmp_path, place, is_legal):
    transport = LineTransport(tmp_path / "log", 1 << 16)
    turn = SimpleNamespace(legal=("first", "second"))
    assert (transport.move_in({"move": place}, turn) == "second") == is_legal != (tmp_path / "log").exists()
    transport.close()


def conversation(folder):
    """Return what the page's bot reads and prints, without the middle of the game."""
    bot = write_files(folder / "bot", {"bot.py": BLOCKS["python"], "bot.toml": BLOCKS["toml"]})
    listening = 'run = "tee /dev/fd/2 | python bot.py"'
    (bot / "bot.toml").write_text(BLOCKS["toml"].replace('run = "python bot.py"', listening))
    flags = (
        "--seed",
        "page",
        "--set",
        "spit.thinking=ignored",
        "--set",
        "rules.max_layouts=1",
        "--set",
        "time.bank_ms=60000",
    )
    pitspit("play", "spit", bot, "greedy", *flags, "--out", folder / "game.replay")
    start, question, *_, end = (folder / "game.seat0.log").read_text().splitlines()
    return f'< {start}\n> {{"ready": true}}\n< {question}\n> {{"question_id": 1, "move": 0}}\n...\n< {end}\n'


def test_the_pages_conversation_is_true(tmp_path):
    assert BLOCKS["text"] == conversation(tmp_path)


@pytest.mark.parametrize(("game", "setting"), [("pits", "rules.rounds=2"), ("spit", "spit.thinking=ignored")])
def test_the_pages_bot_plays_as_its_grpc_twin_does_and_can_be_run_again(tmp_path, game, setting):
    bot = write_files(tmp_path / "bot", {"bot.py": BLOCKS["python"], "bot.toml": BLOCKS["toml"]})
    games = []
    for name, player in (("lines", bot), ("twin", script(tmp_path, source()))):
        flags = "--seed", "twins", "--set", setting, "--in-process", "--out", tmp_path / f"{name}.replay"
        assert pitspit_json("play", game, player, "greedy", *flags)["faults"] == []
        replay = read(tmp_path / f"{name}.replay")
        games.append((replay.scores, [entry.reply.move for entry in replay.moves]))
    assert games[0] == games[1]
    pitspit("replay", "rerun", tmp_path / "twin.replay", "--seat", 0, "--bot", bot, cwd=tmp_path)
