"""Tools for machine learning: a question as arrays, and a bot that plays by a policy.

You can import this module in your bot too.
"""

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
    """Return the arrays that the training environment gives an agent for this question.

    `observation` describes what the seat sees. Row N of `moves` describes `turn.legal[N]`. `action_mask` is 1
    for each row that holds a legal move, and 0 for the other rows.
    """
    features = _features_module(game_for(turn.rules).name)
    count = len(turn.legal)
    # With no legal moves, a blank move is described, only to find the width of a row.
    rows = [_flatten(features.move_features(turn, move)) for move in turn.legal or [Move()]]
    moves = np.zeros((features.MAX_LEGAL_MOVES, len(rows[0])), np.int8)
    mask = np.zeros(features.MAX_LEGAL_MOVES, np.int8)
    if count:
        moves[:count] = rows
        mask[:count] = 1
    view = np.array(_flatten(features.view_features(turn)), np.float32)
    return {"observation": view, "moves": moves, "action_mask": mask}


class PolicyBot(Bot):
    """A bot that plays either game by calling `policy(observation)`.

    The policy gets the arrays from `encode`, and returns an action: the index of a move in `turn.legal`.
    """

    def __init__(self, policy: Callable[[_Observation], SupportsIndex]) -> None:
        self.policy = policy

    def pits(self, turn: Turn) -> Move:
        """Return the move that the policy chooses. Raises ValueError if the action is not legal."""
        action = self.policy(encode(turn)).__index__()
        if not 0 <= action < len(turn.legal):
            raise ValueError(
                f"The policy chose {action}, but the mask allows 0 to {len(turn.legal) - 1}. "
                "Choose an action whose action_mask is 1."
            )
        return turn.legal[action]

    spit = pits


@cache
def _features_module(game: str) -> Any:
    return import_module(f"pitspit_sdk.games.{game}.features")


def _flatten(blocks: dict[str, list[int]]) -> list[int]:
    """Join the named blocks of features into one list."""
    return [*chain.from_iterable(blocks.values())]
