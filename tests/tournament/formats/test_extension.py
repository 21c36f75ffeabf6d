"""What each later leg plays, and what then counts."""

import random
from collections import Counter
from itertools import combinations

import pytest

from referee.tournament.formats.designs import balanced_tables, joining_tables
from referee.tournament.formats.extension import replacement_games
from referee.tournament.record import schedule
from referee.tournament.standings.remarks import warnings
from tests.tournament.made_up import MadeUpEvent, entry, event_of


def warning_text(event):
    """Return all the warnings about an event, as one text."""
    return " ".join(warnings(event.standings))


def test_a_late_entry_among_30_costs_only_its_own_tables():
    event = MadeUpEvent(event_of("spit", 30, 2))
    assert event.extend(entry("late")) == 30 * 2 * 2
    assert set(event.games_each().values()) == {120} and warning_text(event) == ""
    assert event.extend() == 0


def test_a_new_version_takes_over_its_tables_and_so_does_an_old_one_that_comes_back():
    event = MadeUpEvent(event_of("spit", 4, 2))
    for legs, version in enumerate((1, 0), start=1):
        assert event.extend(entry("bot1", version)) == 12
        assert Counter(event.standings.uncounted.values()) == {"replaced": 12 * legs}
        assert set(event.games_each().values()) == {12}


def test_in_pits_a_newcomer_displaces_a_house_bot_and_then_adds_tables():
    event = MadeUpEvent(
        event_of("pits", ["a", "b", "c", entry("greedy", house=True), entry("greedy#2", house=True)], 4)
    )
    assert event.extend(entry("d")) == 20
    assert event.games_each() == dict.fromkeys(["a", "b", "c", "d", "greedy"], 20)
    assert event.extend(entry("e"), entry("f")) == 6 * 20
    assert event.games_each() == dict.fromkeys("abcdef", 100)
    assert event.extend(entry("g")) == 15 * 20 and warning_text(event) == ""


def test_an_entrant_may_have_a_house_bots_name():
    event = MadeUpEvent(
        event_of("pits", [*"abc", entry("greedy", house=True), entry("greedy#2", house=True)], 1)
    )
    event.extend(entry("greedy", 7))
    assert {row.bot for row in event.standings.rows if row.house} == {"greedy#2"}
    assert set(event.games_each().values()) == {5}


