"""`import pitspit`, as a bot's author uses it."""

import asyncio
import bdb
import os
import re
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import psutil
import pytest

import pitspit
from pitspit_sdk import Bot, pits, spit
from tests import commands
from tests.bots.bot_files import need_sandbox, write_files
from tests.docs.pages import ROOT, text_of
from tests.service.bots import script, source

SHORT = {"rules.rounds": 2}
ONE_LAYOUT = {"rules.max_layouts": 1, "spit.thinking": "ignored"}


class Recorder(pitspit.bots.Greedy):
    def __init__(self):
        self.decisions, self.places = [], set()

    def pits(self, turn):
        self.places.add((os.getpid(), threading.get_ident(), os.getcwd(), sys.stdout))
        self.decisions.append((turn, move := super().pits(turn)))
        return move


class Raising(Bot):
    def __init__(self, error):
        self.error = error

    def spit(self, turn):
        raise self.error


def test_the_public_names_are_pinned_and_documented():
    names = "Comparison Error InputError MachineError Replay Results "
    names += "bots compare env play read_replay read_results tournament training"
    assert pitspit.__all__ == dir(pitspit) == names.split()
    page = text_of(ROOT / "docs/reference/python.md")
    members = [
        name
        for kind in (pitspit.Replay, pitspit.Results, pitspit.Comparison)
        for name in (*kind.__annotations__, *vars(kind))
        if name[0] != "_"
    ]
    assert [
        name
        for name in (*pitspit.__all__, *pitspit.bots.__all__, *members)
        if not re.search(rf"`(\w+\.)*{name}\b", page)
    ] == []
    assert issubclass(pitspit.InputError, pitspit.Error) and issubclass(pitspit.MachineError, pitspit.Error)


def test_an_object_plays_on_the_callers_thread_and_its_decisions_read_back(tmp_path, capfd):
    bot = Recorder()
    game = pitspit.play("pits", [bot, "random"], seed="x", settings=SHORT)
    assert game.bots == ("Recorder", "random", "greedy", "greedy#2", "greedy#3")
    assert bot.places == {(os.getpid(), threading.get_ident(), os.getcwd(), sys.stdout)}
    assert capfd.readouterr() == ("", "")
    game.save(path := tmp_path / "new folder/x.replay")
    again = pitspit.read_replay(path)
    assert (again.scores, again.places, again.faults) == (game.scores, game.places, ())
    assert [(turn, move) for turn, move in again.decisions() if turn.seat == 0] == bot.decisions != []
    with pytest.raises(pitspit.InputError, match="never overwritten"):
        game.save(path)


@pytest.mark.parametrize(("module", "settings"), [(pits, SHORT), (spit, ONE_LAYOUT)], ids=["pits", "spit"])
def test_one_seed_is_one_game_in_the_api_the_sdk_and_the_command(module, settings):
    name, bot = module.Game.name, pitspit.bots.Greedy()
    played = pitspit.play(
        name, [pitspit.bots.Greedy() for _ in range(module.Game.seats)], seed=7, settings=settings
    )
    game = module.Game.new(seed=7, rules=next(played.decisions())[0].rules)
    moves = []
    while game.asking:
        turn = game.turn(game.asking[0])
        moves.append(getattr(bot, name)(turn))
        game.answer(turn.seat, moves[-1])
    assert (moves, game.result.scores) == ([move for _, move in played.decisions()], played.scores)
    flags = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    bots = ["greedy"] * game.seats
    typed = commands.pitspit_json("play", name, *bots, "--seed", 7, "--in-process", *flags)
    assert tuple(seat["score"] for seat in typed["seats"]) == played.scores


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_games_with_no_seed_differ_and_other_rules_are_refused():
    assert len({pits.Game.new().turn(0).hand for _ in range(3)}) == 3
    with pytest.raises(TypeError, match=r"pits\.Rules"):
        pits.Game.new(rules=spit.Rules())


def test_a_crash_is_a_forfeit_with_its_traceback_and_leaving_the_debugger_ends_the_call(capfd):
    game = pitspit.play("spit", [Raising(KeyError("oops")), pitspit.bots.Random()])
    assert game.scores == (0, 1) and [(f.bot, f.cause) for f in game.faults] == [("Raising", "crash")]
    assert "KeyError: 'oops'" in capfd.readouterr().err
    for leaving in (bdb.BdbQuit, KeyboardInterrupt):
        with pytest.raises(leaving):
            pitspit.play("spit", [Raising(leaving()), "greedy"])
        assert psutil.Process().children() == []


def test_a_struck_answer_is_no_decision_and_a_files_prints_are_its_log(tmp_path):
    bot = script(tmp_path, source("print('mine'); return 'wait'"))
    game = pitspit.play("spit", [bot, "greedy"], seed="x", settings=ONE_LAYOUT, in_process=True)
    assert [fault.ruling for fault in game.faults] == ["strike", "strike", "forfeit"]
    assert {turn.seat for turn, _ in game.decisions()} == {1}
    assert game.logs[0].startswith("mine\n") and game.logs[1] == ""


