"""The ladder of a real `host`: what is secret, what survives a stop, and what the pages say."""

import json
import signal

import pytest

from referee.service import ladders
from referee.tournament.record.schedule import fixture
from referee.tournament.storage.folder import ResultsFolder
from tests.commands import pitspit, pitspit_json
from tests.hosting.hosted import hosting, until

pytestmark = pytest.mark.slow

# Once its gate for a seat exists, this bot waits in that seat. While the file "crash" exists, it exits.
BOT = """
import os, time
from pitspit import bots
from pitspit_sdk import run

class Gated(bots.Greedy):
    def on_game_start(self, start):
        print("PRINT IN SEAT", start.seat)
        if os.path.exists({gates!r} + "/crash"):
            os._exit(3)
        while os.path.exists({gates!r} + f"/seat{{start.seat}}"):
            time.sleep(0.05)

run(Gated())
"""


def enter_before_the_ladder(hosted, *gates):
    """Let ana pass her check while she has no rival, and then close these gates."""
    hosted.invite("ana", "bo")
    source = BOT.format(gates=str(hosted.gate("")))
    assert hosted.checked("ana", hosted.upload("ana", source).json["id"])["status"] == "passed"
    for gate in gates:
        hosted.gate(gate).touch()


def stop_between_rotations(hosted):
    """Let the first match play one rotation, and keep it waiting in the second. Return its plan."""
    enter_before_the_ladder(hosted, "seat0", "seat1")
    hosted.enter("bo")
    folder = hosted.dir / "ladder-spit"
    until(lambda: list(folder.glob("private/logs/ana/*.log")))
    with ResultsFolder(folder) as results:
        (match,) = ladders.open_matches(results)
    hosted.gate(f"seat{fixture(match.plan, 0).seats.index('ana')}").unlink()
    until(lambda: list(folder.glob("private/logs/ana/*rotation-1*.log")))
    return match.plan


def open_the_gates(hosted):
    for gate in hosted.gate("").iterdir():
        gate.unlink()


def matches_of(hosted):
    lists = sorted(hosted.dir.glob("ladder-spit/public/legs/*/matches.jsonl"))
    return [json.loads(line) for path in lists for line in path.read_text().splitlines()]


def test_no_key_or_log_is_reachable_while_a_rotation_of_its_deal_is_still_to_be_played(tmp_path):
    log = "/me/logs/ladder-spit/leg-2-table-0-rotation-0-deal-0"
    pages = ["/", "/me", "/api/me", "/api/standings", "/me/logs/ladder-spit", "/ladder-spit/?bot=ana"]
    secret_pages = [log, "/ladder-spit/games/0", "/ladder-spit/games/0.replay"]
    with hosting(tmp_path, bots="[]") as hosted:
        plan = stop_between_rotations(hosted)
        folder = hosted.dir / "ladder-spit"
        assert (folder / "private/replays/000/000000.replay").exists()
        assert [hosted.ask(path, "ana").status for path in secret_pages] == [404] * 3
        pitspit("publish", folder, "--out", tmp_path / "site")
        pitspit("feedback", folder, "--out", tmp_path / "feedback")
        files = [*folder.glob("public/**/*"), *tmp_path.glob("site/**/*"), *tmp_path.glob("feedback/*")]
        reachable = [path.read_bytes() for path in files if path.is_file()]
        reachable += [hosted.ask(path, "ana").text.encode() for path in pages]
        key = fixture(plan, 0).key
        for secret in (key, key.hex().encode(), plan.secret.hex().encode(), b"PRINT IN SEAT", b"-rotation-0"):
            assert not any(secret in content for content in reachable)
        assert not any(path.suffix == ".replay" for path in files)
        assert (
            hosted.ask("/me/appeals", "ana", {"event": "ladder-spit", "game": 0, "text": "No."}).status == 403
        )

        open_the_gates(hosted)
        until(lambda: hosted.ladder()["games"])
        assert [hosted.ask(path, "ana").status for path in secret_pages] == [200] * 3
        assert "upload 1 by ana" in hosted.ask("/ladder-spit/games/0").text


