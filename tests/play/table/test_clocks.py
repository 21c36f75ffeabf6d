"""The bank, strikes and forfeits, on a mock clock."""

import pytest

from pitspit_sdk import pits, spit
from pitspit_sdk.protocol.messages import TimeLimits
from tests.play.table.mock_table import NEVER, ScriptedAnswer, ScriptedBot, answer_first_move, play
from tests.play.table.test_spit_order import ILLEGAL, ONE_LAYOUT, opening_races

SHORT = pits.Rules(rounds=2)


def bot_taking(*times_ms, **answer_options):
    """Return a bot whose first answers take these times."""

    def script(number, turn):
        if number > len(times_ms):
            return answer_first_move(number, turn)
        return ScriptedAnswer(turn.legal[0], times_ms[number - 1], **answer_options)

    return ScriptedBot(script)


def play_against_four(bot, **options):
    """Play Pits with this bot in seat 0. Return the umpire and the bot's recorded moves."""
    umpire = play(SHORT, [bot, *(ScriptedBot() for _ in range(4))], **options)
    assert all(incident.seat == 0 for incident in umpire.incidents)
    return umpire, [entry for entry in umpire.moves if entry.seat == 0]


def rulings(umpire):
    """Return the ruling, cause and explanation of each strike and forfeit."""
    return [(incident.ruling, incident.cause, incident.explanation) for incident in umpire.incidents]


def test_only_the_excess_over_the_move_time_is_drawn_from_the_bank():
    umpire, own = play_against_four(bot_taking(1000, 1500, 2500, 1000))
    assert [entry.bank_us for entry in own[:4]] == [2_000_000, 1_500_000, 0, 0]
    assert umpire.incidents == []


def test_a_question_says_how_long_it_may_take():
    seen = []
    play_against_four(
        ScriptedBot(
            lambda n, turn: (
                seen.append(turn.time_left_ms) or ScriptedAnswer(turn.legal[0], 1400 if n == 1 else 0)
            )
        )
    )
    assert seen[:3] == [3000, 2600, 2600]


def test_one_stall_is_one_strike_and_the_next_clock_starts_after_the_late_answer():
    bot = bot_taking(7900, 900)
    umpire, own = play_against_four(bot)
    assert rulings(umpire) == [("strike", "timeout", "took 7.9 s of an allowed 3 s in round 1")]
    assert (own[0].bank_us, own[1].reply.charged_us, own[1].ruling) == (0, 900_000, "accepted")
    assert [(fault.ruling, fault.question_id, fault.strikes) for fault in bot.faults] == [("strike", 1, 1)]


def test_no_late_answer_within_the_grace_forfeits():
    umpire, own = play_against_four(bot_taking(NEVER))
    assert rulings(umpire) == [
        ("forfeit", "hung", "gave no answer within 3 s in round 1, nor in the grace of 5 s")
    ]
    assert 8_000_000 < own[0].reply.charged_us < 8_010_000
    assert (umpire.strikes[0], umpire.result.scores[0], umpire.result.places[0]) == (1, 0, 5)


def test_the_third_strike_forfeits_without_waiting_out_the_grace():
    umpire, own = play_against_four(bot_taking(3001, 1001, NEVER))
    assert [(ruling, cause) for ruling, cause, _ in rulings(umpire)] == [
        ("strike", "timeout"),
        ("strike", "timeout"),
        ("forfeit", "timeout"),
    ]
    assert len(own) == 3 and own[2].reply.charged_us < 1_010_000


def test_the_referee_passes_for_a_struck_seat_where_it_can_and_else_makes_the_first_move():
    asked = []
    bot = ScriptedBot(lambda _, turn: asked.append(turn.legal) or ScriptedAnswer(ILLEGAL))
    umpire, _ = play_against_four(bot, limits=TimeLimits(strikes=1000))
    made = [incident.made for incident in umpire.incidents]
    assert made == [pits.PASS if pits.PASS in legal else legal[0] for legal in asked]
    assert pits.PASS in made and made[0] != pits.PASS


@pytest.mark.parametrize("thinking_ms", [0, 3, 600])
def test_time_in_which_the_referee_stood_still_is_not_charged(thinking_ms):
    umpire, own = play_against_four(bot_taking(thinking_ms, stall_ms=60_000))
    assert umpire.incidents == []
    assert own[0].reply.measured_us == (60_000 + thinking_ms) * 1000
    assert own[0].reply.charged_us == (thinking_ms + 5) * 1000


def test_a_second_answer_is_thrown_away_and_logged():
    bot = ScriptedBot(lambda _, turn: ScriptedAnswer(turn.legal[0], copies=2))
    umpire, own = play_against_four(bot)
    assert umpire.incidents == [] and umpire.game.events == play_against_four(ScriptedBot())[0].game.events
    assert [entry.reply.strays for entry in own] == [0] + [1] * (len(own) - 1)
    assert {(fault.ruling, fault.cause) for fault in bot.faults} == {("discarded", "stray_message")}


def test_a_flood_forfeits():
    umpire, _ = play_against_four(bot_taking(0, copies=500))
    assert [(ruling, cause) for ruling, cause, _ in rulings(umpire)] == [("forfeit", "flood")]


@pytest.mark.parametrize(
    ("delays", "cause"),
    [
        ({"greet_ms": 19_999, "ready_ms": 4999}, None),
        ({"greet_ms": 20_001}, "no_greeting"),
        ({"ready_ms": 5001}, "not_ready"),
    ],
)
def test_starting_has_its_own_limits_and_is_never_thinking(delays, cause):
    umpire, own = play_against_four(ScriptedBot(**delays))
    assert [incident.cause for incident in umpire.incidents] == ([cause] if cause else [])
    assert {entry.bank_us for entry in own} == {2_000_000}


def test_a_seat_with_no_clock_may_take_any_time():
    umpire, _ = play_against_four(bot_taking(30_000), unclocked=[0])
    assert umpire.incidents == []


def test_a_withdrawn_bot_is_not_asked():
    bot = ScriptedBot()
    umpire, _ = play_against_four(bot, withdrawn=[0])
    assert [incident.cause for incident in umpire.incidents] == ["withdrawn"] and bot.answered_at == []


def test_in_spit_both_lose_if_both_forfeit_in_one_gathering():
    limits = TimeLimits(move_ms=10, bank_ms=0, grace_ms=0)
    umpire = play(ONE_LAYOUT, [bot_taking(NEVER), bot_taking(NEVER)], opening_races(1)[0], limits)
    assert umpire.result.scores == (0, 0)


def test_in_spit_the_other_seat_wins_unasked_after_a_failure_to_start():
    other = bot_taking(NEVER)
    umpire = play(spit.Rules(), [ScriptedBot(ready_ms=NEVER), other], opening_races(1)[0])
    assert umpire.result.scores == (0, 1) and other.answered_at == []
