"""More folders as commit 38ca26b wrote them. Never regenerate or edit v2-events/.

level    three level bots, of which a name chose two for a playoff, and then its winner
recount  the same after a second disqualification, whose count of games included those of the playoff
hosted   a hosted contest and its file, with the kept builds of a Python upload and a JSON-lines upload
"""

import json

import pytest

from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.hosting.hosted import PAST, hosting, until


def published(folder):
    return json.loads((folder / "public/standings.json").read_text())


def test_a_playoff_that_names_decided_still_verifies_but_names_no_champion(tmp_path):
    folder = unpacked("level", tmp_path, "v2-events")
    assert published(folder)["playoff"]["order"] == ["amy", "bo"]
    pitspit("replay", "verify", folder, "--head", published(folder)["head"])
    assert "Joint champions: amy, bo and zed." in pitspit("overall", folder).stdout


def test_an_old_count_of_games_still_verifies_and_a_wrong_one_does_not(tmp_path):
    folder = unpacked("recount", tmp_path, "v2-events")
    old = published(folder)
    pitspit("replay", "verify", folder)
    assert (
        old["disqualified"][1]["games"] > pitspit_json("standings", folder)["disqualified"][1]["games"] == 4
    )
    for forged in ({**old, "rule": 2}, {**old, "rule": 3}, {**old, "opponents": ["bo"]}):
        (folder / "public/standings.json").write_text(json.dumps(forged))
        pitspit("replay", "verify", folder, status=1)


@pytest.mark.slow
def test_the_uploads_of_an_old_contest_play_its_final_with_their_kept_builds(tmp_path):
    folder = unpacked("hosted", tmp_path, "v2-events").rename(tmp_path / "cup")
    ladder_before = published(folder / "ladder-spit")
    file = (folder / "cup.toml").read_text() + "deadline = {deadline}\n"
    with hosting(tmp_path, file=file, deadline=PAST) as hosted:
        assert hosted.champion()
        assert hosted.ladder()["opponents"] == ["greedy"]
        hosted.invite("ana")
        # The ladder keeps its legs and games, and goes on in matches.
        until(lambda: hosted.ladder()["matches"])
        assert hosted.ladder()["legs"][: len(ladder_before["legs"])] == ladder_before["legs"]
        assert hosted.ladder()["games"] > ladder_before["games"]
        assert "Played by upload 1 by ana" in hosted.ask("/ladder-spit/games/0").text
        assert hosted.ask("/api/uploads/1", "ana").json["ladder"]["spit"]["games"] > 0
    pitspit("replay", "verify", folder / "ladder-spit", "--head", ladder_before["head"])
    final = published(folder / "final-spit")
    assert {(row["bot"], row["games"], row["forfeits"]) for row in final["standings"]} == {
        ("ana", 2, 0),
        ("bo", 2, 0),
    }
    for bot, words in (("ana", "built at 1798583999"), ("bo", "on JSON lines")):
        logs = list(folder.glob(f"final-spit/private/logs/{bot}/*.log"))
        assert logs and all(words in log.read_text() for log in logs)
    for event in ("ladder-spit", "final-spit"):
        pitspit("replay", "verify", folder / event)
