"""Is the right party blamed: under load, after a stall, and beside a rival that hogs the core?"""

import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from statistics import median

import psutil

from tests.benchmarks.harness import (
    CORES,
    INSTANT,
    INSTANT_ON_STDIO,
    Figure,
    Tournament,
    bot_file,
    instant_bots,
)

REPEATS = 3
STOP_S = 5
STOPS = 5
SPIN = "while True: pass"
BOTH_LINKS = INSTANT, INSTANT_ON_STDIO

THINKER = """
import time
from pitspit_sdk import Bot, run

class Thinker(Bot):
    def spit(self, turn):
        done = time.thread_time() + 0.020
        while time.thread_time() < done:
            pass
        return turn.legal[0]

run(Thinker())
"""
THINKER_ON_STDIO = INSTANT_ON_STDIO.replace(
    '"question":\n',
    """"question":
        done = time.thread_time() + 0.020
        while time.thread_time() < done:
            pass
""",
).replace("json, sys", "json, sys, time")
# Each child has a session of its own, which some kernels reward with a whole share of the core.
SPINNING_CHILDREN = f"""
import subprocess, sys
for _ in range(4):
    subprocess.Popen([sys.executable, "-c", {SPIN!r}], start_new_session=True)
"""


def load(scratch):
    with ExitStack() as hogs:
        for _ in CORES:
            hog = hogs.enter_context(subprocess.Popen([sys.executable, "-c", SPIN], start_new_session=True))
            hogs.callback(hog.kill)
        runs = [
            Tournament(
                scratch,
                game,
                instant_bots(scratch, game, BOTH_LINKS),
                "--deals",
                deals,
                "--set",
                "time.move_ms=50",
            ).finish()
            for game, deals in (("spit", 950), ("pits", 20))
        ]
    games, faults = sum(run.results["games"] for run in runs), sum(run.faults for run in runs)
    yield Figure(f"strikes and forfeits in {games:,} games, every core busy", faults, "none", faults == 0)
    slowest = max(row["max_thinking_ms"] for run in runs for row in run.results["standings"])
    yield Figure("the most charged for an answer", f"{slowest:.0f} ms")
    warned = all(run.results["warnings"] for run in runs)
    yield Figure("the standings warn of the load", "yes" if warned else "no", "yes", warned)


def stalls(scratch):
    for whom, everyone in (("the referee", False), ("the referee and all bots", True)):
        run = Tournament(scratch, "spit", instant_bots(scratch, "spit", BOTH_LINKS), "--deals", 100)
        while not run.replay_paths():
            time.sleep(0.1)
        for _ in range(STOPS):
            _stop_for_a_while([run.process, *run.process.children(recursive=everyone)])
            time.sleep(0.5)
        run.finish()
        answers = [(game.seats[e.seat].name, e.reply) for game in run.replays() for e in game.moves]
        caught = [(bot, reply) for bot, reply in answers if reply.measured_us > STOP_S * 0.9e6]
        hit, on_stdio = (
            [reply.charged_us / 1000 for _, reply in caught],
            sum(bot == "instant1" for bot, _ in caught),
        )
        what = f"strikes and forfeits after {STOPS} stops of {whom} for {STOP_S} s"
        yield Figure(what, run.faults, "none", run.faults == 0 and bool(hit))
        yield Figure(
            f"the most charged for the {len(hit)} answers caught, {on_stdio} on JSON lines",
            f"{max(hit, default=0):.1f} ms",
        )


def _stop_for_a_while(processes):
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        time.sleep(STOP_S)
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def spinner(scratch):
    for link, thinker, rival in (
        ("gRPC", THINKER, INSTANT),
        ("JSON lines", THINKER_ON_STDIO, INSTANT_ON_STDIO),
    ):
        yield _beside_a_spinner(scratch, link, bot_file(scratch, "thinker", thinker), rival)


def _beside_a_spinner(scratch, link, thinker, calm_rival):
    def thinking_ms(rival):
        flags = "--deals", 1, "--seed", "bench", "--set", "spit.thinking=ignored"
        run = Tournament(scratch, "spit", [thinker, bot_file(scratch, "rival", rival)], *flags).finish()
        assert run.faults == 0
        return median(
            entry.reply.charged_us / 1000
            for replay in run.replays()
            for entry in replay.moves
            if replay.seats[entry.seat].name == "thinker"
        )

    pairs = [(thinking_ms(calm_rival), thinking_ms(SPINNING_CHILDREN + calm_rival)) for _ in range(REPEATS)]
    calm, hogged = map(median, zip(*pairs, strict=True))
    value = f"{calm:.1f} ms, then {hogged:.1f} ms ({hogged / calm - 1:+.1%})"
    what = f"{link}: median thinking of a 20 ms bot, beside a calm rival and one with four spinning children"
    return Figure(what, value, "under +10%", hogged / calm < 1.1)
