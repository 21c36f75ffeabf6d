"""Games between sample bots, straight on the state machines, with no processes and no clock."""

from pitspit_sdk import GameStart, pits
from pitspit_sdk.games import chance
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.protocol.calling import begin, decide
from pitspit_sdk.protocol.messages import TimeLimits
from tests.simulate import key_of


def play(rules, bots, seed, thinking_us=(0,) * 5):
    """Play one game between these bots, and return it. An illegal move raises. `thinking_us` is by seat."""
    key = key_of(seed)
    limits = TimeLimits()
    game = game_for(rules)(key, rules)
    for seat, bot in enumerate(bots):
        begin(bot, GameStart(game.name, seat, chance.bot_seed(key, seat), rules, limits))
    while game.asking:
        seat = game.asking[0]
        turn = game.turn(seat, limits.move_ms + limits.bank_ms)
        game.answer(seat, decide(bots[seat], game.name, turn), thinking_us[seat])
    return game


def match(rules, bot_class, rival_class, deals):
    """Return the mean score of one bot, and that of its rivals, who fill the other seats.

    The bot plays each deal once from every seat.
    """
    seats = 5 if isinstance(rules, pits.Rules) else 2
    bot_total = 0
    table_total = 0
    for deal in deals:
        for bot_seat in range(seats):
            bots = [bot_class() if seat == bot_seat else rival_class() for seat in range(seats)]
            scores = play(rules, bots, deal).result.scores
            bot_total += scores[bot_seat]
            table_total += sum(scores)
    games = len(deals) * seats
    return bot_total / games, (table_total - bot_total) / games / (seats - 1)
