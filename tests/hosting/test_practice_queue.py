"""Which practice runs are taken, in which order they are checked, and when their files are deleted."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from referee.bots.packages.entry import kept_build_path
from referee.hosting import checker, entrant_changes, people, uploads
from referee.hosting.deadline import set_deadline
from referee.hosting.practice import cleanup, queue
from referee.hosting.practice.cancelling import cancel_overdue_runs
from referee.hosting.practice.checking import PracticeCheck
from referee.hosting.practice.opponents import find_opponents, plan_games
from referee.hosting.shared_core import SharedCore
from tests.hosting.checked import GREEDY, contest_file
from tests.hosting.served import check_next, serving


@pytest.fixture
def client(tmp_path):
    with serving(
        tmp_path, contest_file('["spit", "pits"]', "practice_per_day = 3\nuploads_per_day = 1")
    ) as client:
        yield client


def test_practice_has_its_own_daily_limit_and_a_new_run_cancels_the_last(client):
    assert [client.practise("ana", GREEDY).status for _ in range(4)] == [201, 201, 201, 429]
    statuses = [client.ask(f"/api/practice/{number}", "ana").json["status"] for number in (1, 2, 3)]
    assert statuses == ["cancelled", "cancelled", "waiting"]
    account = client.ask("/api/me", "ana").json
    assert "limit of 3 practice runs a day. Try again in 24 h 0 min" in account["practice_refusal"]
    assert account["refusal"] is None and account["uploads"] == []

    assert client.upload("bo", GREEDY).status == 201
    assert client.practise("bo", GREEDY).status == 201


def test_a_contest_can_have_no_practice(tmp_path):
    with serving(tmp_path, contest_file(more="practice_per_day = 0")) as client:
        assert client.practise("ana", GREEDY).json == {"error": "This contest has no practice games."}


def test_an_opponent_is_a_built_in_bot_or_a_playing_version(client):
    client.upload("bo", GREEDY)
    assert 'There is no bot "bo"' in client.practise("ana", GREEDY, "bo").json["error"]
    check_next(client.contest, ["spit"])
    assert "Did you mean greedy?" in client.practise("ana", GREEDY, "gredy").json["error"]
    assert "at most 4 bots" in client.practise("ana", GREEDY, *["bo"] * 5).json["error"]
    assert client.ask("/api/me", "ana").json["practice_refusal"] is None

    def tables(*names):
        planned = plan_games(client.contest, ["spit", "pits"], find_opponents(client.contest, names))
        return [(game.game, *(opponent.name for opponent in game.opponents)) for game in planned]

    assert tables("BO") == [("spit", "bo")] * 3
    assert tables("bo", "random") == [
        ("spit", "bo"),
        ("spit", "random"),
        ("spit", "bo"),
        *[("pits", "random")] * 3,
    ]
    assert tables()[2:4] == [("spit", "lookahead"), ("pits", "random", "greedy", "lookahead")]


def test_uploads_are_checked_first_and_keep_half_of_the_places(client):
    client.practise("ana", GREEDY)
    client.upload("bo", GREEDY)
    assert "behind 1 other bot" in client.ask("/api/practice/1", "ana").json["progress"]
    core = SharedCore()
    assert not isinstance(checker._next_check(client.contest, 0, core, print), PracticeCheck)
    with core.place() as first, core.place() as second, core.place() as third, core.place() as fourth:
        for place in (first, second, third, fourth):
            place.started_at -= 60
        assert core.has_room() and checker._next_check(client.contest, 0, core, print) is None
    assert isinstance(checker._next_check(client.contest, 0, core, print), PracticeCheck)


def test_the_deadline_cancels_runs_and_takes_no_more(client):
    client.practise("ana", GREEDY)
    cancel_overdue_runs(client.contest)
    assert client.ask("/api/practice/1", "ana").json["status"] == "waiting"
    set_deadline(client.contest, datetime.now(UTC))
    cancel_overdue_runs(client.contest)
    assert "the deadline has passed" in client.ask("/api/practice/1", "ana").json["remark"]
    assert client.practise("ana", GREEDY).status == 403


def test_an_entrant_with_an_extension_can_still_practise(client):
    client.practise("ana", GREEDY)
    set_deadline(client.contest, datetime.now(UTC))
    entrant_changes.extend(client.contest.database, "ana", datetime.now(UTC) + timedelta(hours=1))
    cancel_overdue_runs(client.contest)
    assert client.ask("/api/practice/1", "ana").json["status"] == "waiting"
    assert [client.practise(who, GREEDY).status for who in ("ana", "bo")] == [201, 403]


def save_a_draft(client, who):
    assert client.ask(f"/api/draft?entrant={who}&revision=0&writer=a", who, b"# my idea").status == 200


def test_a_renamed_entrant_keeps_their_draft_and_runs(client):
    save_a_draft(client, "ana")
    client.practise("ana", GREEDY)
    entrant_changes.rename(client.contest.database, "ana", "Anna")
    assert client.ask("/api/draft", "ana").json["text"] == "# my idea"
    assert "changed your name" in client.ask("/api/practice/1", "ana").json["remark"]


def test_the_next_owner_of_a_name_gets_no_draft_and_no_run(client):
    database = client.contest.database
    save_a_draft(client, "ana")
    client.practise("ana", GREEDY)
    entrant_changes.remove(database, "ana", "She left the class.")
    assert queue.waiting_ids(database) == []
    client.tokens.update(people.invite(database, ["ana"], replacing=False))
    assert client.ask("/api/draft", "ana").json["revision"] == 0
    assert client.ask("/api/practice/1", "ana").status == 404


def ended_run(client, who, size):
    """Make a run whose games take this many bytes, and return its folder."""
    database = client.contest.database
    number = client.practise(who, GREEDY).json["id"]
    folder = queue.run_folder(database, number)
    (folder / "game.replay").write_bytes(bytes(size))
    queue.cancel(database, number, "It is over.")
    return folder


def test_an_entrants_oldest_games_make_room_and_all_go_after_a_day(client, monkeypatch):
    monkeypatch.setattr(cleanup, "MAX_BYTES_PER_ENTRANT", 1000)
    folders = [ended_run(client, who, size) for who, size in [("bo", 5000), *[("ana", 400)] * 3]]
    cleanup.delete_practice_files(client.contest)
    assert [[path.name for path in folder.glob("*")] for folder in folders] == [
        ["game.replay"],
        [],
        ["game.replay"],
        ["game.replay"],
    ]
    assert "deleted to make room" in client.ask("/practice/2", "ana").text
    assert client.practise("ana", GREEDY).status == 429

    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    cleanup.delete_practice_files(client.contest)
    assert list(queue.practice_folder(client.contest.database).iterdir()) == []
    assert client.ask("/practice/4", "ana").status == 404
    assert client.practise("ana", GREEDY).json["id"] == 5


def test_a_runs_package_is_deleted_when_it_ends_unless_an_upload_has_it(client):
    contest = client.contest
    packages = []
    for who, source in (("ana", GREEDY), ("bo", f"{GREEDY}# Another one")):
        client.practise(who, source)
        run = queue.start_next_check(contest.database, 0)
        (entry,) = PracticeCheck(contest, run, SharedCore(), print)._store_package().entries
        packages.append(contest.store / f"{entry.sha256}.zip")
        kept_build_path(packages[-1]).touch()

    def kept():
        cleanup.delete_practice_files(contest)
        return [(package.exists(), kept_build_path(package).exists()) for package in packages]

    assert kept() == [(True, True), (True, True)]
    client.upload("ana", GREEDY)
    upload = uploads.start_next_check(contest.database, 0)
    for number in (1, 2):
        queue.cancel(contest.database, number, "It is over.")
    assert kept() == [(True, True), (True, True)]  # The upload's check has not yet said which package it has.
    checker._store_package(contest, upload)
    assert kept() == [(True, True), (False, False)]
