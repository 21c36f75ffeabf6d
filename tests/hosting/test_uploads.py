"""A contest's limits, its deadline and its queue, on its real server with no checks or games behind it."""

import threading
from contextlib import closing
from datetime import UTC, datetime

import pytest

from referee.hosting import receiving, uploads
from referee.hosting.deadline import set_deadline, stored_deadline
from referee.tournament.formats.playoff import playoff_size
from tests.hosting.hosted import PATIENCE_S, until
from tests.hosting.served import check_next, serving


@pytest.fixture
def served(tmp_path):
    """Yield a client of a contest with both games and low limits."""
    with serving(
        tmp_path, 'game = ["pits", "spit"]\n[contest]\nuploads_per_day = 4\nupload_mb = 2'
    ) as client:
        yield client


def refusal(answer):
    """Return the status and the message of a refused API request."""
    return answer.status, answer.json["error"]


def test_each_limit_is_named_and_a_refusal_costs_nothing(served):
    assert refusal(served.upload("ana", "x", "bot.rar")) == (400, 'Send a zip or a .py file, not "bot.rar".')
    assert refusal(served.upload("ana", "")) == (400, "The file is empty.")
    unsent = served.ask("/api/uploads?name=big.zip", "ana", b"", Content_Length=str(3 << 20))
    assert refusal(unsent) == (413, "The file is larger than the limit of 2 MiB. Make the bot smaller.")
    assert served.ask("/api/uploads?name=big.py", "ana", iter([b"x" * ((1 << 20) + 1)])).status == 413
    assert [served.upload("ana", text).status for text in "abbcd"] == [201, 201, 200, 201, 429]
    assert "3 uploads in the queue" in served.ask("/api/me", "ana").json["refusal"]
    check_next(served.contest)
    assert served.upload("ana", "d", "..%2F..%2F%1B.PY").json["file"] == r"\x1b.py"
    check_next(served.contest)
    assert refusal(served.upload("ana", "e"))[1].startswith(
        "You have reached the limit of 4 uploads a day. Try again in 2"
    )
    assert served.ask("/me/appeals", "bo", {"text": "x" * 20_000}).status == 413
    assert refusal(served.ask("/api/standings")) == (400, "Name the game, with ?game=pits or ?game=spit.")


def test_the_queue_takes_the_entrants_in_turn(served):
    for who, text in [("ana", "1"), ("ana", "2"), ("ana", "3"), ("bo", "4"), ("bo", "5"), ("cy", "6")]:
        served.upload(who, text)
    assert [check_next(served.contest) for _ in range(6)] == ["ana", "bo", "cy", "ana", "bo", "ana"]


def test_the_last_good_upload_of_each_game_plays_unless_the_entrant_goes_back(served):
    def playing():
        return [upload["playing"] for upload in reversed(served.ask("/api/me", "ana").json["uploads"])]

    for text, games in (("both", ("pits", "spit")), ("spit alone", ("spit",)), ("broken", ())):
        served.upload("ana", text)
        check_next(served.contest, games)
    assert playing() == [["pits"], ["spit"], []]
    assert [served.ask(f"/uploads/{number}/choose", "ana", {}).status for number in (3, 1)] == [409, 303]
    assert playing() == [["pits", "spit"], [], []]


def test_the_deadline_is_judged_by_the_last_byte(served, monkeypatch):
    in_time, landed, receive = threading.Event(), threading.Event(), receiving.receive

    def slow_disk(contest, file):
        if file.sender.name == "ana":
            in_time.set()
            landed.wait(PATIENCE_S)
        return receive(contest, file)

    monkeypatch.setattr(receiving, "receive", slow_disk)
    with (
        closing(served.begin_upload("ana", b"early")) as early,
        closing(served.begin_upload("bo", b"late")) as late,
    ):
        until(lambda: len(list(served.contest.folder.glob("private/scratch/*/upload"))) == 2)
        early.send(b"y")
        assert in_time.wait(PATIENCE_S)
        set_deadline(served.contest, datetime.now(UTC))
        late.send(b"e")
        assert late.getresponse().status == 403 and not stored_deadline(served.contest.database).closed
        landed.set()
        assert early.getresponse().status == 201
    until(lambda: stored_deadline(served.contest.database).closed)
    assert [upload.entrant for upload in uploads.queue(served.contest.database)] == ["ana"]


def test_a_failure_of_the_machine_is_no_verdict_and_only_the_organiser_can_give_an_upload_up(served):
    database = served.contest.database
    served.upload("ana", "1"), served.upload("bo", "2")
    uploads.start_next_check(database, 0)
    uploads.requeue(database, 0, "No space left on device: /somewhere")
    assert check_next(served.contest) == "bo" and served.status_of("ana", 1) == "waiting"
    entrants_page = served.ask("/uploads/1", "ana").text
    assert "does not count against your bot" in entrants_page and "/somewhere" not in entrants_page
    assert "/somewhere" in served.ask("/organiser", "organiser").text
    double_click = [served.ask("/organiser/uploads/1", "organiser", {}).status for _ in range(2)]
    assert double_click == [303, 303]
    assert served.status_of("ana", 1) == "failed" and uploads.queue(database) == []


@pytest.mark.parametrize(
    ("ranks", "wanted", "count"),
    [
        ([1, 2, 3, 4], 3, 3),
        ([1, 2, 3, 3, 5], 3, 4),
        ([1, 2, *[3] * 4], 3, 2),
        ([1] * 6, 3, 0),
        ([1, 2], 3, 2),
        ([1, 2], 0, 0),
    ],
)
def test_a_playoff_s_cut_never_parts_equals(ranks, wanted, count):
    assert playoff_size(ranks, wanted, max_size=5) == count
