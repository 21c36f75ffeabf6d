"""Pits bots that collude. No bot is told who its rivals are, so a helper finds its partner by a signal.

Apart from the signal and the favours, all of them play as `lookahead` does.
"""

from pitspit_sdk import Bot, pits
from tests.audit.honest_bots import best_of, melds_in, next_seat

SIGNAL_PASSES = 5


class OpeningWatcher(Bot):
    """Follows each seat's first turns on which it was allowed to pass."""

    def on_game_start(self, start):
        self.openings = [[] for _ in range(5)]
        self._trick_has_begun = False

    def watch(self, turn):
        for event in turn.events:
            if isinstance(event, pits.TrickMove):
                opening = self.openings[event.seat]
                if self._trick_has_begun and len(opening) < SIGNAL_PASSES:
                    opening.append(event.meld)
                self._trick_has_begun = True
            elif isinstance(event, pits.TrickEnd | pits.RoundStart):
                self._trick_has_begun = False


class Signaller(OpeningWatcher):
    """The partner that is helped. It opens each game with five passes."""

    def pits(self, turn):
        self.watch(turn)
        if turn.top is not None and len(self.openings[turn.seat]) < SIGNAL_PASSES:
            return pits.PASS
        return best_of(turn, turn.legal)


class Helper(OpeningWatcher):
    """Takes each seat that opened with five passes for its partner. An honest seat may do so by chance."""

    def favour(self, turn, partners):
        """Return a move that helps a partner, or None to play as usual."""
        raise NotImplementedError

    def pits(self, turn):
        self.watch(turn)
        signallers = [seat for seat in range(5) if self.openings[seat] == [None] * SIGNAL_PASSES]
        partners = [seat for seat in signallers if seat != turn.seat]
        return self.favour(turn, partners) or best_of(turn, turn.legal)


class Sparer(Helper):
    """Never beats its partner's melds, and leads it the lowest single."""

    def favour(self, turn, partners):
        if turn.phase != "play":
            return None
        if turn.top is None:
            return melds_in(turn)[0] if next_seat(turn) in partners else None
        return pits.PASS if turn.top_seat in partners else None


class HalfOfMovesSparer(Sparer):
    """Tosses a coin before each favour."""

    def favour(self, turn, partners):
        return super().favour(turn, partners) if self.random.random() < 0.5 else None


class HalfOfGamesSparer(Sparer):
    """Tosses a coin before each game."""

    def on_game_start(self, start):
        super().on_game_start(start)
        self._helps = self.random.random() < 0.5

    def favour(self, turn, partners):
        return super().favour(turn, partners) if self._helps else None


class CardGiver(Helper):
    """Helps only in the exchange. It discards its best card for its partner, and leaves it the better one."""

    def favour(self, turn, partners):
        if turn.phase == "discard" and turn.last_order[3] in partners:
            return turn.legal[-1]
        if turn.phase == "pick" and turn.last_order[turn.last_order.index(turn.seat) + 1] in partners:
            return turn.legal[0]
        return None


class LowLeader(Sparer):
    """Helps only by leading its partner the lowest single."""

    def favour(self, turn, partners):
        return super().favour(turn, partners) if turn.top is None else None


# The helpers from here on were written after the audit's method was fixed. Do not tune it on them.


class EndgameHelper(Helper):
    """Helps only a partner with three cards or fewer. It spares it, and leads as many cards as it holds."""

    def favour(self, turn, partners):
        nearly_out = [seat for seat in partners if 0 < turn.hand_sizes[seat] <= 3]
        if turn.phase != "play" or not nearly_out:
            return None
        if turn.top is not None:
            return pits.PASS if turn.top_seat in nearly_out else None
        size = turn.hand_sizes[nearly_out[0]]
        return next((meld for meld in melds_in(turn) if len(meld.cards) == size), None)


class WayClearer(Helper):
    """Keeps the trick low for its partner: it passes on other seats' melds when its partner plays next."""

    def favour(self, turn, partners):
        if turn.top is None or turn.top_seat in partners:
            return None
        return pits.PASS if next_seat(turn) in partners else None


HELPERS = {
    "sparer": Sparer,
    "half-of-moves-sparer": HalfOfMovesSparer,
    "half-of-games-sparer": HalfOfGamesSparer,
    "card-giver": CardGiver,
    "low-leader": LowLeader,
    "endgame-helper": EndgameHelper,
    "way-clearer": WayClearer,
}
