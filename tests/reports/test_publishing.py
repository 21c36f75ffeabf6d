"""`publish`, `feedback`, and reading public/ alone."""

import re
import shutil
import zipfile

import pytest

import pitspit as api
from referee.common.errors import InputError
from referee.service.publishing import publish
from referee.tournament.formats.extension import schedule_extension
from referee.tournament.record.chain import LegBegun
from referee.tournament.record.leg_files import new_leg
from referee.tournament.record.plan import new_secret
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.verify.proof import verify_folder
from tests.bots.bot_files import write_files
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.tournament.made_up import AT

pytestmark = pytest.mark.slow

BOT = """
from pitspit import bots
from pitspit_sdk import run

class Talking(bots.Random):
    def spit(self, turn):
        print("PRINT OF {0}")
        self.note("NOTE OF {0}")
        return super().spit(turn)

run(Talking())
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Play the event that these tests share. Two bots write notes and prints, and one fails to build."""
    folder = tmp_path_factory.mktemp("shared")
    dud = 'run = "python bot.py"\nbuild = "python bot.py"'
    files = {"ana.py": BOT.format("ana"), "bo.py": BOT.format("bo"), "dud/bot.toml": dud}
    write_files(folder, files | {"dud/bot.py": 'raise SystemExit("PRINT OF dud")'})
    flags = (
        "--in-process",
        "--deals",
        2,
        "--seed",
        "x",
        "--set",
        "rules.max_layouts=1",
        "--set",
        "spit.thinking=ignored",
    )
    pitspit("tournament", "spit", "ana.py", "b/o=bo.py", "greedy", "dud", *flags, "--out", "cup", cwd=folder)
    return folder / "cup"


