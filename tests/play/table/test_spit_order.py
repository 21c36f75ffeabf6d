"""Spit moves take effect in the order of the referee's stamps, whatever the order of their arrival."""

from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from pitspit_sdk import spit
from pitspit_sdk.games.machine import Malformed
from pitspit_sdk.protocol.messages import TimeLimits
from tests.play.table.mock_table import ScriptedAnswer, ScriptedBot, play
from tests.simulate import key_of

ONE_LAYOUT = spit.Rules(max_layouts=1)
FIXED_REACH = replace(ONE_LAYOUT, reach_min_ms=200, reach_max_ms=200)
ILLEGAL = Malformed("the answer holds no move")


def opening_races(how_many):
    """Return seeds on which both seats' first moves go to one pile, where only one card can stay."""
    found = []
    for seed in count():
        game = spit.Game(key_of(seed), ONE_LAYOUT)
        moves = [game.legal(seat)[0] for seat in game.asking]
        if game.asking == (0, 1) and moves[0].centre == moves[1].centre:
            found.append(seed)
        if len(found) == how_many:
            return found


def thinking(ms):
    """Return a bot that takes `ms` for every answer."""
    return ScriptedBot(lambda number, turn: ScriptedAnswer(turn.legal[0], ms))


def landings(umpire):
    """Return the game events in which a card reached a centre pile."""
    return [event for event in umpire.game.events if isinstance(event, spit.Landing)]


def test_the_earlier_stamp_wins_the_pile_although_its_answer_arrived_later():
    bots = [thinking(60), thinking(20)]
    umpire = play(FIXED_REACH, bots, opening_races(1)[0])
    assert bots[0].answered_at[0] < bots[1].answered_at[0]
    winner = landings(umpire)[0]
    loser = next(landing for landing in landings(umpire) if landing.seat == 0)
    assert (winner.seat, winner.too_late, winner.time_us) == (1, False, 210_000)
    assert (loser.too_late, loser.time_us) == (True, 250_000)
    assert umpire.incidents == []


def test_the_other_seat_plays_several_cards_while_a_slow_one_thinks():
    most = 0
    for seed in opening_races(30):
        slow_once = ScriptedBot(lambda number, turn: ScriptedAnswer(turn.legal[0], 990 if number == 1 else 0))
        umpire = play(FIXED_REACH, [slow_once, thinking(0)], seed)
        meanwhile = [landing for landing in landings(umpire) if landing.time_us < 1_180_000]
        assert [(one.seat, one.time_us) for one in meanwhile] == [
            (1, 200_000 * (index + 1)) for index in range(len(meanwhile))
        ]
        most = max(most, len(meanwhile))
    assert most >= 4


def test_ties_do_not_follow_the_seat_number():
    winners = Counter()
    for seed in opening_races(100):
        one, other = landings(play(FIXED_REACH, [thinking(0), thinking(0)], seed))[:2]
        assert one.time_us == other.time_us and other.too_late and not one.too_late
        winners[one.seat] += 1
    assert 35 <= winners[0] <= 65


def test_answers_within_the_free_time_play_the_same_game():
    instant = play(spit.Rules(max_layouts=2), [thinking(0), thinking(0)])
    assert play(spit.Rules(max_layouts=2), [thinking(9), thinking(3)]).game.events == instant.game.events


def test_ignored_thinking_is_not_in_the_stamp_but_counts_against_the_limit():
    rules = replace(ONE_LAYOUT, thinking="ignored")
    slow = play(rules, [thinking(30), thinking(0)], limits=TimeLimits(move_ms=20))
    assert slow.game.events == play(rules, [thinking(0), thinking(0)]).game.events
    own = [entry for entry in slow.moves if entry.seat == 0]
    assert own[-1].bank_us == 2_000_000 - 10_000 * len(own)


@pytest.mark.parametrize("ms", [0, 40])
def test_an_illegal_answer_is_never_quicker_than_a_legal_one(ms):
    for seed in opening_races(5):
        cheat = ScriptedBot(
            lambda number, turn: ScriptedAnswer(ILLEGAL if number == 1 else turn.legal[0], ms)
        )
        struck = play(ONE_LAYOUT, [cheat, thinking(0)], seed).moves[0]
        legal = play(ONE_LAYOUT, [thinking(ms), thinking(0)], seed).moves[0]
        assert (struck.ruling, legal.ruling) == ("strike", "accepted")
        assert struck.stamp_us == legal.stamp_us >= 150_000


def test_a_timeout_is_stamped_with_all_the_time_that_was_allowed():
    late = ScriptedBot(lambda number, turn: ScriptedAnswer(turn.legal[0], 3500 if number == 1 else 0))
    umpire = play(FIXED_REACH, [late, thinking(0)], opening_races(1)[0])
    assert umpire.moves[0].stamp_us == 3_000_000 - 10_000 + 200_000


@pytest.mark.parametrize("cheat", [0, 1])
@pytest.mark.parametrize("named", [0, 1])
def test_an_illegal_answer_never_wins_a_slap(cheat, named):
    def slapping(move, ms):
        return ScriptedBot(
            lambda _, turn: (
                ScriptedAnswer(move, ms) if turn.phase == "slap" else ScriptedAnswer(turn.legal[0])
            )
        )

    slaps = 0
    for seed in range(6):
        bots = [slapping(spit.Slap(named), 900)]
        bots.insert(cheat, slapping(spit.Slap(7), 0))
        game = play(ONE_LAYOUT, bots, seed).game
        for end in (event for event in game.events if isinstance(event, spit.LayoutEnd)):
            assert end.seat == 1 - cheat
            assert len(game.centres[end.centre]) <= len(game.centres[1 - end.centre])
            slaps += 1
    assert slaps >= 3
