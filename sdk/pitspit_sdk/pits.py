"""Pits: its question, moves and events, and its rules for bots that search."""

from pitspit_sdk.games.pits.game import Game
from pitspit_sdk.games.pits.listing import legal_melds
from pitspit_sdk.games.pits.melds import Meld, beats, readings
from pitspit_sdk.games.pits.position import Position
from pitspit_sdk.games.pits.rules import Rules
from pitspit_sdk.games.pits.values import (
    PASS,
    Choice,
    Finish,
    Pass,
    RoundEnd,
    RoundStart,
    Transfer,
    TrickEnd,
    TrickMove,
    Turn,
)

__all__ = [
    "PASS",
    "Choice",
    "Finish",
    "Game",
    "Meld",
    "Pass",
    "Position",
    "RoundEnd",
    "RoundStart",
    "Rules",
    "Transfer",
    "TrickEnd",
    "TrickMove",
    "Turn",
    "beats",
    "legal_melds",
    "readings",
]