def test_after_a_kill_the_match_goes_on_with_the_same_cards(tmp_path):
    with hosting(tmp_path, bots="[]") as hosted:
        stop_between_rotations(hosted)
        hosted.stop(signal.SIGKILL)
        first_game = (hosted.dir / "ladder-spit/private/replays/000/000000.replay").read_bytes()
        pitspit("replay", "verify", hosted.dir / "ladder-spit")
        open_the_gates(hosted)
        hosted.start()
        ladder = hosted.idle_ladder()
    assert len(ladder["legs"]) == 2 and not any(match["unfinished"] for match in matches_of(hosted))
    assert (hosted.dir / "ladder-spit/public/replays/000/000000.replay").read_bytes() == first_game
    assert pitspit_json("replay", "verify", hosted.dir / "ladder-spit")["games"] == 4


def test_a_stop_ends_the_leg_and_the_unfinished_table_plays_new_cards(tmp_path):
    with hosting(tmp_path, bots="[]") as hosted:
        stop_between_rotations(hosted)
        hosted.stop()
        verified = pitspit_json("replay", "verify", hosted.dir / "ladder-spit")
        assert (verified["games"], verified["unfinished_matches"], verified["unproved_keys"]) == (1, 1, [])
        open_the_gates(hosted)
        hosted.start()
        ladder = hosted.idle_ladder()
    assert [match["unfinished"] for match in matches_of(hosted)] == ["the ladder was stopped", None, None]
    assert ladder["games_uncounted"]["incomplete"] == 1


def test_a_bot_that_keeps_crashing_is_suspended_and_the_organiser_lets_it_play_again(tmp_path):
    with hosting(tmp_path, bots="[]", ladder_games=8) as hosted:
        enter_before_the_ladder(hosted, "crash")
        hosted.enter("bo")

        def suspension():
            return hosted.ask("/api/uploads/1", "ana").json["ladder"].get("spit", {}).get("suspended")

        assert "forfeited 3 games in a row" in until(suspension)
        for path, who in (("/me", "ana"), ("/uploads/1", "ana"), ("/organiser", "organiser")):
            assert "forfeited 3 games in a row" in hosted.ask(path, who).text
        assert "forfeited 3" not in hosted.ask("/me", "bo").text + hosted.ask("/").text

        open_the_gates(hosted)
        for path in ("ladder-spit/suspensions/9", "final-spit/suspensions/0"):
            assert hosted.ask(f"/organiser/{path}", "organiser", {}).status == 404
        assert hosted.ask("/organiser/ladder-spit/suspensions/0", "organiser", {}).status == 303
        until(lambda: hosted.ask("/api/uploads/1", "ana").json["ladder"]["spit"]["games"] >= 8)
        assert suspension() is None


def test_a_replaced_upload_keeps_its_rating_and_an_entrant_who_has_not_played_can_be_disqualified(tmp_path):
    with hosting(tmp_path) as hosted:
        hosted.invite("ana", "bo")
        first = hosted.enter("ana", "Random")
        hosted.idle_ladder()
        second = hosted.enter("ana")
        until(
            lambda: (
                hosted.ask(f"/api/uploads/{second['id']}", "ana").json["ladder"].get("spit", {}).get("games")
            )
        )
        old = hosted.ask(f"/api/uploads/{first['id']}", "ana").json["ladder"]["spit"]
        assert (
            old.keys() == {"rating", "rating_low", "rating_high", "games", "suspended"} and old["games"] == 4
        )
        assert "after 4 games" in hosted.ask(f"/uploads/{first['id']}", "ana").text
        assert hosted.ask("/me", "ana").text.count("<circle") == 2

        hosted.enter("bo")
        pitspit("disqualify", hosted.dir / "ladder-spit", "bo", "--reason", "It was copied.")
        until(lambda: hosted.ladder()["disqualified"])
        assert "bo" not in hosted.ranked()
