import pytest

from pitspit_sdk import Card, spit
from pitspit_sdk.games.cards import DECK
from pitspit_sdk.spit import WAIT, Landing, LayoutEnd, LayoutStart, Play, Shift, Slap, SpitCall
from tests.games.positions import events, legal_move_texts, move, new_game, spit_position

DRAWN_REACH = {"reach_min_ms": 150, "reach_max_ms": 250}


def laid_out(count, **house_rules):
    """Return a game at the start of a layout in which seat 0 has this many cards."""
    game = new_game(spit.Rules(**house_rules))
    game.events.clear()
    game._start_layout([list(DECK[:count]), list(DECK[count:])])
    return game


def landings(game):
    """Return the seat, the card and `too_late` of each landing so far."""
    return [(event.seat, str(event.move.card), event.too_late) for event in events(game, Landing)]


def race(**house_rules):
    """Return a game in which both seats can play on the five."""
    return spit_position("Jc 6c", "Jd 6d", "5h | Kh", **house_rules)


def at_the_slap(**house_rules):
    """Return a game in which seat 0 has cleared its stocks. The centre piles hold three cards and one."""
    game = spit_position("6c", "Jd | Jh", "4h 5h | Kh", **house_rules)
    move(game, 0, "6c")
    return game


@pytest.mark.parametrize(
    ("count", "sizes", "spit_cards"),
    [(26, [5, 4, 3, 2, 1], 11), (16, [5, 4, 3, 2, 1], 1), (15, [5, 4, 3, 2, 1], 0), (13, [5, 4, 3, 1, 0], 0)],
)
def test_a_layout_goes_as_far_as_the_cards_do_and_starts_with_a_spit(count, sizes, spit_cards):
    game = laid_out(count)
    start, call = game.events
    assert ([pile.size for pile in start.rows[0].stocks], start.rows[0].spit_cards) == (sizes, spit_cards)
    assert game.centres == [[card] if card else [] for card in call.cards]
    assert [len(centre) for centre in game.centres] == [min(spit_cards, 1), 1]


def test_each_seat_starts_with_26_cards():
    start = new_game(spit.Rules()).events[0]
    assert [sum(pile.size for pile in row.stocks) + row.spit_cards for row in start.rows] == [26, 26]


@pytest.mark.parametrize(
    ("top", "wraps", "ranks"),
    [
        ("7h", True, "68"),
        ("Ah", True, "K2"),
        ("Kh", True, "QA"),
        ("2h", True, "3A"),
        ("Ah", False, "2"),
        ("Kh", False, "Q"),
        ("2h", False, "3A"),
    ],
)
def test_what_fits_on_a_card(top, wraps, ranks):
    fitting = [str(card) for card in DECK if spit.fits(card, Card(top), spit.Rules(ace_wraps=wraps))]
    assert fitting == [rank + suit for rank in ranks for suit in "cdhs"]


def test_the_game_follows_the_ace_switch():
    for wraps, centres in ((True, [0, 1]), (False, [1])):
        game = spit_position("Ac", "7d", "Kh | 2h", ace_wraps=wraps)
        assert [play.centre for play in game.legal(0)[:-1]] == centres


def test_moves_are_listed_plays_then_shifts_then_wait_and_a_lone_card_cannot_shift():
    game = spit_position("| 3c 6c | 8c | | 3d Jc", "Qd", "5h | 7h")
    assert legal_move_texts(game, 0) == [
        "6c from stock 1 to centre 0",
        "6c from stock 1 to centre 1",
        "8c from stock 2 to centre 1",
        "6c from stock 1 to space 0",
        "6c from stock 1 to space 3",
        "Jc from stock 4 to space 0",
        "Jc from stock 4 to space 3",
        "wait",
    ]


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        (Play(Card("3c"), 0, 0), "3c is not the face-up card of its stock 0"),
        (Play(Card("6c"), 7, 0), "6c is not the face-up card of its stock 7"),
        (Play(Card("8c"), 1, 0), "8c is not one rank above or below 5h"),
        (Play(Card("6c"), 0, 1), "there is no centre pile 1"),
        (Shift(Card("8c"), 1, 2), "8c may not shift, since no card lies under it"),
        (Shift(Card("6c"), 0, 1), "its stock 1 is not a space"),
        (Slap(0), "slap centre 0 is not a play, a shift or a wait"),
    ],
)
def test_a_refusal_says_why(wrong, reason):
    assert spit_position("3c 6c | 8c", "Qd", "5h |").refusal(0, wrong) == reason


