"""Stored replays are played again through this code. If a value here changes, they no longer verify."""

import hashlib
from itertools import count
from pathlib import Path

import pytest

from pitspit_sdk import pits, spit
from pitspit_sdk.games import chance
from pitspit_sdk.games.cards import DECK_WITH_JOKERS, cards_text
from pitspit_sdk.games.catalog import game_for

KEY = bytes(range(32))
GOLDEN = Path(__file__).with_name("golden")
PLAYTHROUGHS = {
    "pits": pits.Rules(rounds=2),
    "spit": spit.Rules(max_layouts=2),
}
DIGESTS = {
    pits.Rules(): "7041ed2a02dd5541",
    pits.Rules(next_dealer="left", suited_runs="outrank", lone_wilds="high"): "34806cf5b9680aa8",
    spit.Rules(): "9a904ce91ac08f17",
    spit.Rules(ace_wraps=False, win="short_layout", slap="finisher", reach_max_ms=150): "abd14c15ae66fa75",
}


def test_chance():
    assert (
        chance.derive(KEY, "deal/1").hex()
        == "4b02ee5439f50931736b36d77335a027fd87dfe978e14ee371c924d248db4d87"
    )
    assert [chance.random_below(KEY, f"draw/{number}", 1000) for number in range(4)] == [819, 508, 330, 91]
    assert [chance.bot_seed(KEY, seat) for seat in range(2)] == [612143541888801, 1146435877294863]
    assert cards_text(chance.shuffle(KEY, "deck", reversed(DECK_WITH_JOKERS))) == (
        "7s Ad BJ 2s Kh 5c 7h As Qs 5h Qd RJ 4d Ts Th Qh 9s 2h Kd 3d Jh 4s 7c 6s 4h 7d Ah "
        "Js 9h Kc 6c 3s Jd 3h 8d 5s 2c 6d 9c Jc 6h Ac 8s 8c Tc Ks 5d 3c Td 9d 4c 8h Qc 2d"
    )


def playthrough(rules):
    """Play a game, and return a line for each answer and each event. The answers use no random generator."""
    lines = []
    game = game_for(rules)(KEY, rules, lambda _, event: lines.append(f"  {event}"))
    for number in count(1):
        if not game.asking:
            return "\n".join([*lines, str(game.result), ""])
        seat = min(game.asking)
        legal = game.legal(seat)
        thinking_us = number * 7919 % 14_000
        move = legal[number * number % 7 % len(legal)]
        struck = number % 41 == 0
        lines.append(f"seat {seat}, {len(legal)} moves: {'struck' if struck else move}")
        if struck:
            game.strike(seat, thinking_us)
        else:
            game.answer(seat, move, thinking_us)


def digest(rules):
    """Return a short hash of a whole playthrough."""
    return hashlib.sha256(playthrough(rules).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", PLAYTHROUGHS)
def test_a_short_game_line_by_line(name):
    assert playthrough(PLAYTHROUGHS[name]) == (GOLDEN / f"{name}.txt").read_text()


@pytest.mark.parametrize("rules", DIGESTS)
def test_a_whole_game(rules):
    assert digest(rules) == DIGESTS[rules]
