"""report.html, in a browser."""

import json
import re
import shutil
from dataclasses import replace
from functools import partial

import pytest
from playwright.sync_api import expect

from pitspit_sdk.protocol.messages import Cause
from referee.bots.packages.entry import Entry, LeftOut
from referee.bots.runtime.run_config import RunConfig
from referee.common.text import percent
from referee.games.replay.record import Load
from referee.games.replay.summary import FaultSummary, GameSummary
from referee.games.settings.resolving import resolve
from referee.reports.pages.links import ServedLinks, SiteLinks
from referee.reports.pages.report import read_report, report_page
from referee.reports.pages.report_axes import time_axis
from referee.reports.pages.report_faults import count_faults
from referee.service.publishing import publish
from referee.service.rulings import disqualify
from referee.tournament.formats.round_robin import choose_tables
from referee.tournament.record.leg_files import new_event
from referee.tournament.record.plan import new_secret
from referee.tournament.standings.standings import compute_standings
from referee.tournament.storage.creating import create_results
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.reading import EventSnapshot
from tests.commands import pitspit
from tests.golden.test_version_1_events import unpacked
from tests.reports.pages.page_checks import (
    PHONE,
    check_on_every_screen,
    fits_its_width,
    serious_violations,
)
from tests.tournament.made_up import made_up_game

pytestmark = pytest.mark.slow
NAME = '<img src=x onerror="alert(1)">&\x1b[31m'
SHOWN_NAME = r'<img src=x onerror="alert(1)">&\x1b[31m'
AUTHOR = "</bdi><script>alert(2)</script>\x1b]0;x\x07"
SHOWN_AUTHOR = r"</bdi><script>alert(2)</script>\x1b]0;x\x07"
REASON = "<i>Copied</i> {{ 7 * 7 }} \x1b[2J\u202e"
SHOWN_REASON = r"<i>Copied</i> {{ 7 * 7 }} \x1b[2J\u202e"
SHORT_GAMES = {"pits": "rules.rounds=1", "spit": "rules.max_layouts=2"}

# It makes one illegal move in the first game of a batch, and crashes in the second.
FAULTY_BOT = """
from pitspit_sdk import Bot, run

class Faulty(Bot):
    games = 0

    def on_game_start(self, start):
        self.games, self.asked = self.games + 1, 0

    def pits(self, turn):
        self.asked += 1
        print("CANARY")
        if self.games == 2:
            raise RuntimeError("CANARY")
        return "CANARY" if (self.games, self.asked) == (1, 2) else turn.legal[0]

    spit = pits

run(Faulty())
"""


def play_event(parent, game):
    """Play a short event, and return its results folder.

    Greedy, random and a faulty bot with a hostile name play two deals a table. A fourth bot fails to build.
    """
    for name, source in (("faulty", FAULTY_BOT), ("dud", 'print("CANARY")\nraise SystemExit(1)')):
        (parent / name).mkdir()
        (parent / name / "bot.py").write_text(source)
        manifest = {"run": "python bot.py", "name": NAME if name == "faulty" else name, "author": AUTHOR}
        if name == "dud":
            manifest["build"] = "python bot.py"
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in manifest.items())
        (parent / name / "bot.toml").write_text("".join(lines))
    bots = ("greedy", "random", parent / "faulty", parent / "dud")
    settings = (
        "--set",
        SHORT_GAMES[game],
        "--set",
        "time.move_ms=60000",
        "--set",
        f"sandbox.read_only={parent}",
    )
    flags = ("--in-process", "--jobs", 1, "--deals", 2, "--seed", "report", "--out", parent / "results")
    pitspit("tournament", game, *bots, *settings, *flags)
    return parent / "results"


def unplayed_event(folder, game, names, left_out=(), author=""):
    """Create the results folder of an event in which no game has been played, and return the event."""
    settings = resolve(game)
    entries = [Entry(name, author, "external", "", (game,)) for name in names]
    event = new_event(settings, new_secret("unplayed"), entries, choose_tables(settings, len(names)), 1)
    create_results(folder, event, RunConfig(settings, sandbox=True, store=folder), left_out)
    return event


