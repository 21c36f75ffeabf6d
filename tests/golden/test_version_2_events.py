"""Folders as version 2 wrote them. Never regenerate or edit v2-events/.

legs     an event of many legs and rulings
trial    a comparison, with a parameter, notes and prints
contest  a hosted contest with a good upload, a bad one and an appeal; without its kept builds
"""

import json

from referee.hosting import appeals, people, uploads
from referee.hosting.database import ContestDatabase
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1 import holds
from tests.golden.test_version_1_events import unpacked

HEAD = "2bd60a46a4ec43fef0edc58bda0623965fd9105c4058d84f8d63044e87dec349"
TRIAL_HEAD = "ea89781a2a3240b86fe1141c5c9279fe8bd5f7be90e391a3644c286a07cd8b6a"


def test_it_verifies_and_gives_its_standings(tmp_path):
    folder = unpacked("legs", tmp_path, "v2-events")
    assert pitspit_json("replay", "verify", folder / "public", "--head", HEAD)["uncovered"] == []
    recorded = json.loads((folder / "public/standings.json").read_text())
    del recorded["warnings"]
    assert holds(pitspit_json("standings", folder), recorded)


def test_a_comparison_opens_with_its_parameters_notes_and_prints(tmp_path):
    folder = unpacked("trial", tmp_path, "v2-events")
    assert pitspit_json("replay", "verify", folder, "--head", TRIAL_HEAD)["uncovered"] == []
    assert pitspit_json("standings", folder)["params"] == {"new": {"depth": "2"}}
    told = pitspit("replay", "show", folder / "public/replays/000/000000.replay", "--notes").stdout
    assert "| a note" in told and "| a print" in told


def test_a_contest_opens_with_its_entrants_uploads_and_appeals(tmp_path):
    database = ContestDatabase(folder := unpacked("contest", tmp_path, "v2-events"))
    assert people.find_token_owner(database, "the token of ana") == "ana"
    failed, passed = uploads.uploads_of(database, "ana")
    assert [uploads.stored_check(database, upload)[0].passed for upload in (failed, passed)] == [False, True]
    assert b"Noting" in uploads.upload_path(database, passed.sha256, passed.file_name).read_bytes()
    assert [appeal.text for appeal in appeals.list_appeals(database)] == ["It stalled."]
    (entry,) = uploads.chosen_entries(database, "spit")
    assert entry.sha256 in [
        row["sha256"] for row in pitspit_json("standings", folder / "ladder-spit")["standings"]
    ]
