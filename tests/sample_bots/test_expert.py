from random import Random

import pytest
from hypothesis import given

from pitspit_sdk import pits, spit
from pitspit_sdk.builtin import expert_bot
from pitspit_sdk.builtin.expert_bot import ExpertBot
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot
from referee.games.replay.file import read
from referee.games.replay.record import RunMode
from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit_json
from tests.games.positions import RULES, SEEDS, new_game, seeded, spit_position, walk
from tests.sample_bots.matches import match, play


def expert(**params):
    bot = ExpertBot()
    bot.random = Random(1)
    bot.params = params
    return bot


@pytest.mark.parametrize(("rules", "rivals"), [(pits.Rules(rounds=2), 4), (spit.Rules(max_layouts=2), 1)])
def test_a_game_repeats_whatever_was_played_before(rules, rivals):
    used = [ExpertBot(), *[GreedyBot()] * rivals]
    first = play(rules, used, seed=1)
    play(rules, used, seed=2)
    assert play(rules, used, seed=1).events == first.events


@seeded(10)
@given(RULES, SEEDS)
def test_it_answers_legally_under_any_rules_whatever_was_done_for_it(rules, seed):
    game = new_game(rules, seed)
    bots = [expert(rollouts="2", depth="2") for _ in range(game.seats)]
    for seat in walk(game, Random(seed)):
        assert getattr(bots[seat], game.name)(game.turn(seat)) in game.legal(seat)


@pytest.mark.parametrize("allowed", [0, 7, 40])
def test_the_parameter_limits_its_rollouts(allowed, monkeypatch):
    real_rollout = pits.Game.rollout
    rollouts = []

    def counted_rollout(*arguments):
        rollouts.append(arguments)
        return real_rollout(*arguments)

    monkeypatch.setattr(pits.Game, "rollout", counted_rollout)
    game = pits.Game.new(1)
    expert(rollouts=str(allowed)).pits(game.turn(game.asking[0]))
    assert allowed / 2 <= len(rollouts) <= allowed


@pytest.mark.parametrize("text", ["many", "-1", "1.5", "", "100001"])
def test_a_bad_parameter_is_named(text):
    game = pits.Game.new(1)
    with pytest.raises(ValueError, match="rollouts must be a whole number from 0 to 100000"):
        expert(rollouts=text).pits(game.turn(game.asking[0]))


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [("4c | 6c | 7c | 8c", "Jd"), ("4c | 6c", "3d | 2d | Jd")],
    ids=["follows its own chain", "keeps the rival's chain shut"],
)
def test_it_chooses_between_two_plays_by_what_follows(mine, theirs):
    assert str(expert().spit(spit_position(mine, theirs, "5h |").turn(0)).card) == "6c"


@pytest.mark.parametrize(
    ("head_start_ms", "aims", "chance"),
    [(0, [(4, 0)], 0.5), (50, [(4, 0)], 0.125), (200, [(4, 0)], 0), (251, [], 1)],
)
def test_it_works_out_whose_card_lands_first(head_start_ms, aims, chance):
    turn = spit_position("6c", "4d", "5h |", reach_min_ms=150, reach_max_ms=250).turn(0)
    tops = (turn.centres[0].top, None)
    table = expert_bot.Table(expert_bot.face_up(turn.mine), expert_bot.face_up(turn.theirs), tops, True)
    moment = expert_bot.Moment(turn.time_us - head_start_ms * 1000, tops)
    assert expert_bot.guess_rival(turn, table, [moment]) == (aims, chance)


@pytest.mark.slow
def test_it_beats_lookahead_at_pits():
    own, rivals = match(pits.Rules(), ExpertBot, LookaheadBot, range(2))
    assert own > rivals + 2


@pytest.mark.slow
def test_it_beats_greedy_at_spit():
    assert match(spit.Rules(), ExpertBot, GreedyBot, range(100))[0] > 0.55


@pytest.mark.parametrize(("game", "short"), [("pits", "rules.rounds=2"), ("spit", "rules.max_layouts=2")])
@pytest.mark.slow
def test_it_plays_in_the_sandbox_with_a_parameter(tmp_path, game, short):
    need_sandbox()
    replay = tmp_path / "game.replay"
    # The limit is generous, so that a busy machine cannot cause a strike.
    settings = ["--set", short, "--set", "time.move_ms=60000", "--param", "expert.rollouts=20"]
    result = pitspit_json("play", game, "expert", "greedy", "--out", replay, *settings)
    assert result["faults"] == []
    seat = read(replay).seats[0]
    assert (seat.mode, seat.params) == (RunMode.SANDBOXED, {"rollouts": "20"})
