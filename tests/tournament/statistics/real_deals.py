"""Real deals of Pits between lookahead, three greedy and random, for resampling.

`python -m tests.tournament.statistics.real_deals` plays them again, in a few minutes.
A line is a deal: each bot's five scores.
"""

from pathlib import Path

import numpy as np

from pitspit_sdk import pits
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot
from pitspit_sdk.builtin.random_bot import RandomBot
from referee.tournament.record.schedule import seating
from tests.sample_bots.matches import play

FILE = Path(__file__).with_suffix(".txt")
KINDS = (LookaheadBot, GreedyBot, GreedyBot, GreedyBot, RandomBot)
DEALS = 600


def scores():
    """Load the stored scores, indexed by deal, bot and rotation."""
    return np.loadtxt(FILE).reshape(-1, 5, 5)


def one_deal(deal):
    """Play one deal in all its rotations, and return each bot's five scores in one row."""
    by_bot = np.zeros((5, 5), int)
    for rotation in range(5):
        seated = seating(range(5), deal, rotation)
        by_bot[list(seated), rotation] = play(
            pits.Rules(), [KINDS[bot]() for bot in seated], deal
        ).result.scores
    return by_bot.ravel()


if __name__ == "__main__":
    np.savetxt(FILE, [one_deal(deal) for deal in range(DEALS)], "%d")
