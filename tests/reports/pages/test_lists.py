"""Lists and tables stay readable with names of the greatest length, and rows show their faults."""

import json

import pytest
from playwright.sync_api import expect

from referee.bots.packages.entry import LeftOut
from referee.bots.packages.names import MAX_NAME_LENGTH
from referee.reports.pages.bot_page import left_out_page
from tests.bots.bot_files import write_files
from tests.commands import pitspit
from tests.hosting.hosted import BROKEN, FILE, PAST, hosting, until
from tests.reports.pages.page_checks import DESKTOP, PHONE, SIDEWAYS, fits_its_width
from tests.reports.pages.test_serve import PATIENCE_MS, serving

pytestmark = pytest.mark.slow

WIDE = "W" * MAX_NAME_LENGTH
JOINED = "deep_thought_".ljust(MAX_NAME_LENGTH, "x")
SPACED = "a name that has many short words and that goes on to the very end"[:MAX_NAME_LENGTH]
NAMES = [WIDE, JOINED, SPACED, "ana", "crasher"]
TITLE = "T" * MAX_NAME_LENGTH
SCREENS = (PHONE, SIDEWAYS, {"width": 1100, "height": 800}, DESKTOP)
BOT = """
from pitspit import bots
from pitspit_sdk import run

class Faulty(bots.Greedy):
    def on_game_start(self, start):
        self.asked = 0

    def pits(self, turn):
        self.asked += 1
        if self.asked <= int(self.params["strikes"]):
            return None
        if turn.round == int(self.params["crash_in_round"]):
            raise RuntimeError
        return super().pits(turn)

run(Faulty())
"""
# Lists the texts that pass the edge of a box around them, unless that box scrolls.
OVERFLOWING = """() => {
    const found = [];
    const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const text = texts.currentNode;
        if (text.parentElement.closest("svg, option") || !text.parentElement.checkVisibility()) continue;
        const range = document.createRange();
        range.selectNode(text);
        const { right, width } = range.getBoundingClientRect();
        for (let box = text.parentElement; box && width; box = box.parentElement) {
            const style = getComputedStyle(box);
            if (style.overflowX === "auto") break;
            if (style.display === "inline" || right <= box.getBoundingClientRect().right + 1) continue;
            found.push(text.data.trim());
            break;
        }
    }
    return found.filter(Boolean);
}"""
# Lists the texts of the elements that take more than one line.
WRAPPED = """elements => elements.filter(element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length > 1;
}).map(element => element.textContent)"""
# For each figure, gives the place in the list of the name whose text is nearest to it on its line.
NEAREST_NAMES = """rows => rows.map(row => {
    const figure = row.querySelector("td").getBoundingClientRect();
    const distances = rows.map(other => {
        const range = document.createRange();
        range.selectNodeContents(other.querySelector("bdi"));
        const name = range.getBoundingClientRect();
        const isOnItsLine = name.top < figure.bottom && name.bottom > figure.top;
        return isOnItsLine ? Math.max(name.left - figure.right, figure.left - name.right) : Infinity;
    });
    return distances.indexOf(Math.min(...distances));
})"""


def check_names_fit(page):
    """Check on every screen that no text passes the edge of its box, and that no number is split."""
    for screen in SCREENS:
        page.set_viewport_size(screen)
        assert fits_its_width(page), (page.url, screen)
        assert page.evaluate(OVERFLOWING) == [], (page.url, screen)
        assert page.locator(".seats b, .score, .rank").evaluate_all(WRAPPED) == [], (page.url, screen)
    for menu in page.locator("select, [type=file]").all():
        expect(menu).to_have_css("text-overflow", "ellipsis")


