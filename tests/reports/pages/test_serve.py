"""`pitspit serve`, from a browser and from a plain HTTP client."""

import hashlib
import http.client
import re
import shutil
import signal
import socket
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from referee.games.replay.summary import FaultSummary
from referee.reports.pages.game_list import GameFilter, list_games
from referee.reports.server.results_watcher import ResultsWatcher
from referee.service.rulings import disqualify
from referee.tournament.standings.played_games import GamesInMemory
from referee.tournament.storage.folder import ResultsFolder
from tests.commands import COMMAND, pitspit
from tests.reports.pages.page_checks import PHONE, fits_its_width
from tests.reports.pages.test_report import (
    REASON,
    SHOWN_NAME,
    SHOWN_REASON,
    play_event,
    unplayed_event,
)
from tests.tournament.made_up import made_up_game

pytestmark = pytest.mark.slow
PATIENCE_MS = 120_000

# It starts a game only when the file `allowed` is longer than the number of games that it has started.
GATED_BOT = """
import time
from pathlib import Path
from pitspit_sdk import Bot, run

started, allowed = Path({folder!r}, "started"), Path({folder!r}, "allowed")

class Gated(Bot):
    def on_game_start(self, start):
        while started.stat().st_size >= allowed.stat().st_size:
            time.sleep(0.02)
        started.write_bytes(started.read_bytes() + b".")

    def spit(self, turn):
        return turn.legal[0]

run(Gated())
"""


@contextmanager
def running(*arguments):
    """Run a pitspit command in the background, and kill it at the end."""
    command = [*COMMAND, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(folder, *flags):
    """Run `pitspit serve`, and yield its address. Stop it with Ctrl-C, which must print nothing."""
    with running("serve", folder, *flags) as server:
        address = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
        assert address, server.stderr.read()
        assert server.stdout.readline() == "Open that address in your browser.\n"
        listening = [c.laddr.ip for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        yield address[0]
        server.send_signal(signal.SIGINT)
        assert (*server.communicate(timeout=60), server.returncode) == ("", "", 0)


def fetch(address, path, method="GET", **headers):
    """Send one request, and return the response. Its content is in `body`."""
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)) as connection:
        connection.request(method, path, headers={name.replace("_", "-"): v for name, v in headers.items()})
        response = connection.getresponse()
        response.body = response.read()
        return response


def wait_for_text(locator, text):
    """Wait until an element contains `text`. A live page takes longer to update on a busy machine."""
    expect(locator).to_contain_text(text, timeout=PATIENCE_MS)


def listed_games(page):
    """Return the numbers of the games in the page's list."""
    return [int(text.removeprefix("Game ")) for text in page.locator("#games .open").all_text_contents()]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Play the event that these tests share."""
    return play_event(tmp_path_factory.mktemp("served"), "spit")


@pytest.fixture(scope="module")
def address(results):
    """Serve the shared event, and yield its address."""
    with serving(results) as address:
        yield address


@pytest.fixture(scope="module")
def games(results):
    """Return the summaries of the shared event's games."""
    with ResultsFolder(results) as opened:
        return opened.database.summaries()


def test_games_are_filtered_by_bot_and_by_fault(page, address, games):
    def check(wanted):
        numbers = [game.game for game in games if wanted(game)]
        expect(page.locator("#games .open")).to_have_text([f"Game {n}" for n in numbers], timeout=PATIENCE_MS)
        return numbers

    page.goto(address)
    assert len(check(lambda game: True)) == 12
    page.select_option("[name=bot]", SHOWN_NAME)
    assert len(check(lambda game: any(seat.bot == SHOWN_NAME for seat in game.seats))) == 8
    page.select_option("[name=fault]", "strikes")
    assert len(check(lambda game: any(seat.strikes for seat in game.seats))) == 4
    page.select_option("[name=fault]", "crash")
    assert len(check(lambda game: game.forfeiters)) == 4
    page.reload()
    expect(page.locator("[name=bot]")).to_have_value(SHOWN_NAME)
    expect(page.locator("#games .rulings a").first).to_contain_text(f"Forfeit for {SHOWN_NAME}: crash")
    assert page.locator("img").count() == 0
    page.set_viewport_size(PHONE)
    assert fits_its_width(page)
    page.select_option("[name=bot]", "greedy")
    wait_for_text(page.locator("#games ol"), "No game matches this filter.")
    page.go_back()
    assert len(check(lambda game: game.forfeiters)) == 4
    expect(page.locator("[name=bot]")).to_have_value(SHOWN_NAME)


def test_a_server_that_hangs_brings_the_banner(page, address):
    page.clock.install()
    page.goto(address)
    page.route(address, lambda route: None)
    page.clock.run_for(30_000)
    wait_for_text(page.locator("#trouble"), "The server does not answer.")
    page.unroute_all(behavior="ignoreErrors")


