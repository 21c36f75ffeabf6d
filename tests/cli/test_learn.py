import re

import pytest

from pitspit_sdk import pits
from referee.common.bundled import bundled_path
from referee.common.errors import InputError
from referee.games.pits.judge import judge
from tests.commands import pitspit, pitspit_json


@pytest.mark.parametrize(
    ("cards", "on", "yes", "reason"),
    [
        ("5h RJ BJ", None, True, "may be played as a set of 3 or a run of 3"),
        ("8h 2c Tc", None, False, "not a run of 3, since a two may not stand in a run of single cards"),
        ("8h 2c Tc", "3c 4c 5c", False, "is no meld"),
        ("6h 7d 8c", "5s 6s 7s", True, "its top rank, 8, is above 7"),
        ("9h 9s", "9c 2c", True, "a natural meld beats one with a wild"),
        ("5h 6h 7h", "5c 6d 7s", True, "one suit beats mixed suits"),
        ("9h", "9s", False, "an equal meld does not beat"),
        ("9h 9s", "3c", False, "a pair cannot be played on a single"),
        ("5h RJ BJ", "4c 5d 6s", True, "(run of 3) beats 4c 5d 6s"),
        ("5h RJ BJ", "6c 6d 6s", False, "(set of 3) does not beat 6c 6d 6s"),
    ],
)
def test_verdicts(cards, on, yes, reason):
    verdict = judge(cards, on, pits.Rules())
    assert verdict.yes is yes and reason in verdict.reason


@pytest.mark.parametrize(
    ("cards", "on", "message"),
    [
        ("9h 9H", None, "name 9h only once"),
        ("9h 9s", "9s 9c", "Both melds have 9s"),
        ("9h", "3c 4c", "--on needs a meld"),
        ("9x", None, "'9x' is not a card"),
        (" , ", None, "at least one card"),
        ("9h", "", "at least one card"),
    ],
)
def test_bad_input(cards, on, message):
    with pytest.raises(InputError, match=message):
        judge(cards, on, pits.Rules())


def test_judge_prints_each_reading():
    assert pitspit("judge", "5h", "rj", "BJ", "--on", "6c,6d,6s", status=1).stdout == (
        "Cards: 5h BJ RJ: set of 3, rank 5, BJ stands for 5, RJ stands for 5\n"
        "or     5h BJ RJ: run of 3, 5 to 7, BJ stands for 6, RJ stands for 7, one suit\n"
        "On:    6c 6d 6s: set of 3, rank 6, natural\n"
        "No: 5h BJ RJ (set of 3) does not beat 6c 6d 6s: its top rank, 5, is below 6.\n"
    )


@pytest.mark.parametrize("on", [["--on", "8c 2d"], ["--on", "8c", "2d"], ["--on=8c", "2d"]])
def test_unquoted_cards_after_on_belong_to_it(on):
    document = pitspit_json("judge", "9h", "9s", *on)
    assert (document["verdict"], document["readings"][0]["cards"]) == (True, ["9h", "9s"])
    assert document["on"] == [
        {
            "cards": ["8c", "2d"],
            "shape": "pair",
            "cards_per_rank": 2,
            "ranks": 1,
            "top_rank": "8",
            "natural": False,
            "one_suit": False,
            "wilds": {"2d": "8"},
        }
    ]


def test_judge_follows_the_house_rules():
    assert "RJ stands for A" in pitspit("judge", "RJ", "--on", "As", status=1).stdout
    assert "above the ace" in pitspit("judge", "RJ", "--on", "As", "--set", "rules.lone_wilds=high").stdout


@pytest.mark.parametrize("arguments", [("judge", "9h", "9h"), ("rules", "poker")])
def test_bad_input_is_one_message_and_status_2(arguments):
    done = pitspit(*arguments, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1


@pytest.mark.parametrize("game", ["pits", "spit"])
def test_the_rules_fit_a_terminal_whole(game):
    printed = pitspit("rules", game, env={"COLUMNS": "80"}).stdout
    assert max(map(len, printed.splitlines())) <= 80
    assert "**" not in printed and "…" not in printed
    page = bundled_path(f"docs/reference/{game}.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\w+", page)) <= set(re.findall(r"\w+", printed))
