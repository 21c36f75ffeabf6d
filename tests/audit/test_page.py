"""The organiser's audit page, on a real server whose events are copies of finished ones."""

import shutil
import threading

import pytest
import trio
from playwright.sync_api import expect

from referee.hosting import audits
from referee.tournament.record import layout
from tests.golden.test_version_1_events import unpacked
from tests.hosting.hosted import PATIENCE_S, until
from tests.hosting.served import serving
from tests.reports.pages.conftest import browser, page  # noqa: F401
from tests.reports.pages.page_checks import check_on_every_screen

pytestmark = pytest.mark.slow


@pytest.fixture
def client(tmp_path, colluding_results):
    """Yield a client of a contest with an honest ladder, and a final in which bo helps ana."""
    with serving(tmp_path, 'game = "pits"') as client:
        shutil.copytree(colluding_results, tmp_path / "final").rename(client.contest.folder / "final-pits")
        ladder = unpacked("ladders", tmp_path / "old", "v3-events") / "ladder-pits"
        ladder.rename(client.contest.folder / "ladder-pits")
        yield client


def start(client, event):
    return client.ask("/organiser/audit", "organiser", {"event": event})


def page_text(client):
    return client.ask("/organiser/audit", "organiser").text


def test_the_organiser_audits_the_final_and_watches_a_move(client, page):  # noqa: F811
    page.goto(f"{client.address}/signin#{client.tokens['organiser']}")
    page.wait_for_url(lambda url: "signin" not in url)
    page.goto(f"{client.address}/organiser/audit")
    page.get_by_role("button", name="Audit the final").click()
    expect(page.locator("#final-pits h3")).to_contain_text("bo favours ana", timeout=PATIENCE_S * 1000)
    expect(page.get_by_role("button", name="Audit the ladder")).to_be_enabled()
    check_on_every_screen(page)

    link = page.locator("#final-pits .cases a").first
    game, move = (part.split()[1] for part in link.inner_text().split(", "))
    link.click()
    page.wait_for_url(lambda url: f"/final-pits/games/{game}#" in url and f"move={move}" in url)
    for path in ("/", "/final-pits/", "/final-pits/bots/bo.html", "/api/standings"):
        assert "favours" not in client.ask(path).text


def test_only_one_audit_runs_at_a_time(client, monkeypatch):
    may_start = threading.Event()
    started = []
    start_process = audits.ChildProcess.start

    async def start_later(module, folder, **options):
        started.append(folder.name)
        await trio.to_thread.run_sync(may_start.wait, PATIENCE_S)
        return await start_process(module, folder, **options)

    monkeypatch.setattr(audits.ChildProcess, "start", start_later)
    assert [start(client, "ladder-pits").status for _ in range(2)] == [303, 303]
    refused = start(client, "final-pits")
    assert refused.status == 409 and "The audit of the Pits ladder is running" in refused.text
    assert "The audit is running" in page_text(client)
    may_start.set()
    until(lambda: "No pair is flagged" in page_text(client))
    assert started == ["ladder-pits"]


def test_a_failure_is_shown_and_the_organiser_can_try_again(client, monkeypatch):
    (client.contest.folder / "final-pits" / "public" / layout.replay_name(0)).write_bytes(b"nonsense")
    start(client, "final-pits")
    until(lambda: "000000.replay is not a replay" in page_text(client))

    start_process = audits.ChildProcess.start

    async def start_and_kill(*arguments, **options):
        child = await start_process(*arguments, **options)
        child.kill()
        return child

    monkeypatch.setattr(audits.ChildProcess, "start", start_and_kill)
    assert start(client, "final-pits").status == 303
    until(lambda: "Its process ended too early" in page_text(client))


def test_an_event_that_cannot_be_audited_is_refused(tmp_path):
    with serving(tmp_path, 'game = ["pits", "spit"]') as client:
        assert page_text(client).count("It has not begun") == 2
        statuses = [start(client, event).status for event in ("final-pits", "ladder-spit", "../x", "")]
        assert statuses == [409, 404, 404, 404]