def test_a_tournament_with_an_object_verifies_and_reads_back(capfd):
    cup = pitspit.tournament(
        "spit",
        [pitspit.bots.Greedy(), "random"],
        deals=3,
        out="cup",
        seed="x",
        settings=ONE_LAYOUT,
        progress=True,
    )
    assert "Commitment: " + cup.commitment in capfd.readouterr().err
    assert cup == pitspit.read_results("cup") and cup.standings[0].bot == "Greedy"
    assert sum(game.scores[game.bots.index("Greedy")] for game in cup.replays()) == 6 * cup.standings[0].score
    assert commands.pitspit_json("replay", "verify", "cup", "--digest", cup.digest)["games"] == cup.games == 6


def test_compare_takes_objects_and_a_field():
    greedy, random = pitspit.bots.Greedy, pitspit.bots.Random
    found = pitspit.compare("pits", greedy(), random(), field=greedy(), seed="x", settings=SHORT)
    assert (found.verdict, found.games, found.field.games) == ("better", 10 * found.deals, 40 * found.deals)
    assert 0.5 < found.low < found.share < found.high and found.new.score > found.old.score


def test_it_works_under_a_running_asyncio_loop_and_leaves_the_loop_its_signals():
    async def cell():
        signalled = asyncio.Event()
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, signalled.set)
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            game = pitspit.play("spit", [pitspit.bots.Lookahead(), "greedy"], settings=ONE_LAYOUT)
        signal.raise_signal(signal.SIGUSR1)
        await asyncio.wait_for(signalled.wait(), 60)
        return game

    assert sum(asyncio.run(cell()).scores) == 1


GREEDY = pitspit.bots.Greedy()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pitspit.play("chess", ["greedy"]), 'no game "chess"'),
        (lambda: pitspit.play("pits", "greedy"), "must be a list"),
        (lambda: pitspit.play("pits", []), "at least 1 bot"),
        (lambda: pitspit.play("pits", [Recorder]), r"Pass an object of it: Recorder\(\)"),
        (lambda: pitspit.play("pits", [7]), "7 is not a bot"),
        (lambda: pitspit.play("pits", [Path("greedy")]), "no bot"),
        (lambda: pitspit.play("spit", [GREEDY, GREEDY]), "two seats"),
        (lambda: pitspit.play("pits", [Raising(None)]), "does not play pits"),
        (lambda: pitspit.play("pits", [GREEDY], sed="x"), "Did you mean seed"),
        (lambda: pitspit.play("pits", [GREEDY], settings={"rounds": 2}), "Did you mean rules.rounds"),
        (lambda: pitspit.play("pits", [GREEDY], settings=["rules.rounds=2"]), "must be a dict"),
        (lambda: pitspit.tournament("pits", [GREEDY], deals=0), "deals must be a whole number"),
        (lambda: pitspit.compare("spit", GREEDY, "random", margin=2), "margin"),
        (lambda: pitspit.read_replay("absent.replay"), "does not exist"),
        (lambda: pitspit.read_results("."), "not a results folder"),
    ],
)
def test_a_mistake_raises_an_input_error_and_leaves_nothing(call, message):
    with pytest.raises(pitspit.InputError, match=message):
        call()
    assert os.listdir() == []


def test_a_failure_of_the_machine_raises_a_machine_error(tmp_path, monkeypatch):
    monkeypatch.setenv("PITSPIT_CACHE", os.devnull)
    with pytest.raises(pitspit.MachineError, match="PITSPIT_CACHE"):
        pitspit.play("spit", ["greedy", "random"])


@pytest.mark.slow
def test_a_script_with_no_guard_finds_its_process_as_it_was(tmp_path):
    done = subprocess.run([sys.executable, ROOT / "tests/api/user_script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\nas it was\n", "")


CARRIER = """
import sys
from pitspit.v1 import referee_pb2
assert "referee.api" not in sys.modules and referee_pb2.OWNER == "{name}"
import pitspit.bots
from pitspit_sdk import run
class Derived(pitspit.bots.Greedy):
    pass
run(Derived())
"""


def bots_with_generated_code(folder):
    """Two bots, each with a pitspit/v1/ of its own as protoc writes it, with no __init__.py."""
    return [
        write_files(
            folder / name,
            {"bot.py": CARRIER.format(name=name), "pitspit/v1/referee_pb2.py": f"OWNER = '{name}'"},
        )
        for name in ("one", "two")
    ]


@pytest.mark.parametrize("how", ["sandbox", "no_sandbox", "in_process"])
def test_a_bot_may_carry_protocs_folder_and_derive_from_a_built_in_one(tmp_path, how):
    need_sandbox()
    options = {} if how == "sandbox" else {how: True}
    game = pitspit.play("spit", bots_with_generated_code(tmp_path), settings=ONE_LAYOUT, **options)
    assert game.faults == (), game.logs
