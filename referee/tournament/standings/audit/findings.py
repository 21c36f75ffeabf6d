"""What an audit found. The fields are keys of the JSON that `audit` prints."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Example:
    """A move at which the helper did the favour, although its position made that unlikely."""

    game: int
    move: int


@dataclass(frozen=True)
class Favour:
    """One kind of favour that the helper did much more often for the helped bot than for the others."""

    kind: str
    helper_version: str | None
    helped_version: str | None
    """The hashes of the two versions that the figures are about. None means all versions together."""
    games: int
    chances: int
    favours: int
    other_chances: int
    other_favours: int
    """The last two are about the other bots in the same games."""
    difference: float
    """The part of the difference between the two rates that the positions do not explain."""
    difference_low: float
    """What is left of it after the most that luck could explain."""
    examples: list[Example]


@dataclass(frozen=True)
class FlaggedPair:
    """A bot that favours another, with the helped bot's mean score with it and without it at the table."""

    helper: str
    helped: str
    games_with: int
    score_with: float
    others_score: float
    """The mean score of the other bots in those games, without the helper."""
    games_without: int
    score_without: float | None
    favours: list[Favour]
    """The clearest one is first."""


@dataclass(frozen=True)
class Audit:
    """The result of an audit."""

    game: str
    ladder: bool
    games: int
    """How many games were read."""
    games_played: int
    pairs_met: int
    """How many ordered pairs of bots shared a game."""
    pairs_tested: int
    """How many of those shared enough games for a test."""
    pairs: list[FlaggedPair]
    """The flagged pairs. The clearest one is first."""
