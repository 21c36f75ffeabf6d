import ast
import inspect
from random import Random

import pytest
from hypothesis import given

import pitspit_sdk
from pitspit_sdk import pits, spit
from pitspit_sdk.builtin.expert_bot import ExpertBot
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot
from pitspit_sdk.builtin.random_bot import RandomBot
from tests.games.positions import RULES, SEEDS, move, new_game, pits_position, seeded, spit_position, walk
from tests.sample_bots.matches import match, play

BUILT_IN = [RandomBot, GreedyBot, LookaheadBot]


@pytest.mark.parametrize(("better", "worse"), [(GreedyBot, RandomBot), (LookaheadBot, GreedyBot)])
def test_their_order_in_pits(better, worse):
    own, rivals = match(pits.Rules(), better, worse, range(6))
    assert own > rivals + 2


@pytest.mark.parametrize(
    ("better", "worse", "deals", "least"),
    [
        (GreedyBot, RandomBot, 30, 0.8),
        (LookaheadBot, GreedyBot, 50, 0.55),
        pytest.param(LookaheadBot, GreedyBot, 1000, 0.6, marks=pytest.mark.long),
    ],
)
def test_their_order_in_spit(better, worse, deals, least):
    assert match(spit.Rules(), better, worse, range(deals))[0] >= least


@pytest.mark.parametrize("kind", BUILT_IN)
@seeded(8)
@given(RULES, SEEDS)
def test_a_game_is_legal_under_any_rules_and_owes_nothing_to_the_game_before(kind, rules, seed):
    seats = new_game(rules).seats
    used = [kind() for _ in range(seats)]
    play(rules, used, seed + 1)
    assert play(rules, used, seed).events == play(rules, [kind() for _ in range(seats)], seed).events


@seeded(10)
@given(RULES, SEEDS)
def test_lookahead_answers_legally_whatever_was_done_for_it(rules, seed):
    game = new_game(rules, seed)
    bots = [LookaheadBot() for _ in range(game.seats)]
    for seat in walk(game, Random(seed)):
        assert getattr(bots[seat], game.name)(game.turn(seat)) in game.legal(seat)


def test_lookahead_keeps_a_run_whole_where_greedy_breaks_it():
    game = pits_position("3c 3d", "4c 5d 6h 7s 8c Jd", "3h", "3s", "4s")
    move(game, 0, "3c")
    assert [str(bot.pits(game.turn(1))) for bot in (GreedyBot(), LookaheadBot())] == ["4c", "Jd"]


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [("4c | 6c | 7c | 8c", "Jd"), ("4c | 6c", "3d | 2d | Jd")],
    ids=["follows its own chain", "keeps the rival's chain shut"],
)
def test_lookahead_chooses_between_two_plays_by_what_follows(mine, theirs):
    turn = spit_position(mine, theirs, "5h |").turn(0)
    assert [str(bot.spit(turn).card) for bot in (GreedyBot(), LookaheadBot())] == ["4c", "6c"]


@pytest.mark.parametrize("kind", [*BUILT_IN, ExpertBot])
def test_they_import_only_the_public_sdk(kind):
    for node in ast.walk(ast.parse(inspect.getsource(inspect.getmodule(kind)))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith(("pitspit_sdk", "referee")):
            assert node.module == "pitspit_sdk"
            assert {alias.name for alias in node.names} <= set(pitspit_sdk.__all__)
