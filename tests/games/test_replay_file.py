import gzip
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pitspit_sdk import pits, spit
from pitspit_sdk._wire import referee_pb2, replay_pb2
from pitspit_sdk.protocol.messages import Cause
from pitspit_sdk.protocol.moves import read_move
from referee.common.errors import InputError
from referee.games.replay.file import MAX_BYTES, decode, encode
from referee.games.replay.retrace import Disagreement, verify
from referee.games.rulings.records import Failure, Reply
from tests.commands import pitspit
from tests.simulate import simulate


def with_every_fault(question):
    """A script for `simulate`: seat 1 sends strays and an illegal move, is late, and then crashes."""
    if question.turn.seat != 1:
        return None
    return {
        2: Reply(read_move(referee_pb2.Move(meld={"cards": [31, 31, 999] * 50})), None, 900, 800, strays=2),
        3: Reply(question.turn.legal[0], None, 9_000_000, 3_500_000),
        9: Reply(None, Failure(Cause.CRASH, "exited with status 1"), 50, 50),
    }.get(question.number)


def changed(content, change):
    """Return a replay file's bytes after `change` has edited its message."""
    message = replay_pb2.Replay.FromString(gzip.decompress(content))
    change(message)
    return gzip.compress(message.SerializeToString())


GOOD = encode(simulate(pits.Rules(rounds=2), script=with_every_fault))


@pytest.mark.parametrize(
    "rules",
    [
        pits.Rules(rounds=3, next_dealer="left", suited_runs="outrank", lone_wilds="high"),
        spit.Rules(ace_wraps=False, win="short_layout", slap="finisher", thinking="ignored", free_ms=0),
    ],
)
def test_a_replay_reads_back_whole(rules):
    replay = simulate(
        rules, script=with_every_fault, names=[f"é<{n}>" for n in range(5 if hasattr(rules, "rounds") else 2)]
    )
    again = decode(encode(replay), "x")
    assert again == replay
    assert [incident.cause for incident in verify(again).incidents] == ["illegal_move", "timeout", "crash"]


def test_a_pits_replay_averages_under_15_kb():
    assert sum(len(encode(simulate(pits.Rules(), seed))) for seed in range(5)) / 5 < 15_000


def test_the_longest_games_that_the_settings_allow_fit_the_limit():
    for rules, longest in (
        (pits.Rules(rounds=200), 1),
        (spit.Rules(max_layouts=5, win="short_layout"), 400 / 5),
    ):
        assert len(gzip.decompress(encode(simulate(rules)))) * longest < MAX_BYTES / 2


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "is empty"),
        (b"hello", "is not a replay"),
        (GOOD[:-1], "cut off"),
        (GOOD[: len(GOOD) // 2], "cut off"),
        (GOOD + b"more", "other data follows"),
        (GOOD[:100] + bytes([GOOD[100] ^ 1]) + GOOD[101:], "damaged replay"),
        (gzip.compress(b"\xff" * 100), "does not decode"),
        (gzip.compress(b""), "no format version"),
        (gzip.compress(b"\x08\x02\x1a\x03\xff\xff\xff"), "format version 2.*Upgrade"),
        (changed(GOOD, lambda replay: setattr(replay, "rules_version", 2)), "rules version 2.*Upgrade"),
        (changed(GOOD, lambda replay: setattr(replay.pits, "rounds", 4_000_000_000)), "rounds must be"),
        (changed(GOOD, lambda replay: setattr(replay, "key", b"short")), "key is not 32 bytes"),
        (changed(GOOD, lambda replay: replay.seats.pop()), "has 5 seats"),
        (
            changed(GOOD, lambda replay: setattr(replay.seats[0], "name", "x" * 9999)),
            "more than 300 characters",
        ),
        (changed(GOOD, lambda replay: replay.scores.__setitem__(0, float("nan"))), "out of range"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_with_its_cause(content, problem):
    with pytest.raises(InputError, match=problem):
        decode(content, "game.replay")


def test_a_file_that_unpacks_without_end_is_refused_in_bounded_memory():
    bomb = gzip.compress(bytes(100_000_000), compresslevel=1)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than the limit"):
            decode(bomb, "bomb")
        assert tracemalloc.get_traced_memory()[1] < 3 * MAX_BYTES
    finally:
        tracemalloc.stop()


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_any_change_of_a_byte_gives_a_refusal_or_a_verdict_and_never_a_crash(data):
    wire = bytearray(gzip.decompress(GOOD))
    index = data.draw(st.integers(0, len(wire) - 1))
    wire[index] ^= data.draw(st.integers(1, 255))
    try:
        replay = decode(gzip.compress(wire), "x")
        assert verify(replay).result.scores == replay.scores
    except (InputError, Disagreement) as refusal:
        assert str(refusal)


@pytest.mark.parametrize("command", ["show", "verify", "explain", "export", "view"])
def test_every_command_refuses_a_cut_off_file_with_one_message(tmp_path, command):
    path = tmp_path / "game.replay"
    path.write_bytes(GOOD[:200])
    done = pitspit("replay", command, path, status=2)
    assert done.stderr.count("\n") == 1 and "cut off" in done.stderr and done.stdout == ""


def test_an_oversized_or_missing_file_is_refused(tmp_path):
    path = tmp_path / "big.replay"
    with path.open("wb") as file:
        file.truncate(10**10)
    assert "larger than the limit" in pitspit("replay", "verify", path, status=2).stderr
    assert "does not exist" in pitspit("replay", "verify", tmp_path / "none.replay", status=2).stderr
