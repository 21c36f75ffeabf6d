"""What the front page tells a stranger."""

import shutil
import time
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from referee.common.errors import InputError
from referee.games.replay.summary import FaultSummary
from referee.hosting.contest import ContestEvent
from referee.hosting.contest_file import ContestFile
from referee.hosting.routes.featured_games import KEEP_S, RECENT_GAMES, FeaturedGames, best_recent_game
from referee.hosting.routes.front_page import time_left_text
from referee.reports.pages.markdown import render_untrusted
from referee.reports.server.results_watcher import HostedResultsWatcher
from referee.service.publishing import publish
from referee.tournament.record import layout
from referee.tournament.storage.database import Database
from tests.docs.pages import ROOT
from tests.hosting.html_pages import Page
from tests.hosting.served import serving
from tests.tournament.made_up import earlier_name_wins
from tests.tournament.made_up_ladder import new_ladder, version_of

ANA, BO, CY, DI = map(version_of, ("ana", "bo", "cy", "di"))
LADDER = ContestEvent("ladder", "spit")


@pytest.fixture
def ladder(tmp_path):
    """Yield a Spit ladder on which ana is first. Games 0 and 1 are between ana and bo."""
    ladder = new_ladder(tmp_path / "ladder", "spit", [ANA, BO, CY, DI])
    for pair in ([ANA, BO], [ANA, CY], [ANA, DI], [BO, CY], [BO, DI], [CY, DI]):
        ladder.play(pair, 1, earlier_name_wins)
    with ladder.results:
        yield ladder


def snapshot_of(ladder):
    publish(ladder.results)
    return HostedResultsWatcher(ladder.results.folder, "ladder", opponents=()).latest()


def add_replays(ladder, games):
    """Put the same real replay in place for each of these made-up games."""
    real = ROOT / "tests/golden/v1/finished/public" / layout.replay_name(0)
    for game in games:
        path = ladder.results.folder / layout.PUBLIC / layout.replay_name(game)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(real, path)


@pytest.mark.parametrize("games", [["spit"], ["pits"], ["pits", "spit"]], ids="-".join)
def test_a_new_contest_explains_its_games_and_how_to_join(games, tmp_path):
    deadline = datetime.fromtimestamp(time.time() + 3.5 * 24 * 3600, UTC).isoformat()
    toml = f'game = {games}\n[contest]\ndeadline = {deadline}\nabout = "Win a **book**."'
    with serving(tmp_path, toml) as client:
        html = client.ask("/").text
        signed_in = Page(client.ask("/", "ana").text)
    page = Page(html)
    for game in ("pits", "spit"):
        assert (f"What is {game.title()}?" in page.text) == (game in games)
    assert "3 days left" in page.text and "Nobody yet" in page.text and "sign-up link" in page.text
    assert "Win a <strong>book</strong>." in html and html.count('<svg class="card-table"') == len(games)
    assert {"/start", "/docs/", "/signin"} <= set(page.values_of("href"))
    assert "/editor" in signed_in.values_of("href") and "/editor" not in page.values_of("href")


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(2 * 86400, "2 days"), (2 * 86400 - 1, "47 hours"), (7199, "119 minutes"), (119, "Under 2 minutes")],
)
def test_the_time_that_is_left_is_rounded_down(seconds, text):
    assert time_left_text(seconds) == text


def test_the_organisers_text_has_no_html_script_or_image():
    text = (
        "# Prizes\n<script>alert(1)</script> <img src=x> [a](javascript:alert(1)) \x1b \u202e\n"
        "![a <b>cup</b>](https://example.org/cup.png) [![logo](//example.org/a.png)](https://example.org)\n\n"
        "| Place |\n|--:|\n| 1 |\n"
    )
    page = Page(render_untrusted(text))
    assert {tag for tag, _ in page.elements} == {"h3", "p", "a", "table", "thead", "tbody", "tr", "th", "td"}
    assert page.values_of("href") == ["https://example.org"] and page.values_of("style") == []
    assert "<script>alert(1)</script>" in page.text and r"\x1b \u202e a <b>cup</b> logo" in page.text


@pytest.mark.parametrize("value", [f'"{"x" * 10_001}"', "7"], ids=["long", "number"])
def test_the_organisers_text_has_a_limit(value, tmp_path):
    (tmp_path / "cup.toml").write_text(f'game = "spit"\n[contest]\nabout = {value}')
    with pytest.raises(InputError, match=r"contest\.about must be text in quotes, with up to 10,000 char"):
        ContestFile(tmp_path / "cup.toml")


def test_the_game_to_watch_is_a_clean_one_between_the_best_entrants(ladder):
    def best_game():
        game = best_recent_game(snapshot_of(ladder).report)
        return game.game, {seat.bot for seat in game.seats}

    assert best_game() == (1, {"ana", "bo"})
    ladder.play([ANA, BO], 1, earlier_name_wins, faults=[FaultSummary(1, "bo", "strike", "timeout", "")])
    assert best_game() == (13, {"ana", "bo"})
    ladder.void(13)
    assert best_game() == (1, {"ana", "bo"})
    ladder.disqualify("ana")
    assert best_game() == (7, {"bo", "cy"})
    opponent = replace(version_of("al"), opponent=True)
    ladder.enter(opponent)
    ladder.play([opponent, BO], 5, earlier_name_wins)
    assert best_game() == (7, {"bo", "cy"})


def test_only_the_latest_games_are_read(ladder, monkeypatch):
    for _ in range(5):
        ladder.play([CY, DI], 50, earlier_name_wins)
    report = snapshot_of(ladder).report
    games_read = []
    read_summaries = Database.summaries

    def counting_summaries(database, games=None):
        summaries = read_summaries(database, games)
        games_read.extend(summaries)
        return summaries

    monkeypatch.setattr(Database, "summaries", counting_summaries)
    assert best_recent_game(report).game == report.standings.games - 1
    assert len(games_read) == RECENT_GAMES < report.standings.games


def test_a_game_stays_for_a_minute_unless_it_stops_counting(ladder):
    now = 0
    contest = SimpleNamespace(begun_events=lambda: [LADDER])
    view = SimpleNamespace(contest=contest, snapshot=lambda event: snapshot_of(ladder))
    featured = FeaturedGames(view, lambda: now)
    assert featured.latest("spit") is None  # Its replay is missing.
    add_replays(ladder, range(16))
    ladder.play([ANA, BO], 1, earlier_name_wins)
    assert featured.latest("spit").address == "/ladder-spit/games/13"
    ladder.play([ANA, BO], 1, earlier_name_wins)
    assert featured.latest("spit").summary.game == 13
    now += KEEP_S
    assert featured.latest("spit").summary.game == 15
    ladder.void(15)
    assert featured.latest("spit").summary.game == 13
    assert featured.latest("pits") is None


def test_a_running_ladder_shows_its_leader_and_a_game(ladder, tmp_path):
    add_replays(ladder, [1])
    ladder.end_leg()
    publish(ladder.results)
    with serving(tmp_path, 'game = "spit"') as client:
        copy = shutil.copytree(ladder.results.folder, tmp_path / "copy")
        copy.rename(client.contest.folder_of(LADDER))  # The server must never see half of it.
        page = Page(client.ask("/").text)
    assert "First in the Spit ladder ana Rating +" in page.text and "Games played 12 " in page.text
    assert "Watch this game Spit ladder, game 1:" in page.text
    assert "/ladder-spit/games/1" in page.values_of("href")
