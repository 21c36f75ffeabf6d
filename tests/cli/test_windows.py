"""What works on Windows gives the same output there, and everything else says that it needs WSL2.

No Windows is at hand, so `as_windows.py` hides what Windows lacks.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from referee.cli import main
from referee.common.files import file_sha256
from tests.cli.test_help import all_commands
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.hosting.hosted import hosting
from tests.service.web_server import web_server

GOLDEN = Path(__file__).parents[1] / "golden"
AS_WINDOWS = [sys.executable, "-X", "warn_default_encoding", Path(__file__).with_name("as_windows.py")]
ADVICE = "does not work on Windows, so run it in WSL2, or try your bot in the contest's practice games."

# Each of these must print the same on Windows as here. They run in the folder that `files` makes.
SAME_AS_HERE = [
    "rules pits",
    "rules pits --vectors 20 --seed 页",
    "rules spit --vectors 20",
    "judge 8♥ RJ Tc --on 6h 7d 8c",
    "standings ladders/ladder-spit",
    "standings ladders/ladder-pits/public --csv",
    "replay show pits.replay",
    "replay explain ladders/ladder-spit/public/replays/000/000000.replay --move 2 --notes",
    "replay export spit.replay",
    "replay export pits.replay --csv",
    "replay view spit.replay --out página-页.html --json",
    "replay verify ladders/ladder-spit",
]
# These have tests of their own.
TESTED_APART = ["new", "submit", "fetch"]


def on_windows(*arguments, cwd=None, status=0):
    """Run the command as on Windows. Its output must be UTF-8, and its line ends are not translated."""
    # Without `env`, the command would get the COLUMNS that readline sets outside `os.environ`.
    done = subprocess.run(
        [*AS_WINDOWS, *arguments], cwd=cwd, env=os.environ, capture_output=True, timeout=600
    )
    done.stdout = done.stdout.decode()
    done.stderr = done.stderr.decode()
    assert done.returncode == status and "Traceback" not in done.stderr, done.stdout + done.stderr
    return done


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Return a folder with two replays and the ladders of a contest."""
    folder = tmp_path_factory.mktemp("100% #1 é?")
    unpacked("ladders", folder, "v3-events")
    for game in ("pits", "spit"):
        shutil.copy(GOLDEN / f"v1/{game}.replay", folder)
    return folder


def test_every_command_that_works_on_windows_is_tested():
    tested = [*SAME_AS_HERE, *TESTED_APART]
    for command in main.WINDOWS_COMMANDS:
        assert command in all_commands()
        assert any(f"{line} ".startswith(f"{command} ") for line in tested), command


@pytest.mark.slow
@pytest.mark.parametrize("line", SAME_AS_HERE)
def test_a_command_prints_the_same_as_here(line, files):
    words = line.split()
    assert on_windows(*words, cwd=files).stdout == pitspit(*words, cwd=files).stdout


def test_the_help_lists_the_commands_that_work():
    words = " ".join(on_windows("--help").stdout.split())
    assert f"On Windows, these commands work: {', '.join(main.WINDOWS_COMMANDS)}." in words
    assert "run: pitspit demo" not in words


def test_each_command_that_works_has_its_help():
    script = f"""
from contextlib import suppress
from referee.cli.main import run_command
for command in {main.WINDOWS_COMMANDS!r}:
    with suppress(SystemExit):
        run_command([*command.split(), "--help"])
"""
    printed = on_windows("-c", script).stdout
    assert [name for name in main.WINDOWS_COMMANDS if f"Usage: pitspit {name} " not in printed] == []


@pytest.mark.parametrize("command", sorted(set(all_commands()) - set(main.WINDOWS_COMMANDS)))
def test_every_other_command_says_what_it_needs(command, monkeypatch):
    monkeypatch.setattr(main, "IS_WINDOWS", True)
    assert pitspit(*command.split(), status=2).stderr == f"error: pitspit {command} {ADVICE}\n"


def test_a_command_is_refused_before_its_module_is_imported():
    assert (
        on_windows("play", "spit", "greedy", "greedy", status=2).stderr == f"error: pitspit play {ADVICE}\n"
    )


