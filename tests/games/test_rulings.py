"""Rulings about two seats that answer at once, and about struck answers, as the rules pages give them."""

import pytest

from pitspit_sdk import Card, spit
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.pits import Transfer
from pitspit_sdk.protocol.messages import TimeLimits
from pitspit_sdk.spit import LayoutEnd, LayoutStart, Slap
from tests.games.positions import events, move, pits_position, spit_position
from tests.games.test_spit import at_the_slap
from tests.play.table.mock_table import NEVER, ScriptedAnswer, ScriptedBot, play
from tests.play.table.test_spit_order import FIXED_REACH, opening_races, thinking


@pytest.mark.parametrize(("earlier", "later"), [(3, 4), (4, 3)])
def test_neither_giver_sees_the_others_card_first(earlier, later):
    game = pits_position("3c", "4c", "5c", "Ac Ad", "Kc Kd", last_order=(0, 1, 2, 3, 4))
    gifts = {3: "Ad", 4: "Kd"}
    question_before = game.copy().turn(later)
    move(game, earlier, gifts[earlier])
    assert game.events == []
    assert game.turn(later) == question_before
    move(game, later, gifts[later])
    assert events(game, Transfer) == [Transfer(3, "give", Card("Ad")), Transfer(4, "give", Card("Kd"))]


@pytest.mark.parametrize("late_ms", [2600, 7000])
def test_after_a_timeout_the_time_used_is_the_limit_with_the_bank_that_was_left(late_ms):
    times_ms = {1: 1500, 2: late_ms}  # the first answer leaves 1,500 ms in the bank
    slow = ScriptedBot(lambda number, turn: ScriptedAnswer(turn.legal[0], times_ms.get(number, 0)))
    umpire = play(FIXED_REACH, [slow, thinking(0)], opening_races(1)[0])
    assert [incident.cause for incident in umpire.incidents] == ["timeout"]
    (struck,) = [flight for flight in umpire.game.flights if flight.struck]
    limit_ms, free_ms, reach_ms = 1000 + 1500, 10, 200
    assert struck.stamp_us - struck.asked_us == (limit_ms - free_ms + reach_ms) * 1000


@pytest.mark.parametrize("struck_seat", [0, 1])
@pytest.mark.parametrize(("struck_us", "legal_us"), [(0, 900_000), (900_000, 0)])
def test_the_only_legal_slap_settles_the_layout_and_sets_the_clock(struck_seat, struck_us, legal_us):
    game = at_the_slap()
    game.strike(struck_seat, struck_us)
    game.answer(1 - struck_seat, Slap(1), legal_us)
    legal_stamp_us = game.last_stamp_us
    (end,) = events(game, LayoutEnd)
    (next_layout,) = events(game, LayoutStart)
    assert (end.seat, end.centre) == (1 - struck_seat, 1)
    assert end.time_us == next_layout.time_us == legal_stamp_us


def at_a_slap_of_equal_piles():
    """Return a game of Spit at the slap, with two cards in each centre pile."""
    game = spit_position("6c", "Jd | Jh", "5h | Qh Kh")
    move(game, 0, "6c")
    return game


@pytest.mark.parametrize("named", [0, 1])
def test_of_equal_piles_the_only_legal_slap_takes_the_one_that_it_named(named):
    game = at_a_slap_of_equal_piles()
    game.strike(0)
    game.answer(1, Slap(named), 900_000)
    (end,) = events(game, LayoutEnd)
    assert (end.seat, end.centre) == (1, named)


@pytest.mark.parametrize("earlier", [0, 1])
def test_of_equal_piles_the_earlier_of_two_struck_slaps_takes_pile_0(earlier):
    game = at_a_slap_of_equal_piles()
    game.strike(1 - earlier, 50_000)
    game.strike(earlier)
    (end,) = events(game, LayoutEnd)
    assert (end.seat, end.centre) == (earlier, 0)


def test_two_seats_that_forfeit_in_one_collection_of_answers_both_have_place_2():
    silent = ScriptedBot(lambda number, turn: ScriptedAnswer(turn.legal[0], NEVER))
    illegal = ScriptedBot(lambda number, turn: ScriptedAnswer(Malformed("the answer holds no move")))
    umpire = play(spit.Rules(), [illegal, silent], opening_races(1)[0], TimeLimits(strikes=1))
    assert [incident.cause for incident in umpire.incidents] == ["illegal_move", "timeout"]
    assert (umpire.result.scores, umpire.result.places) == ((0, 0), (2, 2))
