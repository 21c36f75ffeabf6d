import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import trio

from pitspit_sdk import pits
from pitspit_sdk._wire.referee_pb2 import PlayResponse
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.rulings.records import Reply
from referee.reports.replays.rerun import rerun, rerun_lines
from tests.commands import COMMAND, pitspit, pitspit_json
from tests.reports.replays.games import faulty_pits, saved
from tests.simulate import simulate

RECORDER = Path(__file__).with_name("recording_bot.py")
CRASHING_BOT = """
from pitspit_sdk import Bot, run

class Crashing(Bot):
    asked = 0

    def pits(self, turn):
        self.asked += 1
        if self.asked == 4:
            raise KeyError("\\x1b[2Jno such card")
        return turn.legal[0]

run(Crashing())
"""


def heard_by_external_bot(folder, empty_moves, *arguments):
    """Run a command that exits with 0, and start the recording bot by hand for it."""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, text=True) as referee:
        try:
            line = next(line for line in referee.stderr if "PITSPIT_TOKEN=" in line)
            environment = {**os.environ, **dict(re.findall(r"(PITSPIT_\w+)=(\S+)", line))}
            command = [sys.executable, RECORDER, folder / "heard", str(empty_moves)]
            subprocess.run(command, env=environment, check=True, timeout=120)
            assert referee.wait(120) == 0, referee.stderr.read()
        finally:
            referee.kill()
    return [bytes.fromhex(line) for line in (folder / "heard").read_text().split()]


@pytest.mark.parametrize(("game", "empty_moves", "last"), [("spit", 1, "game_end"), ("pits", 3, "fault")])
@pytest.mark.slow
def test_an_external_bot_gets_the_very_bytes_of_live_play(tmp_path, game, empty_moves, last):
    file = tmp_path / "game.replay"
    short = "rules.rounds=2" if game == "pits" else "rules.max_layouts=2"
    play = ["play", game, "greedy", "external", "--seed", "x", "--in-process", "--set", short, "--out", file]
    live = heard_by_external_bot(tmp_path, empty_moves, *play, "--set", "time.move_ms=60000")
    again = heard_by_external_bot(
        tmp_path, empty_moves, "replay", "rerun", file, "--seat", 1, "--bot", "external"
    )
    assert again == live
    kinds = [PlayResponse.FromString(wire).WhichOneof("kind") for wire in live]
    assert (kinds[0], kinds.count("fault"), kinds[-1]) == ("game_start", 1 + empty_moves, last)


def test_a_crash_is_shown_with_its_move_and_the_end_of_the_log(tmp_path):
    first = simulate(pits.Rules(rounds=1), script=lambda question: Reply(question.turn.legal[0]))
    file = saved(replace(first, limits=TimeLimits(move_ms=60_000)), tmp_path)
    (tmp_path / "crashing.py").write_text(CRASHING_BOT)
    fourth = next(n for n, entry in enumerate(first.moves, 1) if (entry.seat, entry.question_id) == (2, 4))
    told = pitspit("replay", "rerun", file, "--seat", 2, "--bot", tmp_path / "crashing.py", status=1).stdout
    assert f"At move {fourth} (its question 4), crashing exited with status 1." in told
    assert "3 answers matched" in told
    assert "  | KeyError" in told and "\x1b" not in told


def test_another_bot_differs_and_the_json_says_where(tmp_path):
    file = saved(simulate(pits.Rules(rounds=1)), tmp_path)
    found = pitspit_json("replay", "rerun", file, "--seat", 0, "--bot", "greedy", "--no-clock", status=1)
    assert not found["same"] and found["breakdown"] is None
    assert found["differences"][0]["sent"] != found["differences"][0]["recorded"]


class Scripted:
    def __init__(self, moves):
        self.moves, self.questions, self.notices = iter(moves), [], []
        self.notify_fault = self.end = self.notices.append

    async def begin(self, game_id, start):
        return Reply()

    async def ask(self, question):
        self.questions.append(question)
        return Reply(next(self.moves, None), charged_us=8_000_000)


def recorded_moves(replay, seat):
    return [entry.reply.move for entry in replay.moves if entry.seat == seat]


def test_questions_keep_their_recorded_time_left_even_with_no_clock():
    replay = faulty_pits()
    player = Scripted(recorded_moves(replay, 1))
    assert trio.run(rerun, replay, 1, player, False).same
    assert [question.turn.time_left_ms for question in player.questions[:3]] == [3000, 3000, 1000]
    assert {question.timeout_us for question in player.questions} == {None}
    assert player.notices[0].cause == "timeout"


def test_a_mended_bot_answers_where_the_recorded_one_crashed():
    replay = faulty_pits()
    outcome = trio.run(rerun, replay, 2, Scripted([*recorded_moves(replay, 2)[:-1], pits.PASS]))
    assert rerun_lines(replace(outcome, bot="mended"))[1:3] == [
        "  recorded: exited with status 1",
        "  now:      answered pass",
    ]


def test_a_silent_bot_ends_the_rerun():
    outcome = trio.run(rerun, faulty_pits(), 0, Scripted([]))
    assert (
        rerun_lines(replace(outcome, bot="mute"))[0]
        == "At move 1 (its question 1), mute gave no answer in 8 s."
    )
