"""A published site, in browsers."""

import shutil
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from referee.reports.pages.game_list import GameFilter, list_games
from referee.tournament.storage.reading import read_folder
from tests.commands import pitspit, pitspit_json
from tests.needs import need
from tests.reports.pages.page_checks import check_on_every_screen
from tests.reports.pages.test_report import SHOWN_NAME, play_event
from tests.reports.pages.test_serve import PATIENCE_MS

pytestmark = pytest.mark.slow
# What a reader clicks, from the front page to the end of a game with a fault.
CLICKS = [
    "#events li:nth-child(2) > a",
    "#faults tbody tr:first-child a.bot",
    "#faults .dated li:last-child a",
    "body:has(#sentence .fault) #speed option:last-child",
    "#play",
]
GAME_OVER = "#game-over:not(:empty)"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Play an event of each game, and publish both in a folder with a space in its path."""
    folder = tmp_path_factory.mktemp("published")
    for game in ("pits", "spit"):
        (folder / f"{game}-files").mkdir()
        play_event(folder / f"{game}-files", game).rename(folder / game)
    pitspit("extend", "spit", "--deals", 3, cwd=folder)
    pitspit("void", "pits", 0, "--reason", "A stall.", cwd=folder)
    pitspit("publish", "pits", "spit", "--out", "www/some where/deep", cwd=folder)
    return folder


@pytest.fixture(scope="module", params=["disk", "host"])
def address(request, folder):
    """Yield the address of the site, once on disk and once on a web server."""
    if request.param == "disk":
        yield (folder / "www/some where/deep/index.html").as_uri()
        return
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder / "www")
    ) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/some%20where/deep/"
        host.shutdown()


@pytest.fixture(scope="module")
def firefox():
    """Start a headless Firefox."""
    program, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    need(program and driver, "firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)  # or it would call home
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def test_the_front_page_has_the_figures_of_overall_with_its_last_tie_break(page, folder):
    page.goto((folder / "www/some where/deep/index.html").as_uri())
    rows = pitspit_json("overall", folder / "pits", folder / "spit")["standings"]
    expect(page.locator("#overall td.score")).to_have_text([f"{row['points']:.3f}" for row in rows])
    expect(page.locator("#overall td:last-child")).to_have_text(
        [f"{row['head_to_head']:.1%}" for row in rows]
    )


def test_in_chromium_a_reader_goes_from_the_front_page_to_a_fault_and_plays_its_game(page, address):
    page.goto(address)
    for selector in CLICKS:
        if "option" in selector:
            page.select_option(selector.rpartition(" ")[0], "8")
        else:
            page.click(selector)
    expect(page.locator(GAME_OVER)).to_contain_text("Game over: ", timeout=PATIENCE_MS)
    with page.expect_download() as started:
        page.click("#download")
    number = int(started.value.suggested_filename.removesuffix(".replay"))
    expect(page.locator("h1")).to_contain_text(f"Game {number} · Spit: ")
    page.click("#list")
    expect(page.locator("#matches")).to_have_text("30 games, page 1 of 2")


def test_in_firefox_too(firefox, address):
    def found(selector):
        return WebDriverWait(firefox, PATIENCE_MS / 1000, 0.1).until(
            lambda _: firefox.find_element("css selector", selector)
        )

    firefox.get(address)
    for selector in CLICKS:
        found(selector).click()
    assert found(GAME_OVER).text.startswith("Game over: ")
    found("#list").click()
    found("[name=fault] [value=crash]").click()
    assert "Forfeit" in found("#games li:first-child:has(.open[href*=move])").text


def test_the_list_filters_as_the_server_does_and_back_undoes_a_filter(page, address, folder):
    games = read_folder(folder / "spit").standings.summaries

    def check(*choice):
        game_list = list_games(games, GameFilter(*choice))
        titles = [f"Game {game.game}" for game in game_list.games]
        expect(page.locator("#games .open")).to_have_text(titles, timeout=PATIENCE_MS)
        expect(page.locator("#matches")).to_contain_text(
            f"{game_list.match_count} games, page {game_list.page} of"
        )
        return game_list.games

    page.goto(address)
    page.get_by_role("link", name="30 games").last.click()
    page.get_by_role("link", name="Next").click()
    assert len(check("", "", 2)) == 5
    page.select_option("[name=bot]", SHOWN_NAME)
    assert len(check(SHOWN_NAME)) == page.locator(".chosen").count() == 20
    page.select_option("[name=fault]", "strikes")
    page.reload()
    first = check(SHOWN_NAME, "strikes")[0]
    assert page.locator("img").count() == 0
    page.locator("#games .open").first.click()
    expect(page.locator("#goto")).to_have_value(str(first.faults[0].move))
    page.go_back()
    check(SHOWN_NAME, "strikes")
    page.evaluate("history.back()")  # Playwright takes it for a failure if no page is loaded
    check(SHOWN_NAME)
    expect(page.locator("[name=fault]")).to_have_value("")


def test_a_site_of_one_event_opens_at_its_report(page, folder):
    pitspit("publish", "pits/public", "--out", "one", cwd=folder)
    page.goto((folder / "one/index.html").as_uri() + "?bot=greedy")
    expect(page.locator(".chosen").first).to_contain_text("greedy")
    page.locator("#games .open").first.click()
    expect(page.locator("h1")).to_contain_text("Game 0 · Pits: ")
    expect(page.locator("#remark")).to_have_text("Does not count: void. The organiser's reason: “A stall.”")
    page.goto((folder / "one/pits/viewer.html").as_uri() + "?game=<b>")
    expect(page.locator("h1")).to_have_text("This site has no game <b>.")


def test_every_page_fits_every_screen_and_axe_finds_nothing_serious(page, folder):
    site = folder / "www/some where/deep"
    (faulty,) = site.glob("spit/bots/_img*")
    pages = (
        "index.html",
        "pits/index.html",
        "pits/viewer.html?game=0#move=9",
        "spit/viewer.html?game=0#move=9",
    )
    for address in (*(f"{site.as_uri()}/{name}" for name in pages), faulty.as_uri()):
        page.goto(address)
        expect(page.locator(".empty")).to_have_count(0)
        check_on_every_screen(page)


def test_an_entrant_opens_their_feedback_and_finds_their_prints_in_a_game(page, folder):
    pitspit("feedback", "spit", "--out", "packs", cwd=folder)
    (pack,) = folder.glob("packs/_img*.zip")
    zipfile.ZipFile(pack).extractall(folder / "own")
    page.goto((folder / "own/index.html").as_uri())
    expect(page.locator("#standing")).to_contain_text("Since the previous standings")
    check_on_every_screen(page)
    page.locator("#faults a[href]").first.click()
    expect(page.locator("#sentence .fault")).to_be_visible()
    page.get_by_role("button", name="Prints").click()
    expect(page.locator("#panel")).to_contain_text("CANARY")
    page.get_by_role("link", name="Your feedback").click()
    page.locator("#logs a").first.click()
    expect(page.locator("body")).to_contain_text("CANARY")
