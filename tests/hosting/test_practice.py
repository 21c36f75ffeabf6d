"""Practice in a real contest: what stays private, what does not change, and how a run ends."""

import signal
from datetime import UTC, datetime, timedelta

import pytest

from referee.hosting.database import ContestDatabase
from referee.hosting.practice import queue
from tests.commands import pitspit, pitspit_json
from tests.hosting.checked import GREEDY, zipped
from tests.hosting.hosted import hosting, until

pytestmark = pytest.mark.slow
CRASHES = """\
from pitspit_sdk import Bot, run

class Mine(Bot):
    def spit(self, turn):
        return turn.no_such_thing

run(Mine())
"""


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """Yield a contest in which ana and bo have had all their ladder games."""
    with hosting(tmp_path_factory.mktemp("practice"), bots="[]") as hosted:
        hosted.invite("ana", "bo")
        hosted.enter("ana")
        hosted.enter("bo")
        hosted.idle_ladder()
        yield hosted


def files_under(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_practice_against_a_rival_changes_nothing_and_shows_only_its_moves(hosted):
    ladder = hosted.ladder()
    ladder_files = files_under(hosted.dir / "ladder-spit/private/logs")
    rivals_page = hosted.ask("/me", "bo").text
    store = files_under(hosted.dir / "private/bots")

    run = hosted.practised("ana", hosted.bot("trial"), "bo", "ana")
    assert run["status"] == "done" and run["check"]["passed"]
    assert [game["bots"] for game in run["games"]] == [["ana", "bo"], ["ana#2", "ana"], ["ana", "bo"]]
    for game in run["games"]:
        page = hosted.ask(game["page"], "ana").text
        assert "NOTE OF trial" in page and "PRINT OF trial" in page
        assert " OF bo" not in page and " OF ana" not in page
    stored = files_under(hosted.dir / "private/practice") | files_under(hosted.dir / "private/scratch")
    assert not any(b" OF bo" in path.read_bytes() for path in stored if path.exists())

    assert hosted.ladder() == ladder
    assert files_under(hosted.dir / "ladder-spit/private/logs") == ladder_files
    assert hosted.ask("/me", "bo").text == rivals_page
    assert [upload["playing"] for upload in hosted.ask("/api/me", "ana").json["uploads"]] == [["spit"]]
    trial_files = f"private/bots/{run['check']['sha256']}*"
    until(lambda: not list(hosted.dir.glob(trial_files)))
    assert store <= files_under(hosted.dir / "private/bots")


def test_submit_practice_prints_the_games_and_the_error(hosted, tmp_path):
    (tmp_path / "good.zip").write_bytes(zipped(tmp_path))
    (tmp_path / "bad.py").write_text(CRASHES)
    flags = "--to", hosted.links["bo"], "--practice"

    games = pitspit_json("submit", tmp_path / "good.zip", *flags, "--against", "ana", "--against", "random")[
        "games"
    ]
    assert [sorted(game["bots"]) for game in games] == [["ana", "bo"], ["bo", "random"], ["ana", "bo"]]
    assert all(sum(game["scores"]) == 1 for game in games)
    assert hosted.ask(games[0]["page"].removeprefix(hosted.address), "bo").status == 200

    printed = pitspit("submit", tmp_path / "bad.py", *flags, status=1).stdout
    assert "bo fails the check." in printed and "line 5, in spit" in printed
    assert "Game 3, Spit. Scores: you 0, lookahead 1" in printed and "the bot is not entered" in printed

    refused = pitspit("submit", tmp_path / "bad.py", *flags, "--against", "anna", status=2).stderr
    assert "Did you mean ana?" in refused
    assert len(hosted.ask("/api/me", "bo").json["uploads"]) == 1


def test_entering_the_file_that_is_being_tried_shares_one_build(hosted, tmp_path):
    content = zipped(tmp_path, f"{GREEDY}# Shared", build="sleep 2")
    number = hosted.practise("bo", content, "greedy", name="bot.zip").json["id"]
    hosted.practice_run("bo", number, "checking", "playing", "done")
    upload = hosted.checked("bo", hosted.upload("bo", content, "bot.zip").json["id"])
    assert upload["status"] == "passed"
    assert hosted.practice_run("bo", number, "done", "cancelled")["check"]["passed"]
    database = ContestDatabase(hosted.dir)
    until(lambda: not database.rows("SELECT * FROM practice_packages"))
    assert len(list(hosted.dir.glob(f"private/bots/{upload['sha256']}*"))) == 2
    assert hosted.ask("/uploads/2/choose", "bo", {}).status == 303


def test_a_run_survives_a_kill_and_the_deadline_ends_one_that_hangs(tmp_path):
    with hosting(tmp_path) as hosted:
        hosted.invite("ana", "bo")
        hosted.enter("ana")
        hosted.idle_ladder()
        hosted.gate("ana").touch()
        first = hosted.practise("bo", GREEDY, "ana").json["id"]
        hosted.practice_run("bo", first, "playing")
        hosted.stop(signal.SIGKILL)
        hosted.gate("ana").unlink()
        hosted.start()
        assert len(hosted.practice_run("bo", first, "done", "cancelled")["games"]) == 3

        hosted.gate("stuck").touch()
        in_check = hosted.practise("ana", hosted.bot("stuck")).json["id"]
        hosted.practice_run("ana", in_check, "checking")
        hosted.gate("ana").touch()
        in_game = hosted.practise("bo", GREEDY, "ana").json["id"]
        hosted.practice_run("bo", in_game, "playing")
        deadline = datetime.now(UTC) + timedelta(seconds=4)
        hosted.terms["deadline"] = deadline.isoformat()
        hosted.stop()
        hosted.start()
        for who, number in (("ana", in_check), ("bo", in_game)):
            assert "the deadline has passed" in hosted.practice_run(who, number, "cancelled")["remark"]
        hosted.gate("ana").unlink()
        assert hosted.champion() == "ana"  # The other gate is still shut.
        assert queue.runs_to_play(ContestDatabase(hosted.dir)) == []
