"""Who plays when on a ladder: equal shares of time, new versions, broken bots, rulings and legs."""

from collections import Counter

import pytest
import trio

from referee.games.replay.record import Load
from referee.hosting.contest import ContestEvent
from referee.hosting.ladder_match import RunningMatch
from referee.hosting.suspension import clear_suspension, suspensions
from referee.service import rulings
from referee.tournament.record.chain import Undoing
from tests.hosting.simulated import HOUR, MINUTE, Simulation
from tests.tournament.made_up import AT

pytestmark = pytest.mark.slow

SPIT_LADDER = ContestEvent("ladder", "spit")


def field_of(simulation, count, **behaviour):
    return [simulation.upload(f"bot{number}", **behaviour) for number in range(count)]


def play_for(simulation, monkeypatch, seconds):
    simulation.play(monkeypatch, lambda: trio.sleep(seconds))


def row_of(simulation, name, game="spit"):
    return next(row for row in simulation.standings(game).rows if row.bot == name)


def mean_seconds(simulation, entries):
    return sum(simulation.seconds_used[entry.name] for entry in entries) / len(entries)


@pytest.mark.parametrize(("game", "cores"), [("spit", 1), ("spit", 3), ("pits", 2)])
def test_an_entrant_gains_no_time_by_being_slow(tmp_path, monkeypatch, game, cores):
    simulation = Simulation(tmp_path, (game,), cores=cores)
    quick = field_of(simulation, 8, seconds_per_game=1)
    simulation.upload("slow", seconds_per_game=15)
    play_for(simulation, monkeypatch, HOUR / cores)
    slow_deal_s = 15 * (2 if game == "spit" else 5)
    share = mean_seconds(simulation, quick)
    assert abs(simulation.seconds_used["slow"] - share) <= slow_deal_s + 20
    assert all(abs(simulation.seconds_used[entry.name] - share) < 30 for entry in quick)
    assert simulation.busy_seconds > 0.95 * HOUR


def test_a_deal_that_costs_more_than_an_hours_share_stays_owed_after_the_hour(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path)
    quick = field_of(simulation, 20, seconds_per_game=2)
    slow = [simulation.upload(f"slow{number}", seconds_per_game=300) for number in range(4)]
    play_for(simulation, monkeypatch, 3 * HOUR)
    assert [len(simulation.games_of(entry)) for entry in slow] == [2] * 4
    assert mean_seconds(simulation, quick) > 400


@pytest.mark.parametrize("trick", ["uploading", "going back"])
@pytest.mark.parametrize("seconds_per_game", [1, 10])
def test_an_entrant_gains_no_time_by_uploading_or_going_back(tmp_path, monkeypatch, trick, seconds_per_game):
    simulation = Simulation(tmp_path)
    others = field_of(simulation, 6, seconds_per_game=1)
    versions = [simulation.upload("eager", seconds_per_game=seconds_per_game) for _ in range(2)]

    async def script():
        for minute in range(45):
            await trio.sleep(MINUTE)
            if trick == "uploading":
                simulation.upload("eager", seconds_per_game=seconds_per_game)
            else:
                simulation.go_back(versions[minute % 2])

    simulation.play(monkeypatch, script)
    assert simulation.seconds_used["eager"] <= mean_seconds(simulation, others) + 2 * seconds_per_game + 20


def test_going_back_brings_back_the_games_and_the_rating_and_plays_nothing(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ladder_games=40)
    field_of(simulation, 3)
    first = simulation.upload("ana", strength=-1)

    async def script():
        await trio.sleep(10 * MINUTE)
        games = row_of(simulation, "ana").games
        simulation.upload("ana", strength=2)
        await trio.sleep(10 * MINUTE)
        standings = simulation.standings()
        ratings = standings.ladder.versions
        lead = ratings[standings.record.version_numbers[first]].rating - ratings[0].rating
        assert row_of(simulation, "ana").ladder_rank == 1
        played = len(simulation.games)

        simulation.go_back(first)
        await trio.sleep(10 * MINUTE)
        row = row_of(simulation, "ana")
        assert (row.sha256, row.games, row.ladder_rank) == (first.sha256, games, 4)
        assert row.rating - row_of(simulation, "bot0").rating == pytest.approx(lead, abs=0.2)
        assert len(simulation.games) == played

    simulation.play(monkeypatch, script)


