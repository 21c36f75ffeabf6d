"""Whatever befalls a results folder, no replay is replaced, and no result goes without a trace."""

import errno
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from referee.common import files
from referee.games.replay.file import read
from referee.service import output_paths, rulings
from referee.tournament.storage.folder import ResultsFolder
from tests.commands import pitspit, pitspit_json
from tests.tournament.damage import delete_rows, files_in, flaky_bot, replay_of, sql, unfinish

SHORT = "--set", "rules.max_layouts=1", "--in-process", "--jobs", 1


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Ten games. The flaky bot crashes in the first six, and is withdrawn from the others."""
    folder = tmp_path_factory.mktemp("record")
    bot, broken = flaky_bot(folder)
    pitspit("tournament", "spit", bot, "greedy", "--deals", 5, *SHORT, "--out", folder / "out")
    broken.unlink()
    return folder / "out"


@pytest.fixture
def out(played, tmp_path):
    """A copy of `played` that a test may change."""
    return shutil.copytree(played, tmp_path / "out")


def causes(out):
    """Return the causes of the faults in each of the ten games, as one text for each game."""
    return ["".join(entry.cause or "" for entry in read(replay_of(out, game)).moves) for game in range(10)]


@pytest.mark.parametrize(
    "harm",
    [
        lambda out: delete_rows(out, "game >= 2"),
        lambda out: sql(out, "DELETE FROM games WHERE game = 3"),
        lambda out: sql(out, "UPDATE games SET sha256 = 'x' WHERE game = 3"),
        lambda out: (out / "public/manifest.txt").write_text(""),
        lambda out: (out / "public/manifest.txt").write_text((out / "public/manifest.txt").read_text()[:-92]),
    ],
    ids=["rows", "half a row", "a hash", "an empty manifest", "a short manifest"],
)
def test_a_damaged_record_is_refused_until_resume_mends_it_from_the_replays(out, played, harm):
    harm(out)
    for command in (["standings"], ["standings", "--csv"], ["disqualify", "flaky", "--reason", "x"]):
        assert f"pitspit resume {out}" in pitspit(command[0], out, *command[1:], status=2).stderr
    assert "Every game has been played" in pitspit("resume", out).stderr
    assert files_in(out / "public") == files_in(played / "public")
    assert pitspit_json("standings", out)["standings"] == pitspit_json("standings", played)["standings"]


def test_lost_seats_are_rebuilt_too(out, played):
    sql(out, "DELETE FROM seats WHERE game = 4")
    pitspit("resume", out)
    assert files_in(out / "public") == files_in(played / "public")


def test_an_event_whose_public_folder_was_moved_away_is_not_played_again(out):
    shutil.rmtree(out / "public")
    assert "Restore the file" in pitspit("resume", out, status=2).stderr
    assert not list(out.rglob("*.replay"))


def test_a_replay_with_no_row_is_kept_by_an_unfinished_event(out):
    unfinish(out, range(6))
    delete_rows(out, "game >= 3")
    before = files_in(out / "public")
    assert pitspit_json("resume", out)["played_again"] == []
    assert files_in(out / "public").items() >= before.items()


def test_games_that_are_played_again_are_published_with_the_reason(out):
    unfinish(out, range(4))
    replay_of(out, 0).unlink()
    replay_of(out, 3).write_bytes(b"torn")
    again = pitspit_json("resume", out)["played_again"]
    assert [(lost["game"], lost["reason"], lost["first_result"]) for lost in again] == [
        (0, "its replay was missing", "flaky 0 (forfeit), greedy 1"),
        (3, "its replay was damaged", "greedy 1, flaky 0 (forfeit)"),
    ]
    assert json.loads((out / "public/standings.json").read_text())["played_again"] == again
    assert (out / "private/set-aside/000003.replay").read_bytes() == b"torn"
    for text in (pitspit("replay", "verify", out).stdout, (out / "public/report.html").read_text()):
        assert "2 games had to be played again, after a replay was lost: 0, 3." in text


def test_withdrawals_fall_with_the_forfeit_that_they_rest_on(out):
    unfinish(out, range(9))
    withdrawn = replay_of(out, 6).read_bytes()
    replay_of(out, 2).write_bytes(b"")
    assert [lost["game"] for lost in pitspit_json("resume", out)["played_again"]] == [2, 6, 8]
    assert causes(out) == ["crash", "crash", "", "crash", "crash", "crash", "", "withdrawn", "", "withdrawn"]
    assert (out / "private/set-aside/000006.replay").read_bytes() == withdrawn
    assert pitspit_json("replay", "verify", out)["played_again"] == [2, 6, 8]


def test_a_gap_between_forfeits_is_no_run_of_them(tmp_path):
    (bot, broken), out = flaky_bot(tmp_path), tmp_path / "out"
    broken.unlink()
    pitspit("tournament", "spit", bot, "greedy", "--deals", 5, *SHORT, "--out", out)
    unfinish(out, [1, 3, 5, 6, 7, 9])
    broken.touch()
    pitspit("resume", out)
    assert causes(out)[::2] == ["crash", "crash", "crash", "", "crash"]
    pitspit("replay", "verify", out)


def test_another_replay_of_the_same_game_is_neither_adopted_nor_replaced(out):
    unfinish(out, range(2))
    twin = shutil.copytree(out, out.with_name("twin"))
    other = replay_of(twin, 0)
    other.unlink()
    pitspit("resume", twin)
    shutil.copy(other, replay_of(out, 0))
    assert "not the replay that was recorded" in pitspit("resume", out, status=2).stderr
    assert replay_of(out, 0).read_bytes() == other.read_bytes()


@pytest.mark.parametrize("change", ["json_set(json, '$.gpu', 1)", "json_remove(json, '$.hidden')", "'7'"])
def test_conditions_that_cannot_be_read_get_one_message(out, change):
    unfinish(out, range(2))
    sql(out, f"UPDATE facts SET json = {change} WHERE name = 'conditions'")
    assert "cannot read" in pitspit("resume", out, status=2).stderr


def test_a_replay_is_on_the_disk_before_its_name_and_its_name_before_its_row(out, monkeypatch):
    unfinish(out, range(9))
    synced, fsync = [], os.fsync

    def noting(descriptor):
        path = os.readlink(f"/proc/self/fd/{descriptor}")
        if "/replays/" in path:
            with ResultsFolder(out) as results:
                synced.append(
                    (path.endswith(".partial"), replay_of(out, 9).exists(), results.database.game_count())
                )
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noting)
    pitspit("resume", out)
    assert list(dict.fromkeys(synced)) == [(True, False, 9), (False, True, 9)]


@pytest.mark.parametrize(
    ("error", "status"), [(OSError(errno.ENOSPC, "No space left"), 3), (KeyboardInterrupt(), 130)]
)
def test_a_disqualification_that_is_stopped_changes_no_file_and_the_same_command_finishes_it(
    out, monkeypatch, error, status
):
    before, command = files_in(out / "public"), ("disqualify", out, "flaky", "--reason", "late")
    written, fsync = [], os.fsync

    def failing_at_the_third(descriptor):
        written.append(descriptor)
        if len(written) == 3:
            raise error
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", failing_at_the_third)
        errors = pitspit(*command, status=status).stderr
    assert (f"then run: pitspit disqualify {out} flaky --reason late" in errors) == (status == 3)
    assert files_in(out / "public") == before
    pitspit(*command)
    assert "flaky" not in (out / "public/standings.csv").read_text()
    assert "already" in pitspit(*command, status=2).stderr


def test_a_disqualification_waits_for_whoever_is_publishing(out, monkeypatch):
    waiting, locked = threading.Event(), files.locked
    with ThreadPoolExecutor() as pool:
        with ResultsFolder(out) as results, results.publishing():
            monkeypatch.setattr(
                "referee.tournament.storage.folder.locked", lambda path, _: locked(path, waiting.set)
            )
            ruling = pool.submit(rulings.disqualify, out, "flaky", "late")
            assert waiting.wait(60) and results.record().rulings == []
        ruling.result()
    assert "flaky" not in (out / "public/standings.csv").read_text()


def test_commands_that_start_together_each_get_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(output_paths.time, "strftime", lambda _: "now")
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(output_paths.new_results_folder, ["spit"] * 8))
        paths = list(
            pool.map(
                lambda n: output_paths.write_numbered(
                    output_paths.default_file_path("spit", ".replay"), bytes([n])
                ),
                range(8),
            )
        )
    assert len(folders) == 8 and [path.read_bytes()[0] for path in paths] == list(range(8))


@pytest.mark.parametrize("name", ["public/manifest.txt", "public/standings.json", "private/results.sqlite"])
@pytest.mark.parametrize("command", ["export", "view"])
def test_no_out_replaces_a_part_of_the_record(out, command, name):
    before = files_in(out)
    assert (
        "would be lost" in pitspit("replay", command, replay_of(out, 0), "--out", out / name, status=2).stderr
    )
    assert files_in(out) == before


def test_a_person_beside_an_in_process_bot_leaves_the_replays_in_the_results(tmp_path):
    event = "tournament", "spit", "human", "greedy", "--in-process", "--deals", 1, "--out", "cup"
    pitspit(*event, cwd=tmp_path, input="q\nq\n")
    assert pitspit_json("replay", "verify", tmp_path / "cup")["games"] == 2


def test_an_error_about_a_public_folder_names_it_as_it_was_typed(played, tmp_path):
    shutil.copytree(played / "public", tmp_path / "site/public")
    for command in ("resume", "extend", "feedback --out packs"):
        errors = pitspit(*command.split(), "site/public", status=2, cwd=tmp_path).stderr
        assert (
            errors.startswith("error: site/public is not") and "pitspit replay verify site/public" in errors
        )
    assert pitspit_json("standings", "site/public", cwd=tmp_path)["games"] == 10
    assert pitspit_json("standings", ".", cwd=played / "public")["games"] == 10


@pytest.mark.parametrize("column", ["low", "rating", "clear_of_next", "author"])
def test_every_column_of_the_csv_is_verified(out, column):
    header, first, *rest = (out / "public/standings.csv").read_text().splitlines()
    cells = first.split(",")
    cells[header.split(",").index(column)] = "0.99"
    (out / "public/standings.csv").write_text("\n".join([header, ",".join(cells), *rest]))
    assert f"row[0].{column} is 0.99" in pitspit("replay", "verify", out, status=1).stdout
