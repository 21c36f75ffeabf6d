"""`standings` of an event of many legs. Its games are made up, since it reads only their rows."""

import random
import subprocess
import time
from dataclasses import replace
from statistics import median

from referee.bots.runtime.run_config import RunConfig
from referee.common.files import sha256_of
from referee.service.publishing import publish
from referee.tournament.formats.extension import schedule_extension
from referee.tournament.record.chain import LegBegun, LegEnded
from referee.tournament.record.leg_files import new_leg
from referee.tournament.record.plan import new_secret
from referee.tournament.storage.creating import create_results
from referee.tournament.storage.folder import ResultsFolder
from tests.benchmarks.harness import Figure
from tests.commands import COMMAND
from tests.tournament.made_up import AT, entry, event_of, made_up_game

BOTS, LEGS = 26, 200


def legs(scratch):
    dice, out = random.Random(1), scratch / "out"
    plan = event_of("spit", [replace(entry(f"bot{number}"), kind="external") for number in range(BOTS)], 1)
    create_results(out, plan, RunConfig(plan.settings, sandbox=True, store=scratch), [])
    with ResultsFolder(out, writable=True) as results, results.exclusive_run():
        for leg in range(1, LEGS + 1):
            if leg > 1:
                draw = schedule_extension(record := results.record(), None, [entry(f"bot{leg % BOTS}", leg)])
                plan = new_leg(draw, new_secret(None), record)
                results.append(record, LegBegun(commitment=plan.commitment, at=AT), plan)
            for game in plan.numbers:
                results.database.add_game(made_up_game(plan, game, lambda *_: dice.randrange(2)), "0" * 64)
            results.append(results.record(), LegEnded(digest=sha256_of(results.manifest(plan)), at=AT))
        publish(results)
    times = []
    for _ in range(7):
        started = time.perf_counter()
        subprocess.run([*COMMAND, "standings", out], capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    what = f"standings of {plan.numbers.stop:,} games in {LEGS} legs"
    yield Figure(what, f"{median(times):.2f} s", "under 2 s", median(times) < 2)
