"""Checks that share a core: none keeps another waiting, and a bot that was made late gets another try."""

import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import astuple

import psutil
import pytest
import trio
import trio.testing

from referee.bots.builds import build_clock
from referee.bots.builds.build_clock import BuildClock
from referee.hosting import shared_core, uploads
from referee.hosting.shared_core import MAX_CHECKS, MAX_TRIES, SharedCore
from referee.hosting.supervisor import share_cores
from tests.bots.bot_files import need_sandbox, packed
from tests.hosting.checked import GREEDY, accept, checking, contest_file, send, zipped
from tests.hosting.hosted import _is_alive, hosting, until
from tests.hosting.served import serving

# This bot gives no answer if its gate file exists when it is asked.
LATE = """
import os, time
from pitspit import bots
from pitspit_sdk import run

class Late(bots.Greedy):
    def spit(self, turn):
        if os.path.exists({gate!r}):
            print("I AM LATE")
            time.sleep(1000)
        return super().spit(turn)

run(Late())
"""
PAUSED_BUILD = """
import sys
from pathlib import Path
from referee.bots.builds import build, build_clock
from referee.bots.runtime.sandbox import SandboxConfig

build_clock.LONG_BUILD_S = 0
with build_clock.long_builds_paused():
    build.build(Path(sys.argv[1]), SandboxConfig(sandbox=True))
"""
SHORT_LIMITS = contest_file().replace("move_ms = 60000", "move_ms = 2000\nbank_ms = 0")


def spinning_build(gate):
    """Return a build command that keeps its core busy for as long as the gate file exists."""
    return f"while [ -e {gate} ]; do :; done"


def states_of_build(gate):
    """Return the states of this process's descendants that have the gate in their command."""
    states = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if spinning_build(gate) in process.cmdline():
                states.add(process.status())
    return states


@pytest.mark.parametrize(
    ("cores", "has_cluster", "server_checks_ladder_final"),
    [
        ([3], False, ([3], [3], [3], [3])),
        ([0, 1], False, ([0], [0], [1], [0, 1])),
        ([0, 1, 2], False, ([0], [1], [2], [1, 2])),
        ([*range(8)], False, ([0], [1, 2], [3, 4, 5, 6, 7], [1, 2, 3, 4, 5, 6, 7])),
        ([0, 1], True, ([0, 1], [0, 1], [0, 1], [0, 1])),
        ([0, 1, 2], True, ([0], [1, 2], [0], [0, 1, 2])),
    ],
)
def test_with_three_cores_the_server_shares_none_with_a_timed_game(
    cores, has_cluster, server_checks_ladder_final
):
    assert astuple(share_cores(cores, has_cluster)) == server_checks_ladder_final


def test_a_core_starts_two_checks_at_a_time_up_to_its_limit(monkeypatch):
    monkeypatch.setattr(shared_core, "_NEW_FOR_S", 10**6)
    monkeypatch.setattr(shared_core, "_MIN_FREE_MEMORY_BYTES", 0)
    core = SharedCore()
    started_together = []
    with ExitStack() as places:
        while core.has_room():
            checks = []
            while core.has_room():
                checks.append(places.enter_context(core.place()))
            started_together.append(len(checks))
            for check in checks:
                check.started_at -= 10**6
    assert started_together == [2] * (MAX_CHECKS // 2)


def test_with_little_memory_a_core_still_runs_one_check(monkeypatch):
    monkeypatch.setattr(shared_core, "_MIN_FREE_MEMORY_BYTES", 1 << 60)
    core = SharedCore()
    assert core.has_room()
    with core.place():
        assert not core.has_room()


@pytest.mark.parametrize(("try_number", "lets_others_start"), [(2, True), (MAX_TRIES, False)])
def test_a_repeat_waits_for_other_games_and_only_the_last_keeps_new_checks_out(
    try_number, lets_others_start, monkeypatch
):
    monkeypatch.setattr(shared_core, "_MIN_FREE_MEMORY_BYTES", 0)
    core = SharedCore()
    room_during_repeat = []

    async def repeat():
        with core.place() as check:
            async with core.turn_to_play(check, try_number):
                room_during_repeat.append(core.has_room())

    async def main():
        async with trio.open_nursery() as nursery:
            with core.place() as other:
                async with core.turn_to_play(other, 1):
                    nursery.start_soon(repeat)
                    await trio.sleep(100)
                    assert room_during_repeat == []

    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))
    assert room_during_repeat == [lets_others_start]


