"""A whole contest, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.hosting.hosted import BROKEN, PAST, hosting, until
from tests.reports.pages.page_checks import check_on_every_screen
from tests.reports.pages.test_serve import PATIENCE_MS, wait_for_text

pytestmark = pytest.mark.slow
NAME = "<b>Ana</b>"
WORDS = "<img src=x> The machine stalled."
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def test_from_a_sign_in_link_through_uploads_the_ladder_and_an_appeal_to_the_final(page, tmp_path):
    page.set_default_timeout(PATIENCE_MS)
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    with hosting(tmp_path) as hosted:
        hosted.invite(NAME, "bo", "absent")
        page.goto(hosted.links[NAME])
        expect(page.locator("h1")).to_have_text(NAME, timeout=PATIENCE_MS)
        expect(page.locator("#deadline")).to_contain_text("1 Jun 2100, 21:00 GMT+9")
        assert page.url == f"{hosted.address}/me" and page.evaluate("document.cookie") == ""

        page.evaluate(DROP, ["mine.py", hosted.bot("ana")])
        wait_for_text(page.locator("#receipt h2"), "Passed Plays Spit mine.py")
        expect(page.locator("#log")).to_contain_text("<b>PRINT OF ana</b>")
        page.get_by_role("link", name="Your bot").click()
        page.set_input_files(
            "#send [type=file]", {"name": "worse.py", "mimeType": "text/plain", "buffer": BROKEN.encode()}
        )
        wait_for_text(page.locator(".failure"), "<b>it fell over</b>")
        check_on_every_screen(page)
        page.get_by_role("link", name="Your bot").click()
        wait_for_text(page.locator("#places"), " of 2")
        expect(page.locator("#uploads li").last).to_contain_text("Plays Spit")
        expect(page.locator("#versions tbody tr")).to_contain_text(["Upload 1 provisional"])

        page.get_by_role("link", name="Games, with your notes").click()
        page.locator("#games .open").first.click()
        expect(page.locator("#uploads")).to_have_text(f"Played by upload 1 by {NAME}.")
        page.get_by_role("button", name="Story").click()
        expect(page.locator("#panel")).to_contain_text("NOTE OF ana")
        page.get_by_role("link", name="Appeal").click()
        page.get_by_label("What went wrong").fill(WORDS)
        page.get_by_role("button", name="Appeal").click()
        wait_for_text(page.locator(".cases"), "Open")
        check_on_every_screen(page)

        hosted.enter("bo", "Random")
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(f"{hosted.address}/")
        page.goto(hosted.links["organiser"])
        wait_for_text(
            page.locator("#entrants"), "2 of 3 entrants have a bot that plays No upload so far: absent."
        )
        expect(page.locator("#failing")).to_contain_text(f"Last upload failed {NAME}")
        expect(page.locator("blockquote")).to_have_text(WORDS)
        check_on_every_screen(page)
        page.get_by_label("Reason").fill("It did.")
        page.get_by_role("button", name="Uphold").click()
        wait_for_text(page.locator(".cases"), "Upheld It did.")
        until(lambda: hosted.ladder()["rulings"] and len(hosted.ranked()) == 3)
        assert all(row["games"] >= 4 for row in hosted.idle_ladder()["standings"])
        assert hosted.ladder()["games_uncounted"]["void"] == 2

        page.goto("about:blank")
        hosted.stop()
        hosted.start(deadline=PAST)
        page.goto(hosted.address)
        wait_for_text(page.locator("#state"), "hampion")
        expect(page.locator("#final-spit .who .bot")).to_have_count(2)
        check_on_every_screen(page)
        page.get_by_role("link", name="Spit final").click()
        expect(page.locator("#top")).to_contain_text("Playoff: ")
        assert page.locator("img, h1 i").count() == 0
        page.close()
