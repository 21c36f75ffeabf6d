"""`pitspit fetch` from a folder on a web host, which may be broken or hostile."""

import json
import shutil
from pathlib import Path

import pytest

from referee.common.files import sha256_of
from referee.games.replay.file import read
from referee.service.fetching import local_copy, sources
from referee.tournament.record import layout
from tests.commands import pitspit, pitspit_json
from tests.golden.test_version_1_events import unpacked
from tests.service.web_server import web_server

GOLDEN = Path(__file__).parents[1] / "golden"
OPEN_MATCHES = "legs/003/matches.jsonl"


@pytest.fixture(scope="module")
def ladders(tmp_path_factory):
    return unpacked("ladders", tmp_path_factory.mktemp("golden"), "v3-events")


@pytest.fixture
def server(ladders, tmp_path, monkeypatch):
    """Yield a web host that has the public/ of a ladder at /cup/. The ladder has an open leg."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    shutil.copytree(ladders / "ladder-spit/public", "www/cup")
    with web_server(tmp_path / "www") as server:
        yield server


def fetch(server, *flags, page="/cup/"):
    server.paths.clear()
    return pitspit_json("fetch", server.address + page, "--out", "out", *flags)


def refusal(server, *flags, page="/cup/", status=2):
    return pitspit("fetch", server.address + page, "--out", "out", *flags, status=status).stderr


def files_in(folder):
    """Return the files of a record, by name, without the report and the work folder."""
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if local_copy.WORK_FOLDER not in path.parts and path.name != layout.REPORT
    }


def replays_asked_of(server):
    return [path for path in server.paths if path.endswith(".replay")]


def test_the_copy_is_the_record_and_the_second_fetch_takes_only_what_can_change(server):
    assert fetch(server)["new_games"] == 24
    assert files_in("out") == files_in("www/cup")
    assert pitspit_json("replay", "verify", "out")["games"] == pitspit_json("standings", "out")["games"] == 24

    again = fetch(server)
    assert (again["games"], again["new_games"]) == (24, 0)
    changing = {"commitment.txt", "chain.jsonl", "standings.json", "standings.csv", OPEN_MATCHES}
    assert {path.removeprefix("/cup/") for path in server.paths} == changing


def test_an_event_of_the_first_release_is_fetched(server):
    shutil.copytree(GOLDEN / "v1/finished/public", "www/old")
    fetch(server, page="/old")
    assert fetch(server, page="/old")["new_games"] == 0
    assert files_in("out") == files_in("www/old")


def test_a_folder_that_an_earlier_release_fetched_is_continued(server):
    """golden/fetched is one game of a fetch with --bot and --token. Never regenerate it."""
    shutil.copytree(GOLDEN / "fetched", "out")
    fetched = fetch(server)
    assert (fetched["games"], fetched["new_games"]) == (24, 23)
    assert "NOTE" in pitspit("replay", "show", "out/replays/000/000002.replay", "--notes").stdout


def test_one_bots_games_verify_one_by_one_and_the_rest_can_follow(server):
    replays = {path.name: read(path) for path in Path("www").rglob("*.replay")}
    bot = min(
        {seat.name for replay in replays.values() for seat in replay.seats},
        key=lambda name: sum(bool(replay.seats_of(name)) for replay in replays.values()),
    )
    own = {name for name, replay in replays.items() if replay.seats_of(bot)}
    assert f"Did you mean {bot}?" in refusal(server, "--bot", f"{bot}x")
    assert fetch(server, "--bot", bot.upper())["games"] == len(replays_asked_of(server)) == len(own) < 24
    assert {Path(name).name for name in files_in("out")} == own
    assert "each replay was checked by itself" in pitspit("replay", "verify", "out").stdout

    assert fetch(server)["new_games"] == 24 - len(own)
    assert "holds the whole event" in refusal(server, "--bot", bot)


def test_matches_that_the_standings_do_not_count_yet_are_left_for_the_next_fetch(server):
    matches = Path("www/cup", OPEN_MATCHES)
    counted = matches.read_bytes()
    server.answers[f"/cup/{OPEN_MATCHES}"] = counted + b'{"a later match": 1}\n'
    fetch(server)
    assert Path("out", OPEN_MATCHES).read_bytes() == counted

    server.answers[f"/cup/{OPEN_MATCHES}"] = b"".join(counted.splitlines(keepends=True)[:-1]) or (
        200,
        {},
        b"",
    )
    assert "lacks matches that the standings count" in refusal(server)
    assert Path("out", OPEN_MATCHES).read_bytes() == counted


def test_standings_that_change_during_the_read_are_read_again(server):
    standings = Path("www/cup/standings.json").read_bytes()
    answers = [b'{"head": "an earlier one"}']
    server.answers["/cup/standings.json"] = lambda request: answers.pop() if answers else standings
    fetch(server)
    assert files_in("out") == files_in("www/cup")


def test_a_fetch_that_fails_halfway_keeps_its_games(server):
    server.answers["/cup/replays/000/000010.replay"] = (503, {}, b"")
    assert "run the same command again" in refusal(server, status=3)
    kept = pitspit_json("replay", "verify", "out")["games"]
    server.answers.clear()
    fetch(server)
    assert kept > 0 and len(replays_asked_of(server)) == 24 - kept
    assert files_in("out") == files_in("www/cup")


def test_a_damaged_replay_is_set_aside_and_fetched_again(server):
    fetch(server)
    Path("out/replays/000/000003.replay").write_bytes(b"mine")
    assert fetch(server)["new_games"] == 1
    assert files_in("out") == files_in("www/cup")
    assert [path.read_bytes() for path in Path("out").glob(".*/set-aside/*")] == [b"mine"]


def test_a_replay_that_the_server_lacks_does_not_hold_up_the_others(server):
    Path("www/cup/replays/000/000003.replay").unlink()
    assert "lacks the replays of 1 game in its record: 3." in refusal(server)
    assert files_in("out") == files_in("www/cup")

    shutil.rmtree("www/cup/replays")
    shutil.rmtree("out")
    assert "21 games in its record" in refusal(server)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("replays/000/000000.replay", b"changed", "does not have the hash"),
        ("legs/002/matches.jsonl", b"changed", "does not have the hash"),
        ("event.json", b"changed", "does not have the hash"),
        ("chain.jsonl", b"<html>", "not a valid chain link"),
        ("standings.json", b"[]", "it is damaged"),
        ("standings.json", b'{"head": 1}', "does not belong to the chain"),
        (OPEN_MATCHES, b"<html>\n" * 99, "is not a match"),
        pytest.param("replays/000/000000.replay", bytes(5 << 20), "limit of 4,096 KiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_and_does_not_spoil_the_next_fetch(server, name, content, words):
    server.answers[f"/cup/{name}"] = content
    assert words in refusal(server)
    assert name not in files_in("out")
    server.answers.clear()
    fetch(server)
    assert files_in("out") == files_in("www/cup")


def test_a_name_in_a_manifest_is_never_used_as_a_path(server, tmp_path):
    shutil.copytree(GOLDEN / "v1/finished/public", "www/old")  # It has no chain that pins its manifest.
    with Path("www/old/manifest.txt").open("a") as manifest:
        for name in ("../escaped", "replays/../../escaped", "/escaped"):
            manifest.write(f"{sha256_of(b'Not found')}  {name}\n")
    server.not_found = (200, {}, b"Not found")
    server.answers["/old/chain.jsonl"] = (404, {}, b"")
    fetch(server, page="/old/")
    assert "escaped" not in server.seen and not list(tmp_path.rglob("escaped"))


def test_a_symbolic_link_does_not_lead_out_of_the_folder(server, tmp_path):
    Path("out", local_copy.WORK_FOLDER).mkdir(parents=True)
    Path("elsewhere").mkdir()
    Path("out/replays").symlink_to(tmp_path / "elsewhere")
    assert "leads out of out" in refusal(server)
    assert not list(Path("elsewhere").iterdir())


def test_a_record_whose_history_was_changed_does_not_replace_the_copy(server):
    fetch(server)
    before = files_in("out")
    lines = before["chain.jsonl"].splitlines()
    standings = {**json.loads(before["standings.json"]), "head": sha256_of(lines[-2])}
    server.answers["/cup/chain.jsonl"] = b"\n".join(lines[:-1]) + b"\n"
    server.answers["/cup/standings.json"] = json.dumps(standings).encode()
    assert "does not continue the one that you fetched before" in refusal(server)
    assert files_in("out") == before


def test_only_a_new_folder_or_a_copy_of_the_same_event_is_written_to(server, ladders):
    shutil.copytree(ladders / "ladder-pits/public", "www/other")
    fetch(server)
    assert "another event" in refusal(server, page="/other/")
    for out, words in (("www", "did not write"), ("www/cup/legs/new", "lies in an event's record")):
        assert words in pitspit("fetch", f"{server.address}/cup/", "--out", out, status=2).stderr


def test_the_total_and_the_free_space_have_limits(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sources, "MAX_TOTAL_BYTES", 1000)
        assert "One fetch downloads" in refusal(server)
    monkeypatch.setattr(local_copy, "_MIN_FREE_BYTES", 1 << 60)
    assert "MiB free" in refusal(server, status=3)


def test_a_token_is_not_sent_to_a_site_or_taken_from_the_environment(server, monkeypatch):
    monkeypatch.setenv("PITSPIT_CONTEST_TOKEN", "secret")
    fetch(server, page="/cup/#secret")
    assert "Your token was not sent" in refusal(server, "--token", "secret")
    assert "secret" not in server.seen


def test_any_page_of_a_site_leads_to_its_event(server):
    Path("www/pitspit-site.txt").write_text("cup\ncup/commitment.txt\ncup/legs/002/commitment.txt\n")
    server.not_found = (200, {}, b"<html>Some hosts answer every address.</html>" * 100)
    for page in ("/cup", "/cup/index.html#games", "/cup/viewer.html?game=3", "/cup/bots/ana.html", "/"):
        assert fetch(server, page=page)["event"] == f"{server.address}/cup/"
    assert "There is no event at" in refusal(server, page="/nothing/")


@pytest.mark.slow
def test_a_published_site_as_it_grows(server):
    for name in ("spring", "autumn"):
        pitspit("tournament", "spit", "greedy", "random", "--deals", 1, "--in-process", "--out", name)
    pitspit("publish", "spring", "--out", "www/site")
    assert fetch(server, page="/site/index.html")["games"] == 2

    pitspit("extend", "spring", "--deals", 3)
    pitspit("publish", "spring", "autumn", "--out", "www/site")
    assert f"pitspit fetch {server.address}/site/spring/ --out spring" in refusal(server, page="/site/")
    server.answers["/site/spring/replays/000/000004.replay"] = (503, {}, b"")
    refusal(server, page="/site/spring/", status=3)
    assert pitspit_json("replay", "verify", "out")["games"] == 2

    server.answers.clear()
    games = fetch(server, page="/site/spring/")["games"]
    assert len(replays_asked_of(server)) == games - 4
    assert files_in("out") == files_in("spring/public")
    assert "pitspit fetch ADDRESS --out event-spit" in Path("www/site/spring/index.html").read_text()
