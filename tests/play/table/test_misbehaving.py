"""Real processes, on real gRPC and on JSON lines, that break a rule each."""

import gzip
import json
import re

import pytest

from referee.games.replay.file import read
from referee.games.replay.retrace import verify
from tests.commands import pitspit, pitspit_json
from tests.misbehaving import misbehaving
from tests.service.bots import event_file

pytestmark = pytest.mark.slow

STRIKE = "strike", "illegal_move"
ONE_ROUND = ("--set", "rules.rounds=2", "--seed", "1")
TIGHT = ("--set", "time.move_ms=400", "--set", "time.bank_ms=600")


def play(tmp_path, mode, *flags, game="pits", transport="grpc"):
    """Play one game with a misbehaving bot, and verify its replay. Return the result and standard error."""
    out = tmp_path / "game.replay"
    rules = ONE_ROUND if game == "pits" else ("--seed", "1")
    done = pitspit(
        "play", game, misbehaving(tmp_path, mode, transport), "greedy", "--out", out, *rules, *flags, "--json"
    )
    verify(read(out))
    return json.loads(done.stdout), done.stderr


IMPATIENT = (*TIGHT, "--set", "time.grace_ms=300")
ON_EITHER_TRANSPORT = [
    ("hang", IMPATIENT, "forfeit", "hung", "gave no answer within 1 s in round 1"),
    ("crash", (), "forfeit", "crash", "^exited with status 1 in round 1$"),
    ("segfault", (), "forfeit", "crash", "SIGSEGV"),
    ("exit_at_once", (), "forfeit", "crash", "^exited with status 7 while it was starting$"),
    ("late", TIGHT, "strike", "timeout", r"^took [\d.]+ s of an allowed 1 s in round 1$"),
    ("flood", (), "forfeit", "flood", "flooded its stream"),
    ("empty", (), *STRIKE, "holds no move"),
    ("close_stream", (), "forfeit", "stream_closed", "^closed its stream in round 1$"),
    ("threads", ("--set", "limits.threads=64"), "forfeit", "process_limit", "limit of 64 threads"),
]
ON_GRPC = [
    ("card_not_held", (), *STRIKE, r"^\w\w is not in its hand \(round 1\)$"),
    ("same_card_twice", (), *STRIKE, "more than once"),
    ("long_meld", (), *STRIKE, "larger than any hand"),
    ("garbage", (), "forfeit", "unreadable_message", "does not parse"),
    ("huge", (), "forfeit", "oversized_message", "20,000,000 bytes"),
]
ON_STDIO = [
    ("card_not_held", (), *STRIKE, "holds no move"),
    ("close_input", (), "forfeit", "stream_closed", "^closed its stream in round 1$"),
    ("endless_line", IMPATIENT, "forfeit", "hung", "gave no answer within 1 s"),
    ("never_reads", ("--set", "rules.rounds=10"), "forfeit", "flood", "flooded its stream"),
    ("no_flush", ("--set", "time.start_ms=3000"), "forfeit", "no_greeting", "flushed line"),
]


@pytest.mark.parametrize(
    ("over", "mode", "flags", "ruling", "cause", "sentence"),
    [
        pytest.param(over, *case, id=f"{over}-{case[0]}")
        for over, own in (("grpc", ON_GRPC), ("stdio", ON_STDIO))
        for case in ON_EITHER_TRANSPORT + own
    ],
)
def test_each_fault_gets_its_ruling_and_the_others_finish(
    tmp_path, over, mode, flags, ruling, cause, sentence
):
    result, _ = play(tmp_path, mode, *flags, transport=over)
    (fault,) = result["faults"]
    assert (fault["bot"], fault["ruling"], fault["cause"]) == (mode, ruling, cause)
    assert re.search(sentence, fault["explanation"])
    own, *others = result["seats"]
    assert sum(seat["score"] for seat in others) >= 2
    if ruling == "forfeit":
        assert (own["score"], own["place"], own["forfeited"]) == (0, 5, True)
    else:
        assert fault["explanation"] in (tmp_path / "game.seat0.log").read_text()


@pytest.mark.parametrize(
    ("mode", "flags", "cause", "sentence"),
    [
        ("never_greet", ("--set", "time.start_ms=4000"), "no_greeting", "did not greet within 4 s"),
        ("never_ready", ("--set", "time.ready_ms=1000"), "not_ready", "was not ready within 1 s"),
        ("wrong_token", (), "bad_greeting", "wrong or used token"),
        ("wrong_version", (), "bad_greeting", "protocol version 99"),
    ],
)
def test_a_bot_that_does_not_start_loses_in_spit(tmp_path, mode, flags, cause, sentence):
    result, _ = play(tmp_path, mode, *flags, game="spit")
    (fault,) = result["faults"]
    assert fault["cause"] == cause and sentence in fault["explanation"]
    assert [seat["score"] for seat in result["seats"]] == [0, 1]


