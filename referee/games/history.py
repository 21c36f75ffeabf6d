"""A recorded game, played again and prepared for explaining.

A replay holds only the answers and their times. `History` plays them through the rules, and connects each
move to its question, its ruling and the game event that it caused. Each game has a subclass, which supplies
the sentences and what the viewer draws.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Forfeit, Move
from pitspit_sdk.protocol.messages import Ruling
from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import retrace
from referee.games.rulings.records import Incident, RuledReply
from referee.games.rulings.umpire import Umpire

_NAME_SHOWN = 64


@dataclass(eq=False)
class RuledMove:
    """One recorded move, with its question and its ruling. Moves are numbered from 1."""

    number: int
    entry: RuledReply
    turn: Any
    """The game's own kind of Turn. None for a failure before play."""
    events_before: int
    """How many events had happened when the seat was asked."""
    bank_before_us: int
    strikes: int
    """The seat's strikes, this move's included."""
    incident: Incident | None
    round: int
    event: int | None = None
    """The index of the game event that it caused. A wait and a dropped move cause none."""

    @property
    def seat(self) -> int:
        return self.entry.seat

    @property
    def made(self) -> Move | None:
        """The move that was made: the seat's own, or the referee's after a strike. None for a forfeit."""
        return self.entry.reply.move if self.incident is None else self.incident.made


Kind = Literal["pile", "layout_end", "slap"]
Reason = Literal["thinking", "reach", "coin", "strike"]
REASONS: tuple[Reason, ...] = ("thinking", "reach", "coin", "strike")


@dataclass(frozen=True)
class Race:
    """Two moves in Spit, of which only the winner could take effect."""

    kind: Kind
    winner: RuledMove
    loser: RuledMove
    margin_us: int
    """The loser's stamp less the winner's. Only a struck slap can lose with the earlier stamp."""
    quicker_by_us: int | None
    """How much quicker the loser had to be. None if no answer was quick enough, or its answer was struck."""
    lost_to: Reason
    table: list[list[str]] = field(default_factory=list)
    """Both moves side by side, under a row of headings."""
    verdict: str = ""
    rules: str = ""


@dataclass(frozen=True)
class Remark:
    """A sentence about one move."""

    move: int
    text: str


MoveT = TypeVar("MoveT", bound=RuledMove)


