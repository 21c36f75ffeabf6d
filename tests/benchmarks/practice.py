"""How long "Try it" takes to show its first game, in a browser, with instant bots and an idle ladder."""

import shutil
import time
from statistics import median

from playwright.sync_api import sync_playwright

from tests.benchmarks.harness import Figure
from tests.hosting.hosted import hosting

FILE = "game = {game}\n[contest]\n"
CONTESTS = {"Spit": '"spit"', "Pits": '"pits"', "both games": '["pits", "spit"]'}
TRIES = 5


def try_it(scratch):
    """Press the button five times in each kind of contest. Each try has a new file, so it is built anew."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for title, game in CONTESTS.items():
            (scratch / title).mkdir()
            with hosting(scratch / title, file=FILE, game=game) as hosted, browser.new_context() as context:
                hosted.invite("ana")
                page = context.new_page()
                page.goto(hosted.links["ana"])
                page.wait_for_url("**/me")
                page.goto(f"{hosted.address}/editor")
                waits = [_seconds_to_first_game(page, run) for run in range(1, TRIES + 1)]
            measured = f"median {median(waits):.1f} s, slowest {max(waits):.1f} s"
            yield Figure(f"from Try it to the first game, {title}", measured, "10 s", max(waits) <= 10)


def _seconds_to_first_game(page, run):
    page.wait_for_selector("#try:enabled")
    page.fill("#code", f"{page.input_value('#code')}# {time.time()}\n")
    started = time.monotonic()
    page.click("#try")
    viewer = page.frame_locator(f"#watching iframe[src^='/practice/{run}/']")
    viewer.get_by_role("button", name="Story").wait_for()
    seconds = time.monotonic() - started
    page.wait_for_selector("#run[data-finished=yes]", timeout=120_000)
    return seconds
