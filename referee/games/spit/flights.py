"""Connecting each recorded move of Spit to its flight: the move's way to the table, with its times."""

from collections import defaultdict
from dataclasses import dataclass

from pitspit_sdk import spit
from pitspit_sdk.games.machine import Event
from pitspit_sdk.games.spit.flight import Fate, Flight
from referee.games.history import History, RuledMove


@dataclass(eq=False)
class SpitMove(RuledMove):
    """A recorded move of Spit, with its flight and what became of it."""

    flight: Flight | None = None
    fate: Fate | None = None
    """Both are None for a forfeit."""


class FlightHistory(History[SpitMove]):
    """A recorded game of Spit, in which each move has its flight. `SpitHistory` adds the sentences."""

    game: spit.Game
    move_type = SpitMove

    def _match_moves_to_events(self) -> None:
        made_moves = [move for move in self.moves if move.made is not None]
        self.by_flight = dict(zip(self.game.flights, made_moves, strict=True))
        for flight, move in self.by_flight.items():
            move.flight = flight
            move.fate = self.game.fates[flight]
        super()._match_moves_to_events()
        self._unseen = defaultdict(list)
        for flight, move in self.by_flight.items():
            if move.event is None:
                fate = self.game.fates[flight]
                index, time_us = self._when_it_ended(move, flight, fate)
                self._unseen[index].append((time_us, move, self._unseen_move_text(move, fate)))

    def _event_of(self, move: SpitMove) -> int | None:
        was_dropped = move.fate is not None and move.fate.outcome == "dropped"
        if was_dropped or isinstance(move.made, spit.Wait):
            return None
        return super()._event_of(move)

    def unseen_moves(self, after_event: int) -> list[tuple[int, SpitMove, str]]:
        return sorted(self._unseen[after_event], key=lambda unseen: unseen[0])

    def _unseen_move_text(self, move: SpitMove, fate: Fate) -> str:
        """Describe a move that caused no game event."""
        name = self.names[move.seat]
        if isinstance(move.made, spit.Wait):
            return f"{name} waits."
        if fate.rival is None:
            return f"{name} has {move.made} in flight, which is dropped."
        if isinstance(move.made, spit.Slap):
            return f"{name} loses the slap; it went for centre {move.made.centre}."
        return f"The layout is over before {name} lands {move.made}."

    def _when_it_ended(self, move: SpitMove, flight: Flight, fate: Fate) -> tuple[int | None, int]:
        """Return the game event after which such a move landed or was dropped, and the game time."""
        if fate.rival is not None:
            return self.by_flight[fate.rival].event, fate.rival.stamp_us
        was_dropped = fate.outcome == "dropped"
        index = move.events_before
        while index < len(self.events) and _comes_first(self.events[index], flight.stamp_us, was_dropped):
            index += 1
        time_us = flight.asked_us if was_dropped else flight.stamp_us
        return index - 1, time_us


def _comes_first(event: Event, stamp_us: int, was_dropped: bool) -> bool:
    """Say whether this game event is a card that landed before a move with this stamp ended."""
    return isinstance(event, spit.Landing) and (was_dropped or event.time_us < stamp_us)
