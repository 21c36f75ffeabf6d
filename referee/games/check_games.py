"""Planning the games of a check, so that a bot meets every kind of question, however it plays.

They are real games, because a bot may follow the game events and keep state. Only the deal, the bot's seat,
the opponents' moves and the length of the game are chosen. The keys are fixed, so a failure can be repeated.
"""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pitspit_sdk.games import chance
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Move, Turn

MOST_TRIES = 20

Style = Callable[[Any, int, int], Move]
"""It returns an opponent's move, given the whole game, the opponent's seat and the checked bot's seat."""


@dataclass(frozen=True)
class Drill:
    """One game of a check: its deal, its rules, the bot's seat and how the opponents play."""

    key: bytes
    rules: Any
    seat: int
    style: Style
    stand_in: Callable[[Turn], Move | None] | None = None
    """It moves in the bot's place, until it first returns None."""


def drill_key(label: str, number: int) -> bytes:
    """Return the fixed deal key for a check's game."""
    return chance.derive(bytes(chance.KEY_BYTES), f"check/{label}/{number}")


@dataclass(frozen=True)
class Sparring:
    """How one card game brings each kind of question to a bot."""

    kind_of: Callable[[Any], str]
    """It returns the kind of a question."""
    kinds_under: Callable[[Any], dict[str, str]]
    """It returns the kinds of question that these rules allow, each with the words that describe it."""
    drills_for: Callable[[str, Any], Iterator[Drill]]
    """It yields games that are likely to bring one kind of question."""
    usual_style: Style

    def drills(self, rules: Any, met: Set[str]) -> Iterator[Drill]:
        """Yield two whole games, then short games for each kind of question that the bot has not met.

        The caller adds to `met` while it plays the games.
        """
        game = game_for(rules)
        for seat in (0, game.seats - 1):
            yield Drill(drill_key(game.name, seat), rules, seat, self.usual_style)
        for kind in self.kinds_under(rules):
            if kind in met:
                continue
            for drill in islice(self.drills_for(kind, rules), MOST_TRIES):
                yield drill
                if kind in met:
                    break
