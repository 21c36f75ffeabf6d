"""Games that bring every kind of question to a bot, however it plays.

They are true games, since a bot may follow the events and keep state. Only the deal, the bot's seat, the
opponents' play and when the game ends are chosen. Keys are fixed, so that a failure recurs.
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
"""An opponent's move, given the whole game, the opponent's seat and the bot's."""


@dataclass(frozen=True)
class Drill:
    key: bytes
    rules: Any
    seat: int
    style: Style
    stand_in: Callable[[Turn], Move | None] | None = None
    """Moves in the bot's place, until it first gives None."""


def drill_key(label: str, number: int) -> bytes:
    return chance.derive(bytes(chance.KEY_BYTES), f"check/{label}/{number}")


@dataclass(frozen=True)
class Sparring:
    kind_of: Callable[[Any], str]
    kinds_under: Callable[[Any], dict[str, str]]
    """The kinds of question that can come up under these rules, each with its name in a sentence."""
    drills_for: Callable[[str, Any], Iterator[Drill]]
    usual_style: Style

    def drills(self, rules: Any, met: Set[str]) -> Iterator[Drill]:
        """Two whole games, then short ones for each kind that `met`, which the caller adds to, lacks."""
        game = game_for(rules)
        for seat in (0, game.seats - 1):
            yield Drill(drill_key(game.name, seat), rules, seat, self.usual_style)
        for kind in self.kinds_under(rules):
            tries = islice(self.drills_for(kind, rules), MOST_TRIES)
            while kind not in met and (drill := next(tries, None)) is not None:
                yield drill
