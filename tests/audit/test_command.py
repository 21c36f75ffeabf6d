"""`pitspit audit`, on a tournament in which one bot helps another."""

import json
import shlex
import shutil

import pytest

from referee.service import auditing
from referee.tournament.record import layout
from tests.commands import pitspit, pitspit_json
from tests.docs.pages import ROOT, text_of

pytestmark = pytest.mark.slow


def files_in(folder):
    """Return the content of each file, without the two that SQLite makes for any reader."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in paths if not path.name.endswith(("-shm", "-wal"))}


@pytest.fixture(scope="module")
def result(colluding_results):
    return pitspit_json("audit", colluding_results)


def test_the_pair_is_flagged_with_its_figures(result, colluding_results):
    (pair,) = result["pairs"]
    assert (pair["helper"], pair["helped"], result["games"], result["pairs_tested"]) == ("bo", "ana", 20, 20)
    scores = {row["bot"]: row["score"] for row in pitspit_json("standings", colluding_results)["standings"]}
    assert pair["score_with"] == pytest.approx(scores["ana"]) and pair["score_without"] is None
    assert pair["others_score"] == pytest.approx((scores["cy"] + scores["di"] + scores["ed"]) / 3, abs=1e-4)
    favour = pair["favours"][0]
    assert favour["kind"] == "passes" and favour["favours"] > 0.95 * favour["chances"]


def test_the_examples_show_the_favour(result):
    examples = result["pairs"][0]["favours"][0]["examples"]
    assert len({example["game"] for example in examples}) == 3
    for example in examples:
        text = pitspit("replay", "explain", example["file"], "--move", example["move"]).stdout
        assert "bo" in text.splitlines()[0] and "ana" in text and "pass" in text


def test_the_printed_commands_work_and_nothing_is_written(colluding_results, tmp_path):
    before = files_in(colluding_results)
    text = pitspit("audit", colluding_results).stdout
    assert files_in(colluding_results) == before
    assert text.startswith("1 pair is flagged.") and "bo favours ana" in text and "not proof" in text
    commands = [shlex.split(line) for line in text.splitlines() if line.startswith("  pitspit ")]
    for command in (commands[0], commands[-1]):
        pitspit(*command[1:], cwd=tmp_path)


def test_public_alone_gives_the_same_result(result, colluding_results, tmp_path):
    shutil.copytree(colluding_results / "public", tmp_path / "public")
    copied = pitspit("audit", tmp_path, "--json").stdout
    assert json.loads(copied.replace(str(tmp_path), str(colluding_results))) == result


def test_every_key_is_described(result):
    pair = result["pairs"][0]
    favour = pair["favours"][0]
    keys = [*result, *pair, *favour, *favour["examples"][0]]
    assert [key for key in keys if f"`{key}`" not in text_of(ROOT / "docs/reference/audit.md")] == []


def test_a_bad_replay_is_named(colluding_results, tmp_path):
    folder = shutil.copytree(colluding_results, tmp_path / "results")
    first, second = (folder / "public" / layout.replay_name(game) for game in (0, 1))
    first.write_bytes(second.read_bytes())
    assert f"{first} is not the replay of game 0" in pitspit("audit", folder, status=2).stderr
    first.write_bytes(b"nonsense")
    assert f"{first} is not a replay" in pitspit("audit", folder, status=2).stderr
    first.unlink()
    assert str(first) in pitspit("audit", folder, status=2).stderr


def test_a_large_tournament_is_limited_to_whole_deals(colluding_results, monkeypatch):
    monkeypatch.setattr(auditing, "MAX_TOURNAMENT_GAMES", 12)
    assert "The audit read a random 10 of 20 games" in pitspit("audit", colluding_results).stdout
