"""Pages in a browser, when a proxy or a cache stands between it and pitspit."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.commands import pitspit
from tests.hosting.test_uploads import served  # noqa: F401
from tests.reports.pages.test_serve import PATIENCE_MS, wait_for_text

pytestmark = pytest.mark.slow
ERROR_PAGE = "<html><body><main><h1>An error page</h1></main></body></html>"


@pytest.fixture
def tab(browser):
    """Open a tab. Unlike `page`, it keeps a cache, and allows requests to fail."""
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()


@pytest.fixture
def entrants_page(tab, served):  # noqa: F811
    """Sign in as an entrant, and return the tab that shows their page."""
    tab.goto(f"{served.address}/signin#{served.tokens['ana']}")
    tab.wait_for_url("**/me")
    return tab


def answer_with(tab, pattern, status):
    """Answer the requests that match `pattern` as a proxy would, with an HTML page and this status."""
    tab.route(pattern, lambda route: route.fulfill(status=status, content_type="text/html", body=ERROR_PAGE))


def test_the_upload_page_explains_a_refusal_by_a_proxy(entrants_page):
    for status, words in ((413, "too large for the web server"), (502, "did not answer (status 502)")):
        answer_with(entrants_page, "**/api/uploads*", status)
        file = {"name": f"bot{status}.py", "mimeType": "text/plain", "buffer": b"pass"}
        entrants_page.set_input_files("[type=file]", file)
        wait_for_text(entrants_page.locator("#sending"), words)


def test_a_live_page_shows_nothing_of_a_proxys_page_and_recovers(entrants_page):
    banner = entrants_page.locator("#trouble")
    for status, words in ((502, "not available (status 502)"), (429, "too many"), (200, "Another page came")):
        answer_with(entrants_page, "**/me", status)
        wait_for_text(banner, words)
        assert "An error page" not in entrants_page.inner_text("body")
    entrants_page.unroute("**/me")
    expect(banner).to_be_hidden(timeout=PATIENCE_MS)


class CachingHost(SimpleHTTPRequestHandler):
    """It lets a browser keep every file for an hour, and sends the whole file whenever it is asked."""

    def send_head(self):
        del self.headers["If-Modified-Since"]  # it counts whole seconds, which is too coarse for a test
        return super().send_head()

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=3600")
        super().end_headers()


def play_and_publish(folder, *bots):
    """Play a short event in cup/, and publish it in site/."""
    flags = "--in-process", "--jobs", 1, "--deals", 1, "--set", "rules.max_layouts=1"
    pitspit("tournament", "spit", *bots, *flags, "--out", "cup", cwd=folder)
    pitspit("publish", "cup", "--out", "site", "--jobs", 1, cwd=folder)


@pytest.fixture
def site(tmp_path):
    """Serve a published site from a `CachingHost`, and yield its address."""
    play_and_publish(tmp_path, "ana=greedy", "bo=random")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(CachingHost, directory=tmp_path)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/site/"
        host.shutdown()


def open_from_another_page(tab, address):
    """Open `address` from a blank page. Going to the current address would count as a reload."""
    tab.goto("about:blank")
    tab.goto(address, wait_until="commit")


def void_and_publish(folder):
    """Void game 0, and publish the site again."""
    pitspit("void", "cup", 0, "--reason", "A stall.", cwd=folder)
    pitspit("publish", "cup", "--out", "site", "--jobs", 1, cwd=folder)


def test_a_returning_visitor_gets_the_new_report_and_list(tab, site, tmp_path):
    addresses = site, f"{site}cup/index.html?bot=ana"
    for address in addresses:
        open_from_another_page(tab, address)
        wait_for_text(tab.locator("#matches"), "2 games")
    wait_for_text(tab.locator(".chosen").first, "ana")
    void_and_publish(tmp_path)
    for address in addresses:
        open_from_another_page(tab, address)
        wait_for_text(tab.locator("main"), "A stall.")
        wait_for_text(tab.locator("#matches"), "4 games")
        wait_for_text(tab.locator("#games [data-game='0']"), "void")
    wait_for_text(tab.locator(".chosen").first, "ana")


def test_a_report_that_stays_outdated_reloads_only_once_and_gets_the_new_list(tab, site, tmp_path):
    old_report = (tmp_path / "site/index.html").read_bytes()
    void_and_publish(tmp_path)
    (tmp_path / "site/index.html").write_bytes(old_report)
    loads = []
    tab.on("request", lambda request: request.url == site and loads.append(request))
    open_from_another_page(tab, site)
    wait_for_text(tab.locator("#matches"), "4 games")
    assert len(loads) == 2


def test_a_returning_visitor_gets_the_new_remark_and_the_new_game(tab, site, tmp_path):
    game = f"{site}cup/viewer.html?game=0"
    open_from_another_page(tab, game)
    wait_for_text(tab.locator("h1"), "ana")
    tab.wait_for_load_state("networkidle")
    void_and_publish(tmp_path)
    open_from_another_page(tab, game)
    wait_for_text(tab.locator("#remark"), "void")

    shutil.rmtree(tmp_path / "cup")
    play_and_publish(tmp_path, "cyrus=greedy", "bo=random")
    open_from_another_page(tab, game)
    wait_for_text(tab.locator("h1"), "cyrus")
