"""A Monte Carlo bot: guess the hidden cards, play each move forward on that guess, and keep the best.

The number of playouts is fixed, so that one seed always gives the same game.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pitspit_sdk import Bot, Move, pits, run, spit

PITS_PLAYOUTS = 60
PITS_CANDIDATES = 6
# Thinking delays a Spit move, so these playouts are few and short.
SPIT_PLAYOUTS = 12
SPIT_PLAYOUT_MOVES = 6

Game = TypeVar("Game", pits.Game, spit.Game)


def best_move(
    seat: int,
    moves: Sequence[Move],
    guess: Callable[[], Game],
    play_out: Callable[[Game, int], float],
    budget: int,
) -> Move:
    """Return the move with the best total. All moves are tried on the same guesses, to be fair to each."""
    totals = dict.fromkeys(moves, 0.0)
    for _ in range(max(1, budget // len(moves)) if len(moves) > 1 else 0):
        guessed = guess()
        for move in moves:
            game = guessed.copy()
            game.answer(seat, move)
            totals[move] += play_out(game, seat)
    return max(moves, key=totals.__getitem__)


def cheapness(move: Move) -> tuple[int, int, int]:
    """Return a sort key for Pits moves. It prefers few wild cards, then low cards, then many cards."""
    if not isinstance(move, pits.Meld):
        return 99, 0, 0
    return sum(card.is_wild for card in move.cards), move.cards[0].rank, -len(move.cards)


def play_out_pits(game: pits.Game, seat: int) -> float:
    """Return the seat's points in this round, if every player always makes the cheapest move."""
    looked_at = 0
    while True:
        for event in game.events[looked_at:]:
            if isinstance(event, pits.Finish) and (event.seat == seat or event.place >= 2):
                return event.points if event.seat == seat else 0
        looked_at = len(game.events)
        game.answer(game.asking[0], min(game.legal(game.asking[0]), key=cheapness))


def play_out_spit(game: spit.Game, seat: int) -> float:
    """Return how many more cards the seat plays than its opponent, if both make their first legal move."""
    for _ in range(SPIT_PLAYOUT_MOVES):
        if not game.asking or isinstance(move := game.legal(game.asking[0])[0], spit.Slap):
            break
        game.answer(game.asking[0], move)
    landed = [event for event in game.events if isinstance(event, spit.Landing) and not event.too_late]
    return sum(1 if event.seat == seat else -1 for event in landed if isinstance(event.move, spit.Play))


class MonteCarloBot(Bot):
    def pits(self, turn: pits.Turn) -> Move:
        if turn.phase != "play" or len(turn.out) >= 2:  # the exchange, or no points left to play for
            return turn.legal[-1 if turn.phase == "pick" else 0]
        moves: list[Move] = sorted(turn.legal, key=cheapness)
        if len(moves) > PITS_CANDIDATES:
            moves = [*moves[: PITS_CANDIDATES - 1], turn.legal[-1]]  # the last is pass, or the largest lead
        return best_move(
            turn.seat, moves, lambda: pits.Game.imagine(turn, self.random), play_out_pits, PITS_PLAYOUTS
        )

    def spit(self, turn: spit.Turn) -> Move:
        if turn.phase == "slap":
            return min(spit.Slap(0), spit.Slap(1), key=lambda slap: turn.centres[slap.centre].size)
        moves = [move for move in turn.legal if isinstance(move, spit.Play)] or turn.legal[:1]
        return best_move(
            turn.seat, moves, lambda: spit.Game.imagine(turn, self.random), play_out_spit, SPIT_PLAYOUTS
        )


if __name__ == "__main__":
    run(MonteCarloBot())
