"""What `play` loads, and the worker that it starts early."""

import subprocess
import sys

import pytest

from tests.commands import pitspit

# It prints the number of workers that were started, and the number that are still running at the very end.
COUNTING = """
import atexit, psutil
from referee.cli.main import main
from referee.play.workers.child_process import ChildProcess

started = []
real_start = ChildProcess.start

async def counted_start(*arguments, **options):
    started.append(arguments)
    return await real_start(*arguments, **options)

ChildProcess.start = counted_start
atexit.register(lambda: print(len(started), len(psutil.Process().children())))
main()
"""


def test_one_game_loads_no_statistics_and_no_pages(tmp_path):
    env = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = pitspit("play", "spit", "greedy", "random", "--in-process", cwd=tmp_path, env=env)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "referee.play.workers.job_loop" in loaded  # So the worker's imports are listed too.
    assert not loaded & {"scipy", "numpy", "jinja2", "rich.console"}


@pytest.mark.parametrize(("bot", "status"), [("greedy", 0), ("nobody", 2)], ids=["taken", "not needed"])
def test_play_starts_one_worker_and_leaves_none(bot, status, tmp_path):
    command = [sys.executable, "-c", COUNTING, "play", "spit", bot, "random", "--in-process"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (status, "1 0"), done.stderr
