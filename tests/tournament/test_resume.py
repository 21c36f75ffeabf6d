"""Nothing is lost: a run that is broken and resumed ends like one that was not."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from referee.common.bundled import bundled_path
from referee.games.replay.file import read
from referee.tournament.record.layout import replay_name
from tests.commands import COMMAND, pitspit, pitspit_json
from tests.processes import run_in_background, wait_until
from tests.tournament.damage import flaky_bot, unfinish

pytestmark = pytest.mark.slow

REPEATABLE = ("--seed", "resume", "--set", "spit.thinking=ignored")
SHORT = ("--set", "rules.max_layouts=1")
EVENT = ("tournament", "spit", "greedy", "random", "--deals", 12, *REPEATABLE, "--set", "rules.max_layouts=3")


def games_in(folder):
    """Each replay's seats, moves and scores."""
    return {
        path.name: (
            [seat.name for seat in replay.seats],
            [e.reply.move for e in replay.moves],
            replay.scores,
        )
        for path in folder.glob("public/replays/*/*.replay")
        for replay in [read(path)]
    }


def count_games(folder):
    """Count the published replays."""
    return len(list(folder.glob("public/replays/*/*.replay")))


def scores(result):
    """List the figures in each row of the standings that do not depend on timing."""
    return [
        (row["bot"], row["games"], row["score"], row["strikes"], row["forfeits"])
        for row in result["standings"]
    ]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """Play the event without a stop. Return its scores, its games and its folder."""
    out = tmp_path_factory.mktemp("unbroken") / "out"
    return scores(pitspit_json(*EVENT, "--out", out)), games_in(out), out


def assert_same(out, result, unbroken):
    """Assert that a resumed event equals the one that was never stopped, and that it verifies."""
    assert (scores(result), games_in(out)) == unbroken[:2]
    assert pitspit_json("replay", "verify", out, "--digest", result["digest"])["games"] == result["games"]
    assert not list(out.rglob("*.partial"))


def test_resume_uses_the_same_bots_and_plays_only_the_missing_games(tmp_path, unbroken):
    copy, out = (
        shutil.copyfile(bundled_path("sdk/pitspit_sdk/builtin/greedy_bot.py"), tmp_path / "greedy.py"),
        tmp_path / "out",
    )
    with run_in_background("tournament", "spit", copy, *EVENT[3:], "--jobs", 1, "--out", out) as run:
        wait_until(lambda: count_games(out) >= 3, "some games are played")
        os.killpg(run.process.pid, signal.SIGSTOP)
        assert "Another run" in pitspit("resume", out, status=2).stderr
        assert not (out / "public/event.json").exists()
        run.process.kill()
    partial = pitspit_json("standings", out)
    assert 2 <= partial["games"] < 24 and partial["digest"] is None
    first = out / "public" / replay_name(0)
    before = first.stat().st_mtime_ns
    (out / "public" / replay_name(2)).write_bytes(b"")  # as a power cut leaves it
    copy.write_text("raise SystemExit(1)")
    assert_same(out, pitspit_json("resume", out), unbroken)
    assert first.stat().st_mtime_ns == before
    assert (out / "private/set-aside/000002.replay").read_bytes() == b""


def test_standings_work_during_a_run(tmp_path):
    out = tmp_path / "out"
    with run_in_background(*EVENT, "--deals", 5000, "--jobs", 1, "--out", out) as run:
        wait_until(lambda: count_games(out) >= 2, "some games are played")
        assert "of 10,000 games so far" in pitspit("standings", out).stdout
        assert run.process.poll() is None


@pytest.mark.parametrize("victim", ["referee.play.workers.process", "-S"], ids=["worker", "launcher"])
def test_the_games_of_a_dead_worker_are_played_again_with_no_bot_blamed(tmp_path, unbroken, victim):
    out = tmp_path / "out"
    with run_in_background(*EVENT, "--jobs", 1, "--out", out, "--json") as run:
        wait_until(lambda: count_games(out) >= 1, "a game is played")
        run.running(victim)[0].kill()
        done = run.finish()
    assert done.returncode == 0 and "No bot is blamed" in done.stderr
    assert_same(out, json.loads(done.stdout), unbroken)


