"""The class that a bot's author writes, and the one way in which it is called."""

from random import Random

from pitspit_sdk._messages import Fault, GameEnd, GameStart
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Malformed, Move, Turn
from pitspit_sdk.games.pits.values import Turn as PitsTurn
from pitspit_sdk.games.spit.values import Turn as SpitTurn


class Bot:
    """Define `pits`, `spit` or both. One instance plays many games, one after another."""

    random: Random
    """Seeded anew at the start of each game. Draw from it, and your games can be repeated."""

    def pits(self, turn: PitsTurn) -> Move:
        """Return one of `turn.legal`."""
        raise NotImplementedError("This bot does not play Pits.")

    def spit(self, turn: SpitTurn) -> Move:
        """Return one of `turn.legal`."""
        raise NotImplementedError("This bot does not play Spit.")

    def on_game_start(self, start: GameStart) -> None:
        """Called before each game. Its time is not thinking time."""

    def on_game_end(self, end: GameEnd) -> None:
        """Called after each game."""

    def on_fault(self, fault: Fault) -> None:
        """Called with each ruling against this bot. Prints it to the log, unless overridden."""
        print(fault)


def games_of(bot: Bot) -> list[str]:
    return [game for game in GAMES if getattr(type(bot), game) is not getattr(Bot, game)]


def begin(bot: Bot, start: GameStart) -> None:
    bot.random = Random(start.seed)
    bot.on_game_start(start)


def decide(bot: Bot, game: str, turn: Turn) -> Move:
    move = getattr(bot, game)(turn)
    if isinstance(move, Move):
        return move
    print(f"{type(bot).__name__}.{game} returned {move!r}. It must return one of turn.legal.")
    return Malformed("the answer holds no move")