class History(ABC, Generic[MoveT]):
    """A game's moves and game events. All the text that it returns is safe to print."""

    round_word: ClassVar[str]
    round_start: ClassVar[type[Event]]
    made_by_a_move: ClassVar[tuple[type[Event], ...]]
    forfeit_cost: ClassVar[str]
    """The end of the sentence "This failure forfeits the game"."""
    has_clock: ClassVar[bool] = False
    move_type: ClassVar[type[RuledMove]] = RuledMove

    def __init__(self, replay: GameRecord, for_viewer: bool = False) -> None:
        """Play the recorded game again. Raises Disagreement if it does not follow from the rules."""
        self.replay = replay
        self.names = [_shown_name(seat.name, number) for number, seat in enumerate(replay.seats)]
        self.moves: list[MoveT] = []
        self.rounds: list[int] = []
        """The round of each game event."""
        self.hands: dict[int, list[list[Card]]] = {}
        """Every seat's hand, by the index of each game event after which the hands are shown."""
        self.tables: list[dict[str, Any]] = []
        """What the viewer draws after each game event. It is filled only if `for_viewer` is true."""
        self._for_viewer = for_viewer
        umpire = replay.new_umpire(self._on_game_event)
        self._collect_moves(umpire)
        self.game = umpire.game
        self.result = umpire.result
        self.events = umpire.game.events
        self._match_moves_to_events()
        self.by_event = {move.event: move for move in self.moves if move.event is not None}

    def move(self, number: int) -> MoveT:
        """Return the move with this number. Raises InputError."""
        if not 1 <= number <= len(self.moves):
            raise InputError(f"This game has no move {number}. Name a move from 1 to {len(self.moves)}.")
        return self.moves[number - 1]

    def _collect_moves(self, umpire: Umpire) -> None:
        """Play every recorded move through the umpire, and fill `moves`."""
        seats = len(self.replay.seats)
        events_seen = [0] * seats
        banks_us = [self.replay.limits.bank_ms * 1000] * seats
        for step in retrace(self.replay, umpire):
            entry = step.entry
            seat = entry.seat
            turn = step.question.turn if step.question else None
            if turn:
                events_seen[seat] += len(turn.events)
            move = self.move_type(
                number=step.move,
                entry=entry,
                turn=turn,
                events_before=events_seen[seat],
                bank_before_us=banks_us[seat],
                strikes=umpire.strikes[seat],
                incident=umpire.incidents[-1] if entry.cause else None,
                round=self.rounds[max(0, events_seen[seat] - 1)],
            )
            self.moves.append(cast(MoveT, move))
            banks_us[seat] = entry.bank_us

    def _on_game_event(self, game: Any, event: Event) -> None:
        """Record what is needed of the game as it stands just after this game event."""
        round_number = self.rounds[-1] if self.rounds else 0
        if isinstance(event, self.round_start):
            round_number += 1
        self.rounds.append(round_number)
        if self._for_viewer:
            self.tables.append({**self.table_for_viewer(game, event), "forfeited": game.forfeited})

    def _match_moves_to_events(self) -> None:
        for move in self.moves:
            move.event = self._event_of(move)

    def _event_of(self, move: MoveT) -> int | None:
        """Return the index of the game event that a move caused, or None if it caused none."""
        kinds = Forfeit if move.entry.ruling is Ruling.FORFEIT else self.made_by_a_move
        for index in range(move.events_before, len(self.events)):
            event = self.events[index]
            if isinstance(event, kinds) and getattr(event, "seat", None) == move.seat:
                return index
        return None

    @abstractmethod
    def table_for_viewer(self, game: Any, event: Event) -> dict[str, Any]:
        """Return what the game's viewer script draws after this game event, as values that can be hashed.

        Every seat may see them, except the keys `own0`, `own1` and so on, which only that seat may see.
        """

    @abstractmethod
    def saw(self, move: MoveT) -> str:
        """Describe what the seat was shown and asked."""

    @abstractmethod
    def rule(self, move: MoveT) -> str:
        """State the rule by which the answer was judged."""

    def why_legal(self, move: MoveT) -> str:
        """Say why a move was legal. The text follows the word "Accepted"."""
        return ""

    def malformed(self, move: MoveT) -> str:
        """Describe an answer that is no move of this game."""
        return "An answer that is no move."

    def hint(self, move: MoveT) -> str:
        """Return advice about an illegal move, starting with a space, or nothing."""
        return ""

    def strike_rule(self, move: MoveT) -> str:
        """Return more rules about the referee's move after a strike, starting with a space, or nothing."""
        return ""

    # The rest is for a game with a clock.

    def stamp_text(self, move: MoveT) -> str:
        """Explain how a move's stamp adds up."""
        return ""

    def stamp_json(self, move: MoveT) -> dict[str, Any]:
        """Return a move's times, for the JSON export."""
        return {}

    def flight_for_viewer(self, move: MoveT) -> dict[str, Any]:
        """Return what the viewer needs to draw a move on its way to the table."""
        return {}

    def unseen_moves(self, after_event: int) -> list[tuple[int, MoveT, str]]:
        """List the moves after this game event that caused none, each with its time and its sentence."""
        return []

    @cached_property
    def races(self) -> list[Race]:
        """Every race in the game."""
        return []

    @cached_property
    def race_of(self) -> dict[RuledMove, Race]:
        """Each move's race. For a move that lost one race and won another, it is the race that it lost."""
        return {race.winner: race for race in self.races} | {race.loser: race for race in self.races}

    def slaps(self) -> list[Remark]:
        """Describe each slap."""
        return []


AnyHistory = History[Any]


def _shown_name(name: str, seat: int) -> str:
    """Return a bot's name as it is safe to print, or its seat if the name is blank."""
    return printable(name, _NAME_SHOWN).strip() or f"seat {seat}"
