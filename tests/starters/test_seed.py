"""Every starter reads the whole seed, which does not fit a 32-bit integer."""

import json
import subprocess

import pytest

from pitspit_sdk import spit
from pitspit_sdk._wire.referee_pb2 import PlayResponse
from referee.bots.builds.build import build
from referee.bots.builds.starters import STARTERS, copy_starter, missing_tools, starter_for
from referee.bots.packages.manifest import parse_manifest
from referee.bots.packages.packing import pack
from referee.bots.runtime.sandbox import SandboxConfig
from tests.bots.bot_files import need_sandbox
from tests.needs import need
from tests.simulate import key_of
from tests.starters.conversation import transcript
from tests.starters.scripted import run_against

pytestmark = pytest.mark.slow

SEEDS = [0, 2**31, 2**53 - 1]
# For each language: a file, the text after which the seed is known, and code that prints the seed.
PRINTS = {
    "c": ("bot.c", "srand(seed % INT_MAX);", 'printf("seed %lld\\n", seed);'),
    "lua": ("bot.lua", "math.randomseed(seed)", 'print(string.format("seed %d", seed))'),
    "perl": ("bot.pl", "srand $seed;", 'print "seed $seed\\n";'),
    "php": ("bot.php", "mt_srand($seed % 2147483647);", 'echo "seed $seed\\n";'),
    "ruby": ("bot.rb", "srand(seed)", '; puts "seed #{seed}"'),
    "r": ("bot.R", "set.seed(seed %% .Machine$integer.max)", '; cat(sprintf("seed %.0f\\n", seed))'),
    "csharp": ("Bot.cs", "(seed % int.MaxValue));", 'Console.WriteLine($"seed {seed}");'),
    "haskell": ("Bot.hs", 'say ["ready" .= True]', '<* putStrLn ("seed " ++ show (seedOf message))'),
    "python": (
        "bot.py",
        "class Starter(Bot):",
        '\n    def on_game_start(self, start): print("seed", start.seed)',
    ),
    "javascript": ("main.js", "game = message.gameStart;", "console.log(`seed ${game.seed}`);"),
    "go": ("main.go", "game = kind.GameStart", '; println("seed", game.Seed)'),
    "rust": ("src/main.rs", "game = start;", 'println!("seed {}", game.seed);'),
    "cpp": (
        "main.cpp",
        "game = message.game_start();",
        'std::cout << "seed " << game.seed() << std::endl;',
    ),
    "java": (
        "src/main/java/bot/Main.java",
        "game = message.getGameStart();",
        'System.out.println("seed " + game.getSeed());',
    ),
}
SLOW_TO_INSTALL_OR_BUILD = {"cpp", "csharp", "go", "haskell", "java", "r", "rust"}


def case(language):
    """Return a test case, which is marked as long if the language is slow to install or build."""
    if language in SLOW_TO_INSTALL_OR_BUILD:
        return pytest.param(language, marks=pytest.mark.long)
    return language


def build_with_a_print(language, tmp_path):
    """Build a copy of a starter that prints each game's seed, and return the built folder."""
    need_sandbox()
    starter = starter_for(language)
    missing = missing_tools(starter)
    need(not missing, " and ".join(missing))
    folder = tmp_path / "bot"
    copy_starter(starter, folder)
    file_name, anchor, code = PRINTS[language]
    source = (folder / file_name).read_text()
    assert source.count(anchor) == 1
    (folder / file_name).write_text(source.replace(anchor, f"{anchor} {code}"))
    pack(folder, tmp_path / "bot.zip")
    return build(tmp_path / "bot.zip", SandboxConfig(sandbox=True)).folder


def start_games_on_json_lines(folder, command):
    """Run a JSON-lines bot, and send it one game_start for each of SEEDS."""
    starts = [{"type": "game_start", "game": "spit", "seed": seed, "rules": {}} for seed in SEEDS]
    lines = "".join(json.dumps(start) + "\n" for start in starts)
    return subprocess.run(command.argv, cwd=folder, input=lines, capture_output=True, text=True, timeout=120)


def start_games_on_grpc(folder):
    """Run a gRPC bot, and send it one game_start for each of SEEDS."""
    messages = transcript(1, spit.Rules(), key_of(1), lambda question: question.turn.legal[0])
    game_start = next(messages).game_start

    def play(requests, _context):
        next(requests)
        for game_id, seed in enumerate(SEEDS, start=1):
            game_start.seed = seed
            yield PlayResponse(game_id=game_id, game_start=game_start)
            next(requests)

    return run_against(play, folder, "unix")


@pytest.mark.parametrize("language", [case(each.language) for each in STARTERS if each.language != "other"])
def test_a_starter_reads_the_seed_exactly(language, tmp_path):
    folder = build_with_a_print(language, tmp_path)
    manifest = parse_manifest((folder / "bot.toml").read_bytes())
    done = start_games_on_json_lines(folder, manifest.run) if manifest.stdio else start_games_on_grpc(folder)
    assert done.returncode == 0, (done.stdout, done.stderr)
    printed = [line for line in done.stdout.splitlines() if line.startswith("seed ")]
    # The Java starter first plays against itself, to warm up.
    assert printed[-len(SEEDS) :] == [f"seed {seed}" for seed in SEEDS]
