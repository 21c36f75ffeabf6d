"""`replay show`, `explain`, `export` and `view`, as their user runs them."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from pitspit_sdk.protocol.messages import Cause
from referee.games.rulings.records import Failure
from referee.reports.replays import export
from tests.commands import pitspit, pitspit_json
from tests.reports.replays.games import HOSTILE_NAMES, faulty_pits, faulty_spit, saved

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture
def spit_file(tmp_path):
    return saved(faulty_spit(), tmp_path)


def test_a_move_has_one_number_in_every_command(spit_file):
    race = json.loads(pitspit("replay", "export", spit_file).stdout)["games"][0]["races"][0]
    told = pitspit_json("replay", "explain", spit_file, "--move", race["loser"])
    assert told["race"] == race and told["outcome"] == "too_late" and told["sent"] in told["legal"]
    line = rf"^ +{race['loser']} .* is too late with {told['sent']['card']} "
    assert re.search(line, pitspit("replay", "show", spit_file, "--round", 1).stdout, re.MULTILINE)


def test_explain_sums_up_the_game(spit_file):
    told = pitspit("replay", "explain", spit_file).stdout
    assert "The game ended in layout 4 because seat 0 has no stock cards and no spit cards." in told
    assert re.search(r"Races lost to +thinking +reach +coin\nbot0 +0 +5 +0\nbot1 +1 +11 +0\n", told)
    assert told.index("Strike 1: RJ is not") < told.index("\nSlaps\n")
    assert [fault["move"] for fault in pitspit_json("replay", "explain", spit_file)["faults"]] == [14]


def test_a_seat_s_view_has_no_key(spit_file):
    key = faulty_spit().key.hex()
    assert key in pitspit("replay", "show", spit_file).stdout
    assert key not in pitspit("replay", "show", spit_file, "--seat", 0).stdout
    assert key not in pitspit("replay", "show", spit_file, "--seat", 0, "--json").stdout


@pytest.mark.parametrize("command", [["show"], ["explain"], ["explain", "--move", 54], ["export"]])
def test_names_and_failures_stay_text(tmp_path, command):
    file = saved(faulty_pits(HOSTILE_NAMES, Failure(Cause.CRASH, "fell\x1b[31m\nResult: forged")), tmp_path)
    told = pitspit("replay", command[0], file, *command[1:]).stdout
    assert told.replace("\n", "").isprintable()
    assert "forged" in told and "\nResult: forged" not in told


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["show", "--seat", 2], "Name a seat from 0 to 1."),
        (["show", "--round", 0], "Name a layout from 1 to 4."),
        (["explain", "--move", 251], "Name a move from 1 to 250."),
        (["rerun", "--seat", -1, "--bot", "greedy"], "Name a seat from 0 to 1."),
        (["rerun", "--seat", 0, "--bot", "greedy", "--set", "time.move_ms=5"], "from the replay"),
        (["view", "--out", "game.replay"], "is a replay, and would be lost"),
        (["export", "--out", "nowhere/games.json"], "does not exist"),
    ],
)
def test_bad_input_gets_one_message(spit_file, command, message):
    done = pitspit("replay", command[0], spit_file, *command[1:], status=2, cwd=spit_file.parent)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    "command", [["show"], ["explain"], ["export"], ["view"], ["rerun", "--seat", 0, "--bot", "greedy"]]
)
def test_a_replay_that_breaks_the_rules_is_sent_to_verify(tmp_path, command):
    file = saved(replace(faulty_spit(), scores=(0, 1)), tmp_path)
    done = pitspit("replay", command[0], file, *command[1:], status=2, cwd=tmp_path)
    assert f"pitspit replay verify {file}" in done.stderr and done.stdout == ""
    assert list(tmp_path.iterdir()) == [file]


def test_view_overwrites_only_a_file_that_was_named(spit_file, tmp_path):
    mine = tmp_path / "game.html"
    mine.write_text("mine")
    assert pitspit_json("replay", "view", spit_file, cwd=tmp_path) == {"page": "game-2.html"}
    assert mine.read_text() == "mine"
    pitspit("replay", "view", spit_file, "--out", mine)
    assert mine.read_text() == (tmp_path / "game-2.html").read_text()


def test_a_results_folder_is_exported_without_its_private_part(tmp_path):
    saved(faulty_spit(), tmp_path, "public/replays/1.replay")
    saved(faulty_pits(), tmp_path, "public/replays/0.replay")
    saved(faulty_pits(), tmp_path, "private/bots/kept-by-a-bot.replay")
    pitspit("replay", "export", tmp_path, "--out", tmp_path / "games.json")
    document = json.loads((tmp_path / "games.json").read_text())
    assert document["export_version"] == 1
    pits, spit = document["games"]
    assert (pits["file"], spit["file"]) == ("public/replays/0.replay", "public/replays/1.replay")
    assert pits["settings"]["rules.rounds"] == 3 and sum(map(len, pits["events"][0]["hands"])) == 54
    first = pits["moves"][0]
    assert (first["sent"], first["ruling"], first["cause"]) == ({"type": "pass"}, "strike", "illegal_move")
    assert pits["events"][first["event"]]["meld"] == first["made"]


def test_export_reads_one_game_at_a_time(spit_file):
    pieces = export.export([spit_file, spit_file.with_name("not-read-yet.replay")], spit_file.parent)
    next(pieces)
    assert json.loads(next(pieces))["game"] == "spit"


def test_every_exported_key_and_type_is_documented():
    def words(value):
        if isinstance(value, dict):
            yield from (*value, *([value["type"]] if "type" in value else []))
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from words(inner)

    page = (DOCS / "reference/export.md").read_text()
    games = [{**export.game_json(replay), "settings": {}} for replay in (faulty_pits(), faulty_spit())]
    assert {word for word in words(games) if f"`{word}`" not in page} == set()


@pytest.mark.slow
def test_the_dispute_in_the_docs_can_be_repeated(tmp_path):
    page = (DOCS / "guides/disputes.md").read_text()
    blocks = re.findall(r"```console\n\$ pitspit (.*)\n([^`]*)```", page)
    assert len(blocks) >= 3
    for command, shown in blocks:
        printed = " ".join(pitspit(*command.split(), cwd=tmp_path).stdout.split())
        for line in shown.splitlines():
            # Measured times differ from run to run.
            if line != "…" and not line.startswith("answered in"):
                assert " ".join(line.split()) in printed
