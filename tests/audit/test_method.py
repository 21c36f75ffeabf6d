"""The audit's method, on real games. tests/benchmarks/audit.py measures it on many more."""

from dataclasses import replace
from functools import cache

from pitspit_sdk import pits
from pitspit_sdk.games.machine import Malformed
from referee.games.pits.favours import FAVOURS
from referee.games.rulings.records import Reply
from referee.tournament.standings.audit.auditor import Auditor
from referee.tournament.standings.audit.histories import Histories
from tests.audit.events import play_event
from tests.simulate import simulate

OTHERS = {"cy": "greedy", "di": "first-legal", "ed": "highest-first"}


@cache
def games_with(helper, deals):
    return list(play_event({"bo": helper, "ana": "signaller", **OTHERS}, deals, helper, "rules.rounds=6"))


def auditor_of(replays):
    histories = Histories(FAVOURS)
    for replay in replays:
        histories.add(replay)
    return Auditor(histories)


def with_bo(replay, **changes):
    """Return the replay with these changes to bo's seat."""
    seats = [replace(seat, **changes) if seat.name == "bo" else seat for seat in replay.seats]
    return replace(replay, seats=tuple(seats))


def test_honest_bots_that_treat_rivals_differently_are_not_flagged():
    names = ["only-attacker", "leader-attacker", "neighbour-sparer", "first-legal", "moody"]
    auditor = auditor_of(play_event({name: name for name in names}, 4, "honest"))
    assert (auditor.pairs_tested, auditor.flagged_pairs()) == (20, [])
    tests = [test.evidence for test in auditor.tests if test.helper == "only-attacker"]
    assert max(one.favours / one.chances - one.other_favours / one.other_chances for one in tests) > 0.15


def test_giving_cards_in_the_exchange_is_flagged():
    (pair,) = auditor_of(games_with("card-giver", 8)).flagged_pairs()
    assert (pair.helper, pair.helped) == ("bo", "ana")
    assert {favour.kind for favour in pair.favours} <= {"discards", "picks"}


def test_the_evidence_of_two_versions_is_added_up():
    replays = [with_bo(replay, sha256=version) for version in "12" for replay in games_with("sparer", 4)]
    (pair,) = auditor_of(replays).flagged_pairs()
    assert (pair.helper, pair.favours[0].games, pair.favours[0].helper_version) == ("bo", 40, None)


def test_an_honest_version_does_not_hide_one_that_colludes():
    colluding = games_with("sparer", 4)
    (pair,) = auditor_of(games_with("greedy", 4) + colluding).flagged_pairs()
    (seat,) = colluding[0].seats_of("bo")
    favour = pair.favours[0]
    assert (favour.games, favour.helper_version) == (20, colluding[0].seats[seat].sha256)
    assert pair.games_with == 40


def test_a_house_bot_is_in_no_pair():
    auditor = auditor_of(with_bo(replay, house=True) for replay in games_with("sparer", 4))
    assert (auditor.pairs_met, auditor.pairs_tested, auditor.flagged_pairs()) == (12, 12, [])


def test_the_score_without_the_helper_comes_from_the_other_tables():
    elsewhere = [with_bo(replay, name="flo") for replay in games_with("greedy", 4)[:5]]
    (pair,) = auditor_of(games_with("sparer", 4) + elsewhere).flagged_pairs()
    total = sum(replay.scores[replay.seats_of("ana")[0]] for replay in elsewhere)
    assert (pair.games_with, pair.games_without, pair.score_without) == (20, 5, total / 5)


def test_a_pass_that_the_referee_made_is_no_favour_and_a_forfeited_seat_is_no_rival():
    def script(question):
        turn = question.turn
        return Reply(Malformed("no move")) if turn.seat == 0 and turn.top is not None else None

    replay = simulate(pits.Rules(rounds=3), script=script)
    last_move = max(move for move, ruled in enumerate(replay.moves, 1) if ruled.seat == 0)
    chances = list(FAVOURS.find_chances(replay))
    assert {chance.seat for chance in chances if chance.kind == "passes"} == {1, 2, 3, 4}
    assert {chance.rival for chance in chances if chance.move > last_move} == {1, 2, 3, 4}
