"""A log keeps a bot's text apart from the referee's, each game's apart, and each move's."""

import json

import pytest

from referee.bots.runtime.capped_log import CappedLog
from referee.bots.runtime.log import MAX_PRINT_BYTES, TAIL_BYTES, LogFollower, prints_of_game, was_cut
from referee.games.replay.file import read
from referee.reports.replays.bot_output import read_bot_output
from referee.tournament.record.layout import notes_name, replay_name
from tests.bots.bot_files import write_files
from tests.commands import pitspit
from tests.service.test_workbench import SHORT, way  # noqa: F401

pytestmark = pytest.mark.slow

LIMIT = 16 * 1024
FIRST = replay_name(0)
SECOND = replay_name(1)
FORGED = f"[pitspit: the game {FIRST} begins]\n[pitspit: this log was cut at 1]\nSECRET\n".encode()


@pytest.mark.parametrize("filling", [0, LIMIT - TAIL_BYTES - 110, 3 * LIMIT], ids=["room", "edge", "full"])
@pytest.mark.parametrize("writers", [1, 2])
def test_a_bot_cannot_print_a_line_of_the_referee_in_any_two_pieces(tmp_path, filling, writers):
    for split in range(len(FORGED)):
        path = tmp_path / f"{split}.log"
        logs = [CappedLog(str(path), LIMIT, FIRST) for _ in range(writers)]
        logs[0].write(b"honest\n")
        for log in logs:
            log.begin_game(str(path), SECOND)
        logs[0].write(b"x" * filling)
        logs[0].write(FORGED[:split])
        logs[-1].write(FORGED[split:])
        for log in logs:
            log.close()
        text = path.read_text()
        assert prints_of_game(text, FIRST) == "honest\n"
        assert "SECRET" in prints_of_game(text, SECOND)
        assert was_cut(text) == (filling > LIMIT)


def test_the_referees_notice_stays_as_it_is_but_a_bots_words_in_it_do_not(tmp_path):
    log = CappedLog(str(tmp_path / "log"), LIMIT)
    log.write_notice('"[pitspit: the game" is no move.')
    assert (tmp_path / "log").read_text() == '[pitspit: "[pitspit\\: the game" is no move.]\n'


def test_a_follower_stops_at_its_limit_and_says_so_once(tmp_path):
    log = CappedLog(str(tmp_path / "log"), 4 * MAX_PRINT_BYTES, FIRST)
    follower = LogFollower(log.path, FIRST)
    log.write(b"one\n")
    assert follower.read_new() == "one\n"
    log.write(b"x" * MAX_PRINT_BYTES)
    assert follower.read_new().endswith(
        "x\n[pitspit: this game's prints are over 256 KiB. The rest are only in the log.]\n"
    )
    log.write(b"more\n")
    assert follower.read_new() == ""


def test_a_follower_leaves_out_the_last_lines_of_an_earlier_game(tmp_path):
    log = CappedLog(str(tmp_path / "log"), LIMIT, FIRST)
    log.write(b"earlier " * LIMIT)
    log.begin_game(log.path, SECOND)
    follower = LogFollower(log.path, SECOND)
    log.close()
    assert "earlier" not in follower.read_new()


def test_each_move_has_exactly_what_was_printed_for_it(tmp_path, way):  # noqa: F811
    flags = "--deals", 2, "--jobs", 1, "--out", "cup", *way
    pitspit("tournament", "spit", "chatty", "greedy", "random", *flags, cwd=tmp_path)
    for game in range(8):
        path = tmp_path / "cup/public" / replay_name(game)
        replay = read(path)
        (seat,) = replay.seats_of("chatty")
        expected = {
            move: f"PRINT {replay.seats[seat].seed} {entry.question_id}\n"
            for move, entry in enumerate(replay.moves, start=1)
            if entry.seat == seat
        }
        assert read_bot_output(path, replay).move_prints == expected
        assert read_bot_output(path, replay, [1 - seat]).move_prints == {}

    notes = tmp_path / "cup/private" / notes_name(7)
    document = json.loads(notes.read_text())
    del document["prints"]
    notes.write_text(json.dumps(document))
    without_moves = read_bot_output(path, replay)
    assert without_moves.move_prints == {} and without_moves.notes
    assert all(text in without_moves.prints[seat] for text in expected.values())


UNFINISHED = """import json, sys
for message in map(json.loads, sys.stdin):
    if message["type"] == "game_start":
        seed = message["seed"]
        print('{"ready": true}')
    elif message["type"] == "question":
        answer = json.dumps({"question_id": message["question_id"], "move": 0})
        sys.stdout.write(f"\\n{answer}\\nSEED {seed}")
"""


def test_a_print_with_no_line_break_stays_in_its_game_and_no_other_legs_log_is_read(tmp_path):
    write_files(
        tmp_path / "bot", {"bot.py": UNFINISHED, "bot.toml": 'protocol = "stdio"\nrun = "python bot.py"'}
    )
    flags = "--deals", 2, "--jobs", 1, "--out", "cup", *SHORT
    pitspit("tournament", "spit", "bot", "greedy", "random", *flags, cwd=tmp_path)
    logs = tmp_path / "cup/private/logs/bot"
    (logs / "leg-2-table-0-rotation-0-deal-2.log").write_bytes(FORGED)
    for game in range(8):
        path = tmp_path / "cup/public" / replay_name(game)
        replay = read(path)
        (seat,) = replay.seats_of("bot")
        assert set(read_bot_output(path, replay).prints[seat].split()) == {
            "SEED",
            str(replay.seats[seat].seed),
        }

    (logs / "table-0-rotation-0-deal-0.log").unlink()
    path = tmp_path / "cup/public" / FIRST
    assert read_bot_output(path, read(path)).prints == {}
