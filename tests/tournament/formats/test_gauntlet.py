import json
import random
from collections import defaultdict

import pytest

from referee.games.replay.file import read
from referee.tournament.standings.statistics.intervals import paired_gap
from tests.bots.bot_files import write_files, write_zip
from tests.commands import pitspit, pitspit_json

pytestmark = pytest.mark.slow

SHORT = "--set", "rules.rounds=2", "--set", "rules.max_layouts=3", "--set", "spit.thinking=ignored"
QUICK = *SHORT, "--seed", "a seed that nobody could guess", "--in-process"
SLOPPY = """
from pitspit.bots import Greedy
from pitspit_sdk import run

class Sloppy(Greedy):
    def pits(self, turn):
        return self.random.choice(turn.legal) if self.slips() else super().pits(turn)

    def spit(self, turn):
        return self.random.choice(turn.legal) if self.slips() else super().spit(turn)

    def slips(self):
        return self.random.random() < float(self.params.get("slip", 0))

run(Sloppy())
"""


@pytest.mark.parametrize(("game", "seats", "lineups"), [("pits", 5, 1), ("spit", 2, 2)])
def test_candidates_play_the_same_deals_and_seats_and_never_meet(tmp_path, game, seats, lineups):
    write_files(tmp_path, {"mybot.py": SLOPPY})
    flags = (
        "--param",
        "mybot.slip=1, 0",
        "--param",
        "mybot.x=y",
        "--field",
        "random",
        "--field",
        "rival=greedy",
    )
    found = pitspit_json(
        "gauntlet", game, "mybot.py", "greedy", *flags, "--deals", 12, *QUICK, "--out", "g", cwd=tmp_path
    )
    rows = found["standings"]
    assert [(row["bot"], row["rank"]) for row in rows] == [
        ("greedy", 1),
        ("mybot[slip=0]", 1),
        ("mybot[slip=1]", 3),
    ]
    assert {row["games"] for row in rows} == {12 * seats * lineups}
    assert found["params"]["mybot[slip=1]"] == {"slip": "1", "x": "y"}
    same, worse = (found["trial"]["gaps"][row["bot"]] for row in rows[1:])
    assert same["low"] < same["difference"] == 0 < same["high"] and worse["high"] < 0
    assert (rows[2]["best_rank"], rows[0]["worst_rank"]) == (3, 2)
    assert "The best of 3 candidates may look better than it is" in found["warnings"][-1]

    tables = defaultdict(set)
    for replay in map(read, (tmp_path / "g").rglob("*.replay")):
        names = [seat.name for seat in replay.seats]
        (candidate,) = {row["bot"] for row in rows}.intersection(names)
        tables[candidate].add((replay.key, *("" if name == candidate else name for name in names)))
    assert [*tables.values()] == [tables["greedy"]] * 3 and len(tables["greedy"]) == rows[0]["games"]
    assert pitspit_json("replay", "verify", tmp_path / "g")["games"] == found["games"]
    assert "Behind the best" in pitspit("standings", tmp_path / "g").stdout


def test_a_folder_of_entries_is_a_field_and_goes_on_without_its_duds(tmp_path):
    for name in "abcde":
        write_zip(tmp_path / f"entries/{name}.zip", {"bot.py": SLOPPY})
    (tmp_path / "entries/dud.zip").write_text("no zip")
    flags = "--deals", 1, *QUICK, "--no-sandbox"
    found = pitspit_json("gauntlet", "pits", "random", "--field", "entries", *flags, cwd=tmp_path)
    assert found["trial"]["field"] == list("abcde") and [out["bot"] for out in found["left_out"]] == ["dud"]
    assert [(row["bot"], row["games"]) for row in found["standings"]] == [("random", 10)]
    assert not any("may look better" in warning for warning in found["warnings"])
    error = pitspit(
        "gauntlet", "pits", "random", "--field", "entries/dud.zip", *flags, cwd=tmp_path, status=2
    )
    assert "dud cannot play" in error.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--param", "random.a=1,2"], "only a candidate can have a list"),
        (["--param", "greedy.a=1,,2"], "empty value"),
        ([f"--param=greedy.{key}=1,2,3,4,5,6" for key in "abc"], "216 bots are over the limit of 128"),
        (["--deals", 2_000_000], "over the limit of 2,000,000"),
        (["human"], "cannot use human"),
    ],
)
def test_bad_input_leaves_nothing(tmp_path, flags, message):
    assert (
        message
        in pitspit("gauntlet", "spit", "greedy", "--field", "random", *flags, cwd=tmp_path, status=2).stderr
    )
    assert not any(tmp_path.iterdir())


def test_a_changed_gap_does_not_verify(tmp_path):
    pitspit(
        "gauntlet",
        "spit",
        "greedy",
        "lookahead",
        "--field",
        "random",
        "--deals",
        1,
        *QUICK,
        "--out",
        tmp_path,
    )
    published = json.loads((path := tmp_path / "public/standings.json").read_text())
    next(iter(published["trial"]["gaps"].values()))["high"] -= 0.1
    path.write_text(json.dumps(published))
    assert "trial.gaps" in pitspit("replay", "verify", tmp_path, status=1).stdout


@pytest.mark.parametrize("deals", [8, 20, 100])
def test_a_paired_interval_holds_the_true_gap_and_leaves_out_the_luck_of_the_deal(deals):
    chance, gaps = random.Random(deals), []
    for _ in range(1000):
        luck = [chance.uniform(4, 14) for _ in range(deals)]
        first, second = (
            {n: own + edge + chance.uniform(-2, 2) for n, own in enumerate(luck)} for edge in (1, 0)
        )
        gaps.append(paired_gap(first, second, 20, 5))
    assert sum(gap.low <= 1 <= gap.high for gap in gaps) >= 940
    assert max(gap.high - gap.low for gap in gaps) < 2 * 1.96 * (2 * 2.9**2 / deals) ** 0.5 * 1.25
