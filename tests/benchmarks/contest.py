"""A hosted contest under load, with the default rules and Python bots."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from statistics import median

from tests.benchmarks.harness import Figure
from tests.hosting.hosted import hosting, until

_LONG_S = 3600
FILE = "game = {game}\nbots = {bots}\n[contest]\ndeadline = {deadline}\n"


def rush(scratch):
    """100 entrants send 1 MB each in the last minute, half of them in its last two seconds."""
    deadline, names = time.time() + 70, [f"entrant{number}" for number in range(100)]
    with hosting(scratch, file=FILE, deadline=datetime.fromtimestamp(deadline, UTC).isoformat()) as hosted:
        hosted.invite(*names)

        def send(number):
            bot = hosted.bot(names[number]) + "#" * 1_000_000
            time.sleep(max(0, deadline - (2 if number % 2 else 60 - number / 2) - time.time()))
            return _timed(hosted.upload, names[number], bot)

        def read(path, who):
            times = []
            while time.time() < deadline + 30:
                times.append(_timed(hosted.ask, path, who)[1])
                time.sleep(0.5)
            return times

        pages = (
            ("/", None),
            ("/ladder-spit/", None),
            ("/me", names[0]),
            ("/organiser", "organiser"),
            ("/api/standings", None),
        )
        with ThreadPoolExecutor(110) as pool:
            reading = [pool.submit(read, *page) for page in pages]
            receipts = list(pool.map(send, range(100)))
        waits = [wait for reader in reading for wait in reader.result()]
        taken = sum(answer.status == 201 for answer, _ in receipts)
        slowest = max(wait for _, wait in receipts)
        yield Figure("uploads taken", f"{taken}; the slowest receipt in {slowest:.2f} s", "100", taken == 100)
        measured = f"median {median(waits):.3f} s, slowest {max(waits):.2f} s of {len(waits)}"
        yield Figure("pages meanwhile", measured, "1 s", max(waits) < 1)
        until((hosted.dir / "final-spit").exists, _LONG_S)
        waited = time.time() - deadline
        finalists = hosted.ask("/final-spit/").text.count("/final-spit/bots/")
        yield Figure(
            "in the final", f"{finalists}, {waited:.0f} s after the deadline", "100", finalists == 100
        )


def _timed(call, *arguments):
    started = time.perf_counter()
    return call(*arguments), time.perf_counter() - started
