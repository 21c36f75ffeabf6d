"""Every game, by name."""

from typing import Any

from pitspit_sdk.games.machine import Machine
from pitspit_sdk.games.options import Options
from pitspit_sdk.games.pits.game import Game as Pits
from pitspit_sdk.games.spit.game import Game as Spit

GAMES: dict[str, type[Machine[Any]]] = {game.name: game for game in (Pits, Spit)}


def game_for(rules: Options) -> type[Machine[Any]]:
    return next(game for game in GAMES.values() if isinstance(rules, game.rules_type))
