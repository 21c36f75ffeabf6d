"""How practice games share the cores with the ladder. The bots and the clock are made up."""

import pytest
import trio

from referee.bots.packages.entry import Entry
from referee.hosting.practice import cancelling, playing, queue
from referee.hosting.practice.queue import PlannedGame, PracticeGame
from referee.play.checking.report import CheckReport
from tests.hosting.simulated import MINUTE, Behaviour, Simulation

SPARRING = Entry("sparring", "", "external", "1" * 64, ("spit",))
RESULT = PracticeGame("spit", 0, (), (), (), (), None)


@pytest.fixture
def world(tmp_path, monkeypatch):
    world = Simulation(tmp_path)
    world.rival = SPARRING
    monkeypatch.setattr(playing, "table_for", lambda contest, own, planned: [own, world.rival])
    monkeypatch.setattr(playing.PracticeGames, "_save_game", lambda *arguments: RESULT)
    monkeypatch.setattr(cancelling, "_POLL_S", 5)

    async def call_at_once(function, *arguments):
        return function(*arguments)

    monkeypatch.setattr(trio.to_thread, "run_sync", call_at_once)  # A thread would not keep to the clock.
    return world


async def practise(world, name, seconds_per_game):
    """Play one run of three games, and return how long that took."""
    database = world.contest.database
    entry = Entry(name, "", "external", "2" * 64, ("spit",))
    world.behaviours[entry] = Behaviour(seconds_per_game)
    world.contest.scratch.mkdir(exist_ok=True)
    with database.changing() as connection:
        queue.add_run(connection, name, "bot.py", [], 0)
    run = queue.start_next_check(database, 0)
    queue.finish_check(database, run, CheckReport(name), entry, [PlannedGame("spit", ())] * 3, None)
    started_at = trio.current_time()
    while queue.status_of(database, run) == "playing":
        await trio.sleep(2)
    assert queue.status_of(database, run) == "done"
    return trio.current_time() - started_at


async def practise_for(minutes, world, names, seconds_per_game):
    async def again_and_again(name):
        while True:
            await practise(world, name, seconds_per_game)

    with trio.move_on_after(minutes * MINUTE):
        async with trio.open_nursery() as nursery:
            for name in names:
                nursery.start_soon(again_and_again, name)


def practice_games(world):
    return [game for game in world.games if game.entries[0].sha256 == "2" * 64]


def test_a_quick_run_waits_for_one_rotation_of_a_busy_ladder_at_most(world, monkeypatch):
    for name in ("ana", "bo", "cy"):
        world.upload(name, seconds_per_game=1)

    async def script():
        await trio.sleep(2 * MINUTE)
        assert await practise(world, "dee", 0.5) <= 16

    world.play(monkeypatch, script)


def test_practice_is_played_before_there_is_a_ladder_and_may_have_the_whole_core(world, monkeypatch):
    async def script():
        assert await practise(world, "ana", 30) <= 100

    world.play(monkeypatch, script)
    assert len(world.games) == 3


def test_one_who_never_stops_practising_gets_one_share_and_their_rival_pays_nothing(world, monkeypatch):
    entries = [world.upload(name, seconds_per_game=1) for name in ("ana", "bo", "cy", "dee")]
    world.rival = entries[1]

    async def script():
        await practise_for(10, world, ["ana"], 9)

    world.play(monkeypatch, script)
    practice = practice_games(world)
    ladder_games = {
        entry.name: len([game for game in world.games_of(entry) if game not in practice]) for entry in entries
    }
    assert 0.2 < (10 * len(practice) + ladder_games["ana"]) / world.busy_seconds < 0.32
    assert ladder_games["bo"] > 0.85 * ladder_games["cy"]


@pytest.mark.parametrize("cores", [1, 2])
def test_a_class_that_practises_leaves_half_of_the_time_to_the_ladder(world, monkeypatch, cores):
    world.cores = cores
    for name in ("ana", "bo"):
        world.upload(name, seconds_per_game=1)

    async def script():
        await practise_for(5, world, [f"student{number}" for number in range(6)], 4.9)

    world.play(monkeypatch, script)
    assert 0.3 < 5 * len(practice_games(world)) / world.busy_seconds < 0.56
