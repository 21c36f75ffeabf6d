"""A bot started by hand."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest

from tests.processes import run_in_background
from tests.service.bots import SHORT_PITS, script, source

pytestmark = pytest.mark.slow

AT_A_BREAKPOINT = """\
if not hasattr(self, "stopped"):
    self.stopped = print("stopped", flush=True), sys.stdin.readline(), time.sleep(0.1)"""


def environment_for(run):
    """What the command asks the user to set."""
    for line in run.process.stderr:
        if variables := dict(re.findall(r"(PITSPIT_\w+)=(\S+)", line)):
            assert variables["PITSPIT_ADDRESS"].startswith("127.0.0.1:")
            return os.environ | variables
    raise AssertionError("the command printed no address")


def start_by_hand(bot, env):
    """Run the bot as a user would, with this environment."""
    return subprocess.run(
        [sys.executable, bot], env=env, input="", capture_output=True, text=True, timeout=120
    )


def test_only_the_right_token_works_and_only_once_and_no_clock_waits(tmp_path):
    bot = script(tmp_path, source(AT_A_BREAKPOINT))
    no_time = [word for key in ("move_ms=1", "bank_ms=0", "grace_ms=0") for word in ("--set", f"time.{key}")]
    arguments = ("play", "spit", "external", "greedy", "--out", tmp_path / "game.replay", "--json")
    with run_in_background(*arguments, *no_time, "--no-clock") as run:
        env = environment_for(run)
        refused = [start_by_hand(bot, env | {"PITSPIT_TOKEN": "0" * 32})]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, bot], env=env, **pipes) as admitted:
            assert admitted.stdout.readline() == "stopped\n"
            refused.append(start_by_hand(bot, env))
            admitted.communicate("go on\n", timeout=120)
        done = run.finish()

    assert [(other.returncode, "wrong or used token" in other.stderr) for other in refused] == [(1, True)] * 2
    assert (admitted.returncode, done.returncode, json.loads(done.stdout)["faults"]) == (0, 0, [])


def test_one_start_behind_a_proxy_checks_both_games(tmp_path):
    with socket.socket() as closed, run_in_background("check", "external", *SHORT_PITS, "--json") as run:
        closed.bind(("127.0.0.1", 0))
        proxy = {"http_proxy": f"http://127.0.0.1:{closed.getsockname()[1]}", "no_proxy": ""}
        assert start_by_hand(script(tmp_path, source()), environment_for(run) | proxy).returncode == 0
        done = run.finish()

    (found,) = json.loads(done.stdout)["bots"]
    assert found["passed"] and [game["game"] for game in found["thinking"]] == ["pits", "spit"]
    skipped = {step["step"] for step in found["steps"] if step["status"] == "skipped"}
    assert skipped == {"builds", "starts", "exits cleanly"}
