"""Questions a second in whole tournaments, as ratios of runs that take turns."""

import os
import subprocess
import sys
import time
from statistics import mean, median

from pitspit_sdk import pits, spit
from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.protocol.questions import question_bytes
from tests.benchmarks.harness import (
    CORES,
    INSTANT,
    INSTANT_ON_STDIO,
    REPEATS,
    Figure,
    Tournament,
    bot_file,
    instant_bots,
    on_cores,
)
from tests.commands import COMMAND
from tests.simulate import key_of

DEALS = 100
RULES = {"pits": pits.Rules(), "spit": spit.Rules()}


def question_size(rules):
    game, sizes = game_for(rules)(key_of(0), rules), []
    while game.asking:
        turn = game.turn(game.asking[0], 3000)
        sizes.append(len(question_bytes(1, len(sizes), turn)))
        game.answer(turn.seat, turn.legal[0])
    return round(mean(sizes))


def baseline(size, cores=1):
    """Round trips a second in all, with one baseline on each core."""
    command = [sys.executable, "-m", "tests.benchmarks.baseline", str(size)]
    pinned = [["taskset", "--cpu-list", str(core), *command] for core in CORES[:cores]]
    runs = [subprocess.Popen(each, stdout=subprocess.PIPE) for each in pinned]
    return sum(float(run.communicate()[0]) for run in runs)


def playing_rate(run):
    """Questions a second within games. A batch's first game is left out: it holds the start of its bots."""
    games = [replay for replay in run.replays() if replay.game_id > 1]
    return sum(len(game.moves) for game in games) / sum(game.load.elapsed_us / 1e6 for game in games)


def one_repeat(scratch, game):
    memory = []

    def play(cores, *flags, source=INSTANT):
        bots, flags = instant_bots(scratch, game, [source]), ("--deals", DEALS, "--seed", "bench", *flags)
        run = Tournament(scratch, game, bots, *flags, prefix=on_cores(cores))
        run.finish(lambda: memory.extend(worker.memory_info().rss for worker in run.workers()))
        assert run.faults == 0
        run.rate = run.results["questions"] / run.seconds
        return run

    size = question_size(RULES[game])
    before = baseline(size)
    inside = play(1, "--in-process")
    between = baseline(size)
    usual = play(1)
    after = baseline(size)
    on_stdio = play(1, source=INSTANT_ON_STDIO)
    extras = {"lines_rate": on_stdio.rate, "lines": on_stdio.rate / mean([after, baseline(size)])}
    if game == "spit":  # in Pits these two would take a quarter of an hour more
        extras |= {
            "sandbox": 1 - usual.rate / play(1, "--no-sandbox").rate,
            "ceiling": baseline(size, cores=2) / baseline(size),
            "cores": play(2).rate / usual.rate,
        }

    started = time.perf_counter()
    subprocess.run(
        [*on_cores(1), *COMMAND, "replay", "verify", usual.folder], capture_output=True, check=True
    )
    verifying_s = time.perf_counter() - started
    return extras | {
        "baseline": median([before, between, after]),
        "rate": usual.rate,
        "ratio": usual.rate / mean([between, after]),
        "seconds": usual.seconds,
        "start_up": usual.seconds - usual.results["questions"] / playing_rate(usual),
        "inside_rate": inside.rate,
        "inside_playing": playing_rate(inside) / mean([before, between]),
        "inside": inside.rate / mean([before, between]),
        "memory": max(memory) / 1e6,
        "verify": verifying_s / usual.seconds,
        "replay": mean(path.stat().st_size for path in usual.replay_paths()) / 1000,
    }


def throughput(game, scratch):
    repeats = [one_repeat(scratch, game) for _ in range(REPEATS)]
    for what, key, style, target, is_met in _ROWS:
        if key not in repeats[0]:
            continue
        values = [figures[key] for figures in repeats]
        middle = median(values)
        text = f"{middle:{style}} ({min(values):{style}} to {max(values):{style}})"
        yield Figure(what, text, target, is_met is None or is_met(middle))


def field(entrants, scratch):
    """Time a tournament of Pits. If OLD_PITSPIT names the program of another release, time that one too."""
    bot = bot_file(scratch, "instant", INSTANT)
    event = "pits", [f"bot{number}={bot}" for number in range(entrants)], "--deals", 4, "--seed", "bench"
    now = Tournament(scratch, *event).finish()
    yield Figure(
        f"{now.results['games']:,} games among {entrants} entrants, on all cores", f"{now.seconds:.0f} s"
    )
    if old := os.environ.get("OLD_PITSPIT"):
        before = Tournament(scratch, *event, pitspit=[old]).finish()
        assert [now.row(row["bot"])["score"] == row["score"] for row in before.results["standings"]] == [
            True
        ] * entrants
        gain = before.seconds / now.seconds
        yield Figure(
            "against the other release", f"{before.seconds:.0f} s, so {gain:.2f}", "at least 1.5", gain >= 1.5
        )


_ROWS = [
    ("the baseline's round trips a second", "baseline", ",.0f", "", None),
    ("questions a second over gRPC", "rate", ",.0f", "", None),
    ("that over the baseline", "ratio", ".2f", "at least 0.7", lambda ratio: ratio >= 0.7),
    ("seconds in all", "seconds", ".1f", "", None),
    ("of which start-up, storing and standings", "start_up", ".1f", "", None),
    ("questions a second on JSON lines", "lines_rate", ",.0f", "", None),
    ("that over the baseline", "lines", ".2f", "at least 1.5", lambda ratio: ratio >= 1.5),
    ("questions a second in process", "inside_rate", ",.0f", "", None),
    ("that over the baseline", "inside", ".1f", "at least 7", lambda ratio: ratio >= 7),
    ("the same within games alone", "inside_playing", ".1f", "", None),
    ("two cores against one", "cores", ".2f", "at least 1.8", lambda ratio: ratio >= 1.8),
    ("the same for the baseline", "ceiling", ".2f", "", None),
    ("the sandbox's cost", "sandbox", ".1%", "under 10%", lambda share: share < 0.1),
    ("a worker's memory, MB", "memory", ".0f", "under 150", lambda size: size < 150),
    ("verifying against playing", "verify", ".1%", "under a third", lambda share: share < 1 / 3),
    ("a replay, KB", "replay", ".1f", "under 15", lambda size: size < 15),
]
