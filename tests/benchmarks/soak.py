"""A long tournament with few descriptors: does the referee grow?"""

import time
from statistics import median

from referee.tournament.storage.folder import ResultsFolder
from tests.benchmarks.harness import Figure, Tournament, instant_bots
from tests.commands import pitspit

GAMES = 10_000
EARLY = range(800, 1200)
LATE = range(GAMES - 600, GAMES - 200)
MOST_GROWTH = 1.15


def soak(scratch):
    few_descriptors = ["sh", "-c", 'ulimit -S -n 256 && exec "$@"', "sh"]
    bots = instant_bots(scratch, "spit")
    run = Tournament(
        scratch, "spit", bots, "--deals", GAMES // 2, "--set", "rules.max_layouts=2", prefix=few_descriptors
    )
    samples = []

    def look():
        if not (run.folder / "public").exists():
            return
        with ResultsFolder(run.folder) as results:
            games = results.database.game_count()
        referee = [run.process, *run.workers()]
        used = [(part.memory_info().rss / 1e6, part.num_threads(), part.num_fds()) for part in referee]
        samples.append((games, [sum(column) for column in zip(*used, strict=True)]))

    run.finish(look)
    assert run.results["games"] == GAMES and run.faults == 0
    for column, what in enumerate(("memory, MB", "threads", "descriptors")):
        early, late = (median(used[column] for at, used in samples if at in span) for span in (EARLY, LATE))
        value = f"{early:.0f} near game 1,000, {late:.0f} near the end"
        yield Figure(f"coordinator and workers, {what}", value, "about level", late <= early * MOST_GROWTH)

    times = []
    for _ in range(3):
        started = time.perf_counter()
        pitspit("standings", run.folder)
        times.append(time.perf_counter() - started)
    yield Figure(f"standings of {GAMES:,} games", f"{median(times):.2f} s", "under 2 s", median(times) < 2)