def test_a_run_that_is_gone_shows_as_stopped_and_rows_wait_for_the_pointer(page, tmp_path):
    event = unplayed_event(tmp_path, "spit", ["a", "b", "c"])
    with serving(tmp_path) as address, ResultsFolder(tmp_path, writable=True) as results:
        with results.exclusive_run():
            results.database.add_game(made_up_game(event, 3), "")
            page.goto(address)
            wait_for_text(page.locator("#progress"), "Unfinished 1 of 6 games")
            page.evaluate("performance.now = () => 0")
            page.hover("#games .open")
            results.database.add_game(made_up_game(event, 0), "")
        wait_for_text(page.locator("#progress"), "Stopped 2 of 6 games")
        assert listed_games(page) == [3] and "pitspit resume" in page.inner_text("#warnings")
        page.mouse.move(0, 0)
        expect(page.locator("#games .open")).to_have_text(["Game 0", "Game 3"], timeout=PATIENCE_MS)
        page.close()


def test_a_bots_page_says_that_it_is_unfinished_and_follows_the_run(page, tmp_path):
    event = unplayed_event(tmp_path, "spit", ["a", "b"])
    with serving(tmp_path) as address, ResultsFolder(tmp_path, writable=True) as results:
        with results.exclusive_run():
            results.database.add_game(made_up_game(event, 0), "")
            page.goto(f"{address}bots/a.html")
            wait_for_text(page.locator("#warnings"), "Unfinished.")
            results.database.add_game(made_up_game(event, 1), "")
        wait_for_text(page.locator("#standing"), "from 2 games")
        page.close()


def test_public_alone_is_served_with_its_games_and_its_bots(results, address, tmp_path):
    with serving(shutil.copytree(results / "public", tmp_path / "copy")) as alone:
        for path in ("/", "/?fault=crash", "/bots/greedy.html", "/games/3", "/games/3.replay"):
            own, whole = fetch(alone, path), fetch(address, path)
            assert (own.status, own.body) == (200, whole.body), path
        assert fetch(alone, "/bots/nobody.html").status == 404


def test_a_fault_opens_in_the_viewer_at_its_move(page, address, games):
    game = next(game for game in games if game.faults and game.faults[0].cause == "illegal_move")
    page.goto(address)
    page.locator("#faults tr", has_text="illegal move").get_by_title("List these games").click()
    expect(page.locator("[name=fault]")).to_have_value("illegal_move", timeout=PATIENCE_MS)
    page.locator("#games").get_by_role("link", name=f"Game {game.game}", exact=True).click()
    expect(page.locator("#goto")).to_have_value(str(game.faults[0].move), timeout=PATIENCE_MS)
    expect(page.locator("#title")).to_contain_text(SHOWN_NAME)
    page.go_back()
    expect(page.locator("[name=fault]")).to_have_value("illegal_move", timeout=PATIENCE_MS)


def test_a_replay_is_downloaded_as_it_is(page, address, results):
    page.goto(address)
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").nth(3).click()
    assert started.value.suggested_filename == "000003.replay"
    assert started.value.path().read_bytes() == (results / "public/replays/000/000003.replay").read_bytes()


def test_the_page_follows_a_live_tournament_and_keeps_the_readers_place(page, tmp_path):
    (tmp_path / "gated.py").write_text(GATED_BOT.format(folder=str(tmp_path)))
    (tmp_path / "started").write_text("")
    (tmp_path / "allowed").write_text("." * 2)
    out = tmp_path / "results"
    flags = ("--in-process", "--no-clock", "--jobs", 1, "--deals", 15, "--set", "rules.max_layouts=1")
    with running("tournament", "spit", tmp_path / "gated.py", "greedy", *flags, "--out", out) as tournament:
        assert any(line.startswith("Commitment") for line in tournament.stderr)
        with ResultsFolder(out) as opened:
            secret = opened.event.secret.hex()
        with serving(out, "--port", 0) as address:
            page.goto(address)
            wait_for_text(page.locator("#progress"), "2 of 30 games")
            assert secret not in page.content()
            assert "This event had no time limits" in page.inner_text("#thinking")
            page.click("summary")
            page.select_option("[name=bot]", "gated")
            page.focus("[name=bot]")
            page.locator("#games").evaluate("games => games.scrollIntoView()")

            (tmp_path / "allowed").write_text("." * 30)
            wait_for_text(page.locator("#progress"), "Final 30 games")
            assert tournament.wait(60) == 0
            wait_for_text(
                page.locator("#proof pre"),
                hashlib.sha256((out / "public/manifest.txt").read_bytes()).hexdigest(),
            )
            expect(page.locator("[name=bot]")).to_have_value("gated")
            expect(page.locator("[name=bot]")).to_be_focused()
            expect(page.locator("details")).to_have_attribute("open", "")
            assert page.locator("#games").bounding_box()["y"] == pytest.approx(15, abs=5)

            assert listed_games(page) == list(range(25))
            page.get_by_role("link", name="Next").click()
            wait_for_text(page.locator("#matches"), "30 games, page 2 of 2")
            assert listed_games(page) == list(range(25, 30))
            assert page.url == f"{address}?bot=gated&page=2"

            disqualify(out, "greedy", REASON)
            wait_for_text(page.locator("#absent"), SHOWN_REASON)
            page.close()


