"""A contest's phase, as the deadline moves, passes, or is missed by a server that was down."""

import re
import time
from datetime import UTC, datetime

import pytest

from referee.common.errors import InputError
from referee.hosting.contest_file import ContestFile
from referee.hosting.deadline import (
    close_if_passed,
    record_heartbeat,
    release_final,
    set_deadline,
    stored_deadline,
)
from referee.hosting.notices import Notices
from referee.hosting.phase import Phase, contest_phase
from referee.hosting.startup import open_contest
from referee.play.workers.cluster.access import ClusterAccess
from tests.hosting.hosted import FUTURE, PAST, until
from tests.hosting.served import check_next, serving

FILE = 'game = "spit"\n[contest]\ndeadline = {}\n'
MINUTE = 60
DEADLINE = datetime(2030, 1, 1, tzinfo=UTC).timestamp()


def moment(seconds):
    """Return a timestamp as a time in UTC."""
    return datetime.fromtimestamp(seconds, UTC)


def heading(client):
    """Return the heading of the front page, which names the phase."""
    return re.search(r'id="state">\s*<h2>(.*)</h2>', client.ask("/").text)[1]


@pytest.fixture
def clock(monkeypatch):
    """Return a function that sets the time, in minutes after the deadline."""

    def set_clock(minutes):
        monkeypatch.setattr(time, "time", lambda: DEADLINE + minutes * MINUTE)
        return time.time()

    set_clock(-600)
    return set_clock


@pytest.fixture
def file(tmp_path):
    """Return a contest's file whose deadline is DEADLINE."""
    (tmp_path / "cup.toml").write_text(FILE.format(moment(DEADLINE).isoformat()))
    return ContestFile(tmp_path / "cup.toml")


@pytest.fixture
def contest(tmp_path, file, clock):
    """Yield an open contest with no server."""
    with open_contest(file.by_game, tmp_path / "cup", "", None, ClusterAccess()) as contest:
        yield contest


def run_at(contest, now):
    """Do what a running server does at this time."""
    record_heartbeat(contest.database, now)
    close_if_passed(contest.database, now)


@pytest.mark.parametrize(
    ("down", "up", "is_held"),
    [(-6, 1, True), (-4, 600, False), (-60, -1, True), (-60, -6, False), (-5, -1, False)],
)
def test_the_final_is_held_if_the_server_was_down_for_over_five_minutes_before_the_deadline(
    contest, clock, down, up, is_held
):
    for minute in [*range(-120, down + 1, 2), down]:
        run_at(contest, clock(minute))
    clock(up)
    set_deadline(contest, moment(DEADLINE))  # a restart with the same file
    for minute in range(up, max(up, 1) + 1):
        run_at(contest, clock(minute))
    assert contest_phase(contest) is (Phase.HELD if is_held else Phase.TOO_FEW_BOTS)


@pytest.mark.parametrize(
    ("minutes", "phase"), [(-1, Phase.TOO_FEW_BOTS), (5, Phase.HELD), (12, Phase.OPEN), (600, Phase.OPEN)]
)
def test_a_restart_with_another_deadline_after_a_long_outage(contest, clock, minutes, phase):
    clock(10)
    set_deadline(contest, moment(DEADLINE + minutes * MINUTE))
    run_at(contest, time.time())
    assert contest_phase(contest) is phase


def test_a_hold_outlasts_a_restart_and_ends_with_a_new_deadline(contest, clock):
    run_at(contest, clock(10))
    set_deadline(contest, moment(DEADLINE))
    run_at(contest, clock(11))
    assert contest_phase(contest) is Phase.HELD
    set_deadline(contest, moment(DEADLINE + 12 * MINUTE))
    assert contest_phase(contest) is Phase.OPEN
    run_at(contest, clock(13))
    assert contest_phase(contest) is Phase.TOO_FEW_BOTS


def test_the_final_can_be_released_as_the_server_starts_but_not_before_the_deadline(contest, clock):
    with pytest.raises(InputError, match="the deadline has not passed"):
        release_final(contest.database)
    clock(10)
    release_final(contest.database)
    run_at(contest, clock(11))
    assert contest_phase(contest) is Phase.TOO_FEW_BOTS


@pytest.mark.parametrize(
    ("text", "deadline", "notice"),
    [
        (FILE.format(FUTURE), FUTURE, None),
        (FILE.format(FUTURE) + "upload_mb = 1", FUTURE, "Only a new deadline takes effect at once"),
        (FILE.format(PAST), None, "is in the past"),
        (FILE.format('"next Friday"'), None, "with its time zone"),
        ("", None, "game is missing"),
    ],
)
def test_an_edit_to_the_file_moves_the_deadline_or_tells_the_organiser_why_not(
    contest, file, text, deadline, notice
):
    notices = Notices(print)
    file.path.write_text(text)
    assert not file.apply_edits(contest, notices, print), "a file that may be half saved was used"
    assert file.apply_edits(contest, notices, print)
    expected = datetime.fromisoformat(deadline) if deadline else moment(DEADLINE)
    assert stored_deadline(contest.database).at == expected
    assert [notice in each for each in notices.texts()] == ([True] if notice else [])


def test_a_contest_with_too_few_bots_opens_again_when_its_deadline_is_put_off(tmp_path):
    with serving(tmp_path, FILE.format(PAST)) as client:
        until(lambda: heading(client) == "There is no final")
        assert client.upload("ana", "x").status == 403
        (tmp_path / "cup.toml").write_text(FILE.format('"2100-01-01 23:59 AoE"'))
        until(lambda: heading(client) == "How to enter")
        assert client.upload("ana", "x").status == 201
        assert client.ask("/api/me", "ana").json["deadline"] == "2100-01-01T23:59:00-12:00"


def test_the_organiser_starts_a_held_final_from_their_page(tmp_path):
    with serving(tmp_path, FILE.format(FUTURE)) as client:
        for name in ("ana", "bo"):
            client.upload(name, name)
            check_next(client.contest)
        deadline = stored_deadline(client.contest.database)
    deadline.at = datetime.fromisoformat(PAST)
    deadline.last_running = deadline.timestamp - 6 * MINUTE
    client.contest.database.set_fact("deadline", deadline.model_dump(mode="json"))
    with serving(tmp_path, FILE.format(PAST)) as client:
        until(lambda: heading(client) == "The final is on hold")
        assert "Start the final now" in client.ask("/organiser", "organiser").text
        assert client.ask("/organiser/final", "organiser", {}).status == 303
        until(lambda: heading(client) == "The final is under way")
