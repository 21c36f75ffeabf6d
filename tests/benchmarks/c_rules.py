"""The C rules against the SDK of an old commit, on the same rollouts. It needs `cc` and a full clone."""

import subprocess
from functools import partial
from pathlib import Path

from pitspit_sdk import pits
from tests.benchmarks.old_commit import ROOT, measure_in_turn, old_python, ratio_figure
from tests.benchmarks.speed import rollout_rates, sdk_rollouts

FOLDER = Path(__file__).parent
DEALS = 2000
TARGET = 50


def _deals_text():
    """Return the hands of each deal, as the C rules number their cards."""
    hands = [hand for seed in range(DEALS) for hand in pits.Game.new(seed).hands]
    return " ".join(str(sum(1 << (card - 1) for card in hand)) for hand in hands)


def _c_rollouts(program, deals_text):
    """Run the C program. Return who went out in each deal, and the rollouts a second."""
    *outs, rate = subprocess.check_output([program], input=deals_text, text=True).splitlines()
    return outs, float(rate)


def c_rules(scratch):
    program = scratch / "c_rollouts"
    source = FOLDER / "c_rollouts.c"
    subprocess.run(["cc", "-O2", "-I", ROOT / "sample_bots/c-search", "-o", program, source], check=True)
    runs = measure_in_turn(
        partial(sdk_rollouts, old_python(scratch), "answer", "first", DEALS),
        partial(_c_rollouts, program, _deals_text()),
    )
    rates = rollout_rates(runs)
    yield ratio_figure("rollouts of Pits with the C rules", rates, "a CPU second", at_least=TARGET)
