"""No process is left behind, and nobody is charged for another's use of the machine."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from referee.bots.runtime.sandbox import sandbox_problem
from referee.games.replay.file import read
from tests import misbehaving as misbehaving_bots
from tests.commands import COMMAND, pitspit
from tests.misbehaving import misbehaving
from tests.needs import need
from tests.processes import is_alive, run_in_background, wait_until

pytestmark = pytest.mark.slow

PATIENT = ("--set", "time.move_ms=600000")


@pytest.fixture(params=["sandbox", "no sandbox"])
def sandbox_flags(request):
    """Give the flags for playing with the sandbox, and for playing without it."""
    if request.param == "no sandbox":
        return ("--no-sandbox",)
    need(sandbox_problem() is None, "a working bubblewrap")
    return ()


def test_no_process_is_left_after_a_normal_end(tmp_path, sandbox_flags, transport):
    bot = misbehaving(tmp_path, "children", transport)
    with run_in_background(
        "tournament", "spit", bot, "greedy", "--deals", 1, "--out", tmp_path / "out", *sandbox_flags
    ) as run:
        wait_until(lambda: run.running("3600"), "the bot has started a child")
        assert run.finish().returncode == 0
        assert run.living_processes() == []


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9", "kill -9 of the worker too"])
def test_no_process_is_left_after_the_referee_is_stopped_with_a_bot_hung(tmp_path, sandbox_flags, how):
    bot = misbehaving(tmp_path, "hang_with_children")
    out = tmp_path / "the results"
    with run_in_background(
        "tournament", "spit", bot, "greedy", "--jobs", 1, "--out", out, *PATIENT, *sandbox_flags
    ) as run:
        wait_until(
            lambda: any("hanging" in log.read_text() for log in out.glob("private/logs/*/*.log")),
            "the bot hangs",
        )
        wait_until(lambda: run.running("3600"), "its orphan has started")
        sockets = [process.cmdline()[8] for process in run.running("-S")]
        assert len(sockets) == 2 and all(map(os.path.exists, sockets))
        workers = run.running("referee.play.workers.process")
        os.killpg(run.process.pid, signal.SIGINT if how == "Ctrl-C" else signal.SIGKILL)
        for worker in workers if "worker" in how else ():
            with suppress(psutil.NoSuchProcess):
                worker.kill()
        done = run.finish()
        wait_until(lambda: not run.living_processes(), "every process has ended", seconds=30)
    assert not any(os.path.exists(os.path.dirname(socket)) for socket in sockets)
    if how == "Ctrl-C":
        assert done.returncode == 130 and f"pitspit resume '{out}'" in done.stderr


def test_no_process_is_left_after_ctrl_c_of_a_single_game(tmp_path, transport):
    bot = misbehaving(tmp_path, "hang_with_children", transport)
    with run_in_background("play", "spit", bot, "greedy", "--out", tmp_path / "game.replay", *PATIENT) as run:
        wait_until(lambda: run.running("3600"), "the bot has started a child")
        os.killpg(run.process.pid, signal.SIGINT)
        assert run.finish().returncode == 130
        assert run.living_processes() == []


def test_a_bot_whose_child_spins_is_paused_while_another_thinks(tmp_path, sandbox_flags, transport):
    thinker = tmp_path / "thinker.py"
    thinker.write_text(
        "import time\nfrom pitspit_sdk import Bot, run\n"
        "class Thinker(Bot):\n"
        "    def spit(self, turn):\n"
        "        time.sleep(3600 if turn.layout > 1 else 0.02)\n"
        "        return turn.legal[0]\n"
        "run(Thinker())\n"
    )
    bots = misbehaving(tmp_path, "spinning_child", transport), thinker
    with run_in_background(
        "play", "spit", *bots, "--seed", 1, "--out", tmp_path / "game.replay", *PATIENT, *sandbox_flags
    ) as run:
        (spinner,) = wait_until(lambda: run.running("while True: pass"), "the child spins")
        wait_until(lambda: spinner.status() == psutil.STATUS_STOPPED, "it is paused")
        run.process.kill()
        wait_until(lambda: not is_alive(spinner), "the paused child has been ended")


STOPS_ITS_REFEREE = """
import os, signal, psutil
from pitspit_sdk import Bot, run

