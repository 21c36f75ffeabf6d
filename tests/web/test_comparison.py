import pytest
from playwright.sync_api import expect

from tests.bots.bot_files import write_files
from tests.commands import pitspit_json
from tests.web.looking import PHONE, fits_its_width
from tests.web.test_serve import PATIENCE_MS, serving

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
        own, other = page.locator("#parting blockquote").all_text_contents()
        assert own.startswith("<b>Random</b> likes ") and other.startswith("<b>Greedy</b> likes ")
        expect(page.locator("#parting")).to_contain_text(f"new chose {own.partition(' likes ')[2]}")
        page.get_by_role("link", name=f"In game {worst['twin']}").click()
        expect(page.locator("#parting blockquote")).to_have_text([other, own], timeout=PATIENCE_MS)
        page.get_by_role("button", name="Prints").click()
        expect(page.locator("#panel")).to_contain_text("Greedy prints")
        page.close()
