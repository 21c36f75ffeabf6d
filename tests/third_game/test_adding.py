"""Adding a game takes a folder in the SDK, one in the referee, its messages and its viewer script."""

import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.commands import pitspit, pitspit_json
from tests.docs.pages import ROOT
from tests.service.bots import by_bot, script, source

HERE = Path(__file__).parent
# After each of these lines of the protocol comes the new game's case.
CASES = {
    r'import "pitspit/v1/spit.proto";': 'import "pitspit/v1/highs.proto";',
    r"GAME_SPIT = 2;": "GAME_HIGHS = 3;",
    r"SpitRules spit = \d+;": "HighsRules highs = 90;",
    r"SpitView spit = \d+;": "HighsView highs = 90;",
    r"Slap slap = \d+;": "Bid bid = 90;",
    r"SpitCall spit_call = \d+;": "Called called = 90; Opened opened = 91;",
}


def add_highs(root):
    for folder in ("proto", "referee", "scripts", "sdk"):
        shutil.copytree(ROOT / folder, root / folder)
    shutil.copytree(HERE / "sdk", root / "sdk/pitspit_sdk/games/highs")
    (root / "referee/games/highs").mkdir()
    shutil.copy(HERE / "guide.py", root / "referee/games/highs/__init__.py")
    (root / "referee/reports/pages/assets/viewer/highs.js").write_text("const GAME = { drawsHighs: true };")
    for name in ("referee.proto", "replay.proto"):
        text = (path := root / "proto/pitspit/v1" / name).read_text()
        for line, case in CASES.items():
            text = re.sub(line, rf"\g<0> {case}", text)
        path.write_text(text)
    shutil.copy(HERE / "highs.proto", root / "proto/pitspit/v1")
    subprocess.run([sys.executable, root / "scripts/generate.py"], check=True)


@pytest.mark.slow
def test_a_third_game_is_checked_played_proved_and_told(tmp_path):
    add_highs(root := tmp_path / "checkout")
    there = {"cwd": tmp_path, "env": {"PYTHONPATH": f"{root}:{root}/sdk"}}
    command, as_json = partial(pitspit, **there), partial(pitspit_json, **there)
    high = script(tmp_path, source("return turn.legal[-1]", games=["highs"]), "high.py")
    low = script(tmp_path, source(games=["highs"]), "low.py")

    assert "Highs" in command("check", high).stdout
    rows = by_bot(as_json("tournament", "highs", high, low, "--set", "rules.top=5", "--out", "cup"))
    assert [(rows[bot]["games"], rows[bot]["score"]) for bot in ("high", "low")] == [(8, 1), (8, 0)]
    assert as_json("replay", "verify", "cup")["games"] == 8
    replay = "cup/public/replays/000/000000.replay"
    assert "high bids 4." in command("replay", "show", replay).stdout
    assert as_json("replay", "explain", replay, "--move", 2)["sent"] == {"type": "bid", "number": 0}
    assert "drawsHighs" in (tmp_path / as_json("replay", "view", replay)["page"]).read_text()