def test_a_build_gets_back_its_pauses_and_a_limited_amount_of_waiting(monkeypatch):
    now = 0
    monkeypatch.setattr(build_clock.time, "monotonic", lambda: now)
    clock = BuildClock(100)
    clock.add_pause(50)
    clock.add_waiting(1000)
    now = 449
    assert not clock.is_over
    now = 451
    assert clock.is_over


def test_an_entrant_gets_a_second_place_only_when_that_is_allowed_and_after_the_others(tmp_path):
    with serving(tmp_path, 'game = "spit"') as client:
        for who, text in [("ana", "1"), ("ana", "2"), ("ana", "3"), ("bo", "4"), ("cy", "1")]:
            client.upload(who, text)
        database = client.contest.database
        started = [uploads.start_next_check(database, 0, one_per_entrant=False).id for _ in range(3)]
        assert started == [1, 4, 2]  # Upload 5 waits, because it is the same file as upload 1.
        assert uploads.start_next_check(database, 0, one_per_entrant=True) is None


@pytest.mark.slow
def test_stuck_builds_and_a_slow_bot_keep_no_quick_upload_waiting_and_survive_a_kill(tmp_path):
    with hosting(tmp_path, bots="[]") as hosted:
        hosted.invite("ana", "bo", "cy", "di")
        hosted.gate("build").touch()
        hosted.gate("cy").touch()
        stuck_build = f"while [ -e {hosted.gate('build')} ]; do sleep 0.1; done"
        held = {"ana": send(hosted, "ana", zipped(tmp_path, build=stuck_build, name="ana"))}
        until(lambda: hosted.status_of("ana", held["ana"]) == "checking")
        hosted.enter("ana")  # Her own stuck build does not keep her waiting either.
        held["bo"] = send(hosted, "bo", zipped(tmp_path, build=stuck_build, name="bo"))
        held["cy"] = hosted.upload("cy", hosted.bot("cy")).json["id"]
        hosted.enter("di")
        assert {hosted.status_of(who, upload) for who, upload in held.items()} == {"checking"}

        hosted.stop(signal.SIGKILL)
        hosted.gate("build").unlink()
        hosted.gate("cy").unlink()
        hosted.start()
        assert {hosted.checked(who, upload)["status"] for who, upload in held.items()} == {"passed"}
        # The upload that she sent last plays, although the other one passed later.
        assert [upload["playing"] for upload in hosted.ask("/api/me", "ana").json["uploads"]] == [
            ["spit"],
            [],
        ]


@pytest.mark.slow
def test_a_bot_that_was_late_beside_a_build_plays_again_while_the_build_is_paused(tmp_path, monkeypatch):
    monkeypatch.setattr(build_clock, "LONG_BUILD_S", 0)
    build_gate = tmp_path / "gates/build"
    late_gate = tmp_path / "gates/late"
    start_gate = tmp_path / "gates/start"

    def on_progress(note):
        if "checked again" in note.text and late_gate.exists():
            late_gate.unlink()
            start_gate.touch()

    wait_to_start = f"import os, time\nwhile os.path.exists({str(start_gate)!r}): time.sleep(0.05)\n"
    with checking(tmp_path, SHORT_LIMITS, on_progress) as client:
        build_gate.touch()
        late_gate.touch()
        spinning = send(client, "ana", zipped(tmp_path, build=spinning_build(build_gate)))
        until(lambda: states_of_build(build_gate))
        late = send(client, "bo", zipped(tmp_path, wait_to_start + LATE.format(gate=str(late_gate))))
        until(start_gate.exists)
        until(lambda: psutil.STATUS_STOPPED in states_of_build(build_gate))
        start_gate.unlink()
        result = client.checked("bo", late)
        assert result["status"] == "passed" and "I AM LATE" not in result["log"]
        build_gate.unlink()
        assert client.checked("ana", spinning)["status"] == "passed"


