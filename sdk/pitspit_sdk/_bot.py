"""`Bot`, the base class of every bot that is written in Python."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from random import Random
from typing import TYPE_CHECKING, Any

from pitspit_sdk.games.machine import Move
from pitspit_sdk.games.pits.values import Turn as PitsTurn
from pitspit_sdk.games.spit.values import Turn as SpitTurn
from pitspit_sdk.protocol.messages import Fault, GameEnd, GameStart, truncate_note

# The keys under which the SDK stores a bot's parameters and its next note, in the bot's __dict__.
PARAMS_KEY = "_pitspit_params"
NOTE_KEY = "_pitspit_note"


class _FallbackMember:
    """A member of `Bot` that is used only if the bot has no other member of the same name.

    The bot may set such a member, inherit it from another base class, or provide it through `__getattr__`.
    """

    def __init__(self, method: Callable[..., Any] | property) -> None:
        self._method = method
        self.__doc__ = method.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, bot: Any, owner: type) -> Any:
        if bot is None:
            # A dataclass would use a class attribute as the default for its own field of that name.
            raise AttributeError(f"Only an object of {owner.__name__} has {self._name}.")
        with suppress(AttributeError):
            return getattr(super(Bot, bot), self._name)
        with suppress(AttributeError):
            return type(bot).__getattr__(bot, self._name)
        return self._method.__get__(bot, owner)


class Bot:
    """The base class of your bot. Define the method `pits`, the method `spit`, or both.

    One object of your class plays many games, one after another.
    """

    random: Random
    """Use `self.random` for all random choices, so that your games can be repeated.

    It gets a new seed at the start of each game.
    """
    # This is hidden at run time, because a library that reads annotations would treat it as a field.
    if TYPE_CHECKING:
        params: Mapping[str, str]
        """Your parameters, as text, from `[params]` in bot.toml and `--param`. Set when a game starts."""

    def pits(self, turn: PitsTurn) -> Move:
        """Choose a move in Pits. Return one of the moves in `turn.legal`."""
        raise NotImplementedError("This bot does not play Pits. To play it, define the method pits.")

    def spit(self, turn: SpitTurn) -> Move:
        """Choose a move in Spit. Return one of the moves in `turn.legal`."""
        raise NotImplementedError("This bot does not play Spit. To play it, define the method spit.")

    def note(self, text: object) -> None:
        """Attach a note to your next answer. `--notes` shows the note beside that move.

        If you call this several times before you answer, each note gets its own line.
        """
        earlier = vars(self).get(NOTE_KEY)
        joined = f"{earlier}\n{text}" if earlier else str(text)
        vars(self)[NOTE_KEY] = truncate_note(joined)

    if not TYPE_CHECKING:
        params = _FallbackMember(property(lambda bot: vars(bot).get(PARAMS_KEY, {})))
        note = _FallbackMember(note)

    def on_game_start(self, start: GameStart) -> None:
        """Override this to prepare for each game. The time that it takes is not thinking time."""

    def on_game_end(self, end: GameEnd) -> None:
        """Override this to see the result of each game."""

    def on_fault(self, fault: Fault) -> None:
        """Print a ruling against this bot, such as a strike, to its log. You can override this."""
        print(fault)