def test_the_card_underneath_turns_up_with_the_move():
    game = spit_position("3c Jc", "Qd", "5h | 7h")
    move(game, 0, "Jc from stock 0 to space 2")
    assert game.events[0] == Landing(0, Shift(Card("Jc"), 0, 2), False, Card("3c"), 200_000)


def test_they_spit_when_neither_can_move_and_it_takes_no_time():
    game = spit_position("Jc", "Jd", "5h | 7h", spit_cards=("Tc 3c", "3d"))
    assert game.events == [SpitCall((Card("3c"), Card("3d")), 0), SpitCall((Card("Tc"), None), 0)]


def test_when_all_who_could_move_have_waited_they_must_move_even_with_one_move():
    game = spit_position("6c | Jc", "6d | Jd", "5h | Kh")
    move(game, 0, "wait")
    move(game, 1, "wait")
    assert (game.phase, game.time_us) == ("must_move", 0)
    assert (legal_move_texts(game, 0), legal_move_texts(game, 1)) == (
        ["6c from stock 0 to centre 0"],
        ["6d from stock 0 to centre 0"],
    )
    assert "may not wait" in game.refusal(0, WAIT)


def test_a_waiting_seat_is_asked_once_the_table_changes_but_not_before_its_wait_is_stamped():
    for thinking_ms, asked_us in ((0, 200_000), (510, 500_000)):
        game = spit_position("Qc | 8c", "6d | 9h", "5h | Kh")
        move(game, 0, "wait", thinking_ms)
        move(game, 1, "6d")
        assert (game.asking, game.phase, game.turn(0).time_us) == ((0,), "play", asked_us)


def test_the_earlier_stamp_wins_the_pile_and_the_other_card_stays():
    game = race()
    move(game, 0, "6c", thinking_ms=12)
    move(game, 1, "6d", thinking_ms=11)
    assert landings(game) == [(1, "6d", False), (0, "6c", True)]
    assert [event.time_us for event in events(game, Landing)] == [201_000, 202_000]
    assert game.turn(0).mine.stocks[0] == spit.Pile(Card("6c"), 2)


def test_a_move_is_not_too_late_if_it_fits_the_changed_pile():
    game = spit_position("6c | Jc", "4d | 5d | Jd", "5h | 8h")
    move(game, 0, "6c", thinking_ms=400)
    move(game, 1, "4d")
    move(game, 1, "5d")
    assert landings(game)[:3] == [(1, "4d", False), (1, "5d", False), (0, "6c", False)]


@pytest.mark.parametrize(
    ("house_rules", "thinking_ms", "stamp_ms"),
    [({}, 10, 200), ({}, 35, 225), ({"free_ms": 0}, 35, 235), ({"thinking": "ignored"}, 900, 200)],
)
def test_a_stamp_is_the_time_asked_plus_thinking_plus_reach(house_rules, thinking_ms, stamp_ms):
    game = spit_position("6c | 7c | Jc", "Jd", "5h | Kh", **house_rules)
    for count, card in enumerate(("6c", "7c"), start=1):
        move(game, 0, card, thinking_ms)
        assert game.last_stamp_us == count * stamp_ms * 1000


def test_reach_is_drawn_evenly_and_a_wait_has_none_and_is_not_counted():
    reaches = []
    for seed in range(200):
        direct, delayed = (spit_position("6c | Jc", "Jd", "5h | Kh", seed=seed, **DRAWN_REACH) for _ in "ab")
        move(direct, 0, "6c")
        move(delayed, 0, "wait")
        move(delayed, 0, "6c")
        assert [flight.reach_us for flight in delayed.flights] == [0, direct.flights[0].reach_us]
        reaches.append(direct.flights[0].reach_us)
    assert 150_000 <= min(reaches) < 155_000 and 245_000 < max(reaches) <= 250_000
    assert 80 < sum(reach < 200_000 for reach in reaches) < 120


def test_a_tie_goes_by_a_coin_whatever_the_order_of_the_answers():
    winners = []
    for seed in range(200):
        games = race(seed=seed), race(seed=seed)
        for game, seats in zip(games, ((0, 1), (1, 0)), strict=True):
            for seat in seats:
                move(game, seat, "6")
        assert games[0].events == games[1].events
        assert len(landings(games[0])) == 2, "both take effect before anyone is asked again"
        winners.append(landings(games[0])[0][0])
    assert 80 < sum(winners) < 120


def test_a_struck_answer_becomes_a_wait_that_takes_and_counts_a_reach():
    honest = race(**DRAWN_REACH)
    struck = race(**DRAWN_REACH)
    move(honest, 0, "6c", thinking_ms=30)
    assert struck.strike(0, 30_000) == WAIT
    assert struck.last_stamp_us == honest.last_stamp_us
    move(struck, 1, "wait")
    assert struck.strike(0) == Play(Card("6c"), 0, 0)
    assert struck.flights[-1].reach_us not in (0, struck.flights[0].reach_us)


