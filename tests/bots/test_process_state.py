"""A bot and a build start in the same state, whatever the shell that started pitspit has changed."""

import ctypes
import json
import os
import resource
import signal

import pytest

from tests.bots.bot_files import need_sandbox, write_files
from tests.commands import pitspit

UNLIMITED, KIB, MIB, GIB = resource.RLIM_INFINITY, 1 << 10, 1 << 20, 1 << 30
STANDARD = {
    "STACK": [8 * MIB, UNLIMITED],
    "NOFILE": [1024, 4096],
    **{name: [UNLIMITED, UNLIMITED] for name in ("AS", "DATA", "CPU", "RTTIME", "FSIZE")},
    **{name: [0, 0] for name in ("CORE", "NICE", "RTPRIO")},
    "MEMLOCK": [64 * KIB, 64 * KIB],
    "MSGQUEUE": [800 * KIB, 800 * KIB],
}
ODD_SOFT_LIMITS = {
    "STACK": 64 * MIB,
    "NOFILE": 500,
    "AS": 900 * GIB,
    "DATA": 900 * GIB,
    "CPU": 9000,
    "RTTIME": 9_000_000,
    "FSIZE": GIB,
    "MEMLOCK": 0,
    "MSGQUEUE": 0,
    "SIGPENDING": 200,
}
# Python ignores some signals itself, so a shell notes them first.
REPORT = """
import json, os, resource, sys
from pathlib import Path

names = [name for name in dir(resource) if name.startswith("RLIMIT_")]
state = {name.removeprefix("RLIMIT_"): resource.getrlimit(getattr(resource, name)) for name in names}
state |= {"umask": os.umask(0), "signals": sys.argv[2].split()}
if sys.argv[1] == "build":
    Path("build.json").write_text(json.dumps(state))
else:
    print("STATE", json.dumps({"build": json.loads(Path("build.json").read_text()), "play": state}))
    from pitspit import bots
    from pitspit_sdk import run

    run(bots.Greedy())
"""
START = """exec python report.py "$1" "$(grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -f2)" """
BOT = {"bot.toml": 'build = "sh start build"\nrun = "sh start play"', "start": START, "report.py": REPORT}
PLAY = "play", "spit", "./bot", "greedy", "--no-clock", "--set", "rules.max_layouts=1", "--out", "g.replay"
PR_CAPBSET_DROP, CAP_SYS_RESOURCE = 24, 24


def resource_number(name):
    """Return the number of the resource limit with this name."""
    return getattr(resource, f"RLIMIT_{name}")


def imitate_unusual_shell():
    """Change this process's limits, umask and signals in ways that a bot must not inherit."""
    for name, soft in ODD_SOFT_LIMITS.items():
        resource.setrlimit(resource_number(name), (soft, resource.getrlimit(resource_number(name))[1]))
    os.umask(0o077)
    for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGCHLD):
        signal.signal(number, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM, signal.SIGUSR2, signal.SIGCHLD])


def hard_limit_lowerer(name, hard):
    """Return a function that lowers a hard limit so that even root cannot raise it again."""

    def lower():
        resource.setrlimit(resource_number(name), (hard, hard))
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_SYS_RESOURCE, 0, 0, 0)  # or root could raise it again

    return lower


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [["--no-sandbox"], [], ["--set", "build.network=registries"]],
    ids=["no sandbox", "sandbox", "behind the proxy"],
)
def test_a_bot_and_its_build_inherit_nothing_from_the_shell(tmp_path, flags):
    need_sandbox()
    write_files(tmp_path / "bot", BOT)
    cache = {"PITSPIT_CACHE": str(tmp_path / "cache")}
    pitspit(*PLAY, *flags, cwd=tmp_path, env=cache, preexec_fn=imitate_unusual_shell)
    log = tmp_path / "g.seat0.log"
    states = json.loads(log.read_text().partition("STATE")[2].splitlines()[0])
    for step, state in states.items():
        expected = dict(STANDARD)
        if step == "build" and "--no-sandbox" not in flags:
            expected["FSIZE"] = [8 * GIB, 8 * GIB]
        assert {name: state[name] for name in expected} == expected
        assert state["SIGPENDING"][0] == state["SIGPENDING"][1]
        assert state["umask"] == 0o022
        blocked, ignored = (int(mask, 16) for mask in state["signals"])
        assert [number for number in signal.valid_signals() if (blocked | ignored) >> (number - 1) & 1] == []
    assert log.stat().st_mode & 0o077 == 0, "the referee's own files keep the user's umask"


@pytest.mark.slow
def test_a_failed_build_is_noticed_when_the_shell_ignores_its_children(tmp_path):
    write_files(tmp_path / "bot", {"bot.toml": 'build = "true; exit 7"\nrun = "true"'})
    done = pitspit(*PLAY, cwd=tmp_path, status=2, preexec_fn=imitate_unusual_shell)
    assert "failed with exit status 7" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "hard", "words"),
    [
        ("STACK", 4 * MIB, "stack size (ulimit -H -s) to be at least 8192 KiB"),
        ("NOFILE", 1000, "open files (ulimit -H -n) to be at least 1024"),
        ("MEMLOCK", 0, "locked memory (ulimit -H -l) to be at least 64 KiB"),
        ("SIGPENDING", 100, "pending signals (ulimit -H -i) to be at least 288"),
    ],
)
def test_a_hard_limit_that_is_too_low_stops_the_run_before_any_game(tmp_path, name, hard, words):
    event = "tournament", "spit", "greedy", "random", "--deals", 1, "--out", "cup"
    done = pitspit(*event, cwd=tmp_path, status=3, preexec_fn=hard_limit_lowerer(name, hard))
    assert done.stderr.count(words) == 1 and not list(tmp_path.rglob("*.replay"))


@pytest.mark.slow
def test_a_hard_limit_that_allows_the_usual_start_brings_only_a_warning(tmp_path):
    write_files(tmp_path / "bot", BOT)
    done = pitspit(*PLAY, cwd=tmp_path, preexec_fn=hard_limit_lowerer("STACK", 64 * MIB))
    assert "low hard limit on stack size" in done.stderr
    states = json.loads((tmp_path / "g.seat0.log").read_text().partition("STATE")[2].splitlines()[0])
    assert all(state["STACK"][0] == 8 * MIB for state in states.values())


@pytest.mark.slow
def test_bots_that_play_in_process_need_no_limits(tmp_path):
    game = "play", "spit", "greedy", "random", "--in-process", "--no-clock"
    pitspit(*game, cwd=tmp_path, preexec_fn=hard_limit_lowerer("STACK", 4 * MIB))
