"""What a policy sees of a game during `Game.rollout`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.pits.melds import Meld
from pitspit_sdk.games.pits.rules import Rules
from pitspit_sdk.games.pits.values import Choice, Pass, Phase

if TYPE_CHECKING:
    from pitspit_sdk.games.pits.game import Game


class Position:
    """What the seat that must move can see. Each member means the same as in `Turn`.

    A rollout uses one Position for all its moves, and works a member out only when it is read. So keep the
    values that you need, and not the Position.
    """

    __slots__ = ("_game", "legal", "seat")

    seat: int
    legal: Sequence[Meld | Pass | Choice]

    def __init__(self, game: "Game") -> None:
        self._game = game

    @property
    def hand(self) -> tuple[Card, ...]:
        return tuple(self._game.hands[self.seat])

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self._game.hands))

    @property
    def top(self) -> Meld | None:
        return self._game.top

    @property
    def top_seat(self) -> int | None:
        return self._game.top_seat

    @property
    def phase(self) -> Phase:
        return self._game.phase

    @property
    def played(self) -> tuple[Card, ...]:
        return self._game.played

    @property
    def out(self) -> tuple[int, ...]:
        return self._game.out

    @property
    def rules(self) -> Rules:
        return self._game.rules
