"""The report and the viewer of a comparison."""

import pytest
from playwright.sync_api import expect

from tests.bots.bot_files import write_files
from tests.commands import pitspit, pitspit_json
from tests.reports.pages.page_checks import PHONE, fits_its_width
from tests.reports.pages.test_serve import PATIENCE_MS, fetch, serving

pytestmark = pytest.mark.slow
BOT = """
from pitspit import bots
from pitspit_sdk import run

class Noting(bots.{0}):
    def pits(self, turn):
        return self.noted(super().pits(turn))

    def spit(self, turn):
        return self.noted(super().spit(turn))

    def noted(self, move):
        print("{0} prints")
        self.note(f"<b>{0}</b> likes {{move}}")
        return move

run(Noting())
"""


@pytest.mark.parametrize("game", ["pits", "spit"])
def test_from_a_verdict_of_worse_one_click_reaches_the_parting_with_both_notes(page, tmp_path, game):
    write_files(tmp_path, {"new.py": BOT.format("Random"), "old.py": BOT.format("Greedy")})
    flags = "--in-process", "--seed", "x", "--set", "rules.rounds=2", "--set", "spit.thinking=ignored"
    found = pitspit_json("compare", game, "new.py", "old.py", *flags, "--out", "out", cwd=tmp_path)
    worst = found["worst"][0]
    with serving(tmp_path / "out") as address:
        page.set_viewport_size(PHONE)
        page.goto(address)
        expect(page.locator("#verdict h2")).to_have_text("Worse: new is weaker than old.")
        assert fits_its_width(page)
        page.locator("#verdict a").first.click()
        expect(page.locator("#goto")).to_have_value(str(worst["move"]), timeout=PATIENCE_MS)
        own, other = page.locator("#first-difference blockquote").all_text_contents()
        assert own.startswith("<b>Random</b> likes ") and other.startswith("<b>Greedy</b> likes ")
        expect(page.locator("#first-difference")).to_contain_text(f"new chose {own.partition(' likes ')[2]}")
        expect(page.locator("#first-difference .printed")).to_have_text(["Random prints", "Greedy prints"])
        expect(page.locator("#marks .difference")).to_have_attribute("x1", page.input_value("#slider"))
        expect(page.locator("#lanes .difference")).to_have_count(1 if game == "spit" else 0)
        page.keyboard.press("End")
        page.get_by_role("button", name="First difference").click()
        expect(page.locator("#goto")).to_have_value(str(worst["move"]))
        assert fits_its_width(page)
        page.get_by_role("link", name=f"In game {worst['twin']}").click()
        expect(page.locator("#first-difference blockquote")).to_have_text([other, own], timeout=PATIENCE_MS)
        page.get_by_role("button", name="Prints").click()
        expect(page.locator("#panel")).to_contain_text("Greedy prints")
        page.close()


def test_the_fields_notes_and_prints_are_shown_only_on_request(tmp_path):
    bots = {"new.py": "Random", "old.py": "Greedy", "rival.py": "Lookahead"}
    write_files(tmp_path, {file: BOT.format(base) for file, base in bots.items()})
    flags = "--in-process", "--set", "rules.rounds=1", "--field", "rival.py", "--max-deals", 2, "--out", "out"
    pitspit("compare", "pits", "new.py", "old.py", *flags, cwd=tmp_path)
    for serve_flags, shows_field in (([], False), (["--notes"], True)):
        with serving(tmp_path / "out", *serve_flags) as address:
            text = fetch(address, "/games/0").body.decode()
        assert "Random prints" in text and "Random\\u003c/b> likes" in text
        assert ("Lookahead" in text) == shows_field
