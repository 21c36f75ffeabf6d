import re
from dataclasses import replace

import pytest

from pitspit_sdk import pits, spit
from referee.games.catalog import GUIDES
from referee.games.replay.record import Load, RunMode
from referee.games.rulings.records import Reply
from referee.reports.replays.heading import heading
from referee.reports.replays.loading import history_of
from referee.reports.replays.show import show
from referee.reports.replays.story import story_steps
from tests.reports.replays.games import CRASH, faulty_pits, faulty_spit, rough_pits, rough_spit
from tests.simulate import simulate

ROUGH = [*(rough_spit(seed, [0, 5_000, 90_000, 800_000]) for seed in range(8)), *map(rough_pits, range(8))]


def texts(*arguments):
    return [line.text for line in show(*arguments)[1]]


@pytest.mark.parametrize("replay", [faulty_pits(), faulty_spit(), *ROUGH])
def test_every_move_and_event_is_told_once_and_the_clock_never_goes_back(replay):
    history = history_of(replay)
    story = list(story_steps(history))
    assert sorted(beat.move.number for beat in story if beat.move) == list(range(1, len(replay.moves) + 1))
    assert [beat.text for beat in story if beat.public] == [
        GUIDES[history.replay.game].describe_event(e, history.names) for e in history.events
    ]
    assert [beat.time_us for beat in story] == sorted(beat.time_us for beat in story)
    for beat in story:
        if beat.move:
            assert beat.seat == replay.moves[beat.move.number - 1].seat
            if isinstance(beat.move.made, pits.Meld | pits.Choice | spit.Play | spit.Shift):
                assert str(beat.move.made) in beat.text


def test_seats_that_fail_before_play_are_told():
    replay = simulate(spit.Rules())
    umpire = replay.new_umpire()
    for seat in (0, 1):
        umpire.forfeit_before_play(seat, Reply(failure=CRASH))
    replay = replace(replay, moves=umpire.moves, scores=(0, 0), places=(2, 2))
    assert texts(replay)[-2:] == [
        f"bot{seat} forfeits the game. [Forfeit: exited with status 1]" for seat in (0, 1)
    ]


def test_a_seat_sees_only_its_own_hand_faults_and_forced_moves():
    replay = faulty_pits()
    whole, own = texts(replay), texts(replay, 0)
    assert sum(" holds " in text for text in whole) == 5 * 5
    assert {text.split()[0] for text in own if " holds " in text or "[" in text} == {"bot0"}
    assert any("Strike 1: a leader may not pass" in text for text in own)
    assert "bot2 forfeits the game." in own


def test_another_seat_s_strike_and_times_change_nothing_in_a_seat_s_view():
    def game(reply):
        def script(question):
            passes = question.turn.seat == 1 and pits.PASS in question.turn.legal
            return reply if passes and question.number < 3 else None

        return simulate(pits.Rules(rounds=2), script=script)

    honest, late = game(Reply(pits.PASS, None, 5, 5)), game(Reply(pits.PASS, None, 4_000_000, 4_000_000))
    assert show(honest)[1] != show(late)[1]
    assert show(honest, 0)[1] == show(late, 0)[1]
    assert {line.move for line in show(late, 0)[1]} == {None}


def test_a_seat_sees_no_wait_or_dropped_move_of_the_other():
    replay = faulty_spit()
    unseen = re.compile(r"bot1 (waits|loses the slap)|before bot1 lands")
    assert any(map(unseen.search, texts(replay)))
    assert not any(map(unseen.search, texts(replay, 0)))


def test_a_seat_that_forfeits_is_told_no_more():
    assert texts(faulty_pits(), 2)[-1] == "bot2 is told no more."


def test_rounds_divide_the_game():
    replay = simulate(pits.Rules(rounds=2))
    assert texts(replay, None, 1) + texts(replay, None, 2) == texts(replay)
    assert texts(replay, None, 2)[0].startswith("Round 2:")


def test_the_heading_says_all_that_is_out_of_the_ordinary():
    replay = simulate(spit.Rules(free_ms=0, ace_wraps=False))
    first, second = replay.seats
    seats = (replace(first, house=True), replace(second, mode=RunMode.EXTERNAL))
    lines = heading(history_of(replace(replay, seats=seats, load=Load(9.5, 2, 2_000_000, 1_500_000))))
    assert lines[:3] == [
        "Seat 0: bot0 (house bot)",
        "Seat 1: bot1 (was started by hand, so it may have remembered the deal)",
        "Settings: rules.ace_wraps=false, spit.free_ms=0; the rest are the defaults",
    ]
    assert "overloaded" in lines[-1]
    assert "overloaded" not in " ".join(heading(history_of(replay)))
