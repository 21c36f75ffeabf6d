"""Submitting and playing with a heavy bot, as another user, behind a proxy and under an awkward path."""

import json
import os
import pwd
import socket
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy
import pytest

import referee
from referee.games.replay.file import read
from referee.games.replay.record import RunMode
from tests.bots.bot_files import need_sandbox, write_files
from tests.commands import pitspit_json
from tests.needs import need
from tests.service.bots import ONE_SHORT_DEAL, by_bot, files, source


@pytest.fixture(autouse=True)
def sandbox():
    need_sandbox()


def submit_and_play(command, folder):
    """`command` runs pitspit in `folder`, which holds the bot "my bot"."""
    receipt = command("submit", "my bot", "--to", "all entries")
    results = command("tournament", "spit", "all entries", "greedy", "--out", "the results", *ONE_SHORT_DEAL)
    row = by_bot(results)["my bot"]
    assert (row["sha256"], row["games"], row["strikes"], row["forfeits"]) == (receipt["sha256"], 2, 0, 0)
    replays = map(read, folder.glob("the results/**/*.replay"))
    assert {seat.mode for replay in replays for seat in replay.seats} == {RunMode.SANDBOXED}
    return receipt


@pytest.mark.slow
def test_a_numpy_bot_with_a_large_model_and_a_venv(tmp_path):
    choose = "return turn.legal[int(MODEL[len(turn.events)][: len(turn.legal)].argmax())]"
    code = source(choose, before="import numpy\nMODEL = numpy.load('model.npy')")
    bot = write_files(tmp_path / "my bot", files(code) | {"requirements.txt": "numpy\n"})
    numpy.save(bot / "model.npy", numpy.random.default_rng(0).random((2560, 2048)))
    venv.create(bot / ".venv", symlinks=True)
    receipt = submit_and_play(lambda *arguments: pitspit_json(*arguments, cwd=tmp_path), tmp_path)
    assert receipt["files"]["model.npy"] > 40 * 1024 * 1024
    assert receipt["left_out"] == {".venv/": "virtual environment"}


@pytest.mark.parametrize("flags", [(), ("--no-sandbox",)])
@pytest.mark.slow
def test_behind_a_proxy_and_under_a_long_path_with_spaces(tmp_path, flags):
    folder = tmp_path.joinpath(*["a long päth, with spaces & signs " * 3] * 3)
    write_files(folder, {"home/file": "", "tmp/file": ""})
    write_files(folder / "my bot", files(games=["spit"], build="echo built > built.txt"))
    with socket.socket() as closed:  # bound and never listening, so that the port is nobody else's
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "grpc_proxy"), proxy)
        env |= {"no_proxy": "", "NO_PROXY": "", "PITSPIT_CACHE": ""}
        env |= {"HOME": f"{folder}/home", "XDG_CACHE_HOME": "", "TMPDIR": f"{folder}/tmp"}
        if flags:
            assert pitspit_json("check", "my bot", *flags, cwd=folder, env=env)["passed"]
        else:
            submit_and_play(lambda *arguments: pitspit_json(*arguments, cwd=folder, env=env), folder)
    assert os.listdir(folder / "tmp") == ["file"] and (folder / "home/.cache/pitspit").is_dir()


@pytest.mark.slow
def test_as_an_ordinary_user():
    """Run by root, this becomes nobody. The other tests then cover root."""
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    become = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name:  # tmp_path lies in a folder that only its owner can enter
        folder = Path(name)
        os.chown(folder, user.pw_uid, -1)
        write_files(folder / "my bot", files())
        imports = [str(Path(referee.__file__).parents[1]), *filter(None, sys.path)]
        env = {"HOME": name, "PATH": os.defpath, "PYTHONPATH": os.pathsep.join(imports)}

        def run(*argv):
            argv = ["/usr/bin/env", *map(str, argv)]
            return subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True, **become)

        # Root's own interpreter may lie in root's home.
        pythons = (sys.executable, f"/usr/bin/python3.{sys.version_info.minor}")
        usable = [python for python in pythons if run(python, "-c", "import referee, grpc").returncode == 0]
        need(usable, f"a Python and a checkout that {user.pw_name} can read")

        def command(*arguments):
            done = run(usable[0], "-m", "referee.cli", *arguments, "--json")
            assert done.returncode == 0, done.stdout + done.stderr
            return json.loads(done.stdout)

        submit_and_play(command, folder)
        assert (folder / "all entries/my bot.zip").stat().st_uid == user.pw_uid != 0
