"""docs/reference/record.md is enough to verify real folders, and lists the keys that they hold."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest

from referee.bots.packages.entry import Entry, EntryKind
from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit
from tests.docs.pages import ROOT, text_of
from tests.docs.verifier import read_chain, seating, verify
from tests.golden.test_version_1_events import unpacked

pytestmark = pytest.mark.slow

RECORD = ROOT / "docs/reference/record.md"
SHORT_PITS = ("--set", "rules.rounds=1", "--no-clock", "--in-process")
SHORT_SPIT = ("--set", "rules.max_layouts=1", "--set", "spit.thinking=ignored", "--in-process")
REPEATABLE = ("--seed", "record", "--jobs", 1)
REASON = ("--reason", "A test.")

# Each step has a name, a command, and the command's arguments after the folder.
STEPS = [
    ("late entry", "extend", "d=greedy", *REPEATABLE),
    ("two late entries", "extend", "e=random", "f=random", *REPEATABLE),
    ("void", "void", 25, *REASON, *REPEATABLE),
    ("playoff", "playoff", "--top", 2, "--max-deals", 13, *REPEATABLE),
    ("void in the playoff", "void", 85, *REASON, *REPEATABLE),
    ("new version", "extend", "c=greedy", "--deals", 1, *REPEATABLE),
    ("first disqualification", "disqualify", "b", *REASON),
    ("second disqualification", "disqualify", "c", *REASON),
    ("third disqualification", "disqualify", "d", *REASON),
    ("late entry for a disqualified bot", "extend", "g=random", "--deals", 1, *REPEATABLE),
    ("first undoing", "disqualify", "c", "--undo", *REASON, *REPEATABLE),
    ("second undoing", "disqualify", "b", "--undo", *REASON, *REPEATABLE),
    ("third undoing", "disqualify", "d", "--undo", *REASON, *REPEATABLE),
]


@pytest.fixture(scope="module")
def event(tmp_path_factory):
    """Plays one event of Pits, and returns a copy of its public/ after each step."""
    parent = tmp_path_factory.mktemp("record")
    folder = parent / "event"
    bots = ("a=lookahead", "b=greedy", "c=random")
    pitspit("tournament", "pits", *bots, "--deals", 2, *SHORT_PITS, *REPEATABLE, "--out", folder)
    copies = {"start": shutil.copytree(folder / "public", parent / "start")}
    for name, command, *arguments in STEPS:
        pitspit(command, folder, *arguments)
        copies[name] = shutil.copytree(folder / "public", parent / name)
    return copies


@pytest.fixture(scope="module")
def gauntlet(tmp_path_factory):
    """Play a short gauntlet of Spit, and return its public/ folder."""
    folder = tmp_path_factory.mktemp("record") / "gauntlet"
    bots = ("a=greedy", "b=random", "--field", "greedy", "--field", "random", "--param", "a.depth=2")
    pitspit("gauntlet", "spit", *bots, "--deals", 3, *SHORT_SPIT, *REPEATABLE, "--out", folder)
    return folder / "public"


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    """Compare two copies of one bot, and return the public/ folder.

    They split every deal, so the comparison ends with a verdict after several batches.
    """
    folder = tmp_path_factory.mktemp("record") / "comparison"
    terms = ("--margin", 0.2, "--max-deals", 60)
    pitspit("compare", "spit", "a=greedy", "b=greedy", *terms, *SHORT_SPIT, *REPEATABLE, "--out", folder)
    return folder / "public"


def reasons_in(record):
    """Returns each list of reasons that some game has, without repeats within the list."""
    return {tuple(dict.fromkeys(record.reasons(game))) for game in record.played()}


def section(page, heading):
    """Return the text between a heading and the next one."""
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", text_of(page), re.DOTALL | re.MULTILINE)[1]


def rows_in(page, heading):
    """Returns the table rows under a heading that begin with a key, by that key."""
    return dict(re.findall(r"^\| `([\w.]+)` \|(.*)", section(page, heading), re.MULTILINE))


def words_in_code(text):
    """Return the single words that are written as `code` in a text."""
    return set(re.findall(r"`(\w+)`", text))


def read_json(path):
    """Return the JSON document in a file."""
    return json.loads(path.read_bytes())


def test_the_verifier_loads_nothing_of_the_referee():
    script = "import sys, tests.docs.verifier; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert "tests.docs.verifier" in loaded.split()
    assert "referee" not in loaded.split()


@pytest.mark.parametrize(
    ("version", "path", "games"),
    [
        ("v1-events", "balanced", 90),
        ("v1-events", "long", 312),
        ("v1-events", "one-out", 60),
        ("v1-events", "two-out", 60),
        ("v1-events", "spring/pits", 20),
        ("v1-events", "spring/spit", 24),
        ("v2-events", "legs", 315),
        ("v2-events", "trial", 6),
    ],
)
def test_a_stored_event_follows_the_docs(version, path, games, tmp_path):
    unpacked(path.split("/")[0], tmp_path, version)
    assert len(verify(tmp_path / path / "public").played()) == games


def test_the_oldest_stored_event_follows_the_docs():
    assert len(verify(ROOT / "tests/golden/v1/finished/public").played()) == 12


def test_a_disqualification_of_the_first_release_follows_the_docs_after_an_undoing(tmp_path):
    folder = unpacked("two-out", tmp_path)
    assert verify(folder / "public").spared == {"b", "c"}
    pitspit("disqualify", folder, "b", "--undo", *REASON)
    assert verify(folder / "public").spared == {"c"}
    pitspit("disqualify", folder, "b", *REASON)
    assert reasons_in(verify(folder / "public")) == {(), ("disqualified",)}


def test_a_deal_that_a_disqualification_cut_short_follows_the_docs(tmp_path):
    need_sandbox()
    folder = shutil.copytree(ROOT / "tests/golden/v1/unfinished", tmp_path / "unfinished")
    pitspit("disqualify", folder, "random", *REASON)
    pitspit("resume", folder)
    assert reasons_in(verify(folder / "public")) == {("disqualified", "incomplete")}
    pitspit("disqualify", folder, "random", "--undo", *REASON, "--jobs", 1)
    assert reasons_in(verify(folder / "public")) == {(), ("incomplete",)}


@pytest.mark.parametrize(
    ("step", "roster"),
    [
        ("start", "a b c greedy greedy#2"),
        ("late entry", "a b c greedy d"),
        ("two late entries", "a b c e d f"),
        ("new version", "a b c e d f"),
        ("third disqualification", "a b c e d f"),
        ("late entry for a disqualified bot", "a g greedy#3 e greedy#4 f"),
        ("first undoing", "a g c e greedy#4 f"),
        ("second undoing", "a g c e b f"),
        ("third undoing", "a g c e b f d"),
    ],
)
def test_bots_take_the_positions_that_the_docs_give(event, step, roster):
    record = verify(event[step])
    assert record.names() == roster.split()
    assert [entry["name"] for entry in record.legs[-1].plan["entries"]] == roster.split()


def test_the_first_of_several_reasons_is_the_one_in_the_standings(event):
    found = set()
    for public in event.values():
        found |= reasons_in(verify(public))
    assert found >= {
        ("void", "disqualified", "replaced"),
        ("void", "playoff"),
        ("disqualified", "replaced"),
        ("replaced", "disqualified"),
        ("disqualified", "playoff"),
    }


def test_a_fresh_deal_has_the_void_ones_number_and_seating_but_other_cards(event):
    record = verify(event["void"])
    void = record.played()[25]
    fresh = record.legs[-1].games[0]
    assert (fresh.deal, fresh.names) == (void.deal, void.names)
    assert (void.deal, fresh.table, fresh.game_id) == (1, 0, 1)
    assert fresh.key != void.key


def test_a_playoff_has_its_own_size_of_batch(event):
    last = verify(event["playoff"]).played()[-1]
    assert (last.deal, last.game_id) == (12, 1)


def test_a_gauntlets_candidates_get_the_same_cards(gauntlet):
    games = verify(gauntlet).played()
    assert len(games) == 24
    assert len({game.key for game in games}) == 6


def test_a_comparison_has_short_first_batches_and_unplayed_games(comparison):
    (leg,) = verify(comparison).legs
    assert leg.unplayed
    assert [game.deal for game in leg.played() if game.game_id == 1][:4] == [0, 0, 10, 10]


def test_the_examples_of_seating_are_right():
    rows = re.findall(r"^\| (\d) \| (\d) \| (.*) \|", section(RECORD, "Seating"), re.MULTILINE)
    assert len(rows) == 5
    for deal, rotation, seats in rows:
        assert seating("abcde", int(deal), int(rotation)) == seats.split()


def test_the_keys_of_event_json_are_the_documented_ones(event, gauntlet):
    documented = rows_in(RECORD, "event.json").keys()
    version_1 = read_json(event["start"] / "event.json")
    version_2 = read_json(gauntlet / "event.json")
    assert (version_1["format_version"], version_1.keys()) == (1, documented - {"trial"})
    assert (version_2["format_version"], version_2.keys()) == (2, documented)


def test_the_keys_of_leg_json_are_the_documented_ones(event):
    plans = [read_json(path) for path in event["playoff"].glob("legs/*/leg.json")]
    assert {frozenset(plan) for plan in plans} == {frozenset(rows_in(RECORD, "leg.json"))}
    (terms,) = [plan["playoff"] for plan in plans if plan["playoff"] is not None]
    assert terms.keys() == rows_in(RECORD, "A playoff").keys()


def test_the_keys_of_an_entry_are_the_documented_ones(gauntlet):
    documented = rows_in(RECORD, "An entry")
    with_params, without_params = read_json(gauntlet / "event.json")["entries"][:2]
    always = {key for key, text in documented.items() if not text.startswith(" Only if")}
    assert without_params.keys() == always
    assert with_params.keys() == always | {"params"}
    assert documented.keys() == {field.name for field in fields(Entry)}
    assert words_in_code(documented["kind"]) == set(EntryKind)


def test_the_keys_of_a_trial_are_the_documented_ones(gauntlet, comparison):
    documented = rows_in(RECORD, "A trial")
    of_gauntlet = read_json(gauntlet / "event.json")["trial"]
    of_comparison = read_json(comparison / "event.json")["trial"]
    assert of_gauntlet.keys() == of_comparison.keys() == documented.keys()
    assert (of_gauntlet["first_batches"], of_gauntlet["comparison"]) == ([], None)
    assert of_comparison["comparison"].keys() == words_in_code(documented["comparison"])


def test_the_settings_in_event_json_are_the_documented_ones(event, gauntlet):
    for game, public in (("Pits", event["start"]), ("Spit", gauntlet)):
        headings = (game, "Time", "Bots' processes", "Schedule")
        keys = [key for heading in headings for key in rows_in(ROOT / "docs/reference/settings.md", heading)]
        documented = {key for key in keys if not key.startswith(("build.", "sandbox."))}
        assert read_json(public / "event.json")["settings"].keys() == documented


def test_the_keys_of_the_chains_lines_are_the_documented_ones(event):
    rows = rows_in(ROOT / "docs/reference/replays.md", "The chain")
    lines = read_chain(event["third undoing"])
    assert {line["kind"] for line in lines} == {"leg", "end", "void", "disqualification", "undoing"}
    for line in lines:
        assert line.keys() == {"kind", "at", "previous"} | words_in_code(rows[line["kind"]])
