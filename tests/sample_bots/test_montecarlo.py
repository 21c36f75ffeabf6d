import shutil

import pytest

from pitspit_sdk import pits, spit
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from referee.common.bundled import bundled_path
from referee.games.replay.file import read
from referee.games.replay.record import RunMode
from sample_bots.montecarlo.bot import MonteCarloBot
from tests.bots.bot_files import need_sandbox
from tests.commands import pitspit_json
from tests.sample_bots.matches import match, play


@pytest.mark.parametrize(("rules", "rivals"), [(pits.Rules(rounds=2), 4), (spit.Rules(max_layouts=2), 1)])
def test_one_seed_gives_one_game(rules, rivals):
    first, second = (play(rules, [MonteCarloBot(), *[GreedyBot()] * rivals], seed=1) for _ in range(2))
    assert first.events == second.events


@pytest.mark.slow
@pytest.mark.parametrize("deals", [2, pytest.param(4, marks=pytest.mark.long)])
def test_it_beats_greedy_at_pits(deals):
    own, rivals = match(pits.Rules(), MonteCarloBot, GreedyBot, range(deals))
    assert own > rivals + 1


@pytest.mark.parametrize(("game", "short"), [("pits", "rules.rounds=2"), ("spit", "rules.max_layouts=2")])
@pytest.mark.slow
def test_it_plays_as_a_sandboxed_zip(tmp_path, game, short):
    need_sandbox()
    entry = shutil.make_archive(str(tmp_path / "entry"), "zip", bundled_path("sample_bots/montecarlo"))
    replay = tmp_path / "game.replay"
    # A generous limit, so that a busy machine cannot cause a strike.
    result = pitspit_json(
        "play", game, entry, "greedy", "--out", replay, "--set", short, "--set", "time.move_ms=60000"
    )
    assert result["faults"] == []
    assert read(replay).seats[0].mode is RunMode.SANDBOXED
