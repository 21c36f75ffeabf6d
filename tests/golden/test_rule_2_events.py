"""The public/ of two hosted finals under rule 2. Never regenerate or edit rule-2-events/.

opponent   one entrant, beaten by the organiser's opponent
dead-heat  two entrants who are level after their playoff
"""

import json

import pytest

from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked


@pytest.mark.parametrize(("name", "ranks"), [("opponent", {"ana": 1}), ("dead-heat", {"amy": 1, "zed": 1})])
def test_it_verifies_and_names_its_champions(tmp_path, name, ranks):
    folder = unpacked(name, tmp_path, "rule-2-events")
    assert json.loads((folder / "standings.json").read_text())["rule"] == 2
    pitspit("replay", "verify", folder)
    assert {row["bot"]: row["rank"] for row in pitspit_json("overall", folder)["standings"]} == ranks
