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

OpponentStrategy = Callable[[Any, int, int], Move]
"""It returns an opponent's move, given the whole game, the opponent's seat and the checked bot's seat."""


@dataclass(frozen=True)
class CheckGame:
    """One game of a check: its deal, its rules, the bot's seat and how the opponents play."""

    key: bytes
    rules: Any
    seat: int
    style: OpponentStrategy
    stand_in: Callable[[Turn], Move | None] | None = None
    """It moves in the bot's place, until it first returns None."""


def check_game_key(label: str, number: int) -> bytes:
    """Return the fixed deal key for a check's game."""
    return chance.derive(bytes(chance.KEY_BYTES), f"check/{label}/{number}")


@dataclass(frozen=True)
class CheckGamePlanner:
    """How one card game brings each kind of question to a bot."""

    kind_of: Callable[[Any], str]
    """It returns the kind of a question."""
    kinds_under: Callable[[Any], dict[str, str]]
    """It returns the kinds of question that these rules allow, each with the words that describe it."""
    games_for: Callable[[str, Any], Iterator[CheckGame]]
    """It yields games that are likely to bring one kind of question."""
    usual_strategy: OpponentStrategy

    def plan_games(self, rules: Any, met: Set[str]) -> Iterator[CheckGame]:
        """Yield two whole games, then short games for each kind of question that the bot has not met.

        The caller adds to `met` while it plays the games.
        """
        game = game_for(rules)
        for seat in (0, game.seats - 1):
            yield CheckGame(check_game_key(game.name, seat), rules, seat, self.usual_strategy)
        for kind in self.kinds_under(rules):
            if kind in met:
                continue
            for check_game in islice(self.games_for(kind, rules), MOST_TRIES):
                yield check_game
                if kind in met:
                    break
