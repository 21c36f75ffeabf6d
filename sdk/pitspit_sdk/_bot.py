"""The class that a bot's author writes."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING, Any

from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.values import Turn as PitsTurn
from pitspit_sdk.games.spit.values import Turn as SpitTurn
from pitspit_sdk.protocol.messages import Fault, GameEnd, GameStart, cut_note

# Keys of a bot's own __dict__.
PARAMS, NOTE = "_pitspit_params", "_pitspit_note"


class _UnlessItsOwn:
    """A member that gives way to one of the same name, which the bot sets, inherits or makes up."""

    def __init__(self, method: Callable[..., Any] | property) -> None:
        self._method, self.__doc__ = method, method.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, bot: Any, owner: type) -> Any:
        if bot is None:  # a dataclass would take it for its own field's default
            raise AttributeError(f"Only an object of {owner.__name__} has {self._name}.")
        with suppress(AttributeError):
            return getattr(super(Bot, bot), self._name)
        with suppress(AttributeError):
            return type(bot).__getattr__(bot, self._name)
        return self._method.__get__(bot, owner)


class Bot:
    """Define `pits`, `spit` or both. One instance plays many games, one after another."""

    random: Random
    """Seeded anew at the start of each game. Draw from it, and your games can be repeated."""
    if TYPE_CHECKING:  # a library that reads annotations would take it for a field of the bot's
        params: Mapping[str, str]
        """From `[params]` in bot.toml and from `--param`, as text. They arrive at each game's start."""

    def pits(self, turn: PitsTurn) -> Move:
        """Return one of `turn.legal`."""
        raise NotImplementedError("This bot does not play Pits.")

    def spit(self, turn: SpitTurn) -> Move:
        """Return one of `turn.legal`."""
        raise NotImplementedError("This bot does not play Spit.")

    def note(self, text: object) -> None:
        """Attach a note to the coming answer, for `--notes` to show at that move."""
        earlier = vars(self).get(NOTE)
        vars(self)[NOTE] = cut_note(f"{earlier}\n{text}" if earlier else str(text))

    if not TYPE_CHECKING:
        params = _UnlessItsOwn(property(lambda bot: vars(bot).get(PARAMS, {})))
        note = _UnlessItsOwn(note)

    def on_game_start(self, start: GameStart) -> None:
        """Called before each game. Its time is not thinking time."""

    def on_game_end(self, end: GameEnd) -> None:
        """Called after each game."""

    def on_fault(self, fault: Fault) -> None:
        """Called with each ruling against this bot. Prints it to the log, unless overridden."""
        print(fault)
