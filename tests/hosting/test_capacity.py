"""The forecast of a contest's final: in a dry run, at the first start, and on the organiser's page."""

import re
import tomllib
from dataclasses import replace
from types import SimpleNamespace

import pytest

from referee.bots.runtime import linux
from referee.hosting import final_size, startup
from referee.hosting.capacity import estimate_final, store_final_cores
from referee.hosting.contest_file import ContestFile
from referee.play.workers.cluster.access import ClusterAccess
from referee.reports.pages.rendering import render_template
from referee.reports.server import application
from referee.service.request import RunOptions
from tests.commands import pitspit, pitspit_json
from tests.hosting.hosted import hosting, until
from tests.hosting.served import serving

SPIT = 'game = "spit"\n'
PITS = 'game = "pits"\n'
BOTH = 'game = ["pits", "spit"]\n'
CLUSTER = '[cluster]\naddress = "tls://127.0.0.1:1"\n'
NIGHT_SECONDS = 10 * 3600


def write_file(folder, toml):
    path = folder / "cup.toml"
    path.write_text(toml)
    return path


def dry_run(folder, toml, *flags):
    return pitspit_json("host", write_file(folder, toml), "--dry-run", *flags)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_longest_duration_counts_every_limit(tmp_path):
    limits = "[time]\nmove_ms = 100\nbank_ms = 1000\nready_ms = 2000\nstart_ms = 4000\n"
    forecast = dry_run(tmp_path, f"{SPIT}deals = 10\n{limits}", "--entrants", 4, "--jobs", 2)
    assert (forecast["tables"], forecast["games"], forecast["playoff_games"]) == (6, 120, 3 * 80 * 2)
    game_seconds = 0.2 + 250 * 0.1 + 2 * (1 + 2)
    batches = 6 * 2 + 3 * 7 * 2
    core_seconds = 600 * game_seconds + batches * 2 * (0.25 + 4)
    assert forecast["longest_core_seconds"] == round(core_seconds)
    assert forecast["longest_seconds"] == pytest.approx(core_seconds / 2, abs=1)


@pytest.mark.parametrize(("game", "entrants"), [("spit", 3), ("pits", 2), ("pits", 7), ("pits", 12)])
def test_the_final_is_the_tournament_of_that_many_bots(tmp_path, game, entrants):
    toml = f'game = "{game}"\n[contest]\nplayoff_top = 0\n'
    final = dry_run(tmp_path, toml, "--entrants", entrants)
    tournament = pitspit_json("tournament", game, *["greedy"] * entrants, "--dry-run")
    assert (final["tables"], final["games"]) == (tournament["tables"], tournament["games"])
    assert final["longest_seconds"] == pytest.approx(tournament["longest_seconds"], abs=1)


def test_cores_beyond_the_batches_do_not_help(tmp_path):
    toml = f"{SPIT}deals = 4\n[contest]\nplayoff_top = 0\n"
    two, many = (dry_run(tmp_path, toml, "--entrants", 2, "--jobs", jobs) for jobs in (2, 64))
    assert two["longest_seconds"] == many["longest_seconds"]


def test_the_total_is_the_sum_of_the_games(tmp_path):
    forecast = dry_run(tmp_path, BOTH, "--entrants", 10)
    assert [final["game"] for final in forecast["finals"]] == ["pits", "spit"]
    for key in ("tables", "games", "playoff_games", "longest_seconds"):
        assert forecast[key] == pytest.approx(sum(final[key] for final in forecast["finals"]), abs=1)


def test_the_suggested_move_ms_and_cores_are_the_limits_of_what_fits(tmp_path):
    def longest(jobs, move_ms):
        flags = ("--entrants", 20, "--jobs", jobs, "--set", f"time.move_ms={move_ms}")
        return dry_run(tmp_path, BOTH, *flags)["longest_seconds"]

    forecast = dry_run(tmp_path, BOTH, "--entrants", 20, "--jobs", 16)
    move_ms = forecast["move_ms_to_fit"]
    cores = forecast["cores_to_fit"]
    assert longest(16, move_ms) <= NIGHT_SECONDS < longest(16, move_ms + 1)
    assert longest(cores, 1000) <= NIGHT_SECONDS < longest(cores - 1, 1000)