@pytest.mark.slow
def test_a_bot_that_is_always_late_fails_after_its_last_try_and_other_faults_get_one_try(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(build_clock, "LONG_BUILD_S", 0)
    # The build is never paused, so every try has other work beside it.
    monkeypatch.setattr(BuildClock, "must_pause", False)
    gate = tmp_path / "gates/closed"
    notes = []
    with checking(tmp_path, SHORT_LIMITS, notes.append) as client:
        gate.touch()
        send(client, "ana", zipped(tmp_path, build=spinning_build(gate)))
        until(lambda: states_of_build(gate))
        late = client.checked("bo", send(client, "bo", zipped(tmp_path, LATE.format(gate=str(gate)))))
        crashing = client.checked("cy", send(client, "cy", zipped(tmp_path, "raise SystemExit(7)")))
    failed_steps = [step["step"] for step in late["check"]["steps"] if step["status"] == "fail"]
    assert failed_steps == ["stays in time"] and crashing["status"] == "failed"
    repeats = [note.text for note in notes if "checked again" in note.text]
    assert len(repeats) == MAX_TRIES - 1 and all("from bo" in text for text in repeats)


@pytest.mark.slow
def test_a_paused_build_does_not_outlive_a_killed_checker(tmp_path):
    need_sandbox()
    package = packed(tmp_path / "bot", {"bot.toml": 'run = "true"\nbuild = "sleep 1000"'})
    with subprocess.Popen([sys.executable, "-c", PAUSED_BUILD, package]) as checker:

        def paused_processes():
            with suppress(psutil.Error):
                children = psutil.Process(checker.pid).children(recursive=True)
                return [child for child in children if child.status() == psutil.STATUS_STOPPED]

        try:
            paused = until(paused_processes)
        finally:
            checker.kill()
    until(lambda: not any(map(_is_alive, paused)))


@pytest.mark.slow
def test_a_build_that_waits_for_its_core_gets_that_time_back(tmp_path, monkeypatch):
    given_back = []
    monkeypatch.setattr(BuildClock, "add_waiting", lambda clock, seconds: given_back.append(seconds))
    gate = tmp_path / "gates/closed"
    with checking(tmp_path, contest_file()) as client:
        gate.touch()
        for who in ("ana", "bo"):
            send(client, who, zipped(tmp_path, build=spinning_build(gate), name=who))
        until(lambda: sum(given_back) > 1)
        gate.unlink()
        assert accept(client, "cy", zipped(tmp_path, GREEDY))


@pytest.mark.slow
def test_a_failure_of_the_machine_in_one_check_leaves_the_others_running(tmp_path):
    gate = tmp_path / "gates/closed"
    with checking(tmp_path, contest_file()) as client:
        database = client.contest.database
        gate.touch()
        building = send(client, "ana", zipped(tmp_path, build=spinning_build(gate)))
        until(lambda: states_of_build(gate))
        with database.changing() as connection:
            lost = uploads.add_upload(
                connection, entrant="bo", file_name="lost.zip", sha256="0" * 64, size=1, arrived=0
            )
        until(lambda: uploads.find_upload(database, lost.id).machine_failure)
        assert client.status_of("ana", building) == "checking"
        gate.unlink()
        assert client.checked("ana", building)["status"] == "passed"
