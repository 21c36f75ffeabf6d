"""`play`, `tournament` and `standings`, as their user runs them."""

import csv
import os
import pty
import subprocess
from collections import Counter
from contextlib import suppress

import pytest

from referee.bots.runtime.linux import available_cores
from referee.games.replay.file import read
from tests.commands import COMMAND, pitspit, pitspit_json
from tests.tournament.test_resume import games_in, scores

BUILT_IN = ("lookahead", "greedy", "random")
REPEATABLE = {"pits": ("--set", "rules.rounds=2"), "spit": ("--set", "spit.thinking=ignored")}


@pytest.mark.parametrize("game", ["pits", "spit"])
@pytest.mark.slow
def test_one_seed_gives_the_same_moves_at_any_jobs_and_in_process(tmp_path, game):
    runs = []
    for name, flags in {"one": ("--jobs", 1), "three": ("--jobs", 3), "inside": ("--in-process",)}.items():
        out = tmp_path / name
        result = pitspit_json(
            "tournament",
            game,
            *BUILT_IN,
            "--deals",
            2,
            "--seed",
            "s",
            "--out",
            out,
            *REPEATABLE[game],
            *flags,
        )
        runs.append((scores(result), games_in(out), result["questions"]))
        modes = {seat.mode for path in out.rglob("*.replay") for seat in read(path).seats}
        assert (modes == {"in_process"}) == (name == "inside")
    assert runs[0] == runs[1] == runs[2]
    assert len(runs[0][1]) == {"pits": 10, "spit": 12}[game]
    assert runs[0][2] == sum(len(moves) for _, moves, _ in runs[0][1].values())


def test_house_bots_fill_a_pits_table_and_are_marked(tmp_path):
    out = tmp_path / "out"
    done = pitspit("tournament", "pits", "me=random", "--deals", 1, "--out", out, "--in-process")
    assert done.stdout.count("(house)") == 4
    rows = list(csv.DictReader(pitspit("standings", out, "--csv").stdout.splitlines()))
    assert {row["bot"]: row["house"] for row in rows} == {"me": "false"} | dict.fromkeys(
        ("greedy", "greedy#2", "greedy#3", "greedy#4"), "true"
    )
    assert Counter(seat.house for seat in read(next(out.rglob("*.replay"))).seats) == {True: 4, False: 1}


def test_a_dry_run_gives_the_schedule_that_is_then_played(tmp_path):
    event = (
        "tournament",
        "pits",
        *BUILT_IN,
        "a=random",
        "b=random",
        "c=random",
        "--deals",
        2,
        *REPEATABLE["pits"],
    )
    planned = pitspit_json(*event, "--dry-run", cwd=tmp_path)
    assert (
        "Games:   60" in pitspit(*event, "--dry-run", cwd=tmp_path).stdout and list(tmp_path.iterdir()) == []
    )
    pitspit(*event, "--in-process", "--out", tmp_path / "out")
    replays = [read(path) for path in sorted(tmp_path.rglob("*.replay"))]
    assert [game["seats"] for game in planned["schedule"]] == [
        [s.name for s in replay.seats] for replay in replays
    ]
    assert (
        len({(game["deal"], replay.key) for game, replay in zip(planned["schedule"], replays, strict=True)})
        == 12
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("play", "spit", "greedy", "nobody.py"), 'There is no bot "nobody.py"'),
        (("tournament", "spit", "greedy", "randon"), "Did you mean random?"),
        (("tournament", "spit", "greedy"), "needs at least 2 bots"),
        (("play", "chess", "greedy"), 'There is no game "chess"'),
        (("play", "pits", "greedy", "--set", "rules.ronds=2"), "Did you mean rules.rounds?"),
        (("demo", "--set", "time.move_ms=soon"), "must be a whole number"),
        (("play", "spit", "a=greedy", "b=greedy", "c=greedy"), "has 2 seats, and you named 3"),
        (("tournament", "spit", "greedy", "random", "--deals", 10**8), "fewer deals"),
        (("play", "pits", "greedy", "--out", "/dev/null/game.replay"), "Cannot write"),
        (("tournament", "spit", "greedy", "random", "--seed", ""), "seed is blank"),
        (("standings", "nowhere"), "does not exist"),
        (("resume", "."), "not a results folder"),
    ],
)
def test_bad_input_gets_status_2_and_one_message_and_leaves_nothing(tmp_path, arguments, message):
    done = pitspit(*arguments, status=2, cwd=tmp_path)
    assert message in done.stderr and done.stderr.count("\n") == 1 and done.stdout == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "command", [("tournament", "spit", "greedy", "random"), ("demo",), ("play", "pits", "greedy")]
)
def test_what_exists_is_never_overwritten(tmp_path, command):
    (kept := tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, kept):
        assert "--out" in pitspit(*command, "--out", out, status=2).stderr
    assert list(tmp_path.iterdir()) == [kept] and kept.read_text() == "mine"


def test_more_jobs_than_cores_gets_a_warning():
    event = ("tournament", "spit", "greedy", "random", "--dry-run", "--jobs")
    assert "slow each other" in pitspit(*event, available_cores() + 1).stderr
    assert pitspit(*event, available_cores()).stderr == ""


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    event = [
        "tournament",
        "spit",
        "greedy",
        "random",
        "--deals",
        "3",
        "--out",
        tmp_path / "out",
        "--in-process",
    ]
    with subprocess.Popen(
        [*COMMAND, *event], stderr=theirs, stdout=subprocess.DEVNULL, env={**os.environ, "TERM": "xterm"}
    ) as run:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert run.returncode == 0 and b"6/6" in shown
