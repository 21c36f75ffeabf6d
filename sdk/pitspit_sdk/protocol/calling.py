"""The one way in which a Bot is called, by the client and by a referee that holds the bot itself."""

from collections.abc import Callable
from random import Random

from pitspit_sdk._bot import NOTE, PARAMS, Bot
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Malformed, Move, Turn
from pitspit_sdk.protocol.messages import GameStart

capture: Callable[[Bot], None] | None = None
"""Set by a referee that loads a bot's file into its own process, to be handed the bot."""


def games_of(bot: Bot) -> list[str]:
    return [game for game in GAMES if getattr(type(bot), game, None) is not getattr(Bot, game, None)]


def begin(bot: Bot, start: GameStart) -> None:
    bot.random = Random(start.seed)
    vars(bot)[PARAMS] = dict(start.params)
    take_note(bot)
    bot.on_game_start(start)


def decide(bot: Bot, game: str, turn: Turn) -> Move:
    move = getattr(bot, game)(turn)
    if isinstance(move, Move):
        return move
    print(f"{type(bot).__name__}.{game} returned {move!r}. It must return one of turn.legal.")
    return Malformed("the answer holds no move")


def take_note(bot: Bot) -> str:
    """What it has noted since its last answer."""
    note: str = vars(bot).pop(NOTE, "")
    return note
