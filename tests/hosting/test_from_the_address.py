"""A new entrant who has no checkout, and knows only the contest's address and their own token."""

import html
import json
import os
import re
import shlex
import sys

import pytest

from referee.hosting.downloads.metadata import version
from referee.hosting.downloads.zips import zip_bytes
from tests.docs.pages import ROOT
from tests.docs.test_examples import run
from tests.hosting.hosted import hosting, until
from tests.hosting.test_downloads import download

pytestmark = pytest.mark.slow
OLD_WHEEL = {
    "referee/old_module.py": b"",
    "pitspit-0.1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: pitspit\nVersion: 0.1.0\n",
    "pitspit-0.1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "pitspit-0.1.0.dist-info/RECORD": b"",
}


def environment_with_an_old_pitspit(home):
    """Make a virtual environment in `home`, and return its folder of programs."""
    run(os.environ.get("WHEEL_PYTHON", sys.executable), "-m", "venv", "env", cwd=home)
    old_wheel = home / "pitspit-0.1.0-py3-none-any.whl"
    old_wheel.write_bytes(zip_bytes(OLD_WHEEL))
    run("env/bin/pip", "install", old_wheel, cwd=home)
    # No release of NumPy or SciPy has wheels for both the oldest Python and the newest.
    pins = re.sub(r"(?m)^(numpy|scipy)==.*", "", (ROOT / "requirements-dev.txt").read_text())
    (home / "pins.txt").write_text(pins)
    return home / "env/bin"


def commands_on_start_page(hosted):
    """List the commands that the Start page gives."""
    blocks = re.findall(r"<pre>(.*?)</pre>", hosted.ask("/start").text, re.DOTALL)
    return html.unescape("\n".join(blocks)).splitlines()


def test_install_a_starter_play_submit_fetch_and_verify(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    programs = environment_with_an_old_pitspit(home)
    (tmp_path / "server").mkdir()
    with hosting(tmp_path / "server") as hosted:
        hosted.invite("ana", "bo")
        commands = commands_on_start_page(hosted)

        def paste(start, *more):
            """Run the page's shortest command that starts with these words, with more arguments."""
            command = min((command for command in commands if command.startswith(start)), key=len)
            words = shlex.split(command.replace("TOKEN", hosted.tokens["ana"]))
            return run(programs / words[0], *words[1:], *more, cwd=home, path=programs)

        paste("pip install", "--no-compile", "--constraint", "pins.txt")
        assert f"Version: {version()}\n" in run(programs / "pip", "show", "pitspit", cwd=home)
        assert list(home.glob("env/lib/*/site-packages/referee/old_module.py")) == []

        starter = download(hosted, "/starters/python.zip")
        (home / "python.zip").write_bytes(starter)
        run(programs / "python", "-m", "zipfile", "--extract", "python.zip", "mybot", cwd=home)
        paste("pitspit play", "--out", "first.replay")
        replay = run(programs / "pitspit", "replay", "export", "first.replay", cwd=home)
        settings = json.loads(replay)["games"][0]["settings"]
        assert (settings["rules.max_layouts"], settings["time.move_ms"]) == (1, 60_000)

        assert "It is now your entry" in paste("pitspit submit")
        unchanged = hosted.upload("bo", starter, "python.zip").json
        assert hosted.checked("bo", unchanged["id"])["status"] == "passed"
        until(lambda: hosted.ranked().keys() == {"ana", "bo", "greedy"})
        games = hosted.idle_ladder()["games"]

        paste("pitspit fetch")
        assert len(list(home.glob("games/**/*.replay"))) == games
        assert json.loads(paste("pitspit replay verify", "--json"))["games"] == games
