"""The C rules against the SDK of an old commit, on the same rollouts. It needs `cc` and a full clone."""

import subprocess
from pathlib import Path

from pitspit_sdk import pits
from tests.benchmarks.old_commit import ROOT, measure_in_turn, old_python, ratio_figure

FOLDER = Path(__file__).parent
DEALS = 2000
TARGET = 50


def _deals_text():
    """Return the hands of each deal, as the C rules number their cards."""
    hands = [hand for seed in range(DEALS) for hand in pits.Game.new(seed).hands]
    return " ".join(str(sum(1 << (card - 1) for card in hand)) for hand in hands)


def c_rules(scratch):
    old_command = [*old_python(scratch), FOLDER / "sdk_rollouts.py", "answer", "first", str(DEALS)]
    program = scratch / "c_rollouts"
    source = FOLDER / "c_rollouts.c"
    subprocess.run(["cc", "-O2", "-I", ROOT / "sample_bots/c-search", "-o", program, source], check=True)
    deals = _deals_text()
    outcomes = set()

    def rollouts_a_second(command, text=""):
        *first_two_out, rate = subprocess.check_output(command, input=text, text=True).splitlines()
        outcomes.add(tuple(first_two_out))
        return float(rate)

    pairs = measure_in_turn(
        lambda: rollouts_a_second(old_command), lambda: rollouts_a_second([program], deals)
    )
    assert len(outcomes) == 1, "the two did not play the same rollouts"
    yield ratio_figure("rollouts of Pits with the C rules", pairs, "a CPU second", at_least=TARGET)
