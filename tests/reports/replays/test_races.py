from collections import Counter

import pytest

from pitspit_sdk import spit
from referee.games.rulings.records import Reply
from referee.games.spit.race_words import race_verdict
from referee.reports.replays.explain import explain
from referee.reports.replays.loading import history_of
from referee.reports.replays.overview import overview
from tests.reports.replays.games import faulty_pits, rough_spit

# Each is the times that answers take, and the rules.
CLOCKS = {
    "default": ([400, 9_999, 10_001, 24_000, 61_777], {}),
    "slow": ([0, 15_000, 700_000, 1_200_000], {}),
    "fixed reach": ([0, 10_000, 10_001, 10_002, 30_000], {"reach_min_ms": 20, "reach_max_ms": 20}),
    "raw": ([0, 0, 1, 2, 3, 9], {"reach_min_ms": 0, "reach_max_ms": 0, "free_ms": 0}),
    "ignored": ([0, 90_000], {"thinking": "ignored"}),
    "finisher": ([0, 40_000], {"slap": "finisher", "ace_wraps": False}),
}


@pytest.fixture(scope="module")
def games():
    return {
        name: [history_of(rough_spit(seed, times_us, **rules)) for seed in range(4)]
        for name, (times_us, rules) in CLOCKS.items()
    }


def lands_in(history, move, time_us):
    """Play the game again from its start with only this answer's time changed, until its fate is known."""
    umpire, flight = history.replay.new_umpire(), None
    for other in history.moves:
        assert umpire.next_question().turn.seat == other.seat
        umpire.rule(
            other.seat, Reply(move.made, None, time_us, time_us) if other is move else other.entry.reply
        )
        if other is move:
            flight = umpire.game.flights[-1]
        if flight in umpire.game.fates:
            return umpire.game.fates[flight].outcome == "landed"
    raise AssertionError("the move never came down")


@pytest.mark.parametrize("clock", CLOCKS)
def test_an_answer_quicker_by_the_stated_amount_wins_and_one_a_microsecond_slower_does_not(games, clock):
    tried = 0
    for history in games[clock]:
        for race in history.races:
            if race.lost_to == "strike":
                continue
            tried += 1
            took_us = race.loser.entry.reply.charged_us
            if race.quicker_by_us is None:
                assert not lands_in(history, race.loser, 0)
                assert "Even an instant answer" in race_verdict(history, race)
            else:
                assert lands_in(history, race.loser, took_us - race.quicker_by_us)
                assert not lands_in(history, race.loser, took_us - race.quicker_by_us + 1)
    assert tried >= 10


def test_no_smaller_cut_wins_than_the_one_stated(games):
    for history in games["raw"]:
        for race in history.races:
            if race.lost_to != "strike":
                took_us = race.loser.entry.reply.charged_us
                cuts = (cut for cut in range(took_us + 1) if lands_in(history, race.loser, took_us - cut))
                assert race.quicker_by_us == next(cuts, None)


def test_those_games_hold_every_kind_of_race(games):
    found = [race for histories in games.values() for history in histories for race in history.races]
    kinds = Counter((race.kind, race.lost_to) for race in found)
    assert set(kinds) >= {
        *((kind, reason) for kind in ("pile", "slap") for reason in ("thinking", "reach", "coin", "strike")),
        ("layout_end", "thinking"),
        ("layout_end", "reach"),
    }
    cuts_beyond_margin = {race.quicker_by_us - race.margin_us for race in found if race.quicker_by_us}
    assert cuts_beyond_margin == {0, 1}, "the coin must fall both ways"
    assert any(race.winner.flight is not race.loser.fate.rival for race in found), "several cards on one pile"


def test_ignored_thinking_loses_no_race(games):
    assert {race.lost_to for history in games["ignored"] for race in history.races} <= {"reach", "strike"}


def test_every_late_landing_and_lost_slap_is_counted_once(games):
    for history in games["default"] + games["fixed reach"]:
        found = history.races
        late = [event for event in history.events if isinstance(event, spit.Landing) and event.too_late]
        assert len(late) == sum(race.loser.fate.outcome == "too_late" for race in found)
        summary = overview(history)
        assert sum(sum(lost.values()) for lost in summary.races_lost) == len(found)
        assert len(summary.slaps) == sum(isinstance(event, spit.LayoutEnd) for event in history.events)


def test_a_race_is_told_side_by_side_and_its_columns_add_up(games):
    for history in games["default"]:
        for race in history.races:
            rows = {label: cells for label, *cells in explain(history, race.loser).race.table}
            for side, move in enumerate((race.winner, race.loser)):
                asked, thinking, reach, stamp = (
                    int("".join(filter(str.isdigit, rows[label][side])))
                    for label in ("asked at", "thinking", "reach", "stamp")
                )
                assert asked + thinking + reach == stamp == move.entry.stamp_us


def test_a_struck_slap_loses_whatever_the_stamps(games):
    verdicts = [
        race_verdict(history, race)
        for histories in games.values()
        for history in histories
        for race in history.races
        if race.margin_us < 0
    ]
    assert verdicts
    assert all("was struck, so it got the larger pile" in verdict for verdict in verdicts)


def test_pits_has_no_races():
    assert history_of(faulty_pits()).races == []
