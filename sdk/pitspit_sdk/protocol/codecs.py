"""The codecs, which convert each game's values to and from messages.

A game's codec is the module `codec` in its folder.
"""

from importlib import import_module
from typing import Any, Protocol, cast

from pitspit_sdk._wire import referee_pb2
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Event, Move, Turn
from pitspit_sdk.protocol.basics import CommonTurnFields


class Codec(Protocol):
    """The functions that a codec module has. The first four return None for a value of another game."""

    def move_message(self, move: Move, rules: Any) -> referee_pb2.Move | None:
        """Return the message for a move. If `rules` is None, it lacks the fields that depend on them."""

    def read_move(self, kind: str, body: Any) -> Move | None:
        """Return the move in `body`, the untrusted field `kind` of a Move message. Raises IllegalMove."""

    def event_message(self, event: Event, rules: Any) -> referee_pb2.Event | None:
        """Return the message for a game event. `rules` is as for `move_message`."""

    def read_event(self, kind: str, body: Any) -> Event | None:
        """Return the game event in `body`, the field `kind` of an Event message."""

    def view_fields(self, turn: Any) -> dict[str, Any]:
        """Return the fields of the game's view. Those that are messages are already encoded."""

    def read_turn(self, common_fields: CommonTurnFields, view: Any) -> Turn:
        """Build a Turn from the fields that all games have, and from the game's view."""


CODECS = {game: cast(Codec, import_module(f"pitspit_sdk.games.{game}.codec")) for game in GAMES}
