"""What the referee asks of a game, besides its rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Forfeit, Move
from referee.games.check_games import Sparring
from referee.games.history import AnyHistory


@dataclass(frozen=True, kw_only=True)
class Guide:
    usual_games: int
    """How many each bot plays in a tournament, unless told."""
    demo_deals: int
    seconds_a_game: float
    """Between quick Python bots under the default rules, rounded up from `make bench`."""
    questions_a_game: int
    """On average, under the default rules."""
    relative_length: Callable[[Any], float] = lambda rules: 1
    own_settings: tuple[str, ...] = ()
    """The fields of its rules that are set as GAME.NAME, not as rules.NAME."""
    free_ms: Callable[[Any], int | None] = lambda rules: None
    """The thinking that does not delay a move. None where no thinking does."""
    without_thinking: Callable[[Any], Any] = lambda rules: rules

    aim: str
    event_text: Callable[[Event, Sequence[str]], str]
    table_lines: Callable[[Any, Sequence[str]], list[str]]
    """What a question shows and asks, without its moves."""
    moves_with: Callable[[Sequence[Card], Any], Sequence[Move]]
    """The legal moves that a person means by these cards. Raises IllegalMove if there is none."""
    worth_showing: Callable[[Sequence[Move]], Sequence[Move]] = lambda legal: legal
    moves_side_by_side: bool = False

    sparring: Sparring
    history: type[AnyHistory]

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        """One sentence, which any seat may be told. `names` are by seat, and go in as they are."""
        if isinstance(event, Forfeit):
            return f"{names[event.seat]} forfeits the game."
        return self.event_text(event, names)
