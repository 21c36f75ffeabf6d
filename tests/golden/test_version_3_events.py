"""A contest whose ladders play matches. Never regenerate or edit v3-events/.

ladders  a contest of both games whose host was killed. Each ladder has an ended leg of matches and an open
         one. The Spit ladder has rulings, and the Pits ladder has a match that is partly played.
"""

import pytest

from referee.hosting import uploads
from referee.hosting.database import ContestDatabase
from referee.tournament.storage.reading import read_folder, read_public
from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked

HEADS = {
    "spit": "21a5dd5b5d8acc91d7c1f9572561c1738f66e63f9f32e4277bfc5963fa92a16e",
    "pits": "b9f3bb1cab67fd3bc6403ededa706b924486dafbbb0de596cd1d6bc0cc1a1261",
}


@pytest.mark.parametrize(("game", "games"), [("spit", 24), ("pits", 15)])
def test_a_ladder_verifies_and_its_stored_totals_agree_with_its_games(tmp_path, game, games):
    contest = unpacked("ladders", tmp_path, "v3-events")
    folder = contest / f"ladder-{game}"
    assert pitspit_json("replay", "verify", folder, "--head", HEADS[game])["games"] == games
    stored = read_folder(folder).standings
    assert stored.rows == read_public(folder).standings.rows
    (chosen,) = uploads.chosen_entries(ContestDatabase(contest), game)
    assert chosen.upload == 2 and chosen in stored.record.roster


@pytest.mark.slow
def test_resume_finishes_its_open_match(tmp_path):
    need_sandbox()
    folder = unpacked("ladders", tmp_path, "v3-events") / "ladder-pits"
    pitspit("resume", folder)
    verified = pitspit_json("replay", "verify", folder, "--head", HEADS["pits"])
    assert (verified["games"], verified["unfinished_matches"], verified["unproved_keys"]) == (20, 0, [])
