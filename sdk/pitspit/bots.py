"""The built-in bots. Play against them, or use them as base classes. You can import them in your bot too."""

import random

from pitspit_sdk.builtin.expert_bot import ExpertBot
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot
from pitspit_sdk.builtin.random_bot import RandomBot

__all__ = ["Expert", "Greedy", "Lookahead", "Random"]


class Random(RandomBot):
    """Plays a legal move at random."""

    # A referee replaces this with a seeded generator. This one is for when there is no referee, such as when
    # you give the bot the turns of a `Game` yourself.
    random = random.Random()


class Greedy(GreedyBot):
    """Plays its cheapest cards as soon as it can."""


class Lookahead(LookaheadBot):
    """Plans its hand in Pits, and follows and blocks chains in Spit."""


class Expert(ExpertBot):
    """Tries out its moves in imagined games of Pits. In Spit, it works out whose card lands first."""

    random = Random.random  # Without a referee, nothing else would give it one.
