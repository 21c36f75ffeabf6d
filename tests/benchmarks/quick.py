"""Figures that take seconds."""

import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import pitspit as pitspit_api
from pitspit_sdk import parse_cards, pits
from pitspit_sdk.games.pits import listing as melds
from tests.benchmarks.harness import Figure

REPEATS = 15
WILDS = "2c 2d 2h 2s BJ RJ"
OTHER_CARDS = ("5c 6d 7h 8s 9c", "5c 5d 6h 7s 7c", "3c 6d 9h Qs Ac", "7c 7d 8h 8s 9c")


def _cold_listing(hand):
    melds._fillings_by_group.cache_clear()
    lister = melds.Lister(pits.Rules())
    started = time.perf_counter()
    count = len(lister.melds(hand, None))
    return (time.perf_counter() - started) * 1000, count


def listing(scratch):
    hands = [sorted(parse_cards(f"{WILDS} {cards}")) for cards in OTHER_CARDS]
    ms, count = max(median([_cold_listing(hand) for _ in range(REPEATS)]) for hand in hands)
    what = f"the slowest of {len(hands)} hands with all six wilds, caches empty"
    yield Figure(what, f"{ms:.1f} ms for {count:,} melds", "under 10 ms", ms < 10)


def help_page(scratch):
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name("pitspit"), "--help"], capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    yield Figure("pitspit --help", f"{median(times):.2f} s", "under 0.3 s", median(times) < 0.3)


def environment(scratch):
    for game in ("pits", "spit"):
        env, chance, rates = pitspit_api.env(game), random.Random(0), []
        for seed in range(15):
            env.reset(seed=seed)
            steps, started = 0, time.perf_counter()
            while env.game.asking:
                env.step(chance.randrange(env.last()[0]["action_mask"].sum()))
                steps += 1
            rates.append(steps / (time.perf_counter() - started))
        yield Figure(f"steps a second in {game}, with an observation each", f"{median(rates):,.0f}")
