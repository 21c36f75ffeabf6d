"""`verify` and the other commands on a ladder whose games are real."""

import json
import shutil

import pytest
import trio

import pitspit as api
from referee.bots.packages.gathering import GatheredBots
from referee.common.errors import InputError
from referee.common.files import sha256_of
from referee.service import ladders
from referee.service.preparing import prepare_bots
from referee.service.publishing import publish
from referee.service.request import RunOptions
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.verify.proof import verify_folder
from tests.commands import pitspit, pitspit_json
from tests.reports.test_publishing import begin_a_leg
from tests.tournament.made_up_ladder import version_of

QUICK = "--set", "rules.max_layouts=1", "--in-process", "--jobs", 1


def play_matches(results, *tables):
    """Play a match of two deals at each table. A table with a third number plays only that many rotations."""

    async def play():
        bots = GatheredBots(results.record().roster)
        async with prepare_bots(bots, results.config, RunOptions(jobs=1), print) as prepared:
            for first, second, *rotations in tables:
                match = ladders.begin_match(results, [first, second], 2)
                await prepared.play(match.batches()[: rotations[0] if rotations else None], match.store_game)
                if not match.games_left:
                    ladders.end_match(results, match, None)

    trio.run(play)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Return a ladder of three legs. The last is open, and so is its match 3.

    Leg 1 has games 0 to 5. Leg 2 has matches 0 (games 6 to 9) and 1, which is unfinished. Leg 3 has
    matches 2 (games 14 to 17), 3 and 4 (games 22 to 25).
    """
    folder = tmp_path_factory.mktemp("ladder") / "ladder"
    pitspit(
        "tournament", "spit", "a=greedy", "b=random", "c=lookahead", "--deals", 1, *QUICK, "--out", folder
    )
    ladders.make_ladder(folder)
    with ResultsFolder(folder, writable=True) as results, results.exclusive_run():
        ladders.begin_leg(results)
        play_matches(results, (0, 1), (1, 2, 1))
        ladders.end_leg(results)
        ladders.begin_leg(results)
        play_matches(results, (2, 0), (0, 1, 1), (1, 2))
        publish(results)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "ladder")


def problems(folder):
    return " ".join(found.problem for found in verify_folder(folder, None, None).problems)


def edit_matches(folder, leg, change):
    """Change the list of a leg's matches, given as dicts."""
    path = folder / "public" / layout.leg_file(leg, layout.MATCHES)
    matches = [json.loads(line) for line in path.read_text().splitlines()]
    change(matches)
    path.write_text("".join(json.dumps(match) + "\n" for match in matches))


def test_an_open_leg_verifies_and_says_which_keys_are_not_proved(folder):
    said = pitspit("replay", "verify", folder / "public").stdout
    assert "Verified 20 games" in said and "Not proved yet: the keys of 2 matches, from number 2 on" in said
    assert "left 1 match unfinished" in said
    assert verify_folder(folder, None, None).unproved_keys == [2, 4]
    standings = json.loads((folder / "public/standings.json").read_text())
    assert (standings["games"], standings["games_scheduled"]) == (20, 24)
    assert [(leg["games"], bool(leg["digest"])) for leg in standings["legs"]] == [
        (6, True),
        (6, True),
        (8, False),
    ]
    assert standings["games_uncounted"]["incomplete"] == 2


def test_the_standings_of_an_open_leg_may_be_some_matches_behind(folder):
    with ResultsFolder(folder, writable=True) as results:
        play_matches(results, (0, 2))
    findings = verify_folder(folder, None, None)
    assert not findings.problems and findings.games == 24


def test_resume_finishes_the_open_match_with_its_own_cards_and_ends_the_leg(folder):
    played = {path.name: path.read_bytes() for path in folder.glob("private/replays/*/*.replay")}
    assert len(played) == 2
    for command in (["extend", folder], ["playoff", folder, "--top", 2]):
        assert "pitspit resume" in pitspit(*command, status=2).stderr
    assert pitspit_json("resume", folder)["games"] == 24
    assert all((folder / "public/replays/000" / name).read_bytes() == played[name] for name in played)
    findings = verify_folder(folder, None, None)
    assert not findings.problems and not findings.unproved_keys and findings.unfinished_matches == 1


def test_rulings_work_on_an_open_leg_and_play_nothing(folder):
    assert pitspit_json("void", folder, 15, "--dry-run")["void"] == [14, 15]
    assert pitspit_json("void", folder, 15, "--reason", "A stall.")["games_uncounted"]["void"] == 2
    assert "has played no game 18" in pitspit("void", folder, 18, "--reason", "Too soon.", status=2).stderr
    disqualified = pitspit_json("disqualify", folder, "b", "--reason", "Copied.")
    assert {row["bot"]: row["games"] for row in disqualified["standings"]} == {"a": 4, "c": 4}
    assert not problems(folder)
    undone = pitspit_json("disqualify", folder, "b", "--undo", "--reason", "A mistake.")
    assert undone["games"] == 20 and undone["games_uncounted"]["disqualified"] == 0
    assert not problems(folder)


