"""A failure of the machine is never a ruling, and a lost terminal is no failure."""

import errno
import os
import pty
import shutil
import signal
import subprocess
from types import SimpleNamespace

import psutil
import pytest

from referee.bots.builds import cache
from referee.cli.terminal.progress import Reporter
from referee.common.errors import BotFilesError, InputError, MachineError, convert_os_errors
from referee.play.workers import worker
from referee.play.workers.played_game import PlayedGame
from tests.bots.bot_files import need_sandbox, write_files, write_zip
from tests.commands import COMMAND, pitspit, pitspit_json
from tests.processes import run_in_background, wait_until
from tests.service.bots import files, script, source

pytestmark = pytest.mark.slow

EVENT = "tournament", "spit", "greedy", "random", "--deals", 2, "--jobs", 1, "--set", "rules.max_layouts=1"


@pytest.fixture(autouse=True)
def work_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def after_the_first_game(monkeypatch, harm):
    """Call `harm` once, when the first game is reported."""
    harms = [harm]
    on_progress = Reporter.__call__

    def harm_then_report(self, progress):
        if isinstance(progress, PlayedGame) and harms:
            harms.pop()()
        on_progress(self, progress)

    monkeypatch.setattr(Reporter, "__call__", harm_then_report)


def faults(results):
    """Return the total of all the bots' strikes and forfeits."""
    return sum(row["strikes"] + row["forfeits"] for row in results["standings"])


@pytest.mark.parametrize("pattern", ["*", "*.py"], ids=["every file", "all but the stamps"])
def test_a_cache_that_is_cleaned_during_a_run_is_built_again(tmp_path, monkeypatch, pattern):
    monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / "cache"))
    after_the_first_game(
        monkeypatch,
        lambda: [path.unlink() for path in tmp_path.glob(f"cache/**/{pattern}") if path.is_file()],
    )
    results = pitspit_json(*EVENT)
    assert (results["games"], faults(results)) == (4, 0)


def test_a_crash_for_want_of_a_cleaned_file_is_void(tmp_path, monkeypatch):
    """The bot stands in for a cleaner that comes in the middle of its game, once."""
    monkeypatch.setenv("PITSPIT_CACHE", str(tmp_path / "cache"))
    (once := tmp_path / "once").touch()
    clean = f"if os.path.exists({str(once)!r}): os.remove({str(once)!r})"
    clean += "; os.remove('../env/pyvenv.cfg'); os._exit(1)"
    done = pitspit("play", "spit", script(tmp_path, source(clean)), "greedy", "--no-sandbox", "--json")
    assert '"faults": []' in done.stdout and "have gone from the cache" in done.stderr


def breaking_sandbox(tmp_path, when):
    """Return an environment in which bubblewrap fails whenever its arguments hold this word."""
    need_sandbox()
    real = shutil.which("bwrap")
    shim = write_files(
        tmp_path / "bin",
        {
            "bwrap": f'#!/bin/sh\ncase "$*" in *{when}*) set -- --ro-bind /absent /x "$@";; esac\n'
            f'exec {real} "$@"\n'
        },
    )
    (shim / "bwrap").chmod(0o755)
    return {"PATH": f"{shim}:{os.environ['PATH']}", "PITSPIT_CACHE": str(tmp_path / "cache")}


def test_the_sandboxs_own_failure_stops_the_run_and_blames_nobody(tmp_path):
    errors = pitspit(*EVENT, "--out", "out", status=3, env=breaking_sandbox(tmp_path, "/sandbox/bot")).stderr
    assert "failed to start (bwrap:" in errors and errors.endswith("then run: pitspit resume out\n")
    assert "Forfeit" not in errors and not list(tmp_path.rglob("*.replay"))
    assert faults(pitspit_json("resume", "out")) == 0


def test_so_does_its_failure_in_a_build(tmp_path):
    write_zip(tmp_path / "good.zip", files(build="true"))
    errors = pitspit("check", "good.zip", status=3, env=breaking_sandbox(tmp_path, "--share-net")).stderr
    assert "for a build failed to start" in errors and errors.endswith("then run: pitspit check good.zip\n")


