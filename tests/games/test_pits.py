from random import Random

import pytest

from pitspit_sdk import Card, IllegalMove, pits
from pitspit_sdk.games.cards import cards_text
from pitspit_sdk.games.pits.game import deal
from pitspit_sdk.pits import PASS, Choice, Finish, Meld, RoundEnd, RoundStart, Transfer, TrickEnd, TrickMove
from tests.games import oracle
from tests.games.positions import events, legal_move_texts, move, new_game, pits_position, walk
from tests.simulate import key_of


def finished_game(seed=0, **house_rules):
    """Return a game of Pits that was played at random to its end."""
    game = new_game(pits.Rules(**house_rules), seed)
    for _ in walk(game, Random(seed)):
        pass
    return game


def test_the_dealer_gets_ten_cards_and_hands_its_eleventh_to_seat_4():
    fixed = deal(key_of(0), 1, dealer=4)
    assert [*map(len, fixed)] == [11, 11, 11, 11, 10]
    for dealer in range(4):
        expected = [set(hand) for hand in fixed]
        hands = [set(hand) for hand in deal(key_of(0), 1, dealer)]
        (eleventh,) = expected[dealer] - hands[dealer]
        expected[dealer].remove(eleventh)
        expected[4].add(eleventh)
        assert hands == expected


def test_a_rounds_cards_depend_only_on_the_key_and_the_round():
    def check(game, event):
        if isinstance(event, RoundStart):
            assert game.hands == deal(key_of(3), event.round, event.dealer)
            dealt.add(str(game.hands))

    dealt = set()
    for _ in walk(new_game(pits.Rules(), 3, check), Random(0)):
        pass
    assert len(dealt) == 10


def test_seat_0_deals_first_and_then_whoever_came_third():
    game = finished_game()
    thirds = [end.order[2] for end in events(game, RoundEnd)]
    assert [start.dealer for start in events(game, RoundStart)] == [0, *thirds[:-1]]


def test_the_deal_may_pass_left():
    game = finished_game(next_dealer="left", rounds=7)
    assert [start.dealer for start in events(game, RoundStart)] == [0, 1, 2, 3, 4, 0, 1]


def test_the_dealer_leads_each_round():
    game = finished_game()
    for index, event in enumerate(game.events):
        if isinstance(event, RoundStart):
            lead = next(later for later in game.events[index:] if isinstance(later, TrickMove))
            assert lead.seat == event.dealer and lead.meld is not None


@pytest.mark.parametrize("house_rules", [{}, {"suited_runs": "outrank", "lone_wilds": "high"}])
def test_a_game_offers_the_melds_that_a_search_finds_and_pass_last(house_rules):
    game = new_game(pits.Rules(rounds=2, **house_rules), 5)
    for seat in walk(game, Random(5)):
        turn = game.turn(seat)
        if turn.phase == "play":
            melds = turn.legal if turn.top is None else turn.legal[:-1]
            top = turn.top and oracle.plain(turn.top)
            assert [*map(oracle.plain, melds)] == oracle.melds(map(str, turn.hand), turn.rules, top)
            assert (turn.legal[-1] == PASS) == (turn.top is not None)


def test_a_seat_may_pass_and_play_later_in_the_same_trick():
    game = pits_position("3c 4c", "9c 5c", "6d 3d", "3h 4h", "3s 4s")
    move(game, 0, "4c")
    assert legal_move_texts(game, 1) == ["5c", "9c", "pass"]
    move(game, 1, "pass")
    move(game, 2, "6d")
    assert legal_move_texts(game, 1) == ["9c", "pass"]
    move(game, 1, "pass")
    assert events(game, TrickEnd)[0] == TrickEnd(winner=2, leader=2)


def test_a_seat_with_one_legal_move_is_not_asked_and_its_pass_looks_like_any_other():
    game = pits_position("3c 8c 3d", "4d 5d", "9c 5c", "3h 4h", "3s 4s")
    move(game, 0, "8c")
    assert game.asking == (2,)
    move(game, 2, "pass")
    assert game.events[1:] == [*(TrickMove(seat, None) for seat in (1, 2, 3, 4)), TrickEnd(0, 0)]


def test_the_lead_passes_left_from_a_winner_who_is_out():
    game = pits_position("3c 3d Kc", "Ac", "5c 6c", "3h 4h", "3s 4s")
    move(game, 0, "Kc")
    move(game, 1, "Ac")
    passes = [TrickMove(seat, None) for seat in (2, 3, 4, 0)]
    assert game.events[2:] == [Finish(1, 1, 2), *passes, TrickEnd(winner=1, leader=2)]
    assert legal_move_texts(game, 2) == ["5c", "6c"]


def test_the_round_ends_when_one_seat_holds_cards_and_scores_two_and_one():
    game = pits_position("3c", "4c", "5c", "6c", "7c", rounds=1)
    for seat in (1, 2, 3):
        game.answer(seat, game.legal(seat)[0])
    assert game.events[-1] == RoundEnd(1, (0, 1, 2, 3, 4), (2, 1, 0, 0, 0))
    assert (game.result.scores, game.result.places) == ((2, 1, 0, 0, 0), (1, 2, 3, 3, 3))


