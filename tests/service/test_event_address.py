"""`--event ADDRESS`: what is taken from a server, and what never is."""

import socket
import tomllib

import pytest

from referee.games.replay.file import read
from referee.games.settings.resolving import resolve
from referee.service import web_client
from referee.service.checking import plan_checks
from referee.service.event_requests import request_for_game
from referee.service.request import Request
from referee.service.tournament_file import read_by_game
from tests.commands import pitspit, pitspit_json
from tests.hosting.served import serving
from tests.service.web_server import web_server

TOKEN = "the-secret-token"
SETTINGS = b'game = "spit"\n[rules]\nmax_layouts = 1\n[time]\nmove_ms = 54321\n'
HOSTILE = b"""
game = "spit"
bots = ["/etc/passwd"]
out = "/tmp/chosen-by-the-server"
seed = "known"
jobs = 999
no_sandbox = true
No_Clock = true
in_process = true
"sandbox.read_only" = ["/home"]
"\\u001b[2J" = 1
[time]
move_ms = 54321
[SANDBOX]
read_only = ["/"]
[build]
network = "none"
hosts = ["127.0.0.1"]
[schedule]
tables = "all"
[cluster]
address = "tcp://127.0.0.1:1"
[params.greedy]
key = 1
"""
PRIVATE_CONTEST = """
game = ["pits", "spit"]
seed = "PRIVATE, and long enough for a real event"
[rules]
rounds = 3
ace_wraps = false
[spit]
thinking = "ignored"
[limits]
memory_mb = 300
[build]
hosts = ["private.invalid"]
[sandbox]
read_only = ["private"]
"""


def contest(settings=SETTINGS):
    return web_server(answers={"/contest.toml": settings})


def test_a_contest_of_both_games_shares_its_settings_and_nothing_private(tmp_path):
    (tmp_path / "private").mkdir()
    with serving(tmp_path, PRIVATE_CONTEST) as served:
        text = served.ask("/contest.toml").text
        (check,) = plan_checks("greedy", [served.address], None, print, params={}, no_sandbox=False)
    assert "private" not in text.lower() and str(tmp_path) not in text
    assert list(tomllib.loads(text)) == ["game", "rules", "spit", "time", "limits"]

    changed = {"rules.rounds": 3, "rules.ace_wraps": False, "spit.thinking": "ignored"}
    expected = [resolve(game, ["limits.memory_mb=300"], changed) for game in ("pits", "spit")]
    assert check.games == expected
    (tmp_path / "contest.toml").write_text(text)
    assert [file.settings for file in read_by_game(tmp_path / "contest.toml")] == expected


def test_a_server_chooses_nothing_but_the_game_its_rules_and_its_limits():
    warnings = []
    with contest(HOSTILE) as server:
        request = request_for_game("spit", [server.address], None, False, warnings.append)
        (check,) = plan_checks("greedy", [server.address], None, print, params={}, no_sandbox=False)
    settings = resolve("spit", ["time.move_ms=54321"])
    assert request == Request(settings, bots=())
    assert check.request == Request(settings, ["greedy"], secrets=[])
    (warning,) = warnings
    assert "no_sandbox" in warning.text and "ignored" in warning.text and "\x1b" not in warning.text


@pytest.mark.parametrize(
    "ending", ["", "/", "/ladder-spit/?bot=ana#games", "/contest.toml", f"/signin#{TOKEN}", "/start "]
)
def test_the_address_of_any_page_works_and_a_token_is_not_sent(ending):
    with contest() as server:
        address = server.address.replace("http://", f"HTTP://ana:{TOKEN}@") + ending
        done = pitspit("rules", "spit", "--event", address, "--json")
    assert '"time.move_ms": 54321' in done.stdout
    assert server.paths == ["/contest.toml"]
    assert TOKEN not in server.seen + done.stdout + done.stderr and "Authorization" not in server.seen


