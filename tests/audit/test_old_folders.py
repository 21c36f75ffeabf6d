"""`pitspit audit`, on the folders that earlier releases wrote."""

from referee.service import auditing
from referee.tournament.record import layout
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked


def test_a_tournament_of_the_first_release(tmp_path):
    folder = unpacked("spring", tmp_path) / "pits"
    result = pitspit_json("audit", folder)
    assert (result["games"], result["pairs_tested"], result["pairs"]) == (20, 6, [])
    assert pitspit_json("audit", (folder / "public").rename(tmp_path / "public")) == result


def test_a_contest_with_a_ladder_of_each_game(tmp_path, monkeypatch):
    contest = unpacked("ladders", tmp_path, "v3-events")
    assert "ladder-pits" in pitspit("audit", contest, status=2).stderr
    assert "Name a results folder of Pits" in pitspit("audit", contest / "ladder-spit", status=2).stderr
    result = pitspit_json("audit", contest / "ladder-pits")
    assert (result["ladder"], result["games"], result["pairs"]) == (True, 15, [])

    monkeypatch.setattr(auditing, "MAX_LADDER_GAMES", 5)
    (contest / "ladder-pits" / "public" / layout.replay_name(0)).unlink()
    text = pitspit("audit", contest / "ladder-pits").stdout
    assert text.startswith("There are too few games") and "the latest 5 of 15 games" in text