@pytest.mark.parametrize("game", ["spit", "pits"])
def test_a_new_version_goes_first_and_waits_for_no_slow_rival(tmp_path, monkeypatch, game):
    simulation = Simulation(tmp_path, (game,))
    field_of(simulation, 20, seconds_per_game=0.3)
    for number in range(3):
        simulation.upload(f"slow{number}", seconds_per_game=30)

    async def script():
        await trio.sleep(12 * MINUTE)
        uploaded_at = trio.current_time()
        entry = simulation.upload("bot0", seconds_per_game=0.3)
        await trio.sleep(5 * MINUTE)
        first_games = simulation.games_of(entry)[:30]
        assert len(first_games) == 30
        assert first_games[-1].ended_at - uploaded_at < 2 * MINUTE
        assert not any(rival.name.startswith("slow") for game in first_games for rival in game.entries)

    simulation.play(monkeypatch, script)


def test_a_match_that_has_begun_is_finished_while_new_versions_keep_coming(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ("pits",), ladder_games=30)
    field_of(simulation, 10, seconds_per_game=0.3)

    async def script():
        await trio.sleep(2 * MINUTE)
        simulation.upload("slow", seconds_per_game=11)
        for step in range(60):
            await trio.sleep(10)
            simulation.upload(f"bot{step % 10}", seconds_per_game=0.3)
        assert row_of(simulation, "slow", "pits").games >= 5

    simulation.play(monkeypatch, script)


def test_a_bot_that_turns_slow_in_a_long_match_leaves_half_of_the_core_to_the_others(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path)
    field_of(simulation, 4, seconds_per_game=0.2)
    sly = simulation.upload("sly", seconds_per_game=0.2)

    async def script():
        await trio.sleep(3 * MINUTE)
        simulation.behaviours[sly].seconds_per_game = 60
        before = simulation.seconds_used.copy()
        await trio.sleep(15 * MINUTE)
        used = simulation.seconds_used - before
        assert 5 * MINUTE < used["sly"] <= 8 * MINUTE

    simulation.play(monkeypatch, script)


@pytest.mark.parametrize("cores", [1, 2])
def test_several_slow_matches_together_leave_half_of_the_time_to_the_others(tmp_path, monkeypatch, cores):
    simulation = Simulation(tmp_path, ("pits",), cores=cores)
    quick = field_of(simulation, 10, seconds_per_game=0.4)

    async def script():
        await trio.sleep(MINUTE)
        for number in range(3):
            simulation.upload(f"slow{number}", seconds_per_game=70)
        await trio.sleep(5 * MINUTE)
        before = mean_seconds(simulation, quick) * len(quick)
        await trio.sleep(10 * MINUTE)
        assert mean_seconds(simulation, quick) * len(quick) - before > 0.4 * 10 * MINUTE * cores

    simulation.play(monkeypatch, script)


def test_both_ladders_stop_when_all_have_had_their_games_and_are_connected(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ("spit", "pits"), ladder_games=40, cores=2)
    field_of(simulation, 6)
    for number in range(5):
        simulation.upload(f"slow{number}", seconds_per_game=12)
    play_for(simulation, monkeypatch, 3 * HOUR)
    assert simulation.games[-1].ended_at < 2 * HOUR
    for game in ("spit", "pits"):
        standings = simulation.standings(game)
        assert standings.record.is_over and standings.games == standings.games_scheduled
        assert all(row.games >= 40 for row in standings.rows if not row.house)
        numbers = sorted(match.match for match in simulation.matches(game))
        assert numbers == list(range(standings.ladder.matches))
        connected = {"bot0"}
        for _ in standings.rows:
            connected.update(rival for bot in list(connected) for rival in standings.head_to_head[bot])
        assert connected == {row.bot for row in standings.rows}


