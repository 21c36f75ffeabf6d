"""The result of one game, as a batch reports it."""

from dataclasses import dataclass, field

from referee.games.replay.summary import GameSummary
from referee.play.table.game import Waits


@dataclass(frozen=True)
class PlayedGame:
    """A game that has been played. A batch gives one of these as the result of each game."""

    replay: bytes
    """The content of its replay file."""
    summary: GameSummary
    log_tails: dict[str, str]
    """The end of the log of each bot that forfeited, by name. It is shown only in the terminal."""
    notes: dict[int, str] = field(default_factory=dict)
    """The bots' notes, by move number."""
    prints: dict[int, str] = field(default_factory=dict)
    """What the bots printed, by move number."""
    waits: dict[str, Waits] = field(default_factory=dict)
    """How long the referee waited for each bot, by name."""