@pytest.mark.slow
def test_the_other_commands_take_a_ladder(folder, tmp_path):
    pitspit("publish", folder, "--out", tmp_path / "site")
    assert verify_folder(tmp_path / "site/ladder", None, None).games == 20 and not problems(
        tmp_path / "site/ladder"
    )
    assert 'class="ratings"' in (tmp_path / "site/index.html").read_text()
    pitspit("feedback", folder, "--out", tmp_path / "feedback")
    assert len(list(tmp_path.glob("feedback/*.zip"))) == 3
    shutil.copytree(folder / "public", tmp_path / "public")
    assert api.read_results(tmp_path / "public").standings == api.read_results(folder).standings
    assert "ladder_rank" in pitspit("standings", folder, "--csv").stdout
    assert len(pitspit_json("overall", folder)["standings"]) == 3
    pitspit("replay", "rerun", folder / "public" / layout.replay_name(14), "--seat", 0, "--bot", "lookahead")

    pitspit("resume", folder)
    extended = pitspit_json("extend", folder, "d=greedy")
    assert extended["games"] == 30 and extended["legs"][-1]["newcomers"] == ["d"]
    assert len(pitspit_json("playoff", folder, "--top", 2, "--max-deals", 2)["playoff"]["order"]) >= 2
    with ResultsFolder(folder, writable=True) as results:
        ladders.begin_leg(results)
        play_matches(results, (3, 0))
        publish(results)
    assert not problems(folder)


def test_a_leg_that_is_open_when_an_event_becomes_a_ladder_ends_with_the_games_that_it_has(tmp_path):
    folder = tmp_path / "old"
    pitspit("tournament", "spit", "a=greedy", "b=random", "--deals", 1, *QUICK, "--out", folder)
    begin_a_leg(folder)
    ladders.make_ladder(folder)
    standings = pitspit_json("standings", folder)
    assert standings["legs"][1]["unplayed"] == [
        {"first": 2, "last": 3, "reason": "the ladder went on in short matches"}
    ]
    assert [row["games"] for row in standings["standings"]] == [2, 2] and not problems(folder)

    # That must not be a way to drop games from a final.
    said = pitspit("replay", "verify", folder).stdout
    assert "This event is a ladder" in said and "dropped 2 planned games" in said
    commitment = "--commitment", standings["legs"][1]["commitment"]
    assert "were dropped" in pitspit("replay", "verify", folder, *commitment, status=1).stdout
    pitspit("replay", "verify", folder, *commitment, "--head", standings["head"])


def test_resume_restores_a_leg_s_files_and_names_a_lost_replay(folder):
    for name in (layout.EVENT, layout.plan_name(2), layout.leg_file(2, layout.MATCHES)):
        (folder / "public" / name).unlink()
    pitspit("resume", folder)
    assert not problems(folder)
    (folder / "public" / layout.replay_name(7)).unlink()
    assert "000007.replay is missing or changed" in pitspit("resume", folder, status=2).stderr


def test_a_database_from_earlier_in_the_open_leg_is_refused(folder):
    database = folder / "private" / layout.DATABASE
    earlier = database.read_bytes()
    with ResultsFolder(folder, writable=True) as results:
        play_matches(results, (0, 2))
    database.write_bytes(earlier)
    with ResultsFolder(folder, writable=True) as results, pytest.raises(InputError, match="newer copy"):
        publish(results)


def test_a_match_with_a_version_that_entered_only_after_its_leg_is_caught(folder):
    with ResultsFolder(folder, writable=True) as results:
        ladders.enter_versions(results, [version_of("late")], folder)
        publish(results)
    edit_matches(folder, 2, lambda matches: matches[0].update(versions=[0, 3]))
    assert "2 different bots" in problems(folder)


@pytest.mark.parametrize(
    ("leg", "change", "problem"),
    [
        (2, lambda matches: matches.pop(0), "match 0 was dropped"),
        (2, lambda matches: matches.pop(), "matches and games that the chain counts"),
        (2, lambda matches: matches[1].update(unfinished="it rained"), "does not agree with the manifest"),
        (3, lambda matches: matches.pop(), "but the games give"),
        (3, lambda matches: matches.append(matches[0]), "wrong numbers"),
        (3, lambda matches: matches[0].update(versions=[0, 2]), "another bot in some seat"),
        (3, lambda matches: matches[0].update(versions=[0, 0]), "2 different bots"),
        (3, lambda matches: matches[0].update(versions=[0, -1]), "2 different bots"),
        (3, lambda matches: matches[0].update(deals=10**12), "does not list each of its games"),
        (3, lambda matches: matches[0].update(replays=[None] * 4), "must give a reason"),
        (3, lambda matches: matches.append([]), "line 3 is not a match"),
    ],
    ids=range(11),
)
def test_a_changed_list_of_matches_is_caught(folder, leg, change, problem):
    edit_matches(folder, leg, change)
    assert problem in problems(folder)


def test_a_changed_secret_rating_or_replay_is_caught(folder):
    for name, old, new, problem in [
        (layout.plan_name(2), b'"secret": "', b'"secret": "00', "not the commitment"),
        (layout.STANDINGS, b'"ladder_rank": 1', b'"ladder_rank": 2', "ladder_rank"),
        (layout.STANDINGS, b'"rating_high": ', b'"rating_high": 1e3, "x": ', "rating_high"),
    ]:
        path = folder / "public" / name
        content = path.read_bytes()
        path.write_bytes(content.replace(old, new))
        assert problem in problems(folder)
        path.write_bytes(content)
    (folder / "public" / layout.replay_name(16)).unlink()
    assert "game 16 was dropped" in problems(folder)


def test_a_match_with_other_cards_than_its_secret_gives_is_caught_when_its_leg_ends(folder, monkeypatch):
    with ResultsFolder(folder, writable=True) as results:
        with monkeypatch.context() as patch:
            patch.setattr(ladders, "read_ladder_secret", lambda *_: bytes.fromhex(sha256_of(b"chosen")))
            play_matches(results, (0, 2))
        assert not problems(folder)
        ladders.end_leg(results)
        publish(results)
    assert "committed to another deal for game 26" in problems(folder)
