"""Calling a Bot's methods. The client uses this, and so does a referee that runs a bot in its own process."""

from collections.abc import Callable
from random import Random

from pitspit_sdk._bot import NOTE_KEY, PARAMS_KEY, Bot
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Malformed, Move, Turn
from pitspit_sdk.protocol.messages import GameStart

capture: Callable[[Bot], None] | None = None
"""If this is set, `run` passes the bot to it and does not connect.

A referee sets it when it loads a bot's file into its own process.
"""


def games_played_by(bot: Bot) -> list[str]:
    """Return the names of the games for which the bot's class defines a method."""
    return [game for game in GAMES if getattr(type(bot), game, None) is not getattr(Bot, game, None)]


def begin(bot: Bot, start: GameStart) -> None:
    """Prepare the bot for a new game, and call its `on_game_start`."""
    bot.random = Random(start.seed)
    vars(bot)[PARAMS_KEY] = dict(start.params)
    take_note(bot)  # Discard a note that is left from the last game.
    bot.on_game_start(start)


def decide(bot: Bot, game: str, turn: Turn) -> Move:
    """Ask the bot for its move. Returns Malformed if the bot returns something that is not a move."""
    move = getattr(bot, game)(turn)
    if isinstance(move, Move):
        return move
    print(
        f"{type(bot).__name__}.{game} returned {move!r}. "
        f"Its type is {type(move).__name__}, so it is not a move. Return one of the items in turn.legal."
    )
    return Malformed("the answer holds no move")


def take_note(bot: Bot) -> str:
    """Return what the bot has noted since its last answer, and clear it."""
    note: str = vars(bot).pop(NOTE_KEY, "")
    return note
