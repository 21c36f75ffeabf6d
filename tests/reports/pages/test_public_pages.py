"""A contest's front page, Start page and docs, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.hosting.hosted import hosting
from tests.reports.pages.page_checks import check_on_every_screen
from tests.reports.pages.test_serve import PATIENCE_MS

pytestmark = pytest.mark.slow
LONG_NAME = "<b>" + "W" * 60
ABOUT = f'about = "# Prizes\\n{"long" * 60} ![A cup](https://example.org/cup.png) <img src=x>"'


def test_a_stranger_reads_the_pages_and_watches_a_game(page, tmp_path):
    page.set_default_timeout(PATIENCE_MS)
    with hosting(tmp_path, game='["pits", "spit"]', more=ABOUT, ladder_games=2) as hosted:
        hosted.invite(LONG_NAME)
        page.goto(hosted.address)
        expect(page.locator("#about")).to_contain_text("A cup <img src=x>")
        check_on_every_screen(page)

        hosted.checked(LONG_NAME, hosted.upload(LONG_NAME, hosted.bot("ana")).json["id"])
        watch = page.get_by_role("link", name="Watch this game")
        expect(watch).to_have_count(2, timeout=PATIENCE_MS)  # The page updates itself.
        expect(page.locator("#facts .bot")).to_have_text([LONG_NAME] * 2, timeout=PATIENCE_MS)
        check_on_every_screen(page)
        watch.first.click()
        expect(page.locator("#title")).to_contain_text("Pits")

        page.goto(hosted.address)
        page.get_by_role("link", name="Get started").click()
        page.get_by_text("The Python packages that are already installed").click()
        check_on_every_screen(page)
        page.get_by_role("link", name="Docs", exact=True).click()
        expect(page.locator("h1")).to_have_text("Docs")
        check_on_every_screen(page)
        page.get_by_role("link", name="Settling a dispute").click()
        page.wait_for_url("**/disputes")
        assert page.locator(".prose img").first.evaluate("image => image.naturalWidth") > 0
        check_on_every_screen(page)
        page.goto("about:blank")
