import random

import pytest

from referee.common.errors import InputError
from referee.tournament.standings.overall import overall
from referee.tournament.standings.remarks import top_text, warnings
from tests.tournament.made_up import MadeUpEvent, earlier_name_wins, entry, event_of


def score_by_name(fixture, name):
    """Give a bot one point for each rival whose name comes later in the alphabet."""
    return float(sum(other > name for other in fixture.seats))


def later_name_wins(fixture, name):
    """Give a win to the bot whose name comes last in the alphabet."""
    return float(name == max(fixture.seats))


def test_the_playoffs_order_goes_before_the_scores_and_changes_none():
    event = MadeUpEvent(event_of("spit", 4, 4))
    before, event.score_of = event.standings.rows, later_name_wins
    played = event.playoff(3)
    standings = event.standings
    assert standings.rows == before and played < 3 * 2 * 20 and standings.games == standings.games_scheduled
    assert (standings.playoff.settled, standings.playoff.order) == (True, ["bot2", "bot1", "bot0"])
    assert [(place, row.bot) for place, row in standings.placed()] == list(
        enumerate(["bot2", "bot1", "bot0", "bot3"], 1)
    )
    assert overall([standings])[0].bot == "bot2"
    assert event.playoff(3) == 0


def test_in_pits_the_next_best_fill_the_one_table():
    event = MadeUpEvent(event_of("pits", 7, 1), score_by_name)
    event.playoff(2)
    plan = event.record.legs[-1].plan
    assert (len(plan.tables), plan.names(0)) == (1, ("bot0", "bot1", "bot2", "bot3", "bot4"))
    assert event.standings.playoff.order == ["bot0", "bot1"] and event.standings.playoff.settled


def test_asking_again_goes_on_with_the_same_test():
    event = MadeUpEvent(event_of("spit", 2, 4))
    assert event.playoff(2, max_deals=5) == 10 and not event.standings.playoff.settled
    assert top_text(event.standings, "cup")[1] == ["pitspit playoff cup --top 2 --max-deals 10"]
    assert event.playoff(2, max_deals=5) == 0
    assert event.playoff(2, max_deals=50) == 2 * 4 and event.standings.playoff.duels[0].deals == 9


def test_a_void_deal_reopens_it_until_a_fresh_one_takes_its_place():
    event = MadeUpEvent(event_of("spit", 2, 4))
    event.playoff(2)
    event.void(10)
    assert not event.standings.playoff.settled
    assert event.playoff(2) == 2 and event.standings.playoff.settled


@pytest.mark.parametrize(
    ("game", "bots", "words", "command"),
    [
        ("spit", "abc", "too even", "pitspit playoff cup --top 3"),
        ("pits", "abcde", "too even", "pitspit playoff cup --top 5"),
        ("pits", "abcdef", "too close", "pitspit extend cup"),  # only a name could choose five of these
    ],
)
def test_the_advice_names_every_leader_and_they_play_off_if_all_fit(game, bots, words, command):
    text, commands = top_text(MadeUpEvent(event_of(game, bots, 2), lambda *_: 0.5).standings, "cup")
    assert text.startswith(f"{', '.join(bots[:-1])} and {bots[-1]} are {words}")
    assert commands == [command]


def test_bots_that_beat_one_another_in_a_circle_are_not_settled():
    winners = {"ab": "a", "bc": "b", "ac": "c"}
    event = MadeUpEvent(
        event_of("spit", "abc", 1), lambda f, name: float(name == winners["".join(sorted(f.seats))])
    )
    event.playoff(3)
    assert not event.standings.playoff.settled and "circle" in top_text(event.standings, "")[0]


@pytest.mark.parametrize(
    "change",
    [lambda e: e.extend(entry("a")), lambda e: e.extend(entry("bot1", 2)), lambda e: e.disqualify("bot0")],
)
def test_it_lapses_when_the_top_changes(change):
    event = MadeUpEvent(event_of("spit", 3, 4))
    event.playoff(2)
    event.extend(entry("worse"))
    assert event.standings.playoff.settled
    change(event)
    assert event.standings.playoff is None and "playoff no longer counts" in warnings(event.standings)[0]


def test_house_bots_do_not_contend():
    event = MadeUpEvent(event_of("pits", ["z", *(entry(name, house=True) for name in "abcd")], 1))
    with pytest.raises(InputError, match="there is 1"):
        event.playoff(2)


@pytest.mark.parametrize("runs", [60, pytest.param(1000, marks=pytest.mark.long)])
def test_equal_bots_are_seldom_parted_however_often_it_looks(runs):
    dice, parted = random.Random(1), 0
    for _ in range(runs):
        event, luck = MadeUpEvent(event_of("spit", 3, 1)), {}
        event.score_of = lambda f, name, luck=luck: float(
            name == luck.setdefault(f.key, dice.choice(sorted(f.seats)))
        )
        for cap in (20, 60):
            event.playoff(3, cap)
        parted += any(duel.winner for duel in event.standings.playoff.duels)
    print(f"\nthree equal bots, some pair parted: {parted / runs:.1%}")
    assert parted <= 0.05 * runs


def test_overall_goes_by_points_then_by_the_tie_breaks():
    spit = MadeUpEvent(event_of("spit", ["a", "b", "c", "only"], 4), earlier_name_wins).standings
    pits = MadeUpEvent(
        event_of("pits", ["c", "b", "a", "new", entry("house", house=True)], 1), pits_scores
    ).standings
    assert [(row.bot, row.rank, row.points, row.places) for row in overall([spit, pits])] == [
        ("a", 1, 1.75, [1, 2]),  # it is above its rivals more often than b, which won only narrowly
        ("b", 2, 1.75, [2, 1]),
        ("c", 3, 1.0, [3, 3]),
        ("new", 4, 0.25, [None, 4]),
        ("only", 4, 0.25, [4, None]),
    ]


def pits_scores(fixture, name):
    return {"house": 20, "b": 15 if fixture.place.rotation else 4, "a": 5, "c": 2, "new": 0}[name]


@pytest.mark.parametrize("game", ["spit", "pits"])
def test_a_wider_playoff_keeps_the_deals_of_a_narrower_one(game):
    event = MadeUpEvent(
        event_of(game, 5, 1),
        lambda fixture, name: min(score_by_name(fixture, name), 1 if game == "spit" else 9),
    )
    event.playoff(2)
    event.score_of = later_name_wins
    event.playoff(3, max_deals=1)
    assert len(event.standings.playoff.order) == 3 and event.standings.playoff.duels[0].share == 1


def test_it_outlasts_a_change_of_the_bots_that_only_fill_its_table():
    event = MadeUpEvent(
        event_of("pits", ["a", "b", *(entry(name, house=True) for name in "xyz")], 1), score_by_name
    )
    event.playoff(2)
    event.extend(entry("c"))
    assert event.standings.playoff.settled
    event.disqualify("x")
    assert event.standings.playoff is None