@pytest.mark.parametrize(("toml", "entrants", "needs_cores"), [(SPIT, 30, False), (BOTH, 100, True)])
def test_if_no_move_ms_fits_the_printed_values_do(tmp_path, toml, entrants, needs_cores):
    flags = ("--entrants", entrants, "--jobs")
    text = pitspit("host", write_file(tmp_path, toml), "--dry-run", *flags, 2).stdout
    assert "No time.move_ms is low enough to fit it into a night of 10 hours." in text
    cores, values = re.search(r"It fits on (\d+) cores with .*\n((?:  .*\n)+)", text).groups()
    assert (int(cores) > 2) == needs_cores and tomllib.loads(values)["time"]["move_ms"] >= 20
    changed = dry_run(tmp_path, toml + values, *flags, cores)
    assert changed["longest_seconds"] <= NIGHT_SECONDS
    assert changed["changes_to_fit"] == {"cores": int(cores), "settings": {}}


def test_a_cluster_of_unknown_size_gets_core_hours(tmp_path):
    forecast = dry_run(tmp_path, SPIT + CLUSTER, "--entrants", 10)
    assert [forecast[key] for key in ("cores", "longest_seconds", "move_ms_to_fit")] == [None] * 3
    text = pitspit("host", tmp_path / "cup.toml", "--dry-run", "--entrants", 10).stdout
    assert f"{forecast['longest_core_seconds'] / 3600:.1f}" in text and "--jobs" in text
    assert dry_run(tmp_path, f"jobs = 40\n{SPIT}{CLUSTER}", "--entrants", 10)["cores"] == 40


def test_a_dry_run_counts_the_invited_and_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(startup, "sandbox_problem", lambda: "There is no sandbox.")
    monkeypatch.delattr(application, "listen")
    path = write_file(tmp_path, SPIT)
    pitspit("invite", tmp_path / "cup", "ana", "bo", "cy", "--organiser")
    before = contents(tmp_path)
    assert dry_run(tmp_path, SPIT, "--dir", tmp_path / "cup")["entrants"] == 3
    assert dry_run(tmp_path, SPIT, "--dir", tmp_path / "cup", "--entrants", 9)["entrants"] == 9
    assert "--entrants N" in pitspit("host", path, "--dry-run", "--dir", tmp_path / "new", status=2).stderr
    assert contents(tmp_path) == before