def open_report(page, folder):
    """Open the report.html of a results folder."""
    page.goto((folder / "public/report.html").as_uri())


def republish(folder):
    """Write the public files of a results folder again, and return the text of its report."""
    with ResultsFolder(folder, writable=True) as results:
        publish(results)
    return (folder / "public/report.html").read_text()


@pytest.fixture(scope="module", params=["pits", "spit"])
def played(request, tmp_path_factory):
    """Play one event of each game, which these tests share."""
    return play_event(tmp_path_factory.mktemp(request.param), request.param)


def test_the_report_gives_the_standings_figures(page, played):
    published = json.loads((played / "public/standings.json").read_text())
    rows, score = (
        published["standings"],
        partial(percent, digits=1) if published["game"] == "spit" else "{:.2f}".format,
    )
    open_report(page, played)
    standings = page.locator("#standings tbody")
    expect(standings.locator(".bot")).to_have_text([row["bot"] for row in rows])
    expect(standings.locator(".score")).to_have_text([score(row["score"]) for row in rows])
    expect(standings.locator(".range")).to_have_text(
        [f"{score(r['low'])} to {score(r['high'])}" for r in rows]
    )
    for row, line in zip(rows, standings.locator("tr").all(), strict=True):
        ranks = list(map(int, re.findall(r"\d+", line.locator(".ranks").inner_text())))
        assert (ranks[0], ranks[-1]) == (row["best_rank"], row["worst_rank"])
        assert line.get_by_text("house", exact=True).count() == row["house"]
    shares = [f"{share:.0%}" for own in published["head_to_head"].values() for share in own.values()]
    expect(page.locator("#head-to-head td[class]")).to_have_text(shares)
    expect(page.locator("#thinking .legend")).to_contain_text("60 s is the limit for a move")
    assert ("free in a race" in page.inner_text("#thinking")) == (published["game"] == "spit")
    page.set_viewport_size(PHONE)
    assert fits_its_width(page)


def test_the_chart_draws_each_interval_where_its_axis_says(page, played):
    published = json.loads((played / "public/standings.json").read_text())
    open_report(page, played)
    labels = page.locator("#standings .axis text").all_text_contents()
    first, last = (float(text.rstrip("%")) / (100 if "%" in text else 1) for text in (labels[0], labels[-1]))
    for row, chart in zip(published["standings"], page.locator("#standings tbody svg").all(), strict=True):
        marks = (".span", "x1"), ("circle", "cx"), (".span", "x2")
        drawn = [float(chart.locator(mark).get_attribute(name).rstrip("%")) / 100 for mark, name in marks]
        values = [first + share * (last - first) for share in drawn]
        assert values == pytest.approx([row["low"], row["score"], row["high"]], abs=0.001)


def test_the_report_names_faults_settings_and_the_proof(page, played):
    with ResultsFolder(played) as results:
        game, commitment, record = results.event.settings.game, results.event.commitment, results.record()
        faults = [
            (summary.game, fault) for summary in results.database.summaries() for fault in summary.faults
        ]
    open_report(page, played)
    for cause in ("illegal_move", "crash"):
        found = [(number, fault) for number, fault in faults if fault.cause == cause]
        number, fault = found[0]
        row = page.locator("#faults tbody tr", has_text=cause.replace("_", " "))
        forfeits = len(found) if cause == "crash" else 0
        expect(row.locator("[data-label]")).to_have_text([str(len(found)), str(forfeits)])
        expect(row).to_contain_text(f"Game {number}, move {fault.move}: {fault.explanation}")
    expect(page.locator("#settings code")).to_have_text(
        [SHORT_GAMES[game], "time.move_ms=60000", "--in-process"]
    )
    expect(page.locator("#proof pre")).to_have_text(
        f"pitspit replay verify DIR --commitment {commitment} "
        f"--digest {record.legs[0].digest} --head {record.head}"
    )
    expect(page.locator("#absent")).to_contain_text("Left out dud")


