import codecs
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from referee.common.errors import InputError
from referee.common.text_input import parse_toml
from referee.games.settings.resolving import resolve
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.tournament_file import file_keys, read_tournament_file
from tests.commands import pitspit, pitspit_json

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs/reference/tournament.example.toml"
CLEAN = """game = "spit"
bots = ["greedy", "Mine=random", "Bots/A.py"]
seed = "Mixed Case"
no_clock = true

[rules]
ace_wraps = false
slap = "finisher"

[cluster]
address = "tls://scheduler:8786"
"""


def read(folder, content, overrides=None):
    """Write a tournament file with this content, and read it."""
    file = folder / "event.toml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_tournament_file(file, overrides)


def test_the_example_names_every_key_with_its_default(tmp_path):
    example = EXAMPLE.read_text()
    uncommented = re.sub(r"^# (\w+ = )", r"\1", example, flags=re.MULTILINE)
    named = [
        f"{name}.{inner}" if inner else name
        for name, value in parse_toml(uncommented.encode(), "example").items()
        for inner in (value if isinstance(value, dict) else [""])
    ]
    assert sorted(named) == sorted(file_keys())
    assert read(tmp_path, example) == read(tmp_path, 'game = "spit"\nbots = ["greedy", "random"]')
    assert read(tmp_path, uncommented.replace('game = "spit"', 'game = "pits"')).settings == resolve("pits")


def test_the_example_runs(tmp_path):
    done = pitspit("run", EXAMPLE, "--deals", 1, "--out", tmp_path / "out")
    assert "warning" not in done.stderr
    assert len(list(tmp_path.rglob("*.replay"))) == 2


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        re.sub(r"spit|greedy|random|finisher|tls://scheduler", lambda word: word[0].upper(), CLEAN),
        CLEAN.replace("true", "True").replace("false", "FALSE"),
        CLEAN.replace("true", '"TRUE"').replace("false", '"False"'),
        CLEAN.replace("game", "Game").replace("[rules]", "[RULES]"),
    ],
)
def test_how_the_file_was_saved_makes_no_difference(tmp_path, content):
    event = read(tmp_path, content)
    assert event == read(tmp_path, CLEAN)
    assert (event.bots, event.seed) == (("greedy", "Mine=random", "Bots/A.py"), "Mixed Case")
    assert (event.no_clock, event.settings.rules.ace_wraps) == (True, False)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("dealz = 4", 'no key "dealz". Did you mean deals?'),
        ("no-sandbox = true", "Did you mean no_sandbox?"),
        ("rounds = 2", "Did you mean rounds, under [rules]?"),
        ("[rules]\nrouns = 2", "Did you mean rounds?"),
        ("[rules]\ndeals = 2", "Did you mean deals, above the first table?"),
        ("[rules]\nthinking = 'ignored'", "Did you mean thinking, under [spit]?"),
        ("[limit]\nmemory_mb = 64", "Did you mean memory_mb, under [limits]?"),
        ("[cluster]\nadress = 'a'", "Did you mean address?"),
        ("[build]\nxyzzy = 1", "The keys there are build.timeout_s, build.memory_mb, build.disk_mb, "),
        ("[builds]\nmemory_mb = 64", "Did you mean memory_mb, under [build]?"),
        ("memory_mb = 64", "Did you mean memory_mb, under [limits]?"),
        ("cluster = 'tcp://a:1'", "cluster is a table. Write [cluster]"),
        ("[[rules]]\nrounds = 2", "rules is a table"),
        ("deals = 1\nDeals = 2", "deals is given twice"),
        ("deals = 0", "deals must be a whole number from 1"),
        ("deals = true", "deals must be a whole number"),
        ("jobs = 1.5", "jobs must be a whole number"),
        ("seed = 1.5", "seed must be text"),
        ('seed = ""', "omit it for a random secret"),
        ('bots = "greedy, random"', "bots must be a list"),
        ("bots = [1]", "bots must be a list"),
        ("[bots]\nmine = 'a.py'", "bots must be a list"),
        ('out = "a\\u0000"', "out must be a path"),
        ('out = "C:\\Users\\me"', "Write paths with /"),
        ("[time]\nmove_ms = 0", "time.move_ms must be a whole number"),
        ("[cluster]\naddress = 'http://a:1'", "is not the address of a cluster"),
    ],
)
def test_a_mistake_is_named_with_its_fix(tmp_path, lines, message):
    with pytest.raises(InputError, match=rf"event\.toml.*{re.escape(message)}"):
        read(tmp_path, f'game = "pits"\n{lines}\n')


def test_a_file_needs_a_game_and_only_run_needs_its_bots(tmp_path):
    with pytest.raises(InputError, match="The key game is missing"):
        read(tmp_path, "")
    with pytest.raises(InputError, match='game must be "pits" or "spit", not'):
        read(tmp_path, 'game = "spit."')
    assert read(tmp_path, 'game = "pits"', ["rules.rounds=3"]).settings.rules.rounds == 3
    assert "names no bots" in pitspit("run", tmp_path / "event.toml", status=2).stderr


def test_paths_are_relative_to_the_file(tmp_path):
    event = read(tmp_path, 'game = "pits"\nout = "o"\nsandbox.read_only = "tools"\ncluster.tls_key = "k"')
    assert (event.out, event.cluster.tls_key) == (tmp_path / "o", tmp_path / "k")
    assert event.settings.sandbox.read_only == (str(tmp_path / "tools"),)


def test_cluster_flags_override_the_file_one_by_one():
    in_file = ClusterAccess("tls://a:1", tls_key=Path("key"))
    assert ClusterAccess("tls://b:1").with_defaults(in_file) == replace(in_file, address="tls://b:1")
    assert ClusterAccess().with_defaults(in_file) == in_file
    assert ClusterAccess("none").with_defaults(in_file) == ClusterAccess()


@pytest.mark.slow
def test_a_file_and_its_flags_give_the_same_event_as_the_command(tmp_path):
    (folder := tmp_path / "event").mkdir()
    shutil.copy(ROOT / "sdk/pitspit_sdk/builtin/random_bot.py", folder / "mine.py")
    lines = (
        'game = "spit"\nbots = ["mine.py", "greedy"]\nseed = 7\ndeals = 9\nout = "out"\nspit.free_ms = 1\n'
    )
    read(folder, lines + 'spit.thinking = "ignored"')
    flags = "--deals", 1, "--set", "spit.free_ms=5"
    from_file = pitspit_json("run", "event/event.toml", *flags, cwd=tmp_path)
    same = "spit", "mine.py", "greedy", "--seed", 7, "--set", "spit.thinking=ignored", "--out", "typed"
    pitspit("tournament", *same, *flags, cwd=folder)
    assert from_file["games"] == 2
    assert (folder / "out/public/event.json").read_text() == (folder / "typed/public/event.json").read_text()
