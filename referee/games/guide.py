"""What the referee needs to know about a game, besides its rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Forfeit, Move
from referee.games.check_games import CheckGamePlanner
from referee.games.favours import Favours
from referee.games.history import AnyHistory
from referee.games.vectors import VectorMaker


@dataclass(frozen=True, kw_only=True)
class Guide:
    """The facts and functions of one game. Each game's folder fills one in, as its `GUIDE`."""

    usual_games: int
    """How many games each bot plays in a tournament, by default."""
    demo_deals: int
    seconds_a_game: float
    """Between quick Python bots under the default rules. It is rounded up from `make bench`."""
    questions_a_game: int
    """The average number of questions, under the default rules. See docs/reference/capacity.md."""
    relative_length: Callable[[Any], float] = lambda rules: 1
    """It returns how long a game is under these rules, compared with the default rules."""
    own_settings: tuple[str, ...] = ()
    """The fields of its rules that are set as GAME.NAME, not as rules.NAME."""
    free_ms: Callable[[Any], int | None] = lambda rules: None
    """It returns how much thinking does not delay a move, or None if thinking never delays one."""
    without_thinking: Callable[[Any], Any] = lambda rules: rules
    """It returns the same rules, changed so that thinking time has no effect on the game."""

    aim: str
    """The aim of the game, for a person who plays it."""
    event_text: Callable[[Event, Sequence[str]], str]
    table_lines: Callable[[Any, Sequence[str]], list[str]]
    """It returns the lines that show a question to a person, without the legal moves."""
    moves_for_cards: Callable[[Sequence[Card], Any], Sequence[Move]]
    """It returns the legal moves that a person means by these cards. Raises IllegalMove for none."""
    moves_to_show: Callable[[Sequence[Move]], Sequence[Move]] = lambda legal: legal
    """It shortens a long list of legal moves for a person."""
    moves_side_by_side: bool = False

    check_games: CheckGamePlanner
    history: type[AnyHistory]
    make_vectors: VectorMaker | None = None
    """It is None for a game that has no test vectors."""
    view_columns: Callable[[Any], dict[str, object]] = lambda turn: {}
    move_columns: Callable[[Move | None], dict[str, object]] = lambda move: {}
    """These two return a question and a move as columns, for `replay export --csv`."""
    favours: Favours | None = None
    """What `audit` looks for. It is None for a game in which a bot has no rivals to choose between."""

    def describe_event(self, event: Event, names: Sequence[str]) -> str:
        """Describe a game event in one sentence, which any seat may see. `names` are by seat."""
        if isinstance(event, Forfeit):
            return f"{names[event.seat]} forfeits the game."
        return self.event_text(event, names)
