import pytest

from referee.games.settings.resolving import resolve
from referee.play.checking.report import GAME_STEPS, thinking_stats
from tests.bots.bot_files import need_sandbox, write_files, write_zip
from tests.commands import pitspit, pitspit_json
from tests.service.bots import SHORT_PITS, event_file, files, script, source

pytestmark = pytest.mark.slow

NO_TIME = ("--set", "time.move_ms=20", "--set", "time.bank_ms=0")
slow = pytest.mark.slow


def steps_of(bot, *arguments, status=1):
    """Check one bot, and return the steps of its JSON report."""
    (found,) = pitspit_json("check", bot, *SHORT_PITS, *arguments, status=status)["bots"]
    return found["steps"]


def failure_of(bot, *arguments):
    """Check one bot, and return the only step that failed."""
    (failure,) = [step for step in steps_of(bot, *arguments) if step["status"] == "fail"]
    return failure


def test_a_good_bot_passes_every_step_of_both_games():
    report = pitspit_json("check", "greedy", *SHORT_PITS)
    (found,) = report["bots"]
    expected = [("builds", None), *((step, game) for game in ("pits", "spit") for step in GAME_STEPS)]
    assert [(step["step"], step["game"]) for step in found["steps"]] == expected
    assert report["passed"] and {step["status"] for step in found["steps"]} == {"pass"}
    assert [step["detail"] for step in found["steps"] if step["step"].startswith("answers")] == [
        "lead, follow, give, pick, discard",
        "play, must move, slap, one centre",
    ]
    assert [(game["move_ms"], game["free_ms"]) for game in found["thinking"]] == [(1000, None), (1000, 10)]


def test_a_failure_shows_the_question_the_answer_the_ruling_and_the_log(tmp_path):
    waits = 'if turn.phase == "must_move":\n    print("waiting \\x1b[2J")\n    return spit.WAIT'
    bot = script(tmp_path, source(waits, games=["spit"], before="from pitspit_sdk import spit"))
    printed = pitspit("check", bot, status=1).stdout
    for expected in (
        "sample failed: answers every kind of question (Spit)",
        "Everyone has waited, so now you must move.",
        "The answer: wait",
        "The ruling: strike (illegal_move): it may not wait",
        "  | waiting \\x1b[2J",
        "not reached",
        "took at most 10 ms",
    ):
        assert expected in printed
    assert "Pits" not in printed


@pytest.mark.parametrize(
    ("game", "condition", "named"),
    [
        ("pits", 'turn.phase == "give"', "giving up a card"),
        pytest.param("pits", 'turn.phase == "pick"', "picking a card", marks=slow),
        pytest.param("pits", 'turn.phase == "discard"', "discarding", marks=slow),
        pytest.param("pits", "turn.top", "a meld to beat", marks=slow),
        pytest.param("spit", 'turn.phase == "slap"', "the slap", marks=slow),
        ("spit", 'turn.phase == "play" and not all(pile.top for pile in turn.centres)', "one centre pile"),
    ],
)
def test_a_crash_at_one_kind_of_question_is_found(tmp_path, game, condition, named):
    failure = failure_of(script(tmp_path, source(f"if {condition}: 1 / 0", games=[game])))
    assert failure["step"] == "answers every kind of question" and named in failure["detail"]
    assert "Legal: " in failure["question"] and "ZeroDivisionError" in failure["log"]


@pytest.mark.parametrize(
    ("parts", "settings", "step", "words"),
    [
        ({"on_question": "1 / 0"}, (), "plays whole games", "forfeit (crash)"),
        ({"on_question": "assert self.games == 1"}, (), "plays a second game in one process", "crash"),
        ({"on_question": "time.sleep(0.1)"}, NO_TIME, "stays in time", "strike (timeout)"),
        ({"after": "sys.exit(3)"}, (), "exits cleanly", "exited with status 3"),
        pytest.param({"after": "time.sleep(600)"}, (), "exits cleanly", "still running", marks=slow),
        pytest.param(
            {"on_question": 'self.kept = b"x" * 400_000_000; time.sleep(0.02)'},
            ("--set", "limits.memory_mb=128"),
            "plays whole games",
            "memory_limit",
            marks=slow,
        ),
    ],
)
def test_each_fault_fails_its_own_step(tmp_path, parts, settings, step, words):
    failure = failure_of(script(tmp_path, source(**parts, games=["spit"])), *settings)
    assert failure["step"] == step and words in (failure["ruling"] or failure["detail"])


@pytest.mark.parametrize(
    ("before", "start_ms", "reached"),
    [("import absent", 20_000, ["fail", "not_reached"]), ("time.sleep(600)", 100, ["pass", "fail"])],
)
def test_a_bot_that_does_not_start_or_greet(tmp_path, before, start_ms, reached):
    event = event_file(tmp_path, "spit", f"time.start_ms = {start_ms}")
    steps = steps_of(script(tmp_path, source(before=before)), "--event", event)
    assert [step["status"] for step in steps] == ["pass", *reached, *["not_reached"] * 5]