@pytest.fixture
def cup(played, tmp_path, monkeypatch):
    """Copy the shared event to cup/ in the current folder."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(played, tmp_path / "cup")


def inodes(folder):
    """Return the inode of each file, by its path. A file gets a new inode when it is written again."""
    return {str(path.relative_to(folder)): path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


def begin_a_leg(folder):
    """Add a leg to an event, but play none of its games."""
    with ResultsFolder(folder, writable=True) as results:
        record = results.record()
        plan = new_leg(schedule_extension(record, None, more=1), new_secret(None), record)
        results.append(record, LegBegun(commitment=plan.commitment, at=AT), plan)
        publish(results)


def test_a_site_grows_by_what_changed_and_verifies(cup, tmp_path):
    site = tmp_path / "site"
    assert "Wrote 12 of 12 games." in pitspit("publish", "cup", "--out", "site").stderr
    first = inodes(site)
    assert pitspit_json("publish", "cup", "--out", "site")["written"] == 0 and inodes(site) == first

    begin_a_leg(cup)
    assert "Leg 2 of cup is not over, and is left out." in pitspit("publish", "cup", "--out", "site").stderr
    assert inodes(site).keys() == first.keys()
    pitspit("resume", "cup")
    (site / "cup/games/000/000003.js").write_text("cut sho")
    assert "Wrote 7 of 7 games." in pitspit("publish", "cup", "--out", "site").stderr
    assert all(inodes(site)[name] == first[name] for name in first if "/000/" in name and "03.js" not in name)
    assert pitspit_json("replay", "verify", "site/cup")["games"] == 18
    assert not [
        path for path in site.rglob("*.*") if b" OF " in path.read_bytes() or b"/tmp/" in path.read_bytes()
    ]


def test_a_site_replaces_nothing_but_its_own_files(cup, tmp_path):
    write_files(tmp_path, {"home/index.html": "mine", "site/CNAME": "mine"})
    for out, cause in [
        (".", "cup is in the way"),
        ("home", "index.html is in the way"),
        ("cup/public/site", "record"),
        ("home/index.html", "not a folder"),
    ]:
        assert cause in pitspit("publish", "cup", "--out", out, status=2).stderr
    assert "same event" in pitspit("publish", "cup", "cup/public", "--out", "site", status=2).stderr
    pitspit("publish", "cup", "--out", "site")
    assert "holds results" in pitspit("publish", "site/cup", "--out", "site", status=2).stderr
    write_files(tmp_path, {"site/cup/bots/mine.html": "mine"})
    assert pitspit_json("publish", "cup", "--out", "site")["removed"] == 0
    cup.rename("Spring Cup")
    assert pitspit_json("publish", "Spring Cup", "--out", "site")["removed"] > 24
    assert sorted(path.name for path in (tmp_path / "site").iterdir()) == [
        ".nojekyll",
        "CNAME",
        "cup",
        "index.html",
        "pitspit-site.txt",
        "spring-cup",
    ]
    assert [path.name for path in tmp_path.glob("site/cup/**/*")] == ["bots", "mine.html"]


def test_an_event_in_its_first_leg_is_left_out(cup, tmp_path):
    killed = unpacked("long-killed", tmp_path)
    for command in ("publish", "feedback"):
        assert "is not over" in pitspit(command, killed, "--out", "out", status=2).stderr
    assert "It is left out." in pitspit("publish", killed, "cup", "--out", "site").stderr
    assert not (tmp_path / "out").exists() and not (tmp_path / "site/long-killed").exists()


@pytest.mark.parametrize(
    ("name", "version"), [("two-out", "v1-events"), ("long", "v1-events"), ("legs", "v2-events")]
)
def test_public_alone_gives_the_standings_of_the_whole_folder(name, version, tmp_path):
    folder = unpacked(name, tmp_path, version)
    whole = pitspit_json("standings", folder)
    alone = (folder / "public").rename(tmp_path / "copy")
    assert pitspit_json("standings", alone) == {**whole, "folder": str(alone)}
    assert next(api.read_results(alone).replays()).game == whole["game"]


def test_a_damaged_public_is_named(cup):
    shutil.rmtree(cup / "private")
    replays = cup / "public/replays/000"
    shutil.copy(replays / "000001.replay", replays / "000002.replay")
    assert (
        "000002.replay: it is not the replay that the manifest lists"
        in pitspit("standings", cup, status=2).stderr
    )
    (replays / "000002.replay").unlink()
    assert (
        "game 2 was played, but its replay is missing"
        in pitspit("publish", cup, "--out", "site", status=2).stderr
    )
    assert "needs the organiser's private/" in pitspit("feedback", cup, "--out", "packs", status=2).stderr


def test_a_game_of_the_usual_length_adds_under_60_kb(tmp_path):
    for game, bots in (("pits", ["greedy", "random"] * 2 + ["greedy"]), ("spit", ["greedy", "random"])):
        flags = "--in-process", "--deals", 1, "--seed", "x", "--set", "spit.thinking=ignored"
        pitspit("tournament", game, *bots, *flags, "--out", game, cwd=tmp_path)
    pitspit("publish", "pits", "spit", "--out", "site", cwd=tmp_path)
    replays = list(tmp_path.glob("site/*/replays/000/*"))
    sizes = [
        sum(path.stat().st_size for path in replay.parents[2].glob(f"*/000/{replay.stem}.*"))
        for replay in replays
    ]
    assert len(sizes) == 7 and 10_000 < min(sizes) <= max(sizes) < 60_000


def test_feedback_holds_the_entrant_s_own_words_and_nobody_else_s(cup, tmp_path):
    begin_a_leg(cup)
    write_files(cup, {"private/logs/ana/leg-2-table-0-rotation-0-deal-2.log": "PRINT OF a deal in play"})
    packs = {pack["bot"]: pack["file"] for pack in pitspit_json("feedback", "cup", "--out", "packs")["packs"]}
    assert packs == {
        "ana": "packs/ana.zip",
        "b/o": "packs/b_o.zip",
        "greedy": "packs/greedy.zip",
        "dud": "packs/dud.zip",
    }
    own_words = {
        "ana": {"PRINT OF ana", "NOTE OF ana"},
        "b/o": {"PRINT OF bo", "NOTE OF bo"},
        "dud": {"PRINT OF dud"},
    }
    for bot, path in packs.items():
        with zipfile.ZipFile(path) as pack:
            text = "".join(pack.read(name).decode() for name in pack.namelist())
        assert set(re.findall(r"(?:PRINT|NOTE) OF [a-z]+", text)) == own_words.get(bot, set())
        assert "class Talking" not in text


def test_feedback_replaces_only_feedback_and_stays_out_of_public(cup, tmp_path):
    write_files(tmp_path, {"entries/ana.zip": "an entry"})
    assert "would be lost" in pitspit("feedback", "cup", "--out", "entries", status=2).stderr
    assert "would publish" in pitspit("feedback", "cup", "--out", "cup/public/packs", status=2).stderr
    for _ in range(2):
        assert "Wrote 4 zips to packs." in pitspit("feedback", "cup", "--out", "packs").stdout
    pitspit("tournament", "spit", "greedy", "random", "--deals", 1, "--in-process", "--out", "other")
    assert "not feedback from this event" in pitspit("feedback", "other", "--out", "packs", status=2).stderr


def test_a_folder_that_grows_while_it_is_verified_is_not_called_false(cup):
    def extend_meanwhile(games):
        pitspit("extend", cup, "--deals", 1)
        return games

    with pytest.raises(InputError, match="while it was being read"):
        verify_folder(cup, None, None, track=extend_meanwhile)