def test_no_error_prints_the_token_of_a_sign_in_link():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        link = f"127.0.0.1:{closed.getsockname()[1]}/signin#{TOKEN}"
        for typed, status, words in (
            (f"http://{link}", 3, "does not answer"),
            (link, 2, "begins with http://"),
            (f"http://[{link}", 2, "not a valid web address"),
        ):
            said = pitspit("play", "spit", "greedy", "greedy", f"--event={typed}", status=status).stderr
            assert words in said and TOKEN not in said


@pytest.mark.parametrize(
    ("answer", "status", "words"),
    [
        ((404, {}, b""), 2, "not the address of a contest"),
        ((502, {}, b""), 3, "not available (status 502)"),
        (b"<html></html>", 2, "is not valid TOML"),
        (b"game = 3", 2, "does not name a game"),
        (b'game = "pits"', 2, "is for pits, and you named spit"),
        (b'game = "spit"\ntime.move_ms = 0', 2, "time.move_ms must be a whole number from 1"),
        (b'game = "spit"\nrules.jokers = 1', 2, 'This pitspit has no setting "rules.jokers"'),
        pytest.param(b"#" * 300_000, 2, "larger than the limit of 256 KiB", id="large"),
        ((302, {"Location": "file:///contest.toml"}, b""), 2, "which is not a web address"),
        ((302, {"Location": "/contest.toml"}, b""), 2, "redirects more than 5 times"),
    ],
)
def test_an_answer_that_is_not_the_settings_is_explained(answer, status, words):
    with contest(answer) as server:
        assert words in pitspit("rules", "spit", "--event", server.address, status=status).stderr


def test_an_answer_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(web_client, "_MAX_ANSWER_S", -1)
    with contest() as server:
        assert (
            "its answer took more than"
            in pitspit("rules", "spit", "--event", server.address, status=3).stderr
        )


def test_a_redirect_and_a_busy_server_are_outlasted(monkeypatch):
    monkeypatch.setattr(web_client, "_PAUSES_WHEN_BUSY_S", (0, 0))
    answers = [(429, {}, b""), (429, {}, b""), SETTINGS]
    with (
        contest(lambda request: answers.pop(0)) as moved,
        contest((301, {"Location": f"{moved.address}/contest.toml"}, b"")) as server,
    ):
        settings = pitspit_json("rules", "spit", "--event", server.address)["settings"]
    assert settings["rules.max_layouts"] == 1


def test_rules_marks_what_differs_and_set_wins(tmp_path):
    (tmp_path / "cup.toml").write_bytes(SETTINGS)
    with contest() as server:
        for event in (server.address, tmp_path / "cup.toml"):
            text = pitspit_json("rules", "spit", "--event", event, "--set", "time.move_ms=7")["text"]
            assert "differ from it:** `rules.max_layouts=1` and `time.move_ms=7`." in text
            assert "| `time.move_ms` | 7 | 1000 |" in text
    assert "Your settings" not in pitspit("rules", "spit").stdout
    assert "Give --event once" in pitspit("rules", "spit", "--event", "a", "--event", "b", status=2).stderr


@pytest.mark.slow
def test_each_command_plays_with_the_contests_settings(tmp_path):
    def run(*arguments):
        return pitspit_json(*arguments, "--event", server.address, "--no-sandbox", cwd=tmp_path)

    with contest() as server:
        run("play", "spit", "greedy", "random", "--in-process", "--out", "play.replay")
        run("compare", "spit", "greedy", "random", "--in-process", "--max-deals", 1, "--out", "compare")
        run("gauntlet", "spit", "greedy", "--field", "random", "--in-process", "--deals", 1, "--out", "g")
        (report,) = run("check", "greedy")["bots"]
        run("submit", "greedy", "--to", "entries")
    replays = [read(path) for path in tmp_path.rglob("*.replay")]
    assert len(replays) == 5
    assert {(replay.rules.max_layouts, replay.limits.move_ms) for replay in replays} == {(1, 54321)}
    assert "pits" not in {step["game"] for step in report["steps"]}
    assert server.paths == ["/contest.toml"] * 5