def test_a_python_bot_that_never_calls_run_is_told_so_once(tmp_path):
    printed = pitspit("check", script(tmp_path, "print('hello')"), status=1).stdout
    assert "sample failed: starts (Pits and Spit)" in printed
    assert printed.count("run(MyBot())") == printed.count("  | hello") == 1
    assert "MyBot" not in pitspit("check", script(tmp_path, "import absent"), status=1).stdout


def test_a_game_that_is_not_checked_is_named(tmp_path):
    done = pitspit("check", script(tmp_path, source(games=["pits"])), *SHORT_PITS)
    assert "sample does not play Spit, so Spit is not checked." in done.stderr


def test_a_row_does_not_list_a_game_that_the_bot_does_not_play(tmp_path):
    write_zip(tmp_path / "zips/one.zip", files(games=["pits"]))
    printed = pitspit("check", tmp_path / "zips", "--event", event_file(tmp_path, "spit"), status=1).stdout
    assert printed.splitlines()[-3].split()[2:] == ["FAIL", "greets", "(Spit)"]


def test_no_bot_can_read_the_tournament_file(tmp_path):
    need_sandbox()
    shown = write_files(tmp_path / "shown", {"tool": "tool"})
    event = event_file(shown, "pits", 'seed = "the secret"\nsandbox.read_only = ["."]')
    pries = files(build=f"cat '{shown}/tool' '{event}'; false")
    log = failure_of(write_files(tmp_path / "bot", pries), "--event", event)["log"]
    assert log.startswith("tool") and "the secret" not in log


def test_a_failed_build_is_a_failed_step_with_its_output(tmp_path):
    printed = pitspit("check", write_files(tmp_path, files(build="echo no luck; false")), status=1).stdout
    assert "failed: builds" in printed and "  | no luck" in printed
    assert printed.count("not reached") == 2 * len(GAME_STEPS)


def test_a_bot_must_play_the_events_game_and_those_that_it_lists(tmp_path):
    spit_only = source(games=["spit"])
    event = event_file(tmp_path, "pits")
    assert failure_of(script(tmp_path, spit_only), "--event", event)["detail"] == "It does not play pits."
    unlisted = write_files(tmp_path / "unlisted", files(games=["spit"]))
    assert "Its bot.toml says that it does not play pits." in failure_of(unlisted, "--event", event)["detail"]
    boasting = write_files(tmp_path / "boasting", files(spit_only, games=["pits", "spit"]))
    assert "take it out of games" in failure_of(boasting)["detail"]


def test_no_clock_skips_the_time(tmp_path):
    pause = "if not hasattr(self, 'paused'):\n    self.paused = time.sleep(0.1)"
    steps = steps_of(script(tmp_path, source(pause, games=["pits"])), *NO_TIME, "--no-clock", status=0)
    assert [step["step"] for step in steps if step["status"] != "pass"] == ["stays in time"]


def test_the_bot_has_one_core(tmp_path):
    code = source(
        "assert not hasattr(os, 'sched_getaffinity') or len(os.sched_getaffinity(0)) == 1", games=["pits"]
    )
    assert "sample passes the check." in pitspit("check", script(tmp_path, code), *SHORT_PITS).stdout


def test_a_folder_of_entries_gets_a_row_each(tmp_path):
    write_zip(tmp_path / "good.zip", files(author="Ann", games=["pits"]))
    write_zip(tmp_path / "illegal.zip", files(source("return None"), games=["pits"]))
    (tmp_path / "torn.zip").write_text("no zip")
    *_, good, illegal, torn, _, total = pitspit("check", tmp_path, *SHORT_PITS, status=1).stdout.splitlines()
    assert good.split()[:2] == ["good", "Ann"] and good.endswith("pass")
    assert illegal.startswith("illegal") and illegal.endswith("answers every kind of question (Pits)")
    assert torn.split() == ["torn", "FAIL", "builds"]
    assert total == "1 of 3 entries passed the check."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.py"], "There is no bot"),
        (["human"], "Only a bot can be checked"),
        (["greedy", "--event", "absent.toml"], "absent.toml does not exist"),
    ],
)
def test_bad_input(arguments, message):
    assert message in pitspit("check", *arguments, status=2).stderr


def test_percentiles_and_counts_against_the_limits():
    thinking = thinking_stats(range(200_000, 0, -1000), resolve("spit", ["time.move_ms=150"]))
    assert (thinking.p50_ms, thinking.p90_ms, thinking.p99_ms, thinking.max_ms) == (100, 180, 198, 200)
    assert (thinking.over_move_ms, thinking.over_free_ms) == (50, 190)
    assert thinking_stats([1], resolve("spit", ["spit.thinking=ignored"])).free_ms is None
