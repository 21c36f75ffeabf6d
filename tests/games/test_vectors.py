"""`pitspit rules GAME --vectors N`."""

import json
import subprocess

import pytest

from pitspit_sdk import pits, spit
from tests.commands import COMMAND, pitspit
from tests.docs.pages import ROOT, text_of
from tests.games.vector_cases import lines_for, shares
from tests.games.vector_checkers import PITS_ORDER, check

COUNT = 2000
USUAL = [pits.Rules(), spit.Rules()]
CHANGED = [
    pits.Rules(rounds=3, next_dealer="left", suited_runs="outrank", lone_wilds="high"),
    pits.Rules(rounds=1),
    spit.Rules(ace_wraps=False, win="short_layout", slap="finisher", thinking="ignored"),
    spit.Rules(max_layouts=1, free_ms=0, reach_min_ms=0, reach_max_ms=0),
]


def vectors_for(rules):
    """Return some vectors: many for the usual rules, and fewer for others."""
    return map(json.loads, lines_for(rules, COUNT if rules in USUAL else 400))


@pytest.mark.parametrize("rules", USUAL + CHANGED, ids=range(6))
def test_each_line_can_be_checked_alone(rules):
    for vector in vectors_for(rules):
        assert type(rules)(**vector["rules"]) == rules
        check(vector)


@pytest.mark.parametrize("rules", USUAL, ids=["pits", "spit"])
def test_each_rare_case_is_common(rules):
    assert {case: share for case, share in shares(rules, COUNT).items() if share < 0.003} == {}


def test_every_shape_is_led_and_every_shape_that_can_be_beaten_is_on_top():
    runs = {(1, ranks) for ranks in range(3, 12)} | {(2, 3), (2, 4), (2, 5), (3, 3)}
    in_legal = set()
    on_top = set()
    for vector in vectors_for(pits.Rules()):
        in_legal |= {(move["cards_per_rank"], move["ranks"]) for move in vector["legal"] if "ranks" in move}
        top = vector["state"]["top"]
        if top:
            on_top.add((top["cards_per_rank"], top["ranks"]))
    assert in_legal == runs | {(size, 1) for size in range(1, 11)}
    assert on_top == runs | {(size, 1) for size in range(1, 8)}


def test_a_state_of_pits_has_each_card_once_and_no_hand_is_too_large():
    for vector in vectors_for(pits.Rules()):
        state = vector["state"]
        piles = [*state["hands"], state["played"], state["offered"]]
        assert sorted(card for pile in piles for card in pile) == sorted(PITS_ORDER)
        # A seat that picks a card holds one more until it discards.
        assert max(map(len, state["hands"])) <= (12 if state["phase"] == "discard" else 11)


def test_a_state_of_spit_has_each_card_once():
    for vector in vectors_for(spit.Rules()):
        state = vector["state"]
        piles = [*state["stocks"][0], *state["stocks"][1], *state["spit_cards"], *state["centres"]]
        assert sorted(card for pile in piles for card in pile) == sorted(PITS_ORDER[:52])


@pytest.mark.parametrize("rules", USUAL, ids=["pits", "spit"])
def test_the_page_has_every_key(rules):
    vector = next(vectors_for(rules))
    page = text_of(ROOT / "docs/reference/vectors.md")
    assert [key for key in (*vector, *vector["state"], *vector["chance"]) if f"`{key}`" not in page] == []


@pytest.mark.parametrize("game", ["pits", "spit"])
def test_the_seed_fixes_the_lines_and_more_lines_only_add_to_them(game):
    def lines(*flags):
        return pitspit("rules", game, *flags).stdout.splitlines()

    first = lines("--vectors", 20, "--seed", "é")
    assert len(first) == 20
    assert lines("--vectors", 30, "--seed", "é")[:20] == first
    assert lines("--vectors", 20, "--seed", "b") != first
    assert lines("--vectors", 20) == lines("--vectors", 20, "--json")


def test_the_house_rules_come_from_an_event_and_from_set(tmp_path):
    event = tmp_path / "event.toml"
    event.write_text('game = "pits"\n[rules]\nlone_wilds = "high"\n')
    line = pitspit("rules", "pits", "--vectors", 1, "--event", event, "--set", "rules.rounds=2").stdout
    assert pits.Rules(**json.loads(line)["rules"]) == pits.Rules(rounds=2, lone_wilds="high")


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        (["--vectors", 0], "greater than or equal to 1"),
        (["--vectors", 1_000_001], "less than or equal to 1000000"),
        (["--seed", "a"], "needs --vectors"),
    ],
)
def test_bad_flags_are_refused(flags, problem):
    done = pitspit("rules", "pits", *flags, status=2)
    assert problem in done.stderr and not done.stdout


def test_another_process_gives_the_same_lines_and_stops_when_its_reader_has_gone():
    command = [*COMMAND, "rules", "pits", "--vectors", "1000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            first = [process.stdout.readline().rstrip() for _ in range(50)]
            process.stdout.close()
            assert process.wait(timeout=120) == 0
        finally:
            process.kill()
        assert process.stderr.read() == ""
    assert first == lines_for(pits.Rules(), COUNT)[:50]
