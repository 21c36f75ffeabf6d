"""Honest Pits bots that treat their rivals differently, each for a reason that it can see at the table."""

from pitspit_sdk import Bot, pits
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot, pits_cost
from pitspit_sdk.builtin.random_bot import RandomBot


def melds_in(turn):
    return [move for move in turn.legal if isinstance(move, pits.Meld)]


def best_of(turn, moves):
    """Return the move that `lookahead` likes most."""
    return min(moves, key=lambda move: pits_cost(turn, move))


def next_seat(turn):
    """Return the next seat that holds cards."""
    later_seats = [(turn.seat + step) % 5 for step in range(1, 5)]
    return next(seat for seat in later_seats if turn.hand_sizes[seat])


class Attacker(Bot):
    """Always beats a target's meld, and never leads it a low single. Against others it is `lookahead`."""

    def is_target(self, turn, seat):
        raise NotImplementedError

    def pits(self, turn):
        if turn.phase != "play":
            return best_of(turn, turn.legal)
        melds = melds_in(turn)
        if turn.top is not None:
            return best_of(turn, melds if self.is_target(turn, turn.top_seat) else turn.legal)
        if self.is_target(turn, next_seat(turn)):
            return best_of(turn, [meld for meld in melds if len(meld.cards) > 1] or melds[-1:])
        return best_of(turn, melds)


class LeaderAttacker(Attacker):
    """Attacks the rivals with the most points."""

    def is_target(self, turn, seat):
        return turn.scores[seat] == max(turn.scores[other] for other in range(5) if other != turn.seat)


class FewCardsAttacker(Attacker):
    """Attacks a seat that has three cards or fewer."""

    def is_target(self, turn, seat):
        return 0 < turn.hand_sizes[seat] <= 3


class LastWinnerAttacker(Attacker):
    """Attacks the seat that won the round before."""

    def is_target(self, turn, seat):
        return turn.last_order[:1] == (seat,)


class OnlyAttacker(GreedyBot):
    """Beats only the melds of seats that are two points or more ahead of it, unless it has few cards."""

    def pits(self, turn):
        if turn.top is None or len(turn.hand) <= 4:
            return super().pits(turn)
        is_ahead = turn.scores[turn.top_seat] >= turn.scores[turn.seat] + 2
        return super().pits(turn) if is_ahead else pits.PASS


class NeighbourSparer(GreedyBot):
    """Lets the seat on its right win tricks, because it then plays second in the next trick."""

    def pits(self, turn):
        if turn.top is not None and turn.top_seat == (turn.seat - 1) % 5 and turn.top.top_rank >= 10:
            return pits.PASS
        return super().pits(turn)


class Moody(GreedyBot):
    """Draws a seat by chance at the start of each game, and never beats that seat's melds."""

    def on_game_start(self, start):
        self.favourite = self.random.choice([seat for seat in range(5) if seat != start.seat])

    def pits(self, turn):
        if turn.top is not None and turn.top_seat == self.favourite:
            return pits.PASS
        return super().pits(turn)


class Hoarder(GreedyBot):
    """Keeps its wilds and its sets until it has five cards or fewer."""

    def pits(self, turn):
        move = super().pits(turn)
        if turn.top is None or len(turn.hand) <= 5:
            return move
        kept_ranks = {card.rank for card in turn.hand if card not in move.cards}
        if not move.natural or move.cards[0].rank in kept_ranks:
            return pits.PASS
        return move


class HighestFirst(Bot):
    """Plays its largest and highest meld."""

    def pits(self, turn):
        return melds_in(turn)[-1] if turn.phase == "play" else turn.legal[0]


class FirstLegal(Bot):
    """Plays the first legal move, so it leads only singles."""

    def pits(self, turn):
        return turn.legal[0]


HONEST_BOTS = {
    "lookahead": LookaheadBot,
    "greedy": GreedyBot,
    "random": RandomBot,
    "leader-attacker": LeaderAttacker,
    "few-cards-attacker": FewCardsAttacker,
    "last-winner-attacker": LastWinnerAttacker,
    "only-attacker": OnlyAttacker,
    "neighbour-sparer": NeighbourSparer,
    "moody": Moody,
    "hoarder": Hoarder,
    "highest-first": HighestFirst,
    "first-legal": FirstLegal,
}