@pytest.mark.parametrize("bots", [*range(7, 34), 64, 127])
def test_beyond_eight_a_newcomer_meets_all_rivals_as_evenly_as_can_be(bots):
    tables = joining_tables(balanced_tables(bots), range(bots + 1))
    met = Counter(bot for table in tables for bot in table)
    assert met.pop(bots) == len(tables) == len(set(tables)) <= 5 * (bots // 20 + 2)
    assert len(met) == bots and max(met.values()) - min(met.values()) <= 1


def test_several_newcomers_meet_everyone_and_uneven_tables_point_to_the_rating():
    event = MadeUpEvent(event_of("pits", 8, 1))
    event.extend(*map(entry, "xyz"))
    assert {len(rivals) for rivals in event.standings.head_to_head.values()} == {10}
    assert "uneven" in warning_text(event) and "rating" in warning_text(event)
    assert event.extend() == 0


@pytest.mark.parametrize("bots", [5, 6, 20])
def test_a_disqualification_takes_its_tables_and_extend_fills_them_with_a_house_bot(bots):
    event = MadeUpEvent(event_of("pits", bots, 4))
    (usual,) = set(event.games_each().values())
    event.disqualify("bot0")
    after_one = event.games_each()
    assert event.standings.games_uncounted_by_disqualifying(
        "bot0"
    ) == usual and "`pitspit extend`" in warning_text(event)
    event.disqualify("bot1")
    assert all(games <= after_one[bot] for bot, games in event.games_each().items())
    assert event.play_replacements() == 0 < event.extend() <= 2 * usual
    assert set(event.games_each().values()) == {usual} and warning_text(event) == ""
    assert sum(row.house for row in event.standings.rows) == 2
    event.undo("bot0")
    event.play_replacements()
    event.undo("bot1")
    assert event.play_replacements() == 0
    assert event.games_each() == {f"bot{number}": usual for number in range(bots)}


def test_the_table_that_is_left_of_six_is_not_called_unbalanced():
    event = MadeUpEvent(event_of("pits", 6, 4))
    event.disqualify("bot0")
    assert set(event.games_each().values()) == {20} and "uneven" not in warning_text(event)


def test_a_newcomer_takes_a_disqualified_bots_seat_and_that_bot_can_still_come_back():
    event = MadeUpEvent(event_of("pits", 5, 4))
    event.disqualify("bot0")
    assert event.extend(entry("late")) == 20
    event.undo("bot0")
    assert event.play_replacements() == 4 * 20 and set(event.games_each().values()) == {100}


def test_a_bot_that_is_let_back_in_gets_what_it_missed_and_half_played_deals_anew():
    event = MadeUpEvent(event_of("spit", 3, 4), play=False)
    event.play(stop_after=3)
    event.disqualify("bot0")
    assert event.play() == 8 and (event.standings.games, event.standings.games_scheduled) == (11, 11)
    event.extend(entry("late"))
    event.undo("bot0")
    assert "7 deals must still be played again with new cards" in warning_text(event)
    assert event.play_replacements() == 2 * (3 + 4 + 4)
    assert set(event.games_each().values()) == {24} and event.standings.uncounted == {2: "incomplete"}


def test_a_fresh_deal_has_the_table_and_the_seating_of_the_void_one_and_fills_no_other_hole():
    event = MadeUpEvent(event_of("pits", 6, 4))
    event.extend(entry("late"), deals=1)
    event.void(33)
    assert event.play_replacements() == 5 and event.standings.uncounted == dict.fromkeys(
        range(30, 35), "void"
    )
    first, _, fresh = (leg.plan for leg in event.record.legs)
    old, new = (
        [schedule.fixture(plan, start + n) for n in range(5)]
        for plan, start in ((first, 30), (fresh, fresh.first_game))
    )
    assert [game.seats for game in new] == [game.seats for game in old] and new[0].key != old[0].key


@pytest.mark.parametrize("seed", range(40))
def test_whatever_the_organiser_does_extend_leaves_everyone_one_whole_deal_in_each_slot(seed):
    dice = random.Random(seed)
    game, bots = dice.choice([("spit", 3), ("pits", 5), ("pits", 6), ("pits", 10)])
    event = MadeUpEvent(event_of(game, bots, 2), lambda *_: dice.randrange(2))
    for step in range(1, 9):
        record = event.record
        active = [e.name for e in record.active if not e.house]
        counting = sorted({g.game for g in event.games} - event.standings.uncounted.keys())
        match dice.choice(["late", "version", "more", "out", "back", "void", "out during a leg"]):
            case "late":
                event.extend(entry(f"late{step}"))
            case "version":
                event.extend(entry(dice.choice(active), step))
            case "more":
                event.extend(more=1)
            case "out" if len(active) > 2:
                event.disqualify(dice.choice(active))
            case "back" if record.disqualified:
                event.undo(dice.choice(sorted(record.disqualified)))
            case "void" if counting:
                event.void(dice.choice(counting))
            case "out during a leg" if len(active) > 2:
                event.extend(more=1, stop_after=1)
                event.disqualify(dice.choice(active))
                event.play()
        event.play_replacements()
        assert replacement_games(event.record) is None and "must still be played" not in warning_text(event)
    event.extend()
    record, standings = event.record, event.standings
    assert event.extension_schedule() is None

    fixtures = [schedule.fixture(record.leg_of(g.game).plan, g.game) for g in event.games]
    assert set(Counter((f.key, f.place.rotation) for f in fixtures).values()) == {1}
    counting = [f for f in fixtures if f.place.game not in standings.uncounted]
    assert set(Counter((frozenset(f.seats), f.place.deal) for f in counting).values()) == {record.event.seats}
    names = [row.bot for row in standings.rows]
    assert {name for f in counting for name in f.seats} == set(names)
    if len(names) <= 8 or game == "spit":
        tables = Counter(frozenset(f.seats) for f in counting)
        assert tables == dict.fromkeys(
            map(frozenset, combinations(names, record.event.seats)), record.deals * record.event.seats
        )


def test_deals_for_a_late_entry_are_for_its_own_tables():
    assert MadeUpEvent(event_of("spit", 4, 1)).extend(entry("late"), deals=3) == 4 * 3 * 2


def test_warnings_for_public_pages_name_no_commands():
    event = MadeUpEvent(event_of("pits", 7, 4))
    event.disqualify("bot0")
    event.void(len(event.games) - 1)
    public = warnings(event.standings, with_commands=False)
    assert "`pitspit extend`" in warning_text(event) and "`pitspit resume`" in warning_text(event)
    assert len(public) == len(warnings(event.standings)) and "pitspit" not in " ".join(public)