def test_the_report_holds_no_output_of_a_bot_and_no_path(played):
    with ResultsFolder(played) as results:
        assert "CANARY" in results.left_out[0].output
    source = (played / "public/report.html").read_text()
    assert "CANARY" not in source
    assert str(played.parent) not in source


def test_hostile_text_stays_text_and_a_disqualification_rewrites_the_report(page, played, tmp_path):
    folder = shutil.copytree(played, tmp_path / "results")
    pitspit("disqualify", folder, "random", "--reason", REASON)
    open_report(page, folder)
    expect(page.locator("#absent")).to_contain_text(f"Disqualified random {SHOWN_REASON}")
    assert "random" not in page.locator("#standings .bot").all_text_contents()
    expect(page.locator("#standings .who", has_text=SHOWN_NAME)).to_contain_text(SHOWN_AUTHOR)
    page.click("summary")
    with ResultsFolder(folder) as results:
        faulty = results.event.entries[2]
    expect(page.locator("details")).to_contain_text(f"{SHOWN_NAME} by {SHOWN_AUTHOR} {faulty.sha256}")
    assert page.locator("img, script").count() == 0
    assert not set(page.content()) & set("\x1b\x07\u202e")
    if results.event.seats > 2:
        expect(page.locator("#warnings")).to_contain_text("count for nobody")


def test_only_the_page_that_the_organiser_serves_names_the_organisers_commands(tmp_path):
    flags = "--in-process", "--jobs", 1, "--deals", 1, "--set", "rules.rounds=1", "--out", tmp_path / "cup"
    pitspit("tournament", "pits", "a=greedy", "b=greedy", "c=greedy", *flags)
    disqualify(tmp_path / "cup", "c", "Late.")
    with ResultsFolder(tmp_path / "cup") as results:
        report = read_report(EventSnapshot.of(results, results.standings()))
    command = re.compile(r"pitspit (extend|playoff|resume|publish)")
    assert command.search(report_page(report, ServedLinks()))
    for public_page in (
        report_page(report),
        report_page(report, SiteLinks()),
        report_page(replace(report, hosted_as="final"), ServedLinks()),
    ):
        assert "Warning." in public_page and not command.search(public_page)


def test_an_event_with_no_games_has_a_report_that_keeps_its_secret(page, tmp_path):
    reason = "The bot needs /home/Jo Doe/.cargo/bin/cargo, which the sandbox does not show."
    event = unplayed_event(tmp_path, "spit", ["a", "b"], [LeftOut("rusty", reason)])
    source = republish(tmp_path)
    assert event.secret.hex() not in source
    assert "Doe" not in source
    open_report(page, tmp_path)
    expect(page.locator("#progress")).to_contain_text("Unfinished 0 of 2 games")
    expect(page.locator("#standings .score").last).to_have_text("–")
    expect(page.locator("#absent")).to_contain_text("The bot needs …/cargo, which")
    expect(page.locator("#proof")).to_contain_text(event.commitment)
    assert page.locator("circle, #proof pre").count() == 0


def test_no_name_is_cut_on_any_screen(page, tmp_path):
    names = ["deepthought-v1", "deepthought-v2", "W" * 64, "greedy#2", "a long name of several words"]
    unplayed_event(tmp_path, "pits", names)
    republish(tmp_path)
    open_report(page, tmp_path)
    assert page.locator("tbody .bot").count() == 15
    check_on_every_screen(page)


def test_in_print_the_report_is_dark_on_white_and_keeps_its_legend(page, played):
    open_report(page, played)
    expect(page.locator("#games")).to_contain_text("pitspit replay view replays/000/000000.replay")
    page.emulate_media(media="print")
    expect(page.locator("h1")).to_have_css("color", "rgb(0, 0, 0)")
    expect(page.locator(".key.interval")).to_have_css("print-color-adjust", "exact")
    assert serious_violations(page) == []


