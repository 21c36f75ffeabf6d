"""How a hosted contest's ending reads: a dead heat, a clear win, a single entrant, and signing out."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.commands import pitspit
from tests.hosting.hosted import FILE, PAST, hosting
from tests.hosting.served import serving
from tests.reports.pages.page_checks import check_on_every_screen
from tests.reports.pages.test_serve import PATIENCE_MS, wait_for_text

pytestmark = pytest.mark.slow
# With no thinking time in the stamps, two copies of one strategy split every deal.
EVEN_FILE = FILE.replace("[time]", '[spit]\nthinking = "ignored"\n[time]')
CRASHING_LATER = """
import os
from pitspit import bots
from pitspit_sdk import run

class Crashing(bots.Greedy):
    def on_game_start(self, start):
        if os.path.exists({gate!r}):
            os._exit(1)

run(Crashing())
"""


def enter_a_loser(hosted, name):
    """Enter a bot that passes its check, and then crashes in every game."""
    receipt = hosted.upload(name, CRASHING_LATER.format(gate=str(hosted.gate("crash")))).json
    assert hosted.checked(name, receipt["id"])["status"] == "passed"
    hosted.gate("crash").touch()


def end_contest(hosted):
    """Move the deadline into the past, wait for the final, and return the champions' names."""
    hosted.stop()
    hosted.start(deadline=PAST)
    return hosted.champion()


def feedback_of(hosted, name):
    """Make the final's feedback, and return the address of this entrant's page in it."""
    pitspit("feedback", hosted.dir / "final-spit", "--out", hosted.folder / "packs", "--jobs", 1)
    with zipfile.ZipFile(hosted.folder / "packs" / f"{name}.zip") as archive:
        archive.extractall(hosted.folder / name)
    return (hosted.folder / name / "index.html").as_uri()


def test_a_dead_heat_is_shared(page, tmp_path):
    with hosting(tmp_path, file=EVEN_FILE, bots="[]") as hosted:
        hosted.invite("zed", "amy")
        for name in ("zed", "amy"):
            hosted.enter(name)
        assert end_contest(hosted) == "amy and zed"
        page.goto(hosted.address)
        expect(page.locator("#state")).to_contain_text("amy and zed are exactly level")
        expect(page.locator("#final-spit .playoff")).to_contain_text("Finished after 2 deals")
        expect(page.locator("#final-spit td.rank")).to_have_text(["1", "1"])
        page.goto(feedback_of(hosted, "zed"))
        expect(page.locator("#standing")).to_contain_text("Joint 1st of 2")
        expect(page.locator("#playoff")).to_contain_text("exactly level")


def test_a_clear_win_shows_its_playoff_everywhere_and_a_disqualification_on_the_front_page(page, tmp_path):
    file = FILE.replace("playoff_deals = 2", "playoff_deals = 12")
    with hosting(tmp_path, file=file, bots="[]") as hosted:
        hosted.invite("ana", "bo")
        enter_a_loser(hosted, "bo")
        hosted.enter("ana")
        assert end_contest(hosted) == "ana"
        page.goto(hosted.address)
        expect(page.locator("#state")).to_have_text("Champion: ana.")
        page.goto(hosted.links["bo"])
        page.wait_for_url("**/me")
        for address in (
            hosted.address,
            f"{hosted.address}/me",
            f"{hosted.address}/final-spit/",
            f"{hosted.address}/final-spit/bots/bo.html",
            feedback_of(hosted, "bo"),
        ):
            page.goto(address)
            expect(page.locator(".playoff td")).to_have_text(["18", "0", "0"])
            check_on_every_screen(page)
        page.locator("#playoff .open").first.click()
        expect(page.locator("body")).to_contain_text("Playoff")

        page.goto(hosted.address)
        pitspit("disqualify", hosted.dir / "final-spit", "ana", "--reason", "It is <b>a copy</b>.")
        wait_for_text(page.locator("#state"), "ana was in first place, and was then disqualified.")
        expect(page.locator("#state")).to_contain_text("It is <b>a copy</b>.")
        pitspit("disqualify", hosted.dir / "final-spit", "ana", "--undo", "--reason", "It is no copy.")
        expect(page.locator("#state")).to_have_text("Champion: ana.", timeout=PATIENCE_MS)
        page.goto("about:blank")


def test_a_single_entrant_is_champion_although_an_opponent_beats_it(page, tmp_path):
    with hosting(tmp_path) as hosted:
        hosted.invite("ana")
        enter_a_loser(hosted, "ana")
        assert end_contest(hosted) == "ana"
        page.goto(hosted.address)
        expect(page.locator("#state")).to_contain_text("ana is the only entrant")
        expect(page.locator("#final-spit tbody tr").first).to_contain_text("opponent")
        page.goto(feedback_of(hosted, "ana"))
        expect(page.locator("#standing")).to_contain_text("Among the entrants1st of 1")
    overall = json.loads(pitspit("overall", hosted.dir / "final-spit/public", "--json").stdout)
    assert [(row["bot"], row["points"]) for row in overall["standings"]] == [("ana", 1)]


def test_after_signing_out_neither_back_nor_another_tab_shows_the_entrants_page(browser, tmp_path):
    # The `page` fixture is not used, because status 401 is an error in the browser's console.
    with serving(tmp_path, 'game = "spit"') as client, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.goto(f"{client.address}/signin#{client.tokens['ana']}")
        page.wait_for_url("**/me")
        other_tab = context.new_page()
        other_tab.goto(f"{client.address}/me")
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(f"{client.address}/")
        page.go_back()
        for tab in (page, other_tab):
            expect(tab.locator("h1")).to_have_text("Sign in", timeout=PATIENCE_MS)
