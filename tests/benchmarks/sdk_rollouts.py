"""Plays rollouts of Pits from the deal, each until the second seat is out.

python sdk_rollouts.py answer|rollout first|longest DEALS

It prints the first two seats to go out in each deal, and then the rollouts a second of processor time.
Dealing is not timed, and other deals fill the caches first. `answer` also works with the old commit's SDK.
"""

import sys
import time

from pitspit_sdk import pits

WARM_UP_DEALS = 1000
ONE_ROUND = pits.Rules(rounds=1)  # Forced moves may end the round, and another round would empty `out`.


def longest_move(legal):
    """Return the first of the moves that have the most cards. This reads every move."""
    return max(legal, key=lambda move: 0 if move is pits.PASS else len(move.cards))


def answer_first(game):
    while len(game.out) < 2:
        seat = game.asking[0]
        game.answer(seat, game.legal(seat)[0])
    return game.out[:2]


def answer_longest(game):
    while len(game.out) < 2:
        seat = game.asking[0]
        game.answer(seat, longest_move(game.legal(seat)))
    return game.out[:2]


def rollout_first(game):
    points = game.rollout(lambda position: position.legal[0])
    return points.index(2), points.index(1)


def rollout_longest(game):
    points = game.rollout(lambda position: longest_move(position.legal))
    return points.index(2), points.index(1)


WAYS = {
    ("answer", "first"): answer_first,
    ("answer", "longest"): answer_longest,
    ("rollout", "first"): rollout_first,
    ("rollout", "longest"): rollout_longest,
}


def main(roll_out, deals):
    for seed in range(-WARM_UP_DEALS, 0):
        roll_out(pits.Game.new(seed, ONE_ROUND))
    seconds = 0
    outs = []
    for seed in range(deals):
        game = pits.Game.new(seed, ONE_ROUND)
        started = time.process_time()
        outs.append(roll_out(game))
        seconds += time.process_time() - started
    for out in outs:
        print(*out)
    print(deals / seconds)


if __name__ == "__main__":
    calls, policy, deals = sys.argv[1:]
    main(WAYS[calls, policy], int(deals))
