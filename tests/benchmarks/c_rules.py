"""The C rules against the SDK of commit 38ca26b, on the same rollouts. It needs `cc` and a full clone."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

from pitspit_sdk import pits
from tests.benchmarks.harness import Figure

ROOT = Path(__file__).parents[2]
OLD_COMMIT = "38ca26b"
DEALS = 2000
REPEATS = 3
TARGET = 50

# It prints the same as c_rollouts.c. Dealing is not timed, and other deals fill the caches first.
SDK_ROLLOUTS = f"""
import time
from pitspit_sdk import pits

ONE_ROUND = pits.Rules(rounds=1)  # Forced moves may end the round, and another round would empty `out`.

def roll_out(game):
    while len(game.out) < 2:
        seat = game.asking[0]
        game.answer(seat, game.legal(seat)[0])
    return game.out[:2]

for seed in range(-300, 0):
    roll_out(pits.Game.new(seed, ONE_ROUND))
seconds = 0
for seed in range({DEALS}):
    game = pits.Game.new(seed, ONE_ROUND)
    started = time.process_time()
    out = roll_out(game)
    seconds += time.process_time() - started
    print(*out)
print({DEALS} / seconds)
"""


def _deals_text():
    """Return the hands of each deal, as the C rules number their cards."""
    hands = [hand for seed in range(DEALS) for hand in pits.Game.new(seed).hands]
    return " ".join(str(sum(1 << (card - 1) for card in hand)) for hand in hands)


def _rollouts(command, **options):
    """Run one of the two programs. Return who went out in each deal, and its rollouts a second."""
    *outs, rate = subprocess.check_output(command, text=True, **options).splitlines()
    return outs, float(rate)


def c_rules(scratch):
    archive = subprocess.check_output(["git", "archive", OLD_COMMIT, "sdk"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=scratch, check=True)
    old_sdk = {**os.environ, "PYTHONPATH": str(scratch / "sdk")}
    program = scratch / "c_rollouts"
    source = Path(__file__).with_name("c_rollouts.c")
    subprocess.run(["cc", "-O2", "-I", ROOT / "sample_bots/c-search", "-o", program, source], check=True)
    deals = _deals_text()

    repeats = []
    for _ in range(REPEATS):
        sdk_outs, sdk_rate = _rollouts([sys.executable, "-c", SDK_ROLLOUTS], env=old_sdk, cwd=scratch)
        c_outs, c_rate = _rollouts([program], input=deals)
        assert c_outs == sdk_outs, "the two did not play the same rollouts"
        repeats.append((c_rate / sdk_rate, c_rate, sdk_rate))
    ratio, c_rate, sdk_rate = statistics.median_low(repeats)
    yield Figure(
        f"rollouts of Pits with the C rules, against the SDK of {OLD_COMMIT}",
        f"{ratio:.0f} times ({c_rate:,.0f} against {sdk_rate:,.0f} a CPU second)",
        f"{TARGET} times",
        ratio >= TARGET,
    )
