"""Prints the figures of docs/reference/spit.md and docs/guides/writing-a-bot.md.

python -m tests.sample_bots.figures [NAME...]
"""

import sys

from pitspit_sdk import pits, spit
from pitspit_sdk.builtin.expert_bot import ExpertBot
from pitspit_sdk.builtin.greedy_bot import GreedyBot
from pitspit_sdk.builtin.lookahead_bot import LookaheadBot
from pitspit_sdk.builtin.random_bot import RandomBot
from tests.sample_bots.matches import match, play

# No bot was tuned on these.
DEALS = range(10_000, 11_000)


def speed():
    """Print how much a slower answer costs in Spit, with a fixed reach and with a random one."""
    for least, most in ((200, 200), (150, 250)):
        rules = spit.Rules(free_ms=0, reach_min_ms=least, reach_max_ms=most)
        for delay_us in (300, 10_000, 20_000, 50_000):
            games = (play(rules, [GreedyBot(), GreedyBot()], deal, (0, delay_us)) for deal in DEALS)
            share = sum(game.result.scores[0] for game in games) / len(DEALS)
            print(f"reach {least} to {most} ms, seat 1 later by {delay_us} us: seat 0 won {share:.1%}")


def strength(bot_class, pits_deals, spit_deals):
    """Print how a bot scores against greedy in both games."""
    bot_score, rivals = match(pits.Rules(), bot_class, GreedyBot, DEALS[:pits_deals])
    share, _ = match(spit.Rules(), bot_class, GreedyBot, DEALS[:spit_deals])
    print(
        f"{bot_class.__name__} against greedy: {bot_score:.1f} to {rivals:.1f} points in Pits, "
        f"{share:.1%} in Spit"
    )


def slap():
    """Print how often the stronger bot wins in Spit, under each rule for the slap."""
    for stronger, weaker in ((LookaheadBot, GreedyBot), (ExpertBot, GreedyBot), (ExpertBot, LookaheadBot)):
        for rule in ("race", "finisher"):
            share, _ = match(spit.Rules(slap=rule), stronger, weaker, DEALS)
            print(f"{stronger.__name__} against {weaker.__name__} with rules.slap={rule}: {share:.1%}")


FIGURES = {
    "speed": speed,
    "random": lambda: strength(RandomBot, 60, 1000),
    "lookahead": lambda: strength(LookaheadBot, 60, 1000),
    "expert": lambda: strength(ExpertBot, 20, 1000),
    "slap": slap,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or FIGURES:
        FIGURES[name]()
