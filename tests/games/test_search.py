"""The calls for bots that search: rollouts, and imagined games that remember what the seat has seen."""

from collections import Counter
from copy import deepcopy
from random import Random

import pytest
from hypothesis import given

from pitspit_sdk import Card, IllegalMove, parse_cards, pits
from pitspit_sdk.protocol import shallow
from pitspit_sdk.protocol.messages import GameStart, TimeLimits
from pitspit_sdk.protocol.questions import question_bytes, read_question
from tests.games.positions import PITS_RULES, SEEDS, all_cards, move, new_game, pits_position, seeded, walk

POSITION_MEMBERS = [
    "seat",
    "legal",
    "hand",
    "hand_sizes",
    "top",
    "top_seat",
    "phase",
    "played",
    "out",
    "rules",
]
PLACES = (1, 2, 3, 4, 5)


def first_legal(position):
    return position.legal[0]


def recording_policy(seed, seen):
    """Return a policy that moves at random, and appends everything that it can see to `seen`."""
    random = Random(seed)

    def policy(position):
        seen.append([getattr(position, name) for name in POSITION_MEMBERS])
        return random.choice(position.legal)

    return policy


def order_by_answering(game, policy, seat, first_move):
    """Play the round with `answer`, and return its seats from first place to last."""
    game = game.copy()
    game.events.clear()
    game.answer(seat, first_move)
    while not (ends := [event for event in game.events if isinstance(event, pits.RoundEnd)]):
        game.answer(game.asking[0], policy(game.turn(game.asking[0])))
    return ends[0].order


@seeded(10)
@given(PITS_RULES, SEEDS)
def test_a_rollout_goes_like_the_game_and_leaves_it_unchanged(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    for seat in walk(game, random):
        if random.random() > 0.1:
            continue
        before = deepcopy(vars(game))
        first_move = random.choice(game.legal(seat))
        positions, turns = [], []
        order = order_by_answering(game, recording_policy(seed, turns), seat, first_move)
        places = game.rollout(recording_policy(seed, positions), (seat, first_move), PLACES)
        assert places == tuple(order.index(other) + 1 for other in range(5))
        assert positions == turns

        positions.clear()
        points = game.rollout(recording_policy(seed, positions), (seat, first_move))
        assert points == tuple({1: 2, 2: 1}.get(place, 0) for place in places)
        assert positions == [turn for turn in turns if len(turn[POSITION_MEMBERS.index("out")]) < 2]
        assert vars(game) == before


def test_a_rollout_moves_for_a_seat_that_has_forfeited_and_gives_it_no_points():
    game = pits_position("3c 4c", "As", "5c 5d", "6c 9d", "7c 8d")
    move(game, 0, "3c")
    move(game, 1, "As")
    game.forfeit([1, 2])
    seen = []
    assert game.rollout(recording_policy(0, seen))[1] == 0
    assert seen and all(position[0] in (0, 3, 4) for position in seen)


def test_a_rollout_of_a_finished_game_gives_the_points_of_its_last_round():
    game = new_game(pits.Rules(rounds=1))
    points = game.rollout(first_legal)
    while game.asking:
        game.answer(game.asking[0], game.legal(game.asking[0])[0])
    assert game.rollout(first_legal) == points == game.result.scores


def test_a_rollout_checks_its_moves_and_its_points():
    game = new_game(pits.Rules())
    with pytest.raises(IllegalMove, match="a leader may not pass"):
        game.rollout(lambda position: pits.PASS)
    with pytest.raises(IllegalMove, match="None is neither a meld nor a pass"):
        game.rollout(lambda position: None)
    with pytest.raises(IllegalMove, match="seat 1 is not being asked"):
        game.rollout(first_legal, (1, pits.PASS))
    with pytest.raises(ValueError, match="each of the 5 places"):
        game.rollout(first_legal, points=(2, 1))
    assert game.rollout(lambda position: deepcopy(position.legal[0])) == game.rollout(first_legal)


def after_an_exchange():
    """Return a game in which seat 3 gave Kc and picked 3d, and seat 4 gave 9c and got As."""
    game = pits.Game.new(1)
    low = parse_cards("3c 4c 5c 6c 7c 8c 9c 3h 4h 5h Kc")
    rest = [card for card in all_cards(game) if card not in (*low, Card("3d"), Card("As"))]
    hands = [[Card("3d"), *rest[:14]], [Card("As"), *rest[14:28]], rest[28:], low[7:], low[:7]]
    game = pits_position(*(" ".join(map(str, hand)) for hand in hands), last_order=(0, 1, 2, 3, 4))
    for seat, card in ((0, "Kc"), (0, "3d"), (1, "As"), (3, "3d")):
        move(game, seat, card)
    return game


def test_an_imagined_game_remembers_the_exchange():
    turn = after_an_exchange().turn(0)
    random = Random(0)
    highest = Counter()
    for _ in range(200):
        hands = pits.Game.imagine(turn, random, remember=True).hands
        for seat, picked in ((1, "9c"), (3, "3d"), (4, "As")):
            hands[seat].remove(Card(picked))
        highest.update((seat, hands[seat][-1].rank) for seat in (3, 4))
    assert max(rank for seat, rank in highest if seat == 3) == Card("Kc").rank
    assert max(rank for seat, rank in highest if seat == 4) == Card("9c").rank
    assert not any(rank == 2 for _, rank in highest)


def test_known_cards_are_added_to_those_that_are_remembered():
    turn = after_an_exchange().turn(0)
    imagined = pits.Game.imagine(turn, Random(0), {4: parse_cards("As 3c")}, remember=True)
    assert {Card("As"), Card("3c")} < set(imagined.hands[4])
    for known in ({2: parse_cards("As")}, {2: parse_cards("3c 4c 5c 6c 7c 8c 3h 4h 5h")}):
        with pytest.raises(ValueError, match="The cards in known are not possible"):
            pits.Game.imagine(turn, Random(0), known, remember=True)


@seeded(10)
@given(PITS_RULES, SEEDS)
def test_what_is_remembered_never_rules_out_the_real_hands(rules, seed):
    game = new_game(rules, seed)
    random = Random(seed)
    for seat in walk(game, random):
        turn = game.turn(seat)
        imagined = pits.Game.imagine(turn, random, remember=True)
        assert all_cards(imagined) == all_cards(game)
        assert imagined.turn(seat).exchange == turn.exchange
        assert pits.Game.imagine(turn, random, dict(enumerate(game.hands)), remember=True).hands == game.hands


@seeded(10)
@given(PITS_RULES, SEEDS)
def test_a_turn_that_was_sent_recalls_the_exchange(rules, seed):
    game = new_game(rules, seed)
    previous = {}
    for seat in walk(game, Random(seed)):
        turn = game.turn(seat)
        question = shallow.PlayResponse.FromString(question_bytes(1, 1, turn)).question
        received = read_question(question, GameStart(game.name, seat, seed, rules, TimeLimits()))
        received.recall(previous.get(seat))
        previous[seat] = received
        assert received.exchange == turn.exchange
