"""Every starter, from `pitspit new` to a tournament in the sandbox. Each is built once, from nothing."""

import hashlib
from collections import defaultdict

import pytest

from referee.bots.builds.build import build
from referee.bots.builds.starters import STARTERS, missing_tools, starter_for
from referee.bots.packages.packing import pack
from referee.bots.runtime.sandbox import SandboxConfig, sandbox_problem
from referee.games.replay.file import read
from referee.games.replay.record import RunMode
from referee.games.settings.values import BuildOptions
from tests.commands import pitspit, pitspit_json
from tests.needs import need
from tests.starters.scripted import assert_follows_the_script, assert_reports_a_refusal, dead_proxy

pytestmark = pytest.mark.slow

ON_GRPC = [starter.language for starter in STARTERS if starter.protocols == ("grpc",)]
ON_STDIO = [starter.language for starter in STARTERS if starter.protocols == ("stdio",)]
SLOW_TO_INSTALL = {"csharp", "haskell", "r"}
BUILD_TIMEOUT_S = 1200
AS_A_HOST_BUILDS = "--set", "build.network=registries"


def case(*values, languages):
    """Return a test case, which is marked as long if one of its languages is slow to install."""
    marks = [pytest.mark.long] if SLOW_TO_INSTALL.intersection(languages) else []
    return pytest.param(*values, id="+".join(languages), marks=marks)


TABLES = [
    *(["python", other] for other in [*ON_GRPC[1:], *ON_STDIO]),
    ON_GRPC[1:],
    ["python", "c", "lua", "perl", "ruby"],
    ["python", "php", *sorted(SLOW_TO_INSTALL)],
]


class StarterBots:
    """Makes each language's bot when a test first asks for it."""

    def __init__(self, root):
        self.root = root
        self.entries = root / "the entries"
        self._receipts = {}

    def folder(self, language):
        """Return the folder that `pitspit new` made for this language."""
        missing = missing_tools(starter_for(language))
        need(not missing, " and ".join(missing))
        folder = self.root / f"my {language}"
        if not folder.exists():
            pitspit("new", language, folder)
        return folder

    def built(self, language):
        """Build the bot, and return the folder of the built copy."""
        package = self.root / f"{language}.zip"
        pack(self.folder(language), package)
        return build(package, SandboxConfig(sandbox=True), BuildOptions(network="registries")).folder

    def submit(self, language):
        """Submit the bot, only once, and return what `pitspit submit` printed."""
        if language not in self._receipts:
            done = pitspit(
                "submit",
                self.folder(language),
                "--to",
                self.entries,
                *AS_A_HOST_BUILDS,
                timeout=BUILD_TIMEOUT_S,
            )
            self._receipts[language] = done.stdout
        return self._receipts[language]

    def entry(self, language):
        """Submit the bot, and return its zip in the folder of entries."""
        self.submit(language)
        (entry,) = self.entries.glob(f"my?{language}.zip")
        return entry


@pytest.fixture(scope="module")
def starter_bots(tmp_path_factory):
    need(sandbox_problem() is None, f"a sandbox: {sandbox_problem()}")
    return StarterBots(tmp_path_factory.mktemp("starters") / "a folder with spaces")


@pytest.mark.parametrize("language", [case(name, languages=[name]) for name in ON_GRPC + ON_STDIO])
def test_a_new_bot_passes_the_check_of_submit(starter_bots, language):
    receipt = starter_bots.submit(language)
    assert hashlib.sha256(starter_bots.entry(language).read_bytes()).hexdigest() in receipt


@pytest.mark.parametrize("transport", ["unix", "tcp"])
@pytest.mark.parametrize("language", ON_GRPC[1:])
def test_it_replies_just_as_the_python_starter_does(starter_bots, language, transport):
    assert_follows_the_script(starter_bots.built(language), transport)


@pytest.mark.parametrize("language", ON_GRPC[1:])
def test_it_reports_a_refusal(starter_bots, language):
    assert_reports_a_refusal(starter_bots.built(language))


@pytest.mark.parametrize("languages", [case(table, languages=table) for table in TABLES])
def test_the_zips_play_a_tournament_as_one_strategy(starter_bots, languages, tmp_path):
    game = "spit" if len(languages) == 2 else "pits"
    setting = {"pits": "rules.rounds=3", "spit": "spit.thinking=ignored"}[game]
    flags = ["--deals", 2, "--seed", "+".join(languages), "--set", setting, "--out", tmp_path / "the results"]
    entries = [starter_bots.entry(language) for language in languages]
    with dead_proxy() as proxy:
        standings = pitspit_json("tournament", game, *entries, *flags, *AS_A_HOST_BUILDS, env=proxy)[
            "standings"
        ]

    assert len(standings) == len(languages)
    assert all(row["games"] > 0 and row["strikes"] == row["forfeits"] == 0 for row in standings), standings
    replays = [read(path) for path in tmp_path.rglob("*.replay")]
    assert {seat.mode for replay in replays for seat in replay.seats} == {RunMode.SANDBOXED}
    # A deal is played once for each rotation of the seats. With one strategy, those games are one game.
    games_by_deal = defaultdict(list)
    for replay in replays:
        games_by_deal[replay.key].append(tuple((entry.seat, entry.reply.move) for entry in replay.moves))
    assert {(len(games), len(set(games))) for games in games_by_deal.values()} == {(len(languages), 1)}