def test_a_slow_start_is_not_thinking(tmp_path, transport):
    result, _ = play(tmp_path, "start_slowly", *TIGHT, game="spit", transport=transport)
    assert result["faults"] == []


def test_a_second_answer_is_logged_and_is_no_fault(tmp_path, transport):
    result, _ = play(tmp_path, "twice", game="spit", transport=transport)
    assert result["faults"] == []
    assert sum(entry.reply.strays for entry in read(tmp_path / "game.replay").moves) == 1
    assert "answered no open question" in (tmp_path / "game.seat0.log").read_text()


def test_100_mb_of_output_is_cut_and_is_no_fault(tmp_path, transport):
    result, _ = play(tmp_path, "chatty", "--set", "time.bank_ms=60000", game="spit", transport=transport)
    log = (tmp_path / "game.seat0.log").read_text()
    assert result["faults"] == []
    assert len(log) < 257 * 1024 and log.startswith("CANARY output") and log.endswith("the very end\n")
    assert "this log was cut at 256 KiB" in log


def test_a_healthy_bot_that_lives_for_20_seconds_is_not_killed(tmp_path):
    result, _ = play(tmp_path, "slow", "--set", "time.bank_ms=60000", game="spit")
    assert result["faults"] == []


def test_the_terminal_shows_the_end_of_a_crashed_bots_log_as_text(tmp_path, transport):
    _, terminal = play(tmp_path, "crash", game="spit", transport=transport)
    assert r"  | RuntimeError: CANARY in a traceback \x1b[31m" in terminal and "\x1b" not in terminal


def test_a_tournament_of_faulty_bots_finishes_and_publishes_nothing_that_they_printed(tmp_path):
    links = {"crash": "stdio", "exit_at_once": "stdio", "garbage": "grpc", "card_not_held": "grpc"}
    bots = [misbehaving(tmp_path, *case) for case in links.items()]
    out = tmp_path / "out"
    result = pitspit_json("tournament", "pits", *bots, "greedy", "--deals", 4, *ONE_ROUND, "--out", out)
    tally = {row["bot"]: (row["games"], row["forfeits"]) for row in result["standings"]}
    assert tally == {
        "greedy": (20, 0),
        "card_not_held": (20, 0),
        "crash": (20, 20),
        "exit_at_once": (20, 20),
        "garbage": (20, 20),
    }
    replays = [read(path) for path in sorted(out.rglob("*.replay"))]
    for replay in replays:
        seat = [seat.name for seat in replay.seats].index("crash")
        causes = [entry.cause for entry in replay.moves if entry.seat == seat and entry.cause]
        assert causes == ["withdrawn" if replay.position.deal == 3 else "crash"]
    pitspit("replay", "verify", out)

    assert any("CANARY" in log.read_text() for log in (out / "private").rglob("*.log"))
    for path in filter(lambda path: path.is_file(), (out / "public").rglob("*")):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".replay" else path.read_bytes()
        assert b"CANARY" not in content, path


@pytest.mark.parametrize("mode", ["garbage", "huge", "crlf"])
def test_on_stdio_no_print_and_no_kind_of_line_end_costs_a_game(tmp_path, mode):
    result, _ = play(tmp_path, mode, "--set", "time.bank_ms=60000", game="spit", transport="stdio")
    assert result["faults"] == [] and not any(
        entry.reply.strays for entry in read(tmp_path / "game.replay").moves
    )
    if mode == "garbage":
        assert (tmp_path / "game.seat0.log").read_bytes().startswith(b'\xff\xfe CANARY\n{"move": 0}\n[1]\n')


@pytest.mark.parametrize(
    ("mode", "said"),
    [
        ("no_flush", "It does not flush its output"),
        ("no_line_end", "Its last line has no line break"),
        ("never_ready", "was not ready within 1 s"),
        ("card_not_held", 'is not an index into the list "legal", which has'),
    ],
)
def test_check_names_the_mistake_of_a_bot_on_stdio(tmp_path, mode, said):
    limits = "[time]\nstart_ms = 3000\nready_ms = 1000"
    bot = misbehaving(tmp_path, mode, "stdio")
    event = event_file(tmp_path, "spit", limits)
    assert said in pitspit("check", bot, "--event", event, status=1).stdout
