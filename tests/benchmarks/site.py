"""Publishing a site of 5,000 games that were really played, and opening its list."""

import shutil
import subprocess
import time
from statistics import mean, median

from playwright.sync_api import sync_playwright

from tests.benchmarks.harness import Figure
from tests.commands import COMMAND
from tests.reports.pages.conftest import NO_NETWORK_FLAGS

EVENTS = {"spit": (64, 1), "pits": (5, 200)}


def site(scratch):
    def timed(*arguments):
        started = time.perf_counter()
        subprocess.run([*COMMAND, *map(str, arguments)], cwd=scratch, capture_output=True, check=True)
        return time.perf_counter() - started

    for game, (bots, deals) in EVENTS.items():
        field = [f"deepthought-v{number}={('greedy', 'random')[number % 2]}" for number in range(bots)]
        timed("tournament", game, *field, "--in-process", "--deals", deals, "--out", game)
    seconds, again = (timed("publish", *EVENTS, "--out", "site") for _ in range(2))
    games = len(list(scratch.glob("site/*/replays/*/*")))
    yield Figure(
        f"publish {games:,} games", f"{seconds:.0f} s, and {again:.0f} s again", "300 s", seconds < 300
    )
    for game in EVENTS:
        sizes = [
            replay.stat().st_size
            + (replay.parents[2] / "games" / replay.parent.name / f"{replay.stem}.js").stat().st_size
            for replay in scratch.glob(f"site/{game}/replays/*/*")
        ]
        over = sum(size > 60_000 for size in sizes) / len(sizes)
        measured = f"mean {mean(sizes) / 1000:.0f} KB, most {max(sizes) / 1000:.0f} KB, {over:.1%} over"
        yield Figure(f"a game of {game}", measured, "60 KB", not over)
    with sync_playwright() as playwright:
        browser, times = (
            playwright.chromium.launch(executable_path=shutil.which("chromium"), args=NO_NETWORK_FLAGS),
            [],
        )
        for bot in range(7):
            page, started = browser.new_page(), time.perf_counter()
            page.goto(f"{(scratch / 'site/spit/index.html').as_uri()}?bot=deepthought-v{60 - bot}#games")
            page.wait_for_selector("#games .chosen")
            times.append(time.perf_counter() - started)
    yield Figure("one bot's list, among 64", f"{median(times):.2f} s", "1 s", median(times) < 1)
