"""Today's speed as a ratio to that of an old commit. The two take turns, so they meet the same machine."""

import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

from tests.benchmarks.harness import INSTANT, INSTANT_ON_STDIO, Tournament, instant_bots, on_cores
from tests.benchmarks.old_commit import measure_in_turn, new_python, old_python, ratio_figure
from tests.benchmarks.throughput import playing_rate

PITSPIT = ["-m", "referee.cli"]
ROLLOUT_DEALS = 5000
IN_PROCESS_DEALS = 100
LINK_DEALS = {"pits": 5, "spit": 50}
STARTS_IN_A_REPEAT = 5


def sdk_rollouts(python, calls, policy, deals):
    """Run sdk_rollouts.py. Return who went out in each deal, and the rollouts a second."""
    command = [*python, Path(__file__).with_name("sdk_rollouts.py"), calls, policy, str(deals)]
    *outs, rate = subprocess.check_output(command, text=True).splitlines()
    return outs, float(rate)


def rollout_rates(runs):
    """Check that all the runs played the same rollouts, and return each pair's rollouts a second."""
    outcomes = {tuple(outs) for pair in runs for outs, _ in pair}
    assert len(outcomes) == 1, "the two did not play the same rollouts"
    return [(old_rate, new_rate) for (_, old_rate), (_, new_rate) in runs]


def rollouts(scratch):
    old, new = old_python(scratch), new_python()
    for calls, policy, target in (
        ("rollout", "first", 3),
        ("answer", "first", 1.5),
        ("rollout", "longest", 1),
    ):
        runs = measure_in_turn(
            partial(sdk_rollouts, old, "answer", policy, ROLLOUT_DEALS),
            partial(sdk_rollouts, new, calls, policy, ROLLOUT_DEALS),
        )
        what = f"rollouts of Pits with `{calls}` and the {policy} legal move"
        yield ratio_figure(what, rollout_rates(runs), "a CPU second", at_least=target)


def _tournaments_in_turn(scratch, pythons, game, source, deals, *flags):
    """Play the same tournament with the old and the new code, and return a pair of runs for each repeat."""
    # Each seat has its own file, as in a real tournament.
    bots = instant_bots(scratch, game, [f"{source}# Seat {seat}\n" for seat in range(5)])

    def play(python, deals=deals):
        options = "--deals", deals, "--seed", "bench", "--set", "spit.thinking=ignored", *flags
        run = Tournament(scratch, game, bots, *options, prefix=on_cores(1), pitspit=[*python, *PITSPIT])
        run.finish()
        assert run.faults == 0
        return run

    for python in pythons:
        play(python, deals=1)  # This builds the bots.
    runs = measure_in_turn(*(partial(play, python) for python in pythons))
    for old, new in runs:
        assert old.results["questions"] == new.results["questions"], "the two did not play the same games"
    return runs


def in_process(scratch):
    pythons = old_python(scratch), new_python()
    for game in ("pits", "spit"):
        runs = _tournaments_in_turn(scratch, pythons, game, INSTANT, IN_PROCESS_DEALS, "--in-process")
        rates = [[run.results["questions"] / run.seconds for run in pair] for pair in runs]
        what = f"a whole tournament of {game} with --in-process"
        yield ratio_figure(what, rates, "questions a second", at_least=1.4)
        rates = [[playing_rate(run) for run in pair] for pair in runs]
        yield ratio_figure("  the same, inside games", rates, "questions a second", at_least=1)


def transports(scratch):
    """Count only the time inside games, so that a quicker start cannot hide slower play."""
    pythons = old_python(scratch), new_python()
    for game, deals in LINK_DEALS.items():
        for transport, source in (("gRPC", INSTANT), ("JSON lines", INSTANT_ON_STDIO)):
            runs = _tournaments_in_turn(scratch, pythons, game, source, deals)
            rates = [[playing_rate(run) for run in pair] for pair in runs]
            yield ratio_figure(f"games of {game} over {transport}", rates, "questions a second", at_least=1)


def start_up(scratch):
    arguments = ["play", "spit", "greedy", "random", "--in-process", "--seed", "bench"]

    def once_ms(python):
        started = time.perf_counter()
        subprocess.run([*python, *PITSPIT, *arguments], cwd=scratch, capture_output=True, check=True)
        return (time.perf_counter() - started) * 1000

    def median_ms(python):
        return median(once_ms(python) for _ in range(STARTS_IN_A_REPEAT))

    old, new = old_python(scratch), new_python()
    for python in (old, new):
        once_ms(python)  # This builds the bots.
    times = measure_in_turn(partial(median_ms, old), partial(median_ms, new))
    yield ratio_figure("the time of pitspit play spit greedy random --in-process", times, "ms", at_most=0.6)
