import re
import subprocess
import sys
from itertools import product
from random import Random

import numpy as np
import pytest

import pitspit
from pitspit.training import PolicyBot, encode
from pitspit_sdk import IllegalMove, parse_cards, pits, spit
from pitspit_sdk.games.pits import features as pits_features
from pitspit_sdk.games.spit import features as spit_features
from tests import commands
from tests.docs.pages import FENCED, ROOT, text_of

SHORT = {"rules.rounds": 3, "rules.max_layouts": 3}
PAGE = text_of(ROOT / "docs/guides/training.md")


@pytest.fixture(params=["pits", "spit"])
def env(request):
    return pitspit.env(request.param, settings=SHORT)


def steps(env, seed):
    """Plays at random, and stops before each step."""
    chance = Random(seed)
    env.reset(seed=seed)
    for agent in env.agent_iter():
        observation, reward, is_over, *_ = env.last()
        yield agent, observation, reward
        env.step(None if is_over else chance.randrange(observation["action_mask"].sum()))


def test_rewards_add_up_to_the_scores_and_the_mask_is_the_legal_list(env):
    totals = dict.fromkeys(env.possible_agents, 0)
    for agent, observation, reward in steps(env, 1):
        totals[agent] += reward
        legal = env.game.legal(env.possible_agents.index(agent))
        assert np.flatnonzero(observation["action_mask"]).tolist() == list(range(len(legal)))
        assert len({row.tobytes() for row in observation["moves"][: len(legal)]}) == len(legal)
    assert tuple(totals.values()) == env.game.result.scores and "over" in env.render()


def test_an_observation_is_unchanged_when_the_hidden_cards_are_dealt_anew(env):
    chance, changed = Random(0), 0
    for _ in steps(env, 2):
        real = env.game
        for seat, agent in enumerate(env.possible_agents):
            before, env.game = env.observe(agent), real.copy()
            piles = hidden_parts(env.game, seat)
            cards = [card for pile, count in piles for card in pile[:count]]
            shuffled = chance.sample(cards, len(cards))
            changed += shuffled != cards
            for pile, count in piles:
                pile[:count] = [shuffled.pop() for _ in range(count)]
            getattr(env.game, "_rows", {}).clear()
            after, env.game = env.observe(agent), real
            assert all(np.array_equal(before[key], after[key]) for key in before)
    assert changed > 100


def hidden_parts(game, seat):
    """Lists, each with how many of its first cards the seat cannot see."""
    if game.name == "pits":
        return [(hand, len(hand)) for other, hand in enumerate(game.hands) if other != seat]
    covered = [(pile, max(0, len(pile) - 1)) for row in game.stocks for pile in row]
    return covered + [(cards, len(cards)) for cards in game.spit_cards]


def test_an_action_outside_the_mask_changes_nothing(env):
    env.reset(seed=0)
    for action in (-1, len(env.game.legal(env.game.asking[0])), None):
        with pytest.raises(IllegalMove, match="its mask allows 0 to"):
            env.step(action)
    assert env.game.events == env.game.new(0, env.game.rules).events and "Your" in env.render()


def rank_counts(cards):
    """Yield each way to split this many cards into groups of one to four."""
    if cards == 0:
        yield ()
    for first in range(1, min(4, cards) + 1):
        yield from ((first, *rest) for rest in rank_counts(cards - first))


def test_no_hand_has_more_moves_than_there_are_actions():
    """Suits do not change how many melds a hand holds, and a gap in its ranks only takes some away."""
    most = 0
    for twos, jokers in product(range(5), range(3)):
        wilds = ["2c", "2d", "2h", "2s"][:twos] + ["BJ", "RJ"][:jokers]
        for counts in rank_counts(11 - len(wilds)):
            naturals = [
                rank + suit
                for rank, count in zip("3456789TJQKA", counts, strict=False)
                for suit in "cdhs"[:count]
            ]
            most = max(most, len(pits.legal_melds(sorted(parse_cards(" ".join(naturals + wilds))))))
    assert most == pits_features.MAX_LEGAL_MOVES
    assert max(cards * (2 + 5 - cards) + 1 for cards in range(6)) == spit_features.MAX_LEGAL_MOVES


@pytest.mark.parametrize(("module", "features"), [(pits, pits_features), (spit, spit_features)])
def test_the_page_gives_each_feature_its_place(module, features):
    game = module.Game.new(0)
    turn = game.turn(game.asking[0])
    section, due = (
        text_of(ROOT / "docs/reference/environment.md")
        .split(f"## {game.name.title()}\n")[1]
        .split("\n## ")[0],
        [],
    )
    for blocks in (features.view_features(turn), features.move_features(turn, turn.legal[0])):
        starts = np.cumsum([0, *map(len, blocks.values())])
        due += [
            (name, str(start), str(len(blocks[name]))) for name, start in zip(blocks, starts, strict=False)
        ]
    assert re.findall(r"^\| `(\w+)` \| (\d+) \| (\d+) \|", section, re.MULTILINE) == due
    assert f"{features.MAX_LEGAL_MOVES:,} actions" in section


def test_the_pages_examples_run(capsys):
    for kind, code in FENCED.findall(PAGE):
        if kind == "python":
            exec(code, {})
    assert "seat_0" in capsys.readouterr().out


def test_a_policy_gets_from_a_referee_what_it_gets_from_the_environment(env):
    def policy(observation):
        seen.append(observation)
        return np.int64(observation["action_mask"].sum() // 2)

    seen, bots = [], [PolicyBot(policy) for _ in env.possible_agents]
    game = pitspit.play(env.game.name, bots, seed=5, settings=SHORT, no_clock=True)
    env.reset(seed=5)
    for (turn, _), given in zip(game.decisions(), seen.copy(), strict=True):
        own = env.last()[0]
        assert all(
            np.array_equal(own[key], given[key]) and np.array_equal(own[key], encode(turn)[key])
            for key in own
        )
        env.step(policy(own))
    assert env.game.result.scores == game.scores


@pytest.mark.slow
@pytest.mark.parametrize("game", ["pits", "spit"])
def test_the_example_learns_submits_and_beats_random(tmp_path, game):
    command = [
        sys.executable,
        ROOT / "sample_bots/learner/train.py",
        game,
        "--games",
        {"pits": "12", "spit": "60"}[game],
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and (tmp_path / "entries/learner.zip").exists(), done.stdout + done.stderr
    flags = "--in-process", "--seed", "learner", "--set", "rules.rounds=3", "--set", "spit.thinking=ignored"
    assert (
        commands.pitspit_json("compare", game, "learner", "random", *flags, cwd=tmp_path)["verdict"]
        == "better"
    )