def test_a_full_disk_stops_the_run_and_resume_finishes_it(tmp_path, unbroken):
    out = tmp_path / "out"

    def no_file_may_grow():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))

    done = subprocess.run(
        [*COMMAND, *map(str, EVENT), "--out", out],
        capture_output=True,
        text=True,
        preexec_fn=no_file_may_grow,
    )
    assert done.returncode == 3 and "Traceback" not in done.stderr
    assert "Cannot write the results" in done.stderr and f"pitspit resume {out}" in done.stderr
    assert 0 < count_games(out) < 24
    assert_same(out, pitspit_json("resume", out), unbroken)


@pytest.mark.parametrize(
    ("kept", "mended"), [(4, False), (8, True)], ids=["after two forfeits", "once withdrawn"]
)
def test_a_withdrawal_survives_a_resume(tmp_path, kept, mended):
    """A resume that forgot the forfeits would ask the bot three more times, and a mended one would play."""
    out, (bot, broken) = tmp_path / "out", flaky_bot(tmp_path)
    pitspit("tournament", "spit", bot, "greedy", "--deals", 5, "--no-sandbox", "--out", out)
    unfinish(out, range(kept))
    before = {path: path.read_bytes() for path in out.rglob("*.replay")}
    if mended:
        broken.unlink()
    pitspit("resume", out)
    assert len(before) == kept and all(path.read_bytes() == content for path, content in before.items())
    causes = [
        [e.cause for e in read(out / "public" / replay_name(game)).moves if e.cause] for game in range(10)
    ]
    assert causes == [["crash"]] * 6 + [["withdrawn"]] * 4


def test_a_finished_event_is_never_played_again(tmp_path, unbroken):
    out = shutil.copytree(unbroken[2], tmp_path / "out")
    assert "Every game has been played" in pitspit("resume", out).stderr
    (out / "public" / replay_name(5)).unlink()
    assert "Restore the file" in pitspit("resume", out, status=2).stderr


def test_disqualify_appends_a_ruling_and_keeps_the_proof(tmp_path, unbroken):
    out = shutil.copytree(unbroken[2], tmp_path / "out")
    digest = pitspit_json("standings", out)["digest"]
    assert "Did you mean greedy?" in pitspit("disqualify", out, "gredy", "--reason", "x", status=2).stderr
    result = pitspit_json("disqualify", out, "greedy", "--reason", "Sent in late.")
    assert [row["bot"] for row in result["standings"]] == ["random"]
    assert (result["disqualified"][0]["reason"], result["games"]) == ("Sent in late.", 24)
    assert "already" in pitspit("disqualify", out, "greedy", "--reason", "again", status=2).stderr
    assert games_in(out) == unbroken[1]
    assert "organiser's ruling: greedy" in pitspit("replay", "verify", out, "--digest", digest).stdout


def test_a_newer_or_damaged_database_is_refused(tmp_path, unbroken):
    out = shutil.copytree(unbroken[2], tmp_path / "out")
    with closing(sqlite3.connect(out / "private/results.sqlite")) as database:
        database.execute("PRAGMA user_version = 4")
    assert "Upgrade pitspit" in pitspit("standings", out, status=2).stderr
    (out / "private/results.sqlite").write_bytes(b"not a database" * 100)
    assert "Cannot read" in pitspit("resume", out, status=2).stderr


def test_a_run_killed_at_20_random_moments_ends_like_an_unbroken_one(tmp_path):
    event = ("tournament", "spit", "other=random", "greedy", "random", "--deals", 100, *REPEATABLE, *SHORT)
    whole, out, dice = tmp_path / "whole", tmp_path / "out", random.Random(20)
    expected = scores(pitspit_json(*event, "--in-process", "--out", whole)), games_in(whole)
    for kill in range(20):
        with run_in_background(*(("resume", out) if kill else (*event, "--out", out)), "--jobs", 2) as run:
            wait_until((out / "private").exists, "the results folder is made")
            # Some kills come during start-up, and the others among the games.
            before = count_games(out)
            target = before + dice.choice([0, dice.randrange(1, 15), dice.randrange(1, 15)])
            wait_until(lambda target=target: count_games(out) >= target, "more games are played")
            time.sleep(dice.uniform(0, 0.1 if target > before else 1))
            assert run.process.poll() is None
            run.process.kill()
            wait_until(lambda: not run.living_processes(), "its processes have ended")
    assert_same(out, pitspit_json("resume", out), expected)
