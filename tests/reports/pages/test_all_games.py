"""The viewer's "All games" goes back to the filter and the page that the game was opened from."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from referee.reports.pages.game_list import GAMES_PER_PAGE
from tests.commands import pitspit
from tests.hosting.hosted import hosting, until
from tests.reports.pages.test_serve import PATIENCE_MS, serving

pytestmark = pytest.mark.slow
FILTER_AND_CLICK = """link => {
    const menu = document.querySelector("[name=bot]");
    menu.value = "greedy";
    menu.dispatchEvent(new Event("change", { bubbles: true }));
    document.querySelector(`[data-page-link=${link}]`).click();
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Play an event with two pages of games in cup/, and publish it in site/."""
    folder = tmp_path_factory.mktemp("listed")
    flags = "--deals", GAMES_PER_PAGE // 2 + 1, "--set", "rules.max_layouts=1", "--in-process", "--out", "cup"
    pitspit("tournament", "spit", "greedy", "random", *flags, cwd=folder)
    pitspit("publish", "cup", "--out", "site", cwd=folder)
    return folder


def check_return_to_the_list(page, address):
    """Open a game from page 2 of a filtered list, and check that "All games" returns there."""
    page.goto(address)
    page.select_option("[name=bot]", "greedy")
    page.get_by_role("link", name="Next", exact=True).click()
    for open_game in (lambda link: link.click(), lambda link: link.press("Enter")):
        expect(page.locator("#matches")).to_contain_text("page 2 of 2", timeout=PATIENCE_MS)
        open_game(page.locator("#games .open").first)
        expect(page.locator("#title")).to_contain_text(f"Game {GAMES_PER_PAGE}", timeout=PATIENCE_MS)
        page.keyboard.press("End")
        page.reload()
        page.get_by_role("link", name="All games").click()
        expect(page.locator("[name=bot]")).to_have_value("greedy", timeout=PATIENCE_MS)
        assert parse_qs(urlsplit(page.url).query) == {"bot": ["greedy"], "page": ["2"]}
    page.close()


def check_turning_the_page_keeps_a_new_filter(page, address):
    """Change the filter and click a link to another page, before the filter's games can have loaded."""
    for link in ("next", "last"):
        page.goto(address)
        page.evaluate(FILTER_AND_CLICK, link)
        assert parse_qs(urlsplit(page.url).query)["bot"] == ["greedy"]
        expect(page.locator("#matches")).to_contain_text("page 2 of 2", timeout=PATIENCE_MS)
        expect(page.locator(".chosen").first).to_contain_text("greedy")
        expect(page.locator("[name=bot]")).to_have_value("greedy")
    page.close()


def test_turning_a_served_page_straight_after_filtering_keeps_the_filter(page, folder):
    with serving(folder / "cup") as address:
        check_turning_the_page_keeps_a_new_filter(page, address)


def test_turning_a_sites_page_straight_after_filtering_keeps_the_filter(page, folder):
    check_turning_the_page_keeps_a_new_filter(page, (folder / "site/index.html").as_uri())


def test_when_served(page, folder):
    with serving(folder / "cup") as address:
        check_return_to_the_list(page, address)


def test_on_a_site(page, folder):
    check_return_to_the_list(page, (folder / "site/index.html").as_uri())


def test_in_a_hosted_contest(page, tmp_path):
    with hosting(tmp_path) as hosted:
        hosted.invite("ana")
        hosted.enter("ana")
        until(lambda: "ana" in hosted.ranked())
        page.goto(f"{hosted.address}/ladder-spit/?bot=ana&page=1#games")
        page.locator("#games .open").first.click()
        page.get_by_role("link", name="All games").click(timeout=PATIENCE_MS)
        expect(page).to_have_url(f"{hosted.address}/ladder-spit/?bot=ana&page=1#games", timeout=PATIENCE_MS)
        page.close()
