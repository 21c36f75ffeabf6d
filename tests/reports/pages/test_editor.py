"""Writing a bot in a browser."""

import signal

import pytest
from playwright.sync_api import expect

from tests.hosting.checked import GREEDY, contest_file
from tests.hosting.hosted import hosting, until
from tests.hosting.served import serving
from tests.reports.pages.page_checks import check_on_every_screen
from tests.reports.pages.test_serve import PATIENCE_MS, wait_for_text

pytestmark = pytest.mark.slow


def open_editor(page, client, who="ana", query=""):
    """Sign in, open the editor, and wait until it has the draft."""
    page.set_default_timeout(PATIENCE_MS)
    page.goto(f"{client.address}/signin#{client.tokens[who]}")
    page.wait_for_url("**/me")
    page.goto(f"{client.address}/editor{query}")
    expect(page.locator("#code")).to_be_editable(timeout=PATIENCE_MS)


def test_from_a_sign_in_link_through_an_error_and_practice_to_a_place_on_the_ladder(page, tmp_path):
    page.set_default_timeout(PATIENCE_MS)
    with hosting(tmp_path) as hosted:
        hosted.invite("ana")
        page.goto(hosted.links["ana"])
        page.get_by_role("link", name="write a bot in your browser").click()
        code = page.get_by_label("Your bot, in Python")
        expect(code).to_be_editable(timeout=PATIENCE_MS)
        edited = code.input_value().replace('"I have"', '"<b>MY OWN WORDS</b>"')

        code.fill(edited.replace("if plays:", "if plays"))
        page.get_by_role("button", name="Try it").click()
        wait_for_text(page.locator(".python-error"), "line 9 if plays SyntaxError: expected ':'")
        expect(page.locator("#line-numbers mark")).to_have_text("9")
        check_on_every_screen(page)

        code.focus()  # The cursor is at the end of the line that has the error.
        page.keyboard.type(":")
        expect(code).to_have_value(edited)
        expect(page.locator("#other-text")).to_be_visible()
        page.keyboard.press("Control+Enter")
        wait_for_text(page.locator("#run"), "Watch game 3")
        expect(page.locator("#other-text")).to_be_hidden()
        expect(page.locator("#run")).to_contain_text("Check passed")
        page.get_by_role("link", name="Watch game 2").click()
        viewer = page.frame_locator("#watching iframe")
        viewer.get_by_role("button", name="Prints").click()
        expect(viewer.locator("#panel")).to_contain_text("<b>MY OWN WORDS</b>")
        check_on_every_screen(page)
        assert hosted.ask("/api/me", "ana").json["uploads"] == []

        page.get_by_role("button", name="Enter").click()
        wait_for_text(page.locator("#receipt h2"), "Passed Plays Spit bot.py")
        page.get_by_role("link", name="See your place on the ladder").click()
        wait_for_text(page.locator("#places"), " of 2")
        assert hosted.ask("/uploads/1/file", "ana").text == edited

        file = {"name": "other.py", "mimeType": "text/plain", "buffer": GREEDY.encode()}
        page.get_by_label("Against").select_option("ana")
        page.get_by_label("The file to practise with").set_input_files(file)
        wait_for_text(page.locator("#run"), "Watch game 3")
        expect(page.locator("#run")).to_contain_text("ana#2")
        check_on_every_screen(page)
        assert len(hosted.ask("/api/me", "ana").json["uploads"]) == 1


def test_a_draft_survives_a_reload_a_lost_connection_and_a_restart(browser, tmp_path):
    # The usual `page` would fail this test for the requests that get no answer.
    with browser.new_context() as context, hosting(tmp_path) as hosted:
        page = context.new_page()
        hosted.invite("ana")
        open_editor(page, hosted)
        code = page.locator("#code")
        code.fill("typed just before a reload")
        page.reload()
        expect(code).to_have_value("typed just before a reload", timeout=PATIENCE_MS)
        until(lambda: hosted.ask("/api/draft", "ana").json["text"] == "typed just before a reload")

        hosted.stop(signal.SIGKILL)
        code.fill("typed while the server is down")
        wait_for_text(page.locator("#saved"), "Your draft is not saved yet.")
        page.close()
        hosted.start()
        page = context.new_page()
        open_editor(page, hosted)
        expect(page.locator("#code")).to_have_value("typed while the server is down")
        wait_for_text(page.locator("#saved"), "Your draft is saved.")

        context.set_offline(True)
        page.locator("#code").fill("typed with no network")
        wait_for_text(page.locator("#saved"), "Your draft is not saved yet.")
        context.set_offline(False)
        wait_for_text(page.locator("#saved"), "Your draft is saved.")
        assert hosted.ask("/api/draft", "ana").json["text"] == "typed with no network"
        assert page.evaluate("localStorage.length") == 0  # The next user of this computer finds nothing.


def test_the_editor_asks_before_it_replaces_any_work(browser, tmp_path):
    with browser.new_context() as context, serving(tmp_path, contest_file()) as client:
        page = context.new_page()
        client.upload("ana", "# uploaded\r\n")
        open_editor(page, client)
        code = page.locator("#code")
        client.ask("/api/draft?entrant=ana&revision=0&writer=phone", "ana", b"# from the phone")
        code.fill("# from the laptop")
        page.get_by_role("button", name="Load the other text").click()
        expect(code).to_have_value("# from the phone", timeout=PATIENCE_MS)
        page.keyboard.press("Control+z")
        until(lambda: client.ask("/api/draft", "ana").json["text"] == "# from the laptop")

        page.goto(f"{client.address}/editor?upload=1")
        page.get_by_role("button", name="Keep my draft").click()
        expect(code).to_have_value("# from the laptop")
        page.goto(f"{client.address}/editor?upload=1")
        page.get_by_role("button", name="Replace it").click()
        expect(code).to_have_value("# uploaded\n")


def test_tab_and_enter_indent_and_escape_lets_the_keyboard_leave(page, tmp_path):
    with serving(tmp_path, contest_file()) as client:
        open_editor(page, client)
        code = page.locator("#code")
        code.fill("")
        page.keyboard.type("if x:  # why\ny\nz")
        page.keyboard.press("Shift+Tab")
        expect(code).to_have_value("if x:  # why\n    y\nz")
        page.keyboard.press("Control+a")
        page.keyboard.press("Tab")
        expect(code).to_have_value("    if x:  # why\n        y\n    z")
        page.keyboard.press("Escape")
        page.keyboard.press("Tab")
        expect(page.locator("#try")).to_be_focused()
        page.close()
