"""Games, and what they give, can be pickled and copied."""

import copy
import pickle
from random import Random

import pytest

import pitspit
from pitspit_sdk import pits, spit


def pickled(value):
    """Return a copy of the value, made by pickling and loading it."""
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
@pytest.mark.parametrize(
    ("module", "rules"), [(pits, pits.Rules(rounds=2, lone_wilds="high")), (spit, spit.Rules(max_layouts=2))]
)
def test_a_game_that_is_copied_before_each_move_plays_as_the_original(module, rules, duplicate):
    chance = Random(1)
    game = module.Game.new(1, rules)
    twin = module.Game.new(1, rules)
    while game.asking:
        twin = duplicate(twin)
        seat = game.asking[0]
        assert twin.turn(seat) == game.turn(seat) == duplicate(game.turn(seat))
        if chance.random() < 0.2:
            assert twin.strike(seat) == game.strike(seat)
        else:
            place = chance.randrange(len(game.legal(seat)))
            game.answer(seat, game.legal(seat)[place])
            twin.answer(seat, twin.legal(seat)[place])
    assert (twin.result, twin.events) == (game.result, game.events)


@pytest.mark.parametrize("move", [pits.PASS, spit.WAIT])
def test_pass_and_wait_keep_their_identity(move):
    assert pickled(move) is move and copy.deepcopy(move) is move
    assert pickled(type(move)()) == move


def test_a_pass_that_the_first_release_pickled_still_loads():
    stored = b"\x80\x02cpitspit_sdk.games.pits.values\nPass\nq\x00)\x81q\x01]q\x02b."
    assert pickle.loads(stored) == pits.PASS


@pytest.mark.parametrize("game", ["pits", "spit"])
def test_bots_that_have_played_and_their_replay_can_be_pickled(game):
    bots = [pitspit.bots.Lookahead(), pitspit.bots.Random()]
    if game == "pits":
        bots += [pitspit.bots.Greedy() for _ in range(3)]
    options = {"seed": 1, "no_clock": True, "settings": {"rules.rounds": 1, "rules.max_layouts": 1}}
    replay = pitspit.play(game, bots, **options)
    assert pickled(replay) == replay
    assert pitspit.play(game, pickled(bots), **options).scores == replay.scores