class Stopper(Bot):
    asked = 0

    def spit(self, turn):
        self.asked += 1
        if self.asked == 3:
            parents = psutil.Process().parents()
            worker = next(p for p in parents if "referee.play.workers.process" in p.cmdline())
            worker.suspend()
            while worker.status() != psutil.STATUS_STOPPED:  # a busy machine delivers the signal late
                os.sched_yield()
            if {itself}:
                os.kill(os.getpid(), signal.SIGSTOP)
        return turn.legal[0]

run(Stopper())
"""


@pytest.mark.parametrize("who", ["the referee", "everything"])
def test_standing_still_costs_no_bot_a_strike(tmp_path, who):
    """The bot itself begins the stop, so that a question is sure to be open."""
    bot, out = tmp_path / "stopper.py", tmp_path / "game.replay"
    bot.write_text(STOPS_ITS_REFEREE.format(itself=who == "everything"))
    limits = "--set", "time.move_ms=500", "--set", "time.bank_ms=500", "--set", "rules.max_layouts=1"
    with run_in_background(
        "play", "spit", bot, "greedy", "--out", out, "--seed", 1, "--no-sandbox", *limits
    ) as run:
        (worker,) = wait_until(lambda: run.running("referee.play.workers.process"), "the worker starts")
        wait_until(lambda: worker.status() == psutil.STATUS_STOPPED, "the worker stands still")
        others = (
            [process for process in run.living_processes() if process != worker]
            if who == "everything"
            else []
        )
        for process in others:
            process.suspend()
        time.sleep(2)
        for process in (*others, worker):
            process.resume()
        assert run.finish().returncode == 0
    entries = read(out).moves
    (caught,) = [entry for entry in entries if (entry.seat, entry.question_id) == (0, 3)]
    assert caught.reply.measured_us > 2_000_000 and caught.reply.charged_us < 500_000
    assert [entry.cause for entry in entries if entry.cause] == []


def test_a_bot_that_crowds_the_referee_off_the_core_is_charged_for_its_work(tmp_path):
    need(os.path.exists("/proc/self/schedstat"), "Linux's scheduler statistics")
    bot = Path(misbehaving_bots.__file__).with_name("crowding_bot.py")
    out = tmp_path / "game.replay"
    pitspit("play", "pits", bot, "--seed", 1, "--set", "rules.rounds=1", "--out", out, *PATIENT)
    charged = [entry.reply.charged_us for entry in read(out).moves if entry.seat == 0]
    # Processor time, which a busy machine cannot shorten.
    work_us = 12 * 40_000
    assert len(charged) > 3 and sum(charged) / len(charged) > 0.7 * work_us


@pytest.mark.parametrize(
    "command", [("play", "spit", "greedy"), ("tournament", "spit", "greedy", "--deals", "1")]
)
def test_a_bot_cannot_reach_the_terminal(tmp_path, sandbox_flags, command):
    bot = tmp_path / "typist.py"
    bot.write_text(
        "import os\ntry:\n    os.open('/dev/tty', os.O_RDWR)\n    print('reached')\n"
        "except OSError:\n    print('refused')\n"
    )
    on_a_terminal = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) != 0)"
    arguments = [sys.executable, "-c", on_a_terminal, *COMMAND, *command, bot, *sandbox_flags]
    subprocess.run(
        arguments, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=300
    )
    lines = {line for log in tmp_path.rglob("*.log") for line in log.read_text().splitlines()}
    assert {line for line in lines if not line.startswith("[pitspit: the game ")} == {"refused"}