@pytest.mark.parametrize("ending", ["print('bwrap: I failed'); os._exit(1)", "os.kill(0, 9)"])
def test_a_bot_cannot_pass_its_crash_off_as_the_sandboxs(tmp_path, ending):
    need_sandbox()
    result = pitspit_json("play", "spit", script(tmp_path, source(before=ending)), "greedy")
    assert [fault["cause"] for fault in result["faults"]] == ["crash"]


@pytest.mark.parametrize(
    ("room_mb", "left_mb", "output", "blamed"),
    [
        (4, 0, "", MachineError),
        (500, 400, "write: No space left on device", MachineError),
        (500, 400, "syntax error", BotFilesError),
        (5000, 5000, "No space left on device, says a liar", BotFilesError),
        (50_000, 0, "No space left on device", BotFilesError),
    ],
)
def test_a_build_that_lacks_room_is_the_machines_fault_unless_it_had_plenty(
    monkeypatch, room_mb, left_mb, output, blamed
):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=room_mb << 20))
    monkeypatch.setattr(
        os, "statvfs", lambda _: SimpleNamespace(f_bavail=left_mb, f_frsize=1 << 20, f_files=0, f_favail=0)
    )

    def make(slot):
        raise BotFilesError("The build failed.", output)

    with pytest.raises(blamed):
        cache.cached_folder(output, make)


@pytest.mark.parametrize(
    ("number", "kind"),
    [(errno.ENOSPC, MachineError), (errno.EMFILE, MachineError), (errno.EACCES, InputError)],
)
def test_what_the_system_refuses_is_named_plainly(tmp_path, number, kind):
    with pytest.raises(kind) as raised, convert_os_errors():
        raise OSError(number, "Refused", tmp_path)
    assert str(raised.value) == f"Refused: {tmp_path}."


def test_a_stopped_worker_is_replaced(monkeypatch):
    monkeypatch.setattr(worker, "MAX_STOPPED_S", 1)

    def stop_the_worker():
        (ours,) = (
            child
            for child in psutil.Process().children()
            if "referee.play.workers.process" in child.cmdline()
        )
        ours.suspend()

    after_the_first_game(monkeypatch, stop_the_worker)
    done = pitspit(*EVENT, "--out", "out")
    assert "stopped for 1 s, and is replaced. No bot is blamed" in done.stderr
    assert faults(pitspit_json("standings", "out")) == 0


@pytest.mark.parametrize(
    ("command", "number"), [(("tournament", "spit", "greedy"), signal.SIGTERM), (("check",), signal.SIGHUP)]
)
def test_a_signal_in_a_build_leaves_nothing_behind(tmp_path, command, number):
    bot, temporary = write_files(tmp_path / "bot", files(build="sleep 3600")), tmp_path / "tmp"
    temporary.mkdir()
    with run_in_background(*command, bot, env={"TMPDIR": str(temporary)}) as run:
        wait_until(lambda: run.running("3600"), "the build has begun")
        run.process.send_signal(number)
        assert run.finish().returncode == 128 + number
        wait_until(lambda: not run.living_processes(), "the build has ended")
    assert os.listdir(temporary) == []


def test_an_event_outlives_its_terminal(tmp_path):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*COMMAND, *map(str, EVENT), "--out", "out"], stdout=theirs, stderr=theirs) as run:
        os.close(theirs)
        os.read(ours, 1)
        os.close(ours)
        run.send_signal(signal.SIGHUP)
    assert run.returncode == 0 and (tmp_path / "out/public/manifest.txt").exists()


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("judge 9h --on 8h >&3", 0),
        ("judge 8h --on 9h >&3", 1),
        ("judge 9x 2>&3", 2),
        ("judge 9h >&- 2>&-", 0),
        ("judge 9h >/dev/full", 3),
    ],
)
def test_the_status_is_the_answer_whether_or_not_anyone_reads(line, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        ["bash", "-c", f'exec 3>&1; "$@" {line}', "bash", *COMMAND], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert done.returncode == status and b"Traceback" not in done.stderr and b"ignored" not in done.stderr
