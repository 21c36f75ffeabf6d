"""Simulated samples, one a deal, whose true mean is `share` of the highest score."""

import numpy as np


def independent(rng, share, size):
    """Two games of Spit that the deal does not link."""
    return rng.binomial(2, share, size) / 2


def correlated(rng, share, size):
    """Two games of Spit that one bot always wins both of: the most that a bounded sample can vary."""
    return rng.binomial(1, share, size) / 1


def opposed(rng, share, size):
    """Two games of Spit in which the cards decide four deals in five, or as many as the share allows."""
    skill = max(0.2, abs(2 * share - 1))
    chance = np.clip(0.5 + (share - 0.5) / skill, 0, 1)
    return np.where(rng.random(size) < skill, correlated(rng, chance, size), 0.5)


def five_games(rng, share, size):
    """Five paired games of Pits, each won or lost."""
    return rng.binomial(5, share, size) / 5


def points(rng, share, size):
    """Mean points of five games of Pits over 20: at 6 points a game the standard deviation is 1.1 points."""
    return rng.binomial(70, share, size) / 70
