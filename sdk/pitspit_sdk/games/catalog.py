"""Every game, by name. Each folder of this package is a game, and its `game` module has a class `Game`."""

import pkgutil
from importlib import import_module
from typing import Any

from pitspit_sdk import games
from pitspit_sdk.games.machine import GameStateMachine
from pitspit_sdk.games.options import Options

GAMES: dict[str, type[GameStateMachine[Any]]] = {
    folder.name: import_module(f"{games.__name__}.{folder.name}.game").Game
    for folder in pkgutil.iter_modules(games.__path__)
    if folder.ispkg
}


def game_for(rules: Options) -> type[GameStateMachine[Any]]:
    """Return the class of the game that these rules belong to."""
    return next(game for game in GAMES.values() if isinstance(rules, game.rules_type))
