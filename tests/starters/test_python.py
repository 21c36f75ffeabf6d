"""The Python starter, which needs no build, and whose strategy the other five must match."""

from random import Random

import pytest

from pitspit_sdk import pits, spit
from pitspit_sdk._wire.referee_pb2 import Move
from referee.bots.builds.starters import copy_starter, starter_for
from tests.simulate import key_of
from tests.starters.scripted import assert_follows_the_script, assert_reports_a_refusal, script, starter_move


@pytest.fixture
def folder(tmp_path):
    copy_starter(starter_for("python"), tmp_path)
    return tmp_path


@pytest.mark.parametrize("transport", ["unix", "tcp"])
def test_it_follows_the_script(folder, transport):
    assert_follows_the_script(folder, transport)


def test_it_reports_a_refusal(folder):
    assert_reports_a_refusal(folder)


def test_the_script_has_every_kind_of_move():
    answers = [message.answer for message in script() if message.WhichOneof("kind") == "answer"]
    made = {answer.move.WhichOneof("kind") for answer in answers}
    assert made == set(Move.DESCRIPTOR.fields_by_name) - {"wait"}  # the starter never waits


@pytest.mark.parametrize(("module", "games", "least_wins"), [(pits, 5, 5), (spit, 30, 24)])
def test_it_beats_random_play(module, games, least_wins):
    random, wins = Random(0), 0
    for number in range(games):
        game = module.Game(key_of(number), module.Rules())
        mine = number % game.seats
        while game.asking:
            turn = game.turn(game.asking[0])
            game.answer(turn.seat, starter_move(turn) if turn.seat == mine else random.choice(turn.legal))
        wins += game.result.places[mine] == 1
    assert wins >= least_wins
