from dataclasses import replace

import pytest

from pitspit_sdk import pits
from pitspit_sdk._wire.referee_pb2 import Move
from pitspit_sdk.protocol.messages import Cause
from pitspit_sdk.protocol.moves import move_message, read_move
from referee.games.rulings.records import Failure, Reply
from referee.reports.replays.explain import explain
from referee.reports.replays.loading import history_of
from tests.reports.replays.games import faulty_pits, faulty_spit, rough_spit, scripted
from tests.simulate import simulate


def facts_of_fault(replay, seat):
    history = history_of(replay)
    move = next(move for move in history.moves if move.seat == seat and move.incident)
    return dict(explain(history, move).facts)


def facts_of_first(reply):
    """Seat 0 leads, holding 3h 6s 7d 8c 9c 9h Th Jc Jh 2s."""
    history = history_of(simulate(pits.Rules(rounds=1), 1, scripted({(0, 1): reply})))
    return dict(explain(history, history.move(1)).facts)


def sent(cards, cards_per_rank, ranks):
    numbers = [move_message(pits.Meld.of(card)).meld.cards[0] for card in cards.split()]
    return Reply(read_move(Move(meld={"cards": numbers, "cards_per_rank": cards_per_rank, "ranks": ranks})))


def test_a_timeout_gives_the_measured_and_charged_times_the_bank_and_the_limit():
    facts = facts_of_fault(faulty_pits(), 1)
    assert facts["Time"] == (
        "3.25 s measured, 3.000412 s charged (the referee itself stood still for 249.588 ms). The limit was "
        "3 s: 1 s for the move and 2 s in the bank. It went over by 0.412 ms, and the bank is now empty."
    )
    assert "time.move_ms (1000)" in facts["Rule"]


def test_a_slow_answer_in_time_shows_what_is_left_of_the_bank():
    facts = facts_of_first(Reply(pits.Meld.of("3h"), None, 1_500_000, 1_500_000))
    assert facts["Time"].endswith("It drew on the bank, which now holds 1.5 s.")
    assert facts["Ruling"] == "Accepted: a single."


def test_an_illegal_run_gets_the_reason_and_the_rule():
    facts = facts_of_first(sent("6s 7d 2s", 1, 3))
    assert facts["Saw"].startswith("Its hand: 3h 6s 7d 8c 9c 9h Th Jc Jh 2s. It had the lead.")
    assert facts["Sent"] == "6s 7d 2s, as a meld."
    assert "is not a run of 3: a two may not stand in a run of single cards" in facts["Ruling"]
    assert facts["Ruling"].endswith("The referee's move for it: 3h.")
    assert facts["Rule"].startswith("A meld is")


def test_legal_cards_under_the_wrong_shape_get_a_hint():
    assert "would have been legal as a run of 3." in facts_of_first(sent("8c 6s 7d", 3, 1))["Ruling"]


@pytest.mark.parametrize("move", [Move(), Move(meld={"cards": [9999]}), Move(choice={"card": 1})])
def test_an_answer_that_is_no_move_is_explained(move):
    assert facts_of_first(Reply(read_move(move)))["Ruling"].startswith("Strike 1:")


def test_a_hang_and_each_failure_name_their_limit():
    assert "time.grace_ms (5000)" in facts_of_first(Reply(None, None, 8_000_000, 8_000_000))["Rule"]
    assert "1024 MiB" in facts_of_first(Reply(failure=Failure(Cause.MEMORY_LIMIT, "used too much")))["Rule"]
    assert facts_of_fault(faulty_pits(), 2)["Sent"] == "Nothing: it exited with status 1."


def test_a_seat_with_no_clock_has_no_limit():
    replay = simulate(pits.Rules(rounds=1))
    history = history_of(replace(replay, seats=tuple(replace(seat, unclocked=True) for seat in replay.seats)))
    assert dict(explain(history, history.move(1)).facts)["Time"].endswith("The seat had no time limit.")


def test_a_struck_spit_answer_is_stamped_with_a_reach():
    facts = facts_of_fault(faulty_spit(), 1)
    assert "The referee's move for it: wait." in facts["Ruling"]
    assert "reach 0 ms" not in facts["Stamp"]


@pytest.mark.parametrize("replay", [faulty_pits(), *(rough_spit(seed, [0, 40_000]) for seed in range(6))])
def test_every_move_is_explained_and_both_sides_of_a_race_get_a_verdict(replay):
    history = history_of(replay)
    found = history.races
    racers = {move for race in found for move in (race.winner, race.loser)}
    for move in history.moves:
        told = explain(history, move)
        assert [label for label, _ in told.facts if label != "Stamp"] == [
            *("Saw", "Could", "Sent", "Time", "Ruling", "Rule")
        ]
        assert bool(told.race and told.race.verdict) == (move in racers)