def test_house_bots_fill_only_the_seats_that_no_entrant_can_take(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ("pits",), ladder_games=20)
    field_of(simulation, 3)
    play_for(simulation, monkeypatch, 10 * MINUTE)
    assert {sum(entry.house for entry in game.entries) for game in simulation.games} == {2}


def test_a_leg_ends_at_least_once_an_hour_and_no_core_waits_for_that(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, cores=3)
    field_of(simulation, 6, seconds_per_game=1.5)
    ends = []

    async def script():
        await trio.sleep(24 * MINUTE)
        simulation.upload("slow", seconds_per_game=10 * MINUTE)
        with simulation.results() as results:
            while trio.current_time() < 70 * MINUTE:
                await trio.sleep(MINUTE)
                if sum(leg.digest is not None for leg in results.record().ladder_legs) > len(ends):
                    ends.append(trio.current_time())

    simulation.play(monkeypatch, script)
    assert len(ends) == 2 and ends[0] < HOUR
    assert not any(match.unfinished for match in simulation.matches())
    assert simulation.busy_seconds > 0.95 * 3 * 70 * MINUTE


def test_a_match_is_finished_although_its_version_is_replaced(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ladder_games=2)
    simulation.upload("ben")
    old = simulation.upload("ana", seconds_per_game=100)

    async def script():
        await trio.sleep(50)
        simulation.upload("ana")
        await trio.sleep(10 * MINUTE)

    simulation.play(monkeypatch, script)
    assert len(simulation.games_of(old)) == 2
    assert row_of(simulation, "ben").games == 4  # Its games against the old version still count.


@pytest.mark.parametrize("cores", [1, 3])
def test_a_process_goes_on_to_another_match_only_after_the_last_game_of_its_own(tmp_path, monkeypatch, cores):
    simulation = Simulation(tmp_path, ("pits",), ladder_games=30, cores=cores)
    field_of(simulation, 7)
    play_for(simulation, monkeypatch, 10 * MINUTE)
    ended_at = {game.number: game.ended_at for game in simulation.games}
    # With several cores, another rotation is usually running when the last one begins.
    assert simulation.last_games_of_kept_processes or cores > 1
    for game in simulation.last_games_of_kept_processes:
        (match,) = (match for match in simulation.matches("pits") if game in match.numbers)
        assert ended_at[game] == max(ended_at[number] for number in match.numbers)


def test_a_match_whose_last_rotation_is_interrupted_still_has_that_rotation_to_play(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ladder_games=2)
    field_of(simulation, 2, seconds_per_game=50)
    matches = []
    take_batch = RunningMatch.take_batch
    monkeypatch.setattr(RunningMatch, "take_batch", lambda match: matches.append(match) or take_batch(match))
    play_for(simulation, monkeypatch, 150)
    assert len(matches) == 2 and len(simulation.games) == 1
    assert matches[-1].has_waiting_batch


def suspended(simulation):
    record = simulation.standings().record
    reasons = suspensions(simulation.contest, SPIT_LADDER, list(record.current_versions))
    return {record.versions[version].name: reason for version, reason in reasons.items()}


def test_three_forfeits_suspend_a_version_until_an_upload_or_the_organiser_clears_it(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ladder_games=20)
    field_of(simulation, 2)
    broken = simulation.upload("ana", forfeits_by="hung")

    async def script():
        await trio.sleep(5 * MINUTE)
        assert len(simulation.games_of(broken)) == 3
        assert "forfeited 3 games in a row" in suspended(simulation)["ana"]
        assert "ana was suspended" in [match.unfinished for match in simulation.matches()]

        fixed = simulation.upload("ana")
        await trio.sleep(5 * MINUTE)
        assert not suspended(simulation) and len(simulation.games_of(fixed)) >= 20

        simulation.go_back(broken)
        await trio.sleep(5 * MINUTE)
        assert "ana" in suspended(simulation) and len(simulation.games_of(broken)) == 3

        simulation.behaviours[broken].forfeits_by = None
        clear_suspension(
            simulation.contest, SPIT_LADDER, simulation.standings().record.version_numbers[broken]
        )
        await trio.sleep(5 * MINUTE)
        assert not suspended(simulation) and len(simulation.games_of(broken)) >= 20

    simulation.play(monkeypatch, script)


