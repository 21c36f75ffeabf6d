"""A user's script, with no __main__ guard: it plays in every way, and then looks at its own process."""

import os
import signal
import sys
from pathlib import Path

import pitspit

print("started")
BOT = "import helper, pitspit.bots, pitspit_sdk\npitspit_sdk.run(pitspit.bots.Random())\n"
Path("mine.py").write_text(BOT)
Path("helper.py").write_text("")


def process_state():
    """Return everything about this process that pitspit must leave as it was."""
    threads = os.listdir("/proc/self/task")
    return {
        "folder": os.getcwd(),
        "cores": {frozenset(os.sched_getaffinity(0)), frozenset(os.sched_getaffinity(int(threads[0])))},
        "environment": dict(os.environ),
        "signals": [signal.getsignal(number) for number in signal.valid_signals()],
        "wakeups": signal.set_wakeup_fd(-1),
        "python": (list(sys.path), list(sys.argv), sys.stdin, sys.stdout, sys.stderr),
        "children": [Path(f"/proc/self/task/{threads[0]}/children").read_text()],
    }


before, modules = process_state(), dict(sys.modules)
game = pitspit.play("pits", [pitspit.bots.Greedy(), "mine.py"], settings={"rules.rounds": 1}, in_process=True)
game.save("x.replay")
assert all(move in turn.legal for turn, move in pitspit.read_replay("x.replay").decisions())
assert sum(game.scores) == 3 and next(game.decisions()) and not game.faults
for options in ({}, {"in_process": True}):
    cup = pitspit.tournament(
        "spit", ["greedy", "mine.py"], deals=2, settings={"rules.max_layouts": 1}, **options
    )
    assert cup.games == 4 and not any(row.forfeits for row in cup.standings)
assert process_state() == before, (before, process_state())
assert "helper" not in sys.modules and all(sys.modules[name] is module for name, module in modules.items())
print("as it was")
