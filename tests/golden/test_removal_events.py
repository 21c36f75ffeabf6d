"""Events whose chains have a removal. Never regenerate or edit removal-events/.

removal  the ladder and the final of a contest of Pits. bo was removed after the final was over, and a house
         bot then played in that seat.
"""

import json

import pytest

from referee.tournament.storage.reading import read_folder, read_public
from tests.commands import pitspit, pitspit_json
from tests.docs.verifier import verify
from tests.golden.test_version_1_events import unpacked

HEADS = {
    "ladder-pits": "468ed153dc7bc3b8b9f72a0d2bba703c9ce72b46749bb5f9173bb82fa4a2a7fb",
    "final-pits": "e388e499cdffa86d27830861a26a8b96f8e973f0673fca05cd7e3ff21728b6f4",
}


@pytest.mark.parametrize("event", HEADS)
def test_a_removed_bot_is_shown_as_removed_and_not_as_disqualified(tmp_path, event):
    folder = unpacked("removal", tmp_path, "removal-events") / event
    verified = pitspit_json("replay", "verify", folder, "--head", HEADS[event])
    assert (verified["removed"], verified["disqualified"]) == (["bo"], [])
    assert read_folder(folder).standings.rows == read_public(folder).standings.rows

    standings = pitspit_json("standings", folder)
    (removal,) = standings["removed"]
    assert (removal["bot"], removal["reason"], standings["disqualified"]) == ("bo", "Left the course.", [])
    assert standings["games_uncounted"]["removed"] == removal["games"] > 0
    assert standings["games_uncounted"]["disqualified"] == 0
    text = pitspit("standings", folder).stdout
    assert "Removed: bo. Left the course." in text and "disqualif" not in text.lower()


def test_the_final_follows_the_docs_and_a_hidden_removal_is_found(tmp_path):
    public = unpacked("removal", tmp_path, "removal-events") / "final-pits/public"
    assert verify(public).removed == {"bo"}
    path = public / "standings.json"
    standings = json.loads(path.read_text())
    standings["disqualified"] = standings.pop("removed")
    path.write_text(json.dumps(standings))
    assert "Not verified" in pitspit("replay", "verify", public, status=1).stdout