def test_clearing_the_stock_ends_the_layout_at_once_and_drops_a_move_in_flight():
    game = spit_position("6c", "Qd | Jh", "5h | Kh")
    move(game, 1, "Qd", thinking_ms=50)
    move(game, 0, "6c")
    assert (game.phase, landings(game)) == ("slap", [(0, "6c", False)])
    assert game.fates[game.flights[0]].outcome == "dropped"
    assert game.legal(0) == game.legal(1) == (Slap(0), Slap(1))


def test_a_layout_ends_when_a_spit_is_due_and_nobody_has_spit_cards():
    game = spit_position("Jc", "Jd", "5h | 7h", spit_cards=("", ""), slap="finisher")
    assert (game.phase, game.asking) == ("slap", (0, 1))


@pytest.mark.parametrize(
    ("win", "centres", "wins"),
    [("any_layout", "Kh | 5h", True), ("short_layout", "Kh | 5h", False), ("short_layout", "| 5h", True)],
)
def test_no_stock_and_no_spit_cards_wins(win, centres, wins):
    game = spit_position("6c", "Jd", centres, spit_cards=("", "9d"), win=win)
    move(game, 0, "6c")
    assert (game.result and game.result.scores) == ((1, 0) if wins else None)


def test_the_earlier_slap_takes_its_pile_and_each_seat_gathers_its_cards():
    game = at_the_slap()
    move(game, 0, "slap centre 1", thinking_ms=20)
    move(game, 1, "slap centre 1")
    assert events(game, LayoutEnd) == [LayoutEnd(1, 1, 1, (3 + 0 + 1, 1 + 2 + 1), 400_000)]
    assert [[pile.size for pile in row.stocks] for row in events(game, LayoutStart)[0].rows] == [
        [4, 0, 0, 0, 0]
    ] * 2


def test_the_finisher_may_choose_without_a_race():
    game = at_the_slap(slap="finisher")
    assert game.asking == (0,)
    move(game, 0, "slap centre 1", thinking_ms=900)
    assert events(game, LayoutEnd)[0].card_counts == (2, 6)


def test_a_missing_pile_can_be_slapped_and_a_seat_with_no_cards_then_wins():
    game = spit_position("6c", "Jd", "5h |", spit_cards=("", ""), win="short_layout")
    move(game, 0, "6c")
    move(game, 0, "slap centre 1")
    move(game, 1, "slap centre 1", thinking_ms=20)
    assert (game.result.scores, game.result.reason) == ((1, 0), "seat 0 has no cards after the slap")


@pytest.mark.parametrize("named", [0, 1])
def test_a_struck_slap_gets_the_larger_pile_however_quick(named):
    game = at_the_slap()
    game.strike(0)
    game.answer(1, Slap(named), 900_000)
    assert events(game, LayoutEnd)[0].card_counts == (4, 4)


def test_a_struck_finisher_gets_the_larger_pile():
    game = at_the_slap(slap="finisher")
    game.strike(0)
    assert events(game, LayoutEnd)[0].card_counts == (4, 4)


@pytest.mark.parametrize("earlier", [0, 1])
def test_of_two_struck_slaps_the_earlier_takes_the_larger_pile(earlier):
    game = at_the_slap()
    game.strike(1 - earlier, 50_000)
    game.strike(earlier)
    (end,) = events(game, LayoutEnd)
    assert (end.seat, end.centre) == (earlier, 0)


@pytest.mark.parametrize(("taken", "scores", "places"), [(1, (1, 0), (1, 2)), (0, (0.5, 0.5), (1, 1))])
def test_after_the_last_layout_fewer_cards_win_and_equal_counts_draw(taken, scores, places):
    game = at_the_slap(max_layouts=1, slap="finisher")
    game.answer(0, Slap(taken))
    assert (game.result.scores, game.result.places) == (scores, places)


@pytest.mark.parametrize(("seats", "scores"), [([0], (0, 1)), ([1], (1, 0)), ([0, 1], (0, 0))])
def test_a_forfeit_is_a_loss(seats, scores):
    game = race()
    game.forfeit(seats)
    assert (game.result.scores, game.asking) == (scores, ())


def test_the_defaults_and_the_bounds_of_the_rules():
    assert [*vars(spit.Rules()).values()] == [True, "any_layout", "race", 200, "measured", 10, 150, 250]
    with pytest.raises(ValueError, match="must not be above"):
        spit.Rules(reach_min_ms=300)
