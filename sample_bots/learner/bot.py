"""A bot that scores each legal move with a small neural network, and makes the best. train.py teaches it."""

from pathlib import Path

import numpy as np

from pitspit.training import PolicyBot
from pitspit_sdk import run


def inputs(observation):
    """Return the view, and a row for each legal move. Logarithms stop large counts from hiding the rest."""
    moves = observation["moves"][observation["action_mask"] == 1].astype(np.float32)
    return np.log1p(observation["observation"]), np.log1p(moves)


def forward(weights, view, moves):
    """Return the hidden layer, and a score for each move. `view` may have one row for each move."""
    hidden = np.maximum(0, view @ weights["view"] + moves @ weights["move"] + weights["bias"])
    return hidden, hidden @ weights["out"]


if __name__ == "__main__":
    weights = dict(np.load(Path(__file__).with_name("weights.npz")))
    run(PolicyBot(lambda observation: forward(weights, *inputs(observation))[1].argmax()))
