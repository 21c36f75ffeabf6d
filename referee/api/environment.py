"""A game as a PettingZoo environment, on the referee's own rules. Answers take no thinking time."""

from random import Random
from typing import Any

import numpy as np
from gymnasium import logger, spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv
from pettingzoo.utils.env_logger import EnvLogger

from pitspit.training import encode
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import IllegalMove
from pitspit_sdk.games.options import Options
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.catalog import GUIDES

# These are above any score or count that the settings allow.
_UPPER_BOUNDS = {"observation": 1000, "moves": 127, "action_mask": 1}
_RENDER_MODES = ("human", "ansi")


class Environment(AECEnv):  # type: ignore[misc]
    """A game with one agent for each seat. An action is an index into the seat's legal moves."""

    def __init__(self, rules: Options, render_mode: str | None) -> None:
        super().__init__()
        if render_mode is not None and render_mode not in _RENDER_MODES:
            given = printable(repr(render_mode), 40)
            raise InputError(f'render_mode must be "ansi", "human" or None, not {given}.')
        self.game = game_for(rules).new(0, rules)
        self.metadata = {
            "name": f"{self.game.name}_v0",
            "render_modes": list(_RENDER_MODES),
            "render_fps": 2,
            "is_parallelizable": False,
        }
        self.render_mode = render_mode
        self.possible_agents = [f"seat_{seat}" for seat in range(self.game.seats)]
        self._seed_source = Random()
        sample = encode(self.game.turn(0))
        self.observation_spaces = {agent: _space_of(sample) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(len(sample["moves"])) for agent in self.possible_agents}
        self.state_space = spaces.Box(0, _UPPER_BOUNDS["observation"], self.state().shape, np.float32)
        self._was_reset = False

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of this agent's observations."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return the space of this agent's actions."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new game. A seed also fixes the games of later resets that have no seed."""
        if seed is None:
            seed = self._seed_source.getrandbits(128)
        else:
            self._seed_source.seed(str(seed))
        self.game = self.game.new(seed, self.game.rules)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._scores = [0.0] * self.game.seats
        self._was_reset = True
        self._update_agents()

    def observe(self, agent: str) -> dict[str, Any]:
        """Return what this agent can see, as arrays."""
        return encode(self.game.turn(self.possible_agents.index(agent)))

    def state(self) -> NDArray[np.float32]:
        """Return the `observation` arrays of all agents, joined in the order of their seats."""
        return np.concatenate([self.observe(agent)["observation"] for agent in self.possible_agents])

    def step(self, action: int | None) -> None:
        """Make the selected agent's move. Raises IllegalMove if its mask does not allow the action."""
        if not self._was_reset:
            EnvLogger.error_step_before_reset()
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
            return
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:  # Only a wrapper truncates.
            self._was_dead_step(action)
            return
        seat = self.possible_agents.index(agent)
        legal = self.game.legal(seat)
        if action is None or action not in range(len(legal)):
            raise IllegalMove(f"{agent} chose {action}, but its mask allows 0 to {len(legal) - 1}")
        self._cumulative_rewards[agent] = 0.0
        self.game.answer(seat, legal[int(action)])
        self._update_agents()

    def render(self) -> str | None:
        """Show the table as text. The mode "ansi" returns the text, and the mode "human" prints it."""
        if self.render_mode is None:
            logger.warn('render() shows nothing, because render_mode is None. Choose "ansi" or "human".')
            return None
        if self.render_mode == "human":
            print(self._table_text())
            return None
        return self._table_text()

    def close(self) -> None:
        """Do nothing: the environment has no window, file or process to close."""

    def _table_text(self) -> str:
        """Describe the table as the seat to move sees it."""
        if self.game.result is not None:
            return f"The game is over: {self.game.result.reason}."
        turn = self.game.turn(self.game.asking[0])
        return "\n".join(GUIDES[self.game.name].table_lines(turn, self.possible_agents))

    def _update_agents(self) -> None:
        """Reward each agent with the change in its score, and select the agent that moves next."""
        game = self.game
        # A game that has no `scores` while it is played gives its whole reward at the end.
        scores = game.result.scores if game.result else getattr(game, "scores", self._scores)
        changes = map(float, np.subtract(scores, self._scores))
        self.rewards = dict(zip(self.agents, changes, strict=True))
        self._scores = list(scores)
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, game.result is not None)
        next_seat = game.asking[0] if game.asking else 0
        self.agent_selection = self.agents[next_seat]
        if self.render_mode == "human":
            self.render()


def _space_of(observation: dict[str, Any]) -> spaces.Dict:
    """Return the space of all observations whose arrays have the same shapes and types as this one's."""
    boxes: dict[str, spaces.Space[Any]] = {}
    for key, array in observation.items():
        boxes[key] = spaces.Box(0, _UPPER_BOUNDS[key], array.shape, array.dtype.type)
    return spaces.Dict(boxes)
