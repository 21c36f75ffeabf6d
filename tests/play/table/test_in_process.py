"""`--in-process` treats a bot as its own process would."""

import json
import shutil

import pytest

from referee.games.replay.file import read
from tests.bots.bot_files import write_files
from tests.commands import pitspit, pitspit_json
from tests.service.bots import files

pytestmark = pytest.mark.slow

MAIN = """
from pitspit_sdk import Bot, run
import strategy

class Mine(Bot):
    def spit(self, turn):
        import lazy
        print("I am", strategy.NAME, lazy.NAME, open("name.txt").read())
        return turn.legal[0]

run(Mine())
print("never reached")
"""


def folder_bot(parent, name):
    """Write a bot that prints its name from two modules and a data file. Return its folder."""
    folder = parent / name
    folder.mkdir()
    (folder / "bot.toml").write_text(f'name = "{name}"\nrun = "python main.py"\n')
    (folder / "main.py").write_text(MAIN)
    (folder / "name.txt").write_text(name)
    for module in ("strategy", "lazy"):
        (folder / f"{module}.py").write_text(f"NAME = {name!r}")
    return folder


def one_method_bot(folder, body):
    """Write a bot whose `spit` method is this one line. Return its path."""
    path = folder / "mine.py"
    path.write_text(
        f"from pitspit_sdk import *\nclass Mine(Bot):\n"
        f"    def spit(self, turn):\n        {body}\nrun(Mine())\n"
    )
    return path


def test_two_versions_of_a_bot_keep_their_own_modules_files_and_logs(tmp_path):
    bots = folder_bot(tmp_path, "old"), folder_bot(tmp_path, "new")
    result = pitspit_json("play", "spit", *bots, "--in-process", "--out", "game.replay", cwd=tmp_path)
    assert result["faults"] == []
    for seat, name in enumerate(["old", "new"]):
        assert set((tmp_path / f"game.seat{seat}.log").read_text().splitlines()) == {
            f"I am {name} {name} {name}"
        }


def test_an_exception_is_a_crash_with_its_traceback_in_the_log(tmp_path):
    bot = one_method_bot(tmp_path, "raise ValueError('oops')")
    done = pitspit("tournament", "spit", bot, "greedy", "--deals", 2, "--in-process", "--json", cwd=tmp_path)
    assert [row["forfeits"] for row in json.loads(done.stdout)["standings"]] == [0, 4]
    assert "raised an exception in layout" in done.stderr and "  | ValueError: oops" in done.stderr


def test_a_wrong_answer_gets_the_same_ruling_as_over_grpc(tmp_path):
    for body in ("return 'wait'", "return spit.Slap(0)"):
        bot = one_method_bot(tmp_path, body)
        inside, outside = (
            pitspit_json(
                "play",
                "spit",
                bot,
                "greedy",
                "--seed",
                1,
                "--set",
                "spit.thinking=ignored",
                *flags,
                cwd=tmp_path,
            )
            for flags in (["--in-process"], [])
        )
        assert inside["faults"] == outside["faults"] and len(inside["faults"]) == 3


def test_a_zip_never_plays_inside(tmp_path):
    package = shutil.make_archive(tmp_path / "zipped", "zip", folder_bot(tmp_path, "stranger"))
    out = tmp_path / "game.replay"
    done = pitspit("play", "spit", package, "greedy", "--in-process", "--no-sandbox", "--out", out)
    assert "A zip never plays inside" in done.stderr
    assert [seat.mode for seat in read(out).seats] == ["unsandboxed", "in_process"]


SCRIPT = """
import argparse, io, logging, pickle, sys
from dataclasses import dataclass
from pitspit_sdk import Bot, run

sys.stdout.reconfigure(line_buffering=True)
sys.stdout = io.TextIOWrapper(sys.stdout.buffer, write_through=True)
parser = argparse.ArgumentParser()
parser.add_argument("--level")
logging.basicConfig(level=parser.parse_args().level, format="NAME %(message)s")
log = logging.getLogger("strategy")

@dataclass
class Table:
    owner: str

class Mine(Bot):
    def on_game_start(self, start):
        print(pickle.loads(pickle.dumps(Table("NAME"))), sys.argv, __name__)
        log.info("info")
        log.warning("warning")
        sys.stderr.buffer.write(b"bytes\\n")

    def spit(self, turn):
        return turn.legal[0]

if __name__ == "__main__":
    run(Mine())
"""


def test_a_bot_has_what_a_script_has(tmp_path):
    bots = [
        write_files(
            tmp_path / name, files(SCRIPT.replace("NAME", name), run=f"python -u bot.py --level {level}")
        )
        for name, level in (("one", "INFO"), ("two", "WARNING"))
    ]
    logs = {}
    for out, flags in (("inside", ["--in-process"]), ("outside", [])):
        assert (
            pitspit_json("play", "spit", *bots, *flags, "--out", tmp_path / f"{out}.replay")["faults"] == []
        )
        logs[out] = [(tmp_path / f"{out}.seat{seat}.log").read_text() for seat in (0, 1)]
    assert logs["inside"] == logs["outside"]
    assert (
        logs["inside"][1]
        == "Table(owner='two') ['bot.py', '--level', 'WARNING'] __main__\ntwo warning\nbytes\n"
    )


def test_where_it_differs_the_forfeit_or_the_error_says_so(tmp_path):
    bot = one_method_bot(tmp_path, "import sys; sys.stdout.fileno()")
    assert (
        "| [pitspit: with --in-process"
        in pitspit("play", "spit", bot, "greedy", "--in-process", cwd=tmp_path).stderr
    )
    bot = one_method_bot(tmp_path, "import os; os._exit(0)")
    errors = pitspit("play", "spit", bot, "greedy", "--in-process", cwd=tmp_path, status=3).stderr
    assert "With --in-process a bot can end it" in errors