@pytest.mark.parametrize("path", ["/", "/bots/greedy.html"])
def test_an_unchanged_page_is_not_sent_again(address, path):
    tag = fetch(address, path).getheader("ETag")
    assert fetch(address, path, If_None_Match=tag).status == 304
    assert fetch(address, path, If_None_Match=tag.removeprefix("W/")).status == 304
    assert fetch(address, path, If_None_Match='"older"').status == 200


def test_only_reading_is_allowed_and_only_by_a_loopback_name(address):
    for path in ("/", "/games/0", "/games/0.replay"):
        head = fetch(address, path, "HEAD")
        assert (head.status, head.body, head.getheader("X-Content-Type-Options")) == (200, b"", "nosniff")
        assert {fetch(address, path, method).status for method in ("POST", "PUT", "DELETE")} == {405}
        assert fetch(address, path, Host="localhost:8000").status == 200
        assert fetch(address, path, Host="127.0.0.1.example").status == 400


def test_nothing_but_games_is_served(address):
    paths = ["/private/results.sqlite", "/../private/results.sqlite", "/public/event.json", "/games/12"]
    paths += ["/games/..%2F..%2Fprivate%2Fresults.sqlite", "/games/-1.replay", "/games/" + "9" * 5000]
    assert {fetch(address, path).status for path in paths} == {404}


@pytest.mark.parametrize(
    ("name", "value"), [("bot", "<b>"), ("fault", "<b>"), ("page", "0"), ("page", "x"), ("page", "9" * 5000)]
)
def test_a_bad_filter_is_refused_in_plain_text(address, name, value):
    response = fetch(address, "/?" + urlencode({name: value}))
    assert (response.status, response.getheader("Content-Type")) == (400, "text/plain; charset=utf-8")
    assert name in response.body.decode()


def test_damage_is_explained_and_the_server_carries_on(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "results")
    (folder / "public/replays/000/000001.replay").write_bytes(b"\x1f\x8b")
    with serving(folder / "public") as address:
        assert b"is a damaged replay" in fetch(address, "/games/1").body
        (folder / "public/replays/000/000002.replay").unlink()
        assert b"was played, but its replay, 000002.replay, is missing" in fetch(address, "/games/2").body
        shutil.rmtree(folder)
        assert b"Cannot read" in fetch(address, "/").body
        unplayed_event(folder, "spit", ["newcomer", "other"])
        assert b"newcomer" in fetch(address, "/").body


def test_a_taken_port_is_an_error(results):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in pitspit("serve", results, "--port", port, status=2).stderr


def test_a_folder_without_results_is_an_error_that_names_those_inside(tmp_path):
    assert "is not a results folder" in pitspit("serve", tmp_path, status=2).stderr
    for name in ("one", "two words"):
        unplayed_event(tmp_path / name, "spit", ["a", "b"])
    error = pitspit("serve", tmp_path, status=2).stderr
    assert f"pitspit serve {tmp_path}/one\n  pitspit serve '{tmp_path}/two words'\n" in error


def test_results_are_read_again_only_after_a_change_and_a_wait(tmp_path):
    event = unplayed_event(tmp_path, "spit", ["a", "b", "c"])
    now = 0.0
    watcher = ResultsWatcher(tmp_path, lambda: now)
    first = watcher.latest()
    with ResultsFolder(tmp_path, writable=True) as results:
        results.database.add_game(made_up_game(event, 0), "")
        assert watcher.latest() is first
        now += 1e6
        second = watcher.latest()
        assert second.report.standings.games == 1 and second.version != first.version
        now += 1e6
        assert watcher.latest() is second
        disqualify(tmp_path, "c", "Late.")
        assert len(watcher.latest().report.standings.rows) == 2
        disqualify(tmp_path, "b", "Late.")  # a ruling shows without a wait
        assert len(watcher.latest().report.standings.rows) == 1


def test_a_last_strike_is_both_a_strike_and_a_forfeit(tmp_path):
    event = unplayed_event(tmp_path, "spit", ["a", "b", "c"])
    faults = [("strike", "timeout"), ("forfeit", "illegal_move"), ("forfeit", "crash")]
    games = [
        made_up_game(event, n, faults=[FaultSummary(1, "a", *fault, "")]) for n, fault in enumerate(faults)
    ]
    games.append(made_up_game(event, 3))
    found = {
        fault: [game.game for game in list_games(GamesInMemory(games), GameFilter("a", fault, page=7)).games]
        for fault in ("", "any", "strikes", "forfeits", "timeout")
    }
    assert found == {
        "": [0, 1, 2, 3],
        "any": [0, 1, 2],
        "strikes": [0, 1],
        "forfeits": [1, 2],
        "timeout": [0],
    }