def test_a_dry_run_works_while_the_folder_is_in_use(tmp_path):
    with serving(tmp_path, SPIT):
        assert dry_run(tmp_path, SPIT, "--dir", tmp_path / "cup")["entrants"] == 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "Name one with --dir"),
        ("--dir cup --entrants 5", "Add --dry-run"),
        ("--dry-run", "Give it with --entrants N"),
        ("--dry-run --entrants 1", "'--entrants'"),
        ("--dry-run --entrants 129", "128"),
        ("--dry-run --entrants 40 --set schedule.tables=all", "schedule.tables=balanced"),
    ],
)
def test_a_mistake_is_explained(tmp_path, flags, message):
    path = write_file(tmp_path, PITS)
    assert message in pitspit("host", path, *flags.split(), status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_host_prints_the_forecast_until_a_ladder_has_begun(tmp_path):
    with hosting(tmp_path) as hosted:
        hosted.invite("ana", "bo")
        hosted.stop()
        assert "for a class of 30" in hosted.log and "The time limits cannot change" in hosted.log
        hosted.start()
        hosted.enter("ana")
        until(hosted.ranked)
        hosted.stop()
        assert "The final of 2 entrants" in hosted.log
        hosted.start()
    assert hosted.log.count("The final of") == 2


def open_contest(folder, toml):
    """Return a contest that plays its final on two cores."""
    file = ContestFile(write_file(folder, toml))
    with startup.open_contest(file.by_game, folder / "cup", "", 2, ClusterAccess()) as contest:
        store_final_cores(contest)
        return contest


def row(bot, thinking_ms, games=10, house=False):
    return SimpleNamespace(bot=bot, games=games, mean_thinking_ms=thinking_ms, house=house)


def ladder(*rows):
    """Return standings that have only the fields which the estimate may read."""
    return SimpleNamespace(rows=rows, opponents={"boss"})


def page_text(contest, ladders):
    html = render_template("contest/capacity.html", final_estimate=estimate_final(contest, ladders))
    return " ".join(re.sub("<.*?>", "", html).split())


def test_the_estimate_uses_the_entrants_measured_times(tmp_path):
    contest = open_contest(tmp_path, f"{SPIT}deals = 10\n[contest]\nplayoff_top = 2\nplayoff_deals = 12\n")
    rows = (row("boss", 900), row("ana", 300), row("bo", 200), row("cy", 100), row("new", 0, games=0))
    round_robin = 120 * (0.2 + 250 * 0.2) + 12 * 0.5
    leaders_playoff = 24 * (0.2 + 250 * 0.25) + 2 * 0.5
    estimate = estimate_final(contest, {"spit": ladder(*rows)})
    assert estimate.seconds == pytest.approx((round_robin + leaders_playoff) / 2)
    text = page_text(contest, {"spit": ladder(*rows)})
    assert "Spit: about 63 minutes 4 entrants play 120 games. The playoff adds up to 24 games." in text
    assert "on 2 cores" in text and "In all" not in text


def test_house_bots_take_no_time_and_the_games_are_added(tmp_path):
    contest = open_contest(tmp_path, f"{BOTH}deals = 4\n[contest]\nplayoff_top = 0\n")
    entrants = (row("ana", 500), row("bo", 500))
    ladders = {"pits": ladder(*entrants, row("greedy", 900, house=True)), "spit": ladder(*entrants)}
    pits, _ = estimate_final(contest, ladders).games
    assert pits.seconds == pytest.approx(3 * (4 * (0.4 + 400 * 0.2) + 5 * 0.25))
    assert "In all: about 24 minutes" in page_text(contest, ladders)


def test_there_is_no_estimate_before_two_entrants_or_once_the_final_has_begun(tmp_path):
    contest = open_contest(tmp_path, SPIT)
    too_early = [ladder(row("boss", 1), row("ana", 1)), ladder(row("ana", 0, 0), row("bo", 0, 0))]
    for standings in too_early:
        assert "An estimate is shown from when" in page_text(contest, {"spit": standings})
    (contest.folder / "final-spit").mkdir()
    assert estimate_final(contest, {"spit": ladder(row("ana", 1), row("bo", 1))}).games == []


def test_the_page_gives_core_hours_for_a_cluster(tmp_path):
    options = RunOptions(cluster=ClusterAccess("tls://127.0.0.1:1"))
    contest = replace(open_contest(tmp_path, SPIT), run_options=options)
    store_final_cores(contest)
    assert "about 7.0 core-hours" in page_text(contest, {"spit": ladder(row("ana", 100), row("bo", 100))})


def test_the_page_keeps_the_cores_from_before_the_server_was_pinned(tmp_path, monkeypatch):
    contest = replace(open_contest(tmp_path, SPIT), run_options=RunOptions())
    monkeypatch.setattr(linux, "available_cores", lambda: 8)
    store_final_cores(contest)
    monkeypatch.setattr(linux, "available_cores", lambda: 2)
    assert estimate_final(contest, {}).cores == 8


def test_the_page_says_when_the_final_is_too_large(tmp_path):
    contest = open_contest(tmp_path, f'{PITS}[schedule]\ntables = "all"\n')
    standings = ladder(*(row(f"bot{number}", 1) for number in range(40)))
    assert "The Pits final cannot be played. There are 658,008" in page_text(contest, {"pits": standings})


def test_the_tables_are_chosen_once(tmp_path, monkeypatch):
    contest = open_contest(tmp_path, PITS)
    ladders = {"pits": ladder(*(row(f"bot{number}", 1) for number in range(11)))}
    first = estimate_final(contest, ladders)
    monkeypatch.delattr(final_size, "choose_tables")
    assert estimate_final(contest, ladders) == first