def publish_a_site(folder):
    """Publish two events whose bots have long names, and return the site's folder.

    In each game of Pits, four bots get two strikes each. Then the fifth crashes.
    """
    for number, name in enumerate(NAMES):
        strikes, crash_in_round = (0, 9) if name == "crasher" else (2, 0)
        manifest = (
            f'run = "python bot.py"\nname = {json.dumps(name)}\nauthor = "{"A" * 200}"\n'
            f"[params]\nstrikes = {strikes}\ncrash_in_round = {crash_in_round}"
        )
        write_files(folder / f"bot{number}", {"bot.py": BOT, "bot.toml": manifest})
    bots = [f"bot{number}" for number in range(len(NAMES))]
    flags = "--in-process", "--no-clock", "--jobs", 1, "--deals", 1, "--seed", "lists", "--name", TITLE
    pitspit("tournament", "pits", *bots, *flags, "--set", "rules.rounds=20", "--out", "pits", cwd=folder)
    bots = [f"{name}=greedy" for name in (*NAMES, "bo", "cy", "di")]
    pitspit("tournament", "spit", *bots, *flags, "--set", "rules.max_layouts=1", "--out", "spit", cwd=folder)
    pitspit("disqualify", "spit", JOINED, "--reason", "R" * 200, cwd=folder)
    pitspit("playoff", "spit", "--top", 2, "--max-deals", 1, "--jobs", 1, cwd=folder)
    pitspit("publish", "pits", "spit", "--out", "site", cwd=folder)
    return folder / "site"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Publish the site that these tests share."""
    return publish_a_site(tmp_path_factory.mktemp("lists"))


def test_long_names_fit_on_every_page_of_a_site(page, site):
    paths = [*site.glob("**/index.html"), *site.glob("*/bots/*.html")]
    assert len(paths) == 3 + 5 + 8
    for path in paths:
        page.goto(path.as_uri())
        check_names_fit(page)


def test_a_score_of_two_digits_stays_on_one_line(page, site):
    page.goto((site / "pits/index.html").as_uri())
    scores = page.locator(".seats > span", has_text=WIDE).locator("b")
    assert any(len(score) == 2 for score in scores.all_text_contents())
    for screen in SCREENS:
        page.set_viewport_size(screen)
        assert scores.evaluate_all(WRAPPED) == []


def test_each_figure_against_a_rival_is_nearest_to_that_rivals_name(page, site):
    page.goto((site / "spit/index.html").as_uri())
    page.locator("#standings .who").get_by_role("link", name="ana", exact=True).click()
    rows = page.locator("#rivals tr")
    expect(rows).to_have_count(6)
    for screen in SCREENS:
        page.set_viewport_size(screen)
        assert rows.evaluate_all(NEAREST_NAMES) == list(range(6)), screen


def test_a_name_that_the_viewer_cuts_ends_with_an_ellipsis(page, site):
    page.set_viewport_size(PHONE)
    page.goto((site / "pits/index.html").as_uri())
    page.locator("#games .open").first.click()
    name = page.locator(".name-label .name", has_text=WIDE)
    expect(name).to_have_css("-webkit-line-clamp", "2", timeout=PATIENCE_MS)
    assert name.evaluate("name => name.scrollHeight > name.clientHeight") and fits_its_width(page)
    expect(page.locator("select", has_text=WIDE)).to_have_css("text-overflow", "ellipsis")


def check_filtered_rows(page, address):
    """Check that each row of a list that is filtered by fault names that fault."""
    for query in ("fault=crash", "fault=forfeits", "fault=any", "bot=crasher&fault=any"):
        page.goto(f"{address}?{query}")
        # Only a filtered row opens at a move.
        rows = page.locator("#games li:has(a.open[href*='#move='])")
        expect(rows).to_have_count(5, timeout=PATIENCE_MS)
        expect(rows.locator(".rulings")).to_contain_text(["Forfeit for crasher: crash, move"] * 5)
    for name in NAMES[:4]:
        page.goto(f"{address}?bot={name}&fault=illegal_move")
        expect(rows).to_have_count(5, timeout=PATIENCE_MS)
        strikes = rows.locator(".rulings > *", has_text=f"Strike for {name}: illegal move")
        expect(strikes).to_contain_text([", and 1 more"] * 5)


def test_a_filtered_row_of_a_site_shows_the_fault(page, site):
    check_filtered_rows(page, (site / "pits/index.html").as_uri())


def test_a_filtered_row_of_a_served_page_shows_the_fault(page, site):
    with serving(site.parent / "pits") as address:
        check_filtered_rows(page, address)
        page.goto("about:blank")


def test_long_names_fit_in_the_report_of_a_comparison(page, tmp_path):
    flags = "--in-process", "--jobs", 1, "--max-deals", 2, "--seed", "lists", "--set", "rules.rounds=2"
    pitspit("compare", "pits", f"{WIDE}=random", f"{JOINED}=greedy", *flags, "--out", tmp_path / "results")
    page.goto((tmp_path / "results/public/report.html").as_uri())
    expect(page.locator("#verdict li").first).to_be_visible()
    check_names_fit(page)


def test_long_names_fit_on_the_page_of_a_bot_that_was_left_out(page):
    page.set_content(left_out_page(TITLE, LeftOut(WIDE, f"There is no {JOINED}.", "x" * 300)))
    check_names_fit(page)


def test_long_names_fit_on_every_page_of_a_contest(page, tmp_path):
    page.set_default_timeout(PATIENCE_MS)

    def visit(*paths):
        for path in paths:
            page.goto(hosted.address + path)
            check_names_fit(page)

    with hosting(tmp_path, file=FILE.replace("The <i>cup</i>", TITLE)) as hosted:
        hosted.invite(WIDE, JOINED, "M" * MAX_NAME_LENGTH)
        hosted.enter(WIDE)
        failed = hosted.upload(JOINED, BROKEN, f"{WIDE}.py").json["id"]
        hosted.checked(JOINED, failed)
        until(lambda: WIDE in hosted.ranked())
        hosted.ask("/me/appeals", WIDE, {"event": "ladder-spit", "game": 0, "text": "X" * 500})

        page.goto(hosted.links[WIDE])
        page.wait_for_url("**/me")
        expect(page.locator("blockquote")).to_be_visible()
        visit("/me", "/editor", "/", "/me/logs/ladder-spit", "/ladder-spit/")
        page.goto(hosted.links["organiser"])
        page.wait_for_url("**/organiser")
        expect(page.locator("#failing")).to_contain_text(JOINED)
        visit("/organiser", f"/uploads/{failed}")

        page.goto("about:blank")
        hosted.enter(JOINED, "Random")
        hosted.stop()
        hosted.start(deadline=PAST)
        hosted.champion()
        visit("/", "/final-spit/")
        page.close()
