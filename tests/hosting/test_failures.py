"""What a contest does while its machine fails, as when the disk is full."""

import errno
import sqlite3

import trio

from referee.common.errors import MachineError
from referee.hosting import event_runner, process, supervisor
from referee.hosting.contest import ContestEvent
from referee.hosting.ladder_keeper import LadderKeeper
from referee.hosting.notices import Notices
from referee.tournament.storage.database import Database
from tests.hosting.served import serving
from tests.hosting.test_forms import played_ladder, served  # noqa: F401


def no_space(*_, **__):
    """Fail as a write to a full disk does."""
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_event_that_is_held_up_says_so_without_writing_to_the_disk(tmp_path, monkeypatch):
    with serving(tmp_path, 'game = "spit"') as client:
        contest = client.contest
    monkeypatch.setattr(sqlite3, "connect", no_space)
    notices = Notices(print)
    ladder = LadderKeeper(contest, ContestEvent("ladder", "spit"), [], notices.set, print)
    final = event_runner._FinalRunner(contest, ContestEvent("final", "spit"), notices.set, print)

    async def play():
        ladder.update()
        await final.run_if_needed()

    trio.run(play)
    assert notices.texts() == [
        f"The Spit {kind} is held up by a problem. It will be tried again. No space left on device"
        for kind in ("ladder", "final")
    ]


def test_a_checker_that_fails_sends_a_notice_and_tries_again(monkeypatch, capsys):
    attempts = []

    async def fail_once(config):
        attempts.append(config)
        if len(attempts) == 1:
            raise MachineError("The disk is full.")
        scope.cancel()

    async def work():
        with scope:
            await process._work_forever(process.WorkerConfig(None, [], [], [], checker=0))

    scope = trio.CancelScope()
    monkeypatch.setattr(process, "_check_or_play", fail_once)
    monkeypatch.setattr(process, "_RETRY_S", 0)
    monkeypatch.setattr(process.linux, "pin", lambda *_: None)
    trio.run(work)
    logged = []
    notices = Notices(logged.append)
    for line in capsys.readouterr().out.splitlines():
        supervisor._handle_line(line, notices, logged.append)
    assert [note.text for note in logged] == [
        "Checking uploads is held up by a problem. It will be tried again. The disk is full."
    ]
    assert notices.texts() == []


def test_the_pages_keep_their_standings_while_the_results_cannot_be_read(served, monkeypatch):  # noqa: F811
    before = served.ladder()
    monkeypatch.setattr(Database, "__init__", no_space)
    assert served.ladder() == before
    assert [served.ask(path).status for path in ("/", "/ladder-spit/")] == [200, 200]
