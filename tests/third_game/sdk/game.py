from dataclasses import dataclass

from pitspit_sdk.games.machine import Event, GameStateMachine, Move, Result, Turn, places_from_scores
from pitspit_sdk.games.options import Options, between


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    top: int = between(2, 9, default=3)


@dataclass(frozen=True)
class Bid(Move):
    number: int


@dataclass(frozen=True)
class Opened(Event):
    pass


@dataclass(frozen=True)
class Called(Event):
    seat: int
    number: int


class Game(GameStateMachine):
    name, seats, rules_type, stage = "highs", 2, Rules, "round 1"

    @classmethod
    def top_score(cls, rules):
        return 1

    def turn(self, seat, time_left_ms=0):
        return Turn(seat, self._open[seat], self.unseen(seat), time_left_ms, self.rules)

    def forfeit(self, seats):
        self._mark_forfeits(seats)
        self._finish([seat not in seats for seat in (0, 1)])

    def _start_game(self):
        self._emit(Opened())
        self._open[0] = self._bids = tuple(map(Bid, range(self.rules.top)))

    def _take_move(self, seat, move, thinking_us, struck):
        self._emit(Called(seat, move.number))
        if seat == 0:
            self._open[1] = self._bids
        else:
            self._finish([event.number for event in self.events[1:]])

    def _finish(self, bids):
        self._open.clear()
        scores = tuple(0.5 if bids[0] == bids[1] else float(bid == max(bids)) for bid in bids)
        self.result = Result(scores, places_from_scores(scores), "both have bid")

    def _fallback_move(self, legal):
        return legal[0]

    def _explain_illegal(self, seat, move):
        return "that is no bid"
