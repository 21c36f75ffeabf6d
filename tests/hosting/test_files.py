"""A contest's file."""

from datetime import UTC, datetime

import pytest

from referee.service.tournament_file import read_by_game
from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit, pitspit_json


@pytest.mark.parametrize(
    "deadline",
    [
        "2027-07-01T17:00:00+02:00",
        '"2027-07-01 17:00 +02:00"',
        '"2027-07-01t15:00z"',
        '"2027-07-01 17:00 europe/berlin"',
        '"2027-07-01 15:00 UTC"',
        '"2027-07-01 15:00 GMT"',
        '"2027-07-01 03:00 UTC-12"',
        '"2027-07-01 03:00 UTC − 12:00"',
        '"2027-07-01 20:30 GMT+5:30"',
        '"2027-07-01 17:00 +0200"',
        '"2027-07-01 3:00 AoE"',
        '"2027-07-01 03:00:00 (Anywhere on Earth)"',
        '"2027-07-01 5:00 PM CEST"',
        '"2027-07-01 11:00am America/New York"',
        '"2027-07-02 12:00 a.m. JST"',
    ],
)
def test_a_deadline_in_any_spelling_that_names_its_zone(tmp_path, deadline):
    (file := tmp_path / "cup.toml").write_text(f'game = ["Spit", "pits"]\n[Contest]\nDeadline = {deadline}')
    found = [(each.settings.game, each.contest.deadline) for each in read_by_game(file)]
    assert found == [(game, datetime(2027, 7, 1, 15, tzinfo=UTC)) for game in ("spit", "pits")]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        *(
            (f"[contest]\ndeadline = {typed}", "with its time zone")
            for typed in (
                "2027-07-01T17:00:00",
                "2027-07-01",
                '"01/07/2027 17:00 UTC"',
                '"2027-07-01 17:00 EST"',
                '"2027-07-01 17:00 CET"',
                '"2027-07-01 17:00 IST"',
                '"2027-07-01 17:00 UTC+25"',
                '"2027-07-01 17:00 PM UTC"',
                '"2027-07-01 17:00"',
                "1800000000",
            )
        ),
        ('seed = "a long and secret phrase"', "takes no seed"),
        ("no_sandbox = true", "need the sandbox"),
        ("[contest]\nuploads_a_day = 3", "Did you mean uploads_per_day?"),
        ('[build]\nhosts = ["https://x.example/"]', "each as NAME or NAME:PORT"),
    ],
)
def test_a_file_that_cannot_be_hosted_says_why_and_leaves_nothing(tmp_path, lines, cause):
    (tmp_path / "cup.toml").write_text(f'game = "spit"\n{lines}')
    assert cause in pitspit("host", "cup.toml", "--dir", "cup", cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "cup").exists()


def test_host_refuses_a_machine_with_no_sandbox_and_a_folder_of_other_things(tmp_path, monkeypatch):
    need_sandbox()
    (tmp_path / "cup.toml").write_text('game = "spit"')
    flags = "host", "cup.toml", "--listen", 0, "--dir"
    assert "neither a contest's folder nor empty" in pitspit(*flags, ".", cwd=tmp_path, status=2).stderr
    monkeypatch.setattr("referee.hosting.startup.sandbox_problem", lambda: "It lacks bubblewrap.")
    assert (
        "without the sandbox. It lacks bubblewrap." in pitspit(*flags, "cup", cwd=tmp_path, status=2).stderr
    )


def test_a_contest_s_file_serves_check_but_not_run(tmp_path):
    (tmp_path / "cup.toml").write_text(
        'game = ["pits", "spit"]\nbots = ["greedy"]\n[rules]\nrounds = 1\nmax_layouts = 1'
    )
    (found,) = pitspit_json("check", "greedy", "--event", "cup.toml", cwd=tmp_path)["bots"]
    assert [times["game"] for times in found["thinking"]] == ["pits", "spit"]
    assert "game lists both" in pitspit("run", "cup.toml", cwd=tmp_path, status=2).stderr