@pytest.mark.slow
def test_submitting_to_a_folder_is_refused(tmp_path):
    done = on_windows("submit", "greedy", "--to", "entries", cwd=tmp_path, status=2)
    assert done.stderr == f"error: Submitting to a folder {ADVICE}\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_new_bot_is_submitted_and_the_server_checks_it(tmp_path):
    made = on_windows("new", "python", "my 机器人", cwd=tmp_path)
    assert made.stdout.endswith('  pitspit submit "./my 机器人" --to YOUR_SIGN_IN_LINK\n')
    assert "pitspit check" not in made.stdout
    with hosting(tmp_path) as contest:
        contest.invite("ann")
        arguments = ("submit", "my 机器人", "--to", contest.links["ann"])
        sent = on_windows(*arguments, "--json", cwd=tmp_path)
        assert "cannot check a bot on Windows, so the contest's server will check it" in sent.stderr
        assert json.loads(sent.stdout)["passed"]
        assert pitspit_json(*arguments, cwd=tmp_path)["unchanged"]
        assert "Game 3, Spit. Scores: you" in on_windows(*arguments, "--practice", cwd=tmp_path).stdout
        rules = ("rules", "spit", "--event", contest.address)
        assert on_windows(*rules).stdout == pitspit(*rules).stdout


@pytest.mark.slow
def test_a_fetched_event_verifies(files, tmp_path):
    with web_server(files / "ladders/ladder-spit/public") as server:
        on_windows("fetch", server.address, "--out", "copy", cwd=tmp_path)
    assert json.loads(on_windows("replay", "verify", "copy", "--json", cwd=tmp_path).stdout)["verified"]


@pytest.mark.slow
def test_a_page_never_replaces_an_earlier_one(tmp_path):
    replay = GOLDEN / "v1/spit.replay"
    (tmp_path / "spit.html").write_text("mine")
    on_windows("replay", "view", replay, cwd=tmp_path)
    pitspit("replay", "view", replay, "--out", tmp_path / "here.html")
    assert (tmp_path / "spit.html").read_text() == "mine"
    assert file_sha256(tmp_path / "spit-2.html") == file_sha256(tmp_path / "here.html")


@pytest.mark.slow
def test_the_api_trains_and_reads_but_does_not_play(files):
    script = """
import pitspit
from pitspit import *

game = env("pits")
game.reset(seed=1)
game.step(0)
replay = read_replay("spit.replay")
replay.save("copies/spit.replay")
print(game.agent_selection in game.agents, replay.game, read_results("ladders/ladder-spit").games)
for function in (play, tournament, compare):
    try:
        function("spit", [bots.Greedy(), "random"], seed=1)
    except InputError as error:
        print(error)
"""
    lines = on_windows("-c", script, cwd=files).stdout.splitlines()
    assert lines[0] == "True spit 24"
    assert lines[1:] == [f"pitspit.{name} {ADVICE}" for name in ("play", "tournament", "compare")]
    assert file_sha256(files / "copies/spit.replay") == file_sha256(files / "spit.replay")


def test_a_lock_on_a_folder_is_exclusive_and_leaves_nothing_in_it(tmp_path):
    script = """
from pathlib import Path
from referee.common.files import link_or_copy, locked, write_new

def give_up():
    raise TimeoutError

with locked(Path("."), give_up):
    try:
        with locked(Path.cwd(), give_up):
            print("taken twice")
    except TimeoutError:
        print("busy")
write_new(Path("first"), b"text")
link_or_copy(Path("first"), Path("second"))
"""
    assert on_windows("-c", script, cwd=tmp_path).stdout.split() == ["busy"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]


@pytest.mark.parametrize("event", ["ladder", "first release"])
def test_a_folder_verifies_when_paths_have_backslashes(event, files, monkeypatch):
    relative_to = Path.relative_to
    monkeypatch.setattr(Path, "relative_to", lambda path, other: PureWindowsPath(relative_to(path, other)))
    folder = files / "ladders/ladder-spit" if event == "ladder" else GOLDEN / "v1/finished"
    assert pitspit_json("replay", "verify", folder)["verified"]
