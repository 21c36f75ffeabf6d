"""The rules of Pits in C, and the bot that searches with them."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from pitspit_sdk import pits
from referee.common.bundled import bundled_path
from referee.games.catalog import GUIDES
from referee.games.vectors import vector_lines
from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit, pitspit_json
from tests.games.vector_cases import lines_for
from tests.needs import need

pytestmark = pytest.mark.slow

FOLDER = bundled_path("sample_bots/c-search")
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITISERS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
USUAL = pits.Rules()
HIGH = pits.Rules(lone_wilds="high")
OUTRANK = pits.Rules(suited_runs="outrank")
ALL_CHANGED = pits.Rules(rounds=3, next_dealer="left", suited_runs="outrank", lone_wilds="high")
each_house_rule = pytest.mark.parametrize(
    "rules", [USUAL, HIGH, OUTRANK, ALL_CHANGED], ids=["usual", "high", "outrank", "all-changed"]
)
# Each bug has the rules under which it shows, the right text, and the wrong text.
BUGS = {
    "an equal meld beats": (USUAL, "meld.strength <= list", "meld.strength < list"),
    "a two stands in a run": (USUAL, "== 1 ? PITS_JOKERS : PITS_WILDS", "== 1 ? PITS_WILDS : PITS_WILDS"),
    "a run goes past the ace": (USUAL, "if (top_rank > PITS_ACE) top_rank = PITS_ACE;", ""),
    "a trick goes on when its winner is out": (
        USUAL,
        "if (seat == round->top_seat)",
        "if (seat == round->top_seat && round->hands[seat])",
    ),
    "a set of ten is never led": (
        USUAL,
        "size == largest_set + 1 &&",
        "size == largest_set + 1 && size < 10 &&",
    ),
    "equal melds are in another order": (USUAL, "& first->cards) != 0", "& first->cards) == 0"),
    "twos alone are no better than twos with a joker": (HIGH, "is_set_of_twos ? PITS_ACE + 2", "0 ? 0"),
    "an ace beats a lone wild": (HIGH, "is_above_ace || ", ""),
    "a joker spoils a run's suit": (OUTRANK, "pits_is_one_suit(naturals))", "pits_is_one_suit(cards))"),
}


def compile_c(source, program, *flags):
    """Compile one C file, and return the program's path."""
    need(shutil.which("cc"), "a C compiler")
    subprocess.run(["cc", "-std=c99", *flags, "-o", program, source], check=True)
    return program


def check_vectors(program, lines):
    """Run a checker on some lines."""
    text = "".join(f"{line}\n" for line in lines)
    return subprocess.run([program], input=text, capture_output=True, text=True, timeout=120)


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    return compile_c(FOLDER / "check_vectors.c", tmp_path_factory.mktemp("c") / "checker", *SANITISERS)


@pytest.mark.parametrize("language", [["cc", "-std=c99"], ["c++", "-x", "c++"]], ids=["c99", "c++"])
@pytest.mark.parametrize("name", ["pits_rules.c", "bot.c", "check_vectors.c"])
def test_it_compiles_without_a_warning(name, language, tmp_path):
    need(shutil.which(language[0]), f"the compiler {language[0]}")
    subprocess.run([*language, *STRICT, "-O2", "-c", "-o", tmp_path / "out.o", FOLDER / name], check=True)


@each_house_rule
def test_the_rules_agree_with_the_vectors_under_the_sanitisers(checker, rules):
    lines = lines_for(rules, 2000)
    tricks = sum(json.loads(line)["state"]["phase"] == "play" for line in lines)
    done = check_vectors(checker, lines)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.startswith(f"All {tricks} vectors of tricks agree.") and tricks > 1500


@pytest.mark.long
@each_house_rule
def test_the_rules_agree_with_100_000_vectors(rules, tmp_path):
    program = compile_c(FOLDER / "check_vectors.c", tmp_path / "checker", "-O2")
    tricks = 0
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in vector_lines(GUIDES["pits"].make_vectors, rules, 1_000_000, "long"):
            print(line, file=process.stdin)
            tricks += '"state":{"phase":"play"' in line
            if tricks == 100_000:
                break
        output, _ = process.communicate()
    assert output.startswith("All 100000 vectors of tricks agree."), output


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_a_copy_is_caught_within_2000_vectors(bug, tmp_path):
    rules, right, wrong = BUGS[bug]
    folder = shutil.copytree(FOLDER, tmp_path / "copy")
    source = (folder / "pits_rules.c").read_text()
    assert source.count(right) == 1
    (folder / "pits_rules.c").write_text(source.replace(right, wrong))
    done = check_vectors(compile_c(folder / "check_vectors.c", tmp_path / "checker"), lines_for(rules, 2000))
    assert done.returncode == 1 and done.stdout.startswith("Line ")
    print(done.stdout.partition("\n")[0])


@pytest.mark.parametrize("lines", [[], ["hello"], ['{"game":"spit"}'], ['{"game":"pi']], ids=range(4))
def test_the_checker_does_not_pass_other_input(checker, lines):
    done = check_vectors(checker, lines)
    assert done.returncode == 2 and done.stderr and not done.stdout


def test_unseen_cards_are_dealt_evenly_and_impossible_deals_are_refused(tmp_path):
    source = Path(__file__).with_name("deal_unseen.c")
    program = compile_c(source, tmp_path / "deal", *SANITISERS, "-I", FOLDER)
    deals = [
        list(map(int, line.split())) for line in subprocess.check_output([program], text=True).splitlines()
    ]
    holders = Counter()
    for hands in deals:
        assert [hand.bit_count() for hand in hands] == [3, 2, 0, 4, 5]
        assert hands[0] == 7 and hands[1] & 8 and sum(hands) == 2**14 - 1
        holders.update((card, seat) for card in range(4, 14) for seat in range(5) if hands[seat] >> card & 1)
    for card in range(4, 14):
        for seat, share in ((1, 0.1), (3, 0.4), (4, 0.5)):
            assert holders[card, seat] / len(deals) == pytest.approx(share, abs=0.02)


@pytest.fixture
def bot(tmp_path):
    """Return a new copy of the bot."""
    need(shutil.which("cc"), "a C compiler")
    need_sandbox()
    assert "pitspit play pits " in pitspit("new", "c-search", tmp_path / "searcher").stdout
    return tmp_path / "searcher"


def test_the_bot_passes_the_check_under_house_rules(bot):
    flags = ["--set", "rules.lone_wilds=high", "--set", "rules.suited_runs=outrank"]
    assert "searcher passes the check." in pitspit("check", bot, *flags).stdout


@pytest.mark.long
def test_the_bot_beats_lookahead(bot, tmp_path):
    """Five equal bots average 6 points."""
    flags = ["--field", "lookahead", "--deals", 16, "--seed", "figure", "--jobs", 1]
    results = pitspit_json("gauntlet", "pits", bot, *flags, "--out", tmp_path / "out")
    (row,) = [row for row in results["standings"] if row["bot"] == "searcher"]
    print(row)
    assert row["low"] > 6 and row["strikes"] == 0
