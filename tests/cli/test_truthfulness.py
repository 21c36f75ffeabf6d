"""Nothing that was typed is dropped in silence, and nothing false is said."""

from dataclasses import replace

import pytest

from pitspit_sdk import spit
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Reply
from referee.reports.replays.explain import explain
from referee.reports.replays.loading import history_of
from tests.bots.bot_files import need_sandbox, write_zip
from tests.commands import pitspit, pitspit_json
from tests.reports.replays.games import saved
from tests.service.bots import event_file, files, script, source
from tests.simulate import simulate

pytestmark = pytest.mark.slow

ONE_LAYOUT = "--set", "rules.max_layouts=1"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("game", ["pits", "spit"])
@pytest.mark.parametrize("code", ["import absent", source("1 / 0")], ids=["at the start", "in play"])
def test_two_bots_that_always_forfeit_get_no_verdict(tmp_path, game, code):
    bots = script(tmp_path, code, "a.py"), script(tmp_path, code, "b.py")
    done = pitspit(
        "compare", game, *bots, "--in-process", "--set", "rules.rounds=1", "--max-deals", 2, status=2
    )
    assert done.stdout == "" and "no verdict: a and b both forfeit" in done.stderr


@pytest.mark.parametrize("command", [("check",), ("submit", "--to", "entries")])
def test_every_event_is_checked(tmp_path, command):
    spit_file = event_file(tmp_path / "one", "spit", "rules.max_layouts=1")
    pits_file = event_file(tmp_path / "two", "pits", "rules.rounds=1")
    bot = script(tmp_path, source(games=["pits"]))
    told = pitspit(*command, bot, "--event", spit_file, "--event", pits_file, status=1).stdout
    assert "failed: greets (Spit)" in told and "Pits" in told and told.count("builds") == 1
    assert not (tmp_path / "entries").exists()


def test_a_flag_that_is_given_twice_gets_a_warning():
    errors = pitspit("tournament", "spit", "greedy", "random", "--dry-run", "--deals=1", "--deals", 2).stderr
    assert errors == "warning: --deals is given more than once, and only the last counts.\n"


@pytest.mark.parametrize(
    "address", ["http://contest.invalid/up", "s3://bucket", "host.invalid:8000", "me@host.invalid:entries"]
)
def test_submit_does_not_take_an_address_for_a_folder(tmp_path, address):
    assert "nothing is sent" in pitspit("submit", "greedy", "--to", address, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_rerun_keeps_what_the_bot_printed(tmp_path):
    file = saved(
        simulate(spit.Rules(max_layouts=1), script=lambda question: Reply(question.turn.legal[0])), tmp_path
    )
    result = pitspit_json(
        "replay", "rerun", file, "--seat", 0, "--bot", script(tmp_path, source("print('hm')"))
    )
    assert (tmp_path / result["log_file"]).read_text() == "hm\n" * result["answered"] != ""


@pytest.mark.parametrize(
    ("mode", "words"),
    [(RunMode.IN_PROCESS, "the bot used none for 2 s"), (RunMode.SANDBOXED, "stood still for 2 s")],
)
def test_time_that_was_not_charged_is_put_down_to_its_cause(mode, words):
    replay = simulate(
        spit.Rules(max_layouts=1), script=lambda question: Reply(question.turn.legal[0], None, 2_000_050, 50)
    )
    history = history_of(replace(replay, seats=tuple(replace(seat, mode=mode) for seat in replay.seats)))
    assert words in dict(explain(history, history.move(1)).facts)["Time"]


def test_a_zip_that_is_built_under_a_given_seed_gets_a_warning(tmp_path):
    need_sandbox()
    write_zip(tmp_path / "builder.zip", files(build=f"echo '{tmp_path}'"))
    command = (
        "play",
        "spit",
        "builder.zip",
        "greedy",
        "--seed",
        "the closing price on the last Friday",
        *ONE_LAYOUT,
    )
    assert "builder had the network for a build" in pitspit(*command).stderr
    assert "warning" not in pitspit(*command).stderr
