"""Spit: its question, moves and events, and its rules for bots that search."""

from pitspit_sdk.games.spit.game import Game
from pitspit_sdk.games.spit.rules import Rules, fits
from pitspit_sdk.games.spit.values import (
    WAIT,
    Landing,
    LayoutEnd,
    LayoutStart,
    Pile,
    Play,
    Row,
    Shift,
    Slap,
    SpitCall,
    Turn,
    Wait,
)

__all__ = [
    "WAIT",
    "Game",
    "Landing",
    "LayoutEnd",
    "LayoutStart",
    "Pile",
    "Play",
    "Row",
    "Rules",
    "Shift",
    "Slap",
    "SpitCall",
    "Turn",
    "Wait",
    "fits",
]