def test_a_bot_with_no_games_comes_after_those_that_lost_all_theirs(tmp_path):
    event = unplayed_event(tmp_path, "spit", ["a", "b", "c"])
    games = [
        game
        for game in (made_up_game(event, number) for number in event.numbers)
        if "b" not in [seat.bot for seat in game.seats]
    ]
    with ResultsFolder(tmp_path) as results:
        assert [row.bot for _, row in compute_standings(results.record(), games).placed()] == ["a", "c", "b"]


def test_a_report_with_every_bot_disqualified(page, tmp_path):
    unplayed_event(tmp_path, "spit", ["a", "b"])
    for bot in "ab":
        disqualify(tmp_path, bot, "Late.")
    open_report(page, tmp_path)
    expect(page.locator("#standings")).to_contain_text("Every bot is disqualified.")


def test_the_largest_field_with_every_fault_stays_small_and_fits_a_phone(page, tmp_path):
    names = [f"{number:03}".ljust(64, "W") for number in range(128)]
    event = unplayed_event(tmp_path / "results", "spit", names, author="W" * 200)
    faults = [FaultSummary(1, bot, "forfeit", cause, "w" * 300) for bot in names for cause in Cause]
    games = [
        made_up_game(event, game, faults=faults if game < 8 else ()) for game in range(0, event.games, 2)
    ]
    with ResultsFolder(tmp_path / "results") as results:
        source = report_page(
            read_report(EventSnapshot.of(results, compute_standings(results.record(), games)))
        )
    assert len(source) < 2_500_000
    (tmp_path / "report.html").write_text(source)
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("#standings tbody tr").count() == 128
    assert fits_its_width(page)


def test_faults_are_all_counted_but_few_are_kept():
    faults = (
        FaultSummary(3, "a", "strike", "timeout", "late"),
        FaultSummary(5, "a", "forfeit", "timeout", "late"),
    )
    (count,) = count_faults(GameSummary(game, (), faults, Load()) for game in range(50_000))
    assert (count.faults, count.forfeits, list(count.examples)) == (100_000, 50_000, [0, 1, 2])


@pytest.mark.parametrize("longest_ms", [0, 1, 999, 1000, 3000, 7_200_000])
def test_the_time_axis_takes_in_every_time_with_few_labels(longest_ms):
    axis = time_axis([longest_ms])
    assert max(axis.ticks) >= longest_ms
    assert 2 <= len(list(filter(None, axis.ticks.values()))) <= 4
    assert axis.position(0) == "0.00%"


def test_an_event_of_many_legs_shows_its_name_its_history_and_its_playoffs_order(page, tmp_path):
    with ResultsFolder(unpacked("legs", tmp_path, "v2-events")) as results:
        standings = results.standings()
        order = [row.bot for row in standings.rows if row.bot in standings.playoff.order][::-1]
        places = {bot: place for place, bot in enumerate(order, start=1)}
        turned = replace(standings.playoff, order=order, places=places)
        report = read_report(EventSnapshot.of(results, replace(standings, playoff=turned)))
    (tmp_path / "report.html").write_text(report_page(report, ServedLinks()))
    (tmp_path / "plain.html").write_text(report_page(report))
    assert "Does not count: with a bot that was replaced" in (tmp_path / "report.html").read_text()
    page.set_viewport_size(PHONE)
    page.goto((tmp_path / "plain.html").as_uri())
    expect(page.locator("h1")).to_have_text("Spring cup")
    expect(page.locator("#progress")).to_contain_text("25 December 2026")
    assert page.locator("#standings .who .bot").all_text_contents()[:2] == turned.order
    expect(page.locator("#history li")).to_have_count(len(standings.record.history))
    assert "It was not.\nSorry" in page.inner_text("#history") and fits_its_width(page)
