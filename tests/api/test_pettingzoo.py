"""The environment follows PettingZoo's conventions.

Three of PettingZoo's tests do not apply. max_cycles_test needs every agent to act once in each cycle,
test_save_obs needs observations that are images, and manual_control_test needs a window.
"""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import test as conformance
from pettingzoo.utils import wrappers
from pettingzoo.utils.conversions import turn_based_aec_to_parallel

import pitspit
from tests.docs.pages import FENCED, ROOT, text_of

SHORT = {"rules.rounds": 2, "rules.max_layouts": 2}

# PettingZoo warns of every observation that is a dict, and so of every one that has a mask.
pytestmark = pytest.mark.filterwarnings("ignore:Observation (is not|space for each agent):UserWarning")


@pytest.fixture(params=["pits", "spit"])
def game(request):
    return request.param


@pytest.fixture
def new_env(game):
    """Return a function that makes a new environment for a short game."""
    return partial(pitspit.env, game, settings=SHORT)


def wrapped(env):
    """Add the wrappers that PettingZoo puts around its own card games."""
    env = wrappers.TerminateIllegalWrapper(env, illegal_reward=-1)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))


def play_on(env, steps=10_000):
    """Make the first legal move at each step, and return all that the agents were given."""
    given = []
    for agent in env.agent_iter(steps):
        observation, reward, terminated, truncated, _ = env.last()
        given.append((agent, observation, reward, terminated))
        env.step(None if terminated or truncated else 0)
    return given


def test_the_api(new_env):
    conformance.api_test(new_env(), num_cycles=500)
    conformance.api_test(wrapped(new_env()), num_cycles=50)


def test_seeds(new_env):
    conformance.seed_test(new_env, num_cycles=200)


def test_rendering(new_env):
    conformance.render_test(new_env)


class RenamedView(wrappers.BaseWrapper):
    """Calls the key `observation` `view`. bombardment_test crashes on any dict with the usual key."""

    def observe(self, agent):
        return self.renamed(self.env.observe(agent))

    def observation_space(self, agent):
        return spaces.Dict(self.renamed(self.env.observation_space(agent)))

    def renamed(self, parts):
        return {key.replace("observation", "view"): part for key, part in parts.items()}


def test_bombardment(new_env):
    conformance.bombardment_test(RenamedView(new_env()), cycles=20)


def test_the_parallel_api(new_env):
    conformance.parallel_api_test(turn_based_aec_to_parallel(new_env()), num_cycles=200)
    conformance.parallel_seed_test(lambda: turn_based_aec_to_parallel(wrapped(new_env())))


def test_the_state(new_env):
    conformance.state_test(wrapped(new_env()), turn_based_aec_to_parallel(new_env()))
    env = new_env()
    env.reset(seed=3)
    while env.agents:
        views = [env.observe(agent)["observation"] for agent in env.possible_agents]
        assert np.array_equal(env.state().reshape(len(views), -1), views)
        assert env.state() in env.state_space
        play_on(env, steps=10)


def test_each_render_mode(new_env, capsys):
    env = new_env()
    env.reset(seed=1)
    text = env.render()
    assert env.render_mode == "ansi" and "Your" in text and capsys.readouterr().out == ""

    env = new_env(render_mode="human")
    env.reset(seed=1)
    assert capsys.readouterr().out == text + "\n"
    env.step(0)
    assert "Your" in capsys.readouterr().out

    with pytest.warns(UserWarning, match="render_mode is None"):
        assert new_env(render_mode=None).render() is None
    with pytest.raises(pitspit.InputError, match=r"render_mode must be .* not 'rgb_array'"):
        new_env(render_mode="rgb_array")


def test_steps_out_of_order_are_explained(new_env, caplog):
    env = new_env()
    with pytest.raises(AssertionError, match=r"reset\(\) needs to be called before step"):
        env.step(0)
    env.reset(seed=1)
    play_on(env)
    env.step(None)
    assert "step() called after all agents are terminated" in caplog.text


def test_a_wrapper_can_truncate_a_game(new_env):
    env = new_env()
    env.reset(seed=1)
    env.truncations = dict.fromkeys(env.agents, True)
    assert len(play_on(env)) == len(env.possible_agents) and env.agents == []


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_the_same_game_and_the_same_next_game(new_env, duplicate):
    env = duplicate(new_env())
    env.reset(seed=1)
    play_on(env, steps=7)
    twin = duplicate(env)
    assert data_equivalence(play_on(env), play_on(twin))
    env.close()
    env.reset()
    twin.reset()
    assert data_equivalence(play_on(env, steps=5), play_on(twin, steps=5))


def test_the_documented_wrapper_takes_an_action_that_ignores_the_mask(game):
    """These are the steps of RLlib's check at its start."""
    blocks = [code for _, code in FENCED.findall(text_of(ROOT / "docs/guides/training.md"))]
    (code,) = [code for code in blocks if "def make_env" in code]
    page = {}
    exec(code, page)
    env = page["make_env"](game)
    env.reset(seed=42, options={})
    offender = env.agent_selection
    action = env.action_space(offender).n - 1
    assert env.last()[0]["action_mask"][action] == 0
    env.step(action)
    rewards = {agent: reward for agent, _, reward, _ in play_on(env)}
    assert rewards == dict.fromkeys(env.possible_agents, 0) | {offender: -1}

    env.reset(seed=1)
    assert len(play_on(env, steps=20)) == 20