def test_lateness_on_a_busy_machine_suspends_nobody_but_a_crash_does(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ladder_games=10, load=Load(4.0, 1, 1_000_000, 900_000))
    field_of(simulation, 1)
    simulation.upload("late", forfeits_by="timeout")
    simulation.upload("crashing", forfeits_by="crash")
    play_for(simulation, monkeypatch, 5 * MINUTE)
    assert list(suspended(simulation)) == ["crashing"]


@pytest.mark.parametrize("problem", [{"breaks_the_machine": True}, {"can_be_prepared": False}])
def test_the_others_play_on_if_the_machine_fails_for_one_bot(tmp_path, monkeypatch, problem):
    simulation = Simulation(tmp_path, ladder_games=20)
    others = field_of(simulation, 3)
    unlucky = simulation.upload("ana", **problem)

    async def script():
        await trio.sleep(10 * MINUTE)
        assert all(len(simulation.games_of(entry)) >= 20 for entry in others)
        assert not simulation.games_of(unlucky) and not suspended(simulation)
        assert any("ana" in text for text in simulation.notices.values())
        assert len(simulation.matches()) < 100

        simulation.behaviours[unlucky].breaks_the_machine = False
        simulation.behaviours[unlucky].can_be_prepared = True
        await trio.sleep(10 * MINUTE)
        assert len(simulation.games_of(unlucky)) >= 20 and not simulation.notices

    simulation.play(monkeypatch, script)


def test_a_disqualification_stops_a_running_game_and_the_others_make_up_their_games(tmp_path, monkeypatch):
    simulation = Simulation(tmp_path, ladder_games=20)
    others = field_of(simulation, 2)
    cheat = simulation.upload("cheat")

    async def script():
        await trio.sleep(5 * MINUTE)
        simulation.upload("cheat", seconds_per_game=HOUR)
        await trio.sleep(MINUTE)
        rulings.disqualify(tmp_path / "ladder-spit", "cheat", "It was copied.")
        await trio.sleep(2 * MINUTE)

    simulation.play(monkeypatch, script)
    standings = simulation.standings()
    assert {row.bot for row in standings.rows} == {entry.name for entry in others}
    assert all(row.games >= 20 for row in standings.rows) and standings.record.is_over
    assert standings.uncounted_totals == Counter(disqualified=len(simulation.games_of(cheat)))
    assert "cheat was disqualified" in [match.unfinished for match in simulation.matches()]


def test_a_match_that_a_ruling_stopped_keeps_its_reason_if_the_ruling_is_undone_at_once(
    tmp_path, monkeypatch
):
    simulation = Simulation(tmp_path, ladder_games=2)
    field_of(simulation, 2, seconds_per_game=100)
    give_up = RunningMatch.give_up

    def give_up_and_undo(match, reason):
        give_up(match, reason)
        with simulation.results() as results:
            if results.record().disqualified:
                results.append(results.record(), Undoing(bot="bot0", reason="A mistake.", at=AT))

    async def script():
        await trio.sleep(MINUTE)
        rulings.disqualify(tmp_path / "ladder-spit", "bot0", "It was copied.")
        await trio.sleep(20 * MINUTE)

    monkeypatch.setattr(RunningMatch, "give_up", give_up_and_undo)
    simulation.play(monkeypatch, script)
    assert [match.unfinished for match in simulation.matches()] == ["bot0 was disqualified", None]
