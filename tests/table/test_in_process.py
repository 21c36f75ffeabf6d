"""`--in-process` treats a bot as its own process would."""

import json
import shutil

from referee.replay.file import read
from tests.commands import pitspit, pitspit_json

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
    (folder := parent / name).mkdir()
    (folder / "bot.toml").write_text(f'name = "{name}"\nrun = "python main.py"\n')
    (folder / "main.py").write_text(MAIN)
    (folder / "name.txt").write_text(name)
    for module in ("strategy", "lazy"):
        (folder / f"{module}.py").write_text(f"NAME = {name!r}")
    return folder


def one_method_bot(folder, body):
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
