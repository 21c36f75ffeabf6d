from collections import Counter
from itertools import permutations

import pytest

from pitspit_sdk.games.catalog import GAMES
from referee.common.errors import InputError
from referee.tournament.record import schedule
from referee.tournament.record.leg_files import read_event
from tests.tournament.made_up import event_of


def fixtures(event):
    """List all the games of an event, in the order of its batches."""
    return [fixture for batch in schedule.batches(event) for fixture in batch.fixtures]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("entrants", [*range(2, 33), 64])
def test_every_bot_plays_equally_often_in_each_seat_and_meets_every_other(game, entrants):
    bots = max(entrants, GAMES[game].seats)  # with house bots
    games = [fixture.seats for fixture in fixtures(event_of(game, bots, 1))]
    sittings = Counter(pair for seats in games for pair in enumerate(seats))
    assert len(sittings) == bots * GAMES[game].seats and len(set(sittings.values())) == 1
    meetings = Counter(pair for seats in games for pair in permutations(seats, 2))
    assert len(meetings) == bots * (bots - 1)
    assert max(meetings.values()) - min(meetings.values()) <= 2 * GAMES[game].seats


def test_over_four_deals_everyone_follows_everyone_equally_often():
    follows = Counter(
        (game.seats[seat - 1], game.seats[seat])
        for game in fixtures(event_of("pits", 5, 4))
        for seat in range(5)
    )
    assert len(follows) == 20 and set(follows.values()) == {5}


def test_no_process_meets_a_deal_twice_and_no_two_tables_share_one():
    event = event_of("pits", 6, 120)
    batches = list(schedule.batches(event))
    assert len(batches) == len({batch.name for batch in batches}) == schedule.batch_count(event)
    for batch in batches:
        assert len({fixture.key for fixture in batch.fixtures}) == len(batch.fixtures) <= 50
    assert sorted(fixture.place.game for fixture in fixtures(event)) == list(range(event.games))
    assert list(Counter(fixture.key for fixture in fixtures(event)).values()) == [5] * (6 * 120)


@pytest.mark.parametrize(
    ("game", "bots", "tables", "deals"),
    [("pits", 5, 1, 20), ("pits", 6, 6, 4), ("pits", 8, 56, 4), ("spit", 2, 1, 100), ("spit", 3, 3, 52)],
)
def test_the_default_is_the_least_multiple_of_four_that_gives_enough_games(game, bots, tables, deals):
    event = event_of(game, bots)
    assert (len(event.tables), event.deals) == (tables, deals)


def test_all_tables_are_played_up_to_eight_bots_or_on_request():
    assert len(event_of("pits", 9).tables) <= 18
    assert len(event_of("pits", 9, None, "schedule.tables=all").tables) == 126
    assert len(event_of("pits", 8, None, "schedule.tables=balanced").tables) <= 16


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (("pits", 64, 1, "schedule.tables=all"), "7,624,512"),
        (("spit", 129), "limit of 128"),
        (("spit", 2, 10**7), "fewer deals"),
    ],
)
def test_an_event_past_the_limits_is_refused(arguments, problem):
    with pytest.raises(InputError, match=problem):
        event_of(*arguments)


def test_the_event_reads_back_and_keeps_the_organisers_paths_out():
    assert read_event((event := event_of("spit", 3, 2, "spit.free_ms=0")).document, "x") == event
    assert b"/opt/secret" not in event_of("spit", 3, 2, "sandbox.read_only=/opt/secret").document
    assert len({event_of("spit", 2, seed=seed).commitment for seed in (None, None, "a", "b")}) == 4


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (b'"format_version": 1', b'"format_version": 4', "Upgrade"),
        (b'"format_version": 1', b'"format_version": 3', "damaged"),
        (b'"format_version": 1', b'"format_version": 2', "damaged"),
        (b'"deals": 2', b'"deals": 99999999999', "damaged"),
        (b'"deals": 2', b'"deals": "many"', "deals"),
        (b"[[0, 1]]", b"[[0, 7]]", "different entries"),
        (b"{\n", b"[" * 10_000, "damaged"),
    ],
    ids=range(7),
)
def test_a_damaged_event_is_refused(old, new, problem):
    with pytest.raises(InputError, match=problem):
        read_event(event_of("spit", 2, 2).document.replace(old, new), "event.json")
