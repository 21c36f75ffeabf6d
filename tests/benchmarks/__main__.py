"""Prints the figures of docs/reference/performance.md. Use an idle Linux machine with two or more cores.

python -m tests.benchmarks [NAME...]
"""

import os
import platform
import sys
import tempfile
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks import (
    audit,
    c_rules,
    clocks,
    contest,
    contest_soak,
    evenness,
    expert,
    ladder,
    ladder_history,
    legs,
    practice,
    quick,
    site,
    soak,
    speed,
    throughput,
)

BENCHMARKS = {
    "listing": quick.listing,
    "help": quick.help_page,
    "rollouts": speed.rollouts,
    "in-process": speed.in_process,
    "transports": speed.transports,
    "start-up": speed.start_up,
    "env": quick.environment,
    "c-rules": c_rules.c_rules,
    "expert-pits": expert.in_pits,
    "expert-spit": expert.in_spit,
    "legs": legs.legs,
    "site": site.site,
    "rush": contest.rush,
    "try-it": practice.try_it,
    "ladder-spit": partial(ladder.first_games, "spit"),
    "ladder-pits": partial(ladder.first_games, "pits"),
    "history-spit": partial(ladder_history.long_history, "spit"),
    "history-pits": partial(ladder_history.long_history, "pits"),
    "pits": partial(throughput.throughput, "pits"),
    "spit": partial(throughput.throughput, "spit"),
    "field12": partial(throughput.field, 12),
    "field30": partial(throughput.field, 30),
    "stalls": clocks.stalls,
    "spinner": clocks.spinner,
    "load": clocks.load,
    "seats": evenness.seats,
    "languages": evenness.languages,
    "links": evenness.links,
    "audit": audit.flags,
    "audit-time": audit.time_against_verify,
    "soak": soak.soak,
    "soak-contest": contest_soak.on_this_machine,
    "soak-cluster": contest_soak.on_a_cluster,
}


def main(names):
    if unknown := [name for name in names if name not in BENCHMARKS]:
        sys.exit(f"There is no benchmark {unknown[0]}. Choose from: {', '.join(BENCHMARKS)}.")
    print(
        f"Python {platform.python_version()}, grpcio {version('grpcio')}, "
        f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.2f}"
    )
    for name in names or [name for name in BENCHMARKS if not name.startswith("soak")]:
        print(f"\n{name}", flush=True)
        started = time.monotonic()
        with tempfile.TemporaryDirectory(prefix="pitspit-bench-") as scratch:
            for figure in BENCHMARKS[name](Path(scratch)):
                print(figure, flush=True)
        print(f"  ({time.monotonic() - started:.0f} s)")


if __name__ == "__main__":
    main(sys.argv[1:])