def test_totals_add_up_over_ten_rounds():
    game = finished_game()
    orders = [end.order for end in events(game, RoundEnd)]
    assert len(orders) == 10
    totals = [0] * 5
    for first, second, *_ in orders:
        totals[first] += 2
        totals[second] += 1
    assert list(game.result.scores) == totals
    assert game.result.places[totals.index(max(totals))] == 1


def test_the_exchange_step_by_step():
    game = pits_position("4c Ac Ad", "5c Kd", "6c 7c", "8c As 2c", "9c Tc", last_order=(2, 4, 1, 0, 3))
    assert (game.asking, legal_move_texts(game, 0)) == ((0,), ["Ac", "Ad"])
    assert game.events == []
    move(game, 0, "Ad")
    assert (game.asking, legal_move_texts(game, 2)) == ((2,), ["Ad", "2c"])
    move(game, 2, "2c")
    assert (legal_move_texts(game, 2), legal_move_texts(game, 4)) == (["6c", "7c", "2c"], ["9c", "Tc", "Ad"])
    move(game, 4, "Ad")
    assert (game.turn(2).offered, game.turn(2).hand_sizes[4]) == ((), 3)
    move(game, 2, "6c")
    assert (game.asking, legal_move_texts(game, 0)) == ((0,), ["6c", "Ad"])
    move(game, 0, "Ad")
    assert [(event.seat, event.phase, str(event.card)) for event in events(game, Transfer)] == [
        *[(0, "give", "Ad"), (3, "give", "2c"), (2, "pick", "2c"), (4, "pick", "Ad")],
        *[(2, "discard", "6c"), (4, "discard", "Ad"), (0, "pick", "Ad"), (3, "pick", "6c")],
    ]
    assert [*map(cards_text, game.hands)] == ["4c Ac Ad", "5c Kd", "7c 2c", "6c 8c As", "9c Tc"]
    assert (game.phase, game.asking) == ("play", (0,))


@pytest.mark.parametrize(("hand", "given"), [("RJ BJ 2c Ac", "RJ"), ("BJ 2c Ac", "BJ"), ("2c Ac", "2c")])
def test_the_highest_card_of_the_exchange(hand, given):
    game = pits_position("3c", "4c", "5c", hand, "6c", last_order=(0, 1, 2, 3, 4))
    assert game.events[0] == Transfer(3, "give", Card(given))


def test_there_is_an_exchange_in_every_round_but_the_first():
    game = finished_game(rounds=3)
    first_end = game.events.index(events(game, RoundEnd)[0])
    assert not any(isinstance(event, Transfer) for event in game.events[:first_end])
    assert len(events(game, Transfer)) == 2 * 8


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        (Meld.of("9h 9s"), "9h 9s does not beat Jc Jd: its top rank, 9, is below J"),
        (Meld.of("Qc"), "a single cannot be played on a pair"),
        (Meld.of("Ac Ad"), "Ac Ad are not in its hand"),
        (Choice(Card("Qc")), "neither a meld nor a pass"),
    ],
)
def test_a_refusal_says_why(wrong, reason):
    game = pits_position("Jc Jd 3c", "9h 9s Qc Qd", "3d", "3h", "3s")
    assert game.refusal(0, PASS) == "a leader may not pass"
    move(game, 0, "Jc Jd")
    with pytest.raises(IllegalMove, match=reason):
        game.answer(1, wrong)


def test_a_struck_seat_passes_if_it_may_and_else_makes_the_first_legal_move():
    game = pits_position("3c 4c", "9c 5c", "6d 3d", "3h 4h", "3s 4s")
    assert (game.strike(0), game.strike(1)) == (Meld.of("3c"), PASS)


def test_forfeiters_keep_their_places_in_a_round_but_score_nothing_and_come_last():
    game = pits_position("3c 3d", "4c 4d", "5c 5d", "6c 6d", "7c 7d", rounds=1)
    move(game, 0, "3c 3d")
    assert game.scores[0] == 2
    game.forfeit([0, 2])
    move(game, 1, "4c 4d")
    move(game, 3, "6c 6d")
    move(game, 4, "7c 7d")
    assert events(game, RoundEnd)[0].order == (0, 1, 3, 4, 2)
    assert (game.result.scores, game.result.places) == ((0, 1, 0, 0, 0), (4, 1, 4, 2, 2))


def test_a_forfeiters_points_go_to_nobody():
    game = pits_position("Ac Kc", "4c 4d", "5c 5d", "6c 6d", "7c 7d", rounds=1)
    game.forfeit([0])
    move(game, 1, "4c 4d")
    move(game, 2, "5c 5d")
    assert events(game, Finish)[:2] == [Finish(0, 1, 0), Finish(1, 2, 1)]


@pytest.mark.parametrize("house_rules", [{"rounds": 0}, {"next_dealer": "right"}, {"lone_wilds": "low"}])
def test_rules_check_their_values(house_rules):
    with pytest.raises(ValueError, match=f"{next(iter(house_rules))} must be"):
        pits.Rules(**house_rules)
