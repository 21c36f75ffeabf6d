"""A question as arrays, and a bot that answers by a policy. A bot's own process can import this too."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from itertools import chain
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from pitspit_sdk import Bot, Move
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Turn

__all__ = ["PolicyBot", "encode"]

_Observation = dict[str, NDArray[Any]]


def encode(turn: Turn) -> _Observation:
    """What the environment gives an agent for this question. Row N of `moves` is `turn.legal[N]`."""
    features, count = _features(game_for(turn.rules).name), len(turn.legal)
    rows = [_flat(features.move_features(turn, move)) for move in turn.legal or [Move()]]
    moves, mask = (
        np.zeros((features.MOST_MOVES, len(rows[0])), np.int8),
        np.zeros(features.MOST_MOVES, np.int8),
    )
    moves[:count], mask[:count] = rows[:count] or 0, 1
    view = np.array(_flat(features.view_features(turn)), np.float32)
    return {"observation": view, "moves": moves, "action_mask": mask}


class PolicyBot(Bot):
    """Plays either game by `policy(observation)`, which gives an action."""

    def __init__(self, policy: Callable[[_Observation], SupportsIndex]) -> None:
        self.policy = policy

    def pits(self, turn: Turn) -> Move:
        action = self.policy(encode(turn)).__index__()
        if not 0 <= action < len(turn.legal):
            raise ValueError(f"The policy chose {action}, but the mask allows 0 to {len(turn.legal) - 1}.")
        return turn.legal[action]

    spit = pits


@cache
def _features(game: str) -> Any:
    return import_module(f"pitspit_sdk.games.{game}.features")


def _flat(blocks: dict[str, list[int]]) -> list[int]:
    return [*chain.from_iterable(blocks.values())]
