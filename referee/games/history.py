"""A retraced game, with each move tied to its question, its ruling and the event that it made."""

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

_NAME_SHOWN = 64


@dataclass(eq=False)
class RuledMove:
    """The replay's entry `number`, counted from 1."""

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
    """The index of the event that it made. A wait and a dropped move make none."""

    @property
    def seat(self) -> int:
        return self.entry.seat

    @property
    def made(self) -> Move | None:
        """The seat's own move, or the referee's after a strike. None for a forfeit."""
        return self.entry.reply.move if self.incident is None else self.incident.made


Kind = Literal["pile", "layout_end", "slap"]
Reason = Literal["thinking", "reach", "coin", "strike"]
REASONS: tuple[Reason, ...] = ("thinking", "reach", "coin", "strike")


@dataclass(frozen=True)
class Race:
    kind: Kind
    winner: RuledMove
    loser: RuledMove
    margin_us: int
    """The loser's stamp less the winner's. Only a struck slap can lose with the earlier stamp."""
    quicker_by_us: int | None
    """The least cut in the loser's time that wins. None if no cut does, or if its answer was struck."""
    lost_to: Reason
    table: list[list[str]] = field(default_factory=list)
    """Both moves side by side, under a row of headings."""
    verdict: str = ""
    rules: str = ""


@dataclass(frozen=True)
class Remark:
    move: int
    text: str


MoveT = TypeVar("MoveT", bound=RuledMove)


class History(ABC, Generic[MoveT]):
    """Each game derives its own, to tell and draw what is particular to it. All words are safe to print."""

    round_word: ClassVar[str]
    round_start: ClassVar[type[Event]]
    made_by_a_move: ClassVar[tuple[type[Event], ...]]
    forfeit_cost: ClassVar[str]
    """Ends the sentence "This failure forfeits the game"."""
    has_clock: ClassVar[bool] = False
    move_type: ClassVar[type[RuledMove]] = RuledMove

    def __init__(self, replay: GameRecord, filmed: bool = False) -> None:
        """Raises Disagreement for a replay that does not follow from the rules."""
        self.replay = replay
        self.names = [
            printable(seat.name, _NAME_SHOWN).strip() or f"seat {number}"
            for number, seat in enumerate(replay.seats)
        ]
        self.moves: list[MoveT] = []
        self.rounds: list[int] = []
        """The round of each event."""
        self.hands: dict[int, list[list[Card]]] = {}
        """By seat, after those events at which a telling shows them."""
        self.tables: list[dict[str, Any]] = []
        """If `filmed`, the picture after each event."""
        self._filmed = filmed
        umpire = replay.new_umpire(self._note)
        seen = [0] * len(replay.seats)
        banks_us = [replay.limits.bank_ms * 1000] * len(replay.seats)
        for step in retrace(replay, umpire):
            entry, seat = step.entry, step.entry.seat
            turn = step.question.turn if step.question else None
            seen[seat] += len(turn.events) if turn else 0
            ruled = banks_us[seat], umpire.strikes[seat], umpire.incidents[-1] if entry.cause else None
            move = self.move_type(
                step.move, entry, turn, seen[seat], *ruled, self.rounds[max(0, seen[seat] - 1)]
            )
            self.moves.append(cast(MoveT, move))
            banks_us[seat] = entry.bank_us
        self.game, self.result, self.events = umpire.game, umpire.result, umpire.game.events
        self._tie_moves()
        self.by_event = {move.event: move for move in self.moves if move.event is not None}

    def move(self, number: int) -> MoveT:
        if not 1 <= number <= len(self.moves):
            raise InputError(f"This game has no move {number}. Name a move from 1 to {len(self.moves)}.")
        return self.moves[number - 1]

    def _note(self, game: Any, event: Event) -> None:
        self.rounds.append((self.rounds[-1] if self.rounds else 0) + isinstance(event, self.round_start))
        if self._filmed:
            self.tables.append({**self.picture(game, event), "forfeited": game.forfeited})

    def _tie_moves(self) -> None:
        for move in self.moves:
            move.event = self._event_of(move)

    def _event_of(self, move: MoveT) -> int | None:
        kinds = Forfeit if move.entry.ruling is Ruling.FORFEIT else self.made_by_a_move
        for index in range(move.events_before, len(self.events)):
            if isinstance(event := self.events[index], kinds) and getattr(event, "seat", None) == move.seat:
                return index
        return None

    @abstractmethod
    def picture(self, game: Any, event: Event) -> dict[str, Any]:
        """What the game's viewer script draws after this event, as values that can be hashed.

        Every seat's view gets them, but for `own0`, `own1` and so on, which only that seat's does.
        """

    @abstractmethod
    def saw(self, move: MoveT) -> str:
        """What the seat was shown and asked."""

    @abstractmethod
    def rule(self, move: MoveT) -> str:
        """The rule by which the answer was judged."""

    def why_legal(self, move: MoveT) -> str:
        """What follows the word "Accepted"."""
        return ""

    def malformed(self, move: MoveT) -> str:
        return "An answer that is no move."

    def hint(self, move: MoveT) -> str:
        """More sentences on an illegal move."""
        return ""

    def strike_rule(self, move: MoveT) -> str:
        """More sentences on the referee's move after a strike."""
        return ""

    # The rest is for a game with a clock.

    def stamp_text(self, move: MoveT) -> str:
        return ""

    def stamp_json(self, move: MoveT) -> dict[str, Any]:
        return {}

    def flight_picture(self, move: MoveT) -> dict[str, Any]:
        return {}

    def unseen_moves(self, after_event: int) -> list[tuple[int, MoveT, str]]:
        """Those that made no event, each with its time and its sentence, in order."""
        return []

    @cached_property
    def races(self) -> list[Race]:
        return []

    @cached_property
    def race_of(self) -> dict[RuledMove, Race]:
        """A move that lost one race and won another is told as the loser."""
        return {race.winner: race for race in self.races} | {race.loser: race for race in self.races}

    def slaps(self) -> list[Remark]:
        return []


AnyHistory = History[Any]
