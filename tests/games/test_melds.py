from random import Random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pitspit_sdk import IllegalMove, parse_cards
from pitspit_sdk.games.cards import DECK_WITH_JOKERS, cards_text
from pitspit_sdk.games.pits.melds import cards_in_laying_order, explain_comparison, explain_no_meld
from pitspit_sdk.pits import Meld, Rules, beats, legal_melds, readings
from tests.games import oracle
from tests.games.positions import PITS_RULES, SEEDS, seeded

WILDS = DECK_WITH_JOKERS[48:]


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        ("9h", {(1, 1): 9}),
        ("9h 9s 2c", {(3, 1): 9}),
        ("8h RJ Tc", {(1, 3): 10}),
        ("5h 5s 6d 2c 7h 7d", {(2, 3): 7}),
        ("5h RJ BJ", {(3, 1): 5, (1, 3): 7}),
        ("6h 7d RJ", {(1, 3): 8}),
        ("Kh Ad RJ", {(1, 3): 14}),
        ("Qh Kh RJ BJ", {(1, 4): 14}),
        ("5h 5s 2c 2d 7h 7d", {(2, 3): 7}),
        ("9c 9d 9h 9s 2c 2d 2h 2s RJ BJ", {(10, 1): 9}),
        ("9c 2c 2d 2h 2s RJ", {(6, 1): 9, (2, 3): 11}),
        ("2c", {(1, 1): 14}),
        ("2c RJ BJ", {(3, 1): 14}),
        ("2c 2d 2h 2s RJ BJ", {(6, 1): 14}),
    ],
)
def test_the_shapes_and_top_ranks_of_cards(cards, expected):
    assert {meld.shape: meld.top_rank for meld in readings(cards)} == expected


@pytest.mark.parametrize(
    ("cards", "why"),
    [
        ("8h 2c Tc", "a two may not stand in a run of single cards"),
        ("2c 3d 4h", "a two may not stand in a run of single cards"),
        ("Kh Ad 3c", "its ranks are not consecutive"),
        ("5h 6d", "its ranks differ"),
        ("5h 5s 6d 6c", "it has 2 cards of rank 5"),
        ("5h 5s 5d 6c 7h 7d", "it has 3 cards of rank 5"),
    ],
)
def test_cards_that_are_no_meld(cards, why):
    assert readings(cards) == []
    assert why in explain_no_meld(parse_cards(cards))


def test_wilds_are_laid_as_high_as_they_can_stand():
    laid = [
        cards_text(cards_in_laying_order(Meld.of(cards))) for cards in ("RJ 6h 7d", "RJ Kh Ad", "RJ 8h Tc")
    ]
    assert laid == ["6h 7d RJ", "RJ Kh Ad", "8h RJ Tc"]


def test_a_meld_that_fits_several_shapes_names_one():
    with pytest.raises(
        IllegalMove, match=r"several shapes. Choose one with shape=\(3, 1\) or shape=\(1, 3\)"
    ):
        Meld.of("5h RJ BJ")
    assert str(Meld.of("5h RJ BJ", (1, 3))) == "5h BJ RJ (run of 3)"
    with pytest.raises(IllegalMove, match="more than once"):
        Meld.of("5h 5h", (2, 1))


@pytest.mark.parametrize(
    ("house_rules", "rising"),
    [
        ({}, ["5s 6s 7s", "6h 7d 8c", "8h RJ Tc"]),
        ({}, ["6h 7d RJ", "6s 7s BJ", "6c 7h 8d", "6d 7d 8d"]),
        ({}, ["9c 9d", "Tc 2c", "Td Th"]),
        ({}, ["Kc", "RJ", "Ac"]),
        ({}, ["Kc Kd", "RJ BJ", "Ac Ad"]),
        ({"suited_runs": "outrank"}, ["6h 7d 8c", "Qc Kd Ah", "3h 4h RJ", "3s 4s 5s", "4d BJ 6d"]),
        ({"lone_wilds": "high"}, ["Ac", "2s", "BJ", "RJ"]),
        ({"lone_wilds": "high"}, ["Ac 2h", "Ad Ah", "2s RJ", "2c 2d", "RJ BJ"]),
    ],
)
def test_which_meld_is_higher(house_rules, rising):
    melds = [Meld.of(cards) for cards in rising]
    rules = Rules(**house_rules)
    for own, meld in enumerate(melds):
        assert [beats(meld, top, rules) for top in melds] == [own > other for other in range(len(melds))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("9h", "9s"),
        ("RJ", "2c"),
        ("9h 9s 2c", "9c RJ 2d"),
        ("5h 6h 7h", "5s 6s 7s"),
        ("5h 2h 6h 2c 7h RJ", "5c 5d 6s BJ 7c 7d"),
    ],
)
def test_equal_melds_do_not_beat(one, other):
    one = Meld.of(one)
    other = Meld.of(other)
    assert not beats(one, other) and not beats(other, one)
    assert "equal meld does not beat" in explain_comparison(one, other, Rules())


def test_six_cards_come_in_three_shapes_that_never_meet():
    melds = [Meld.of(cards) for cards in ("3c 3d 3h 3s 2c 2d", "4c 5d 6h 7s 8c 9d", "Qc Qd Kc Kd Ac Ad")]
    assert [meld.shape for meld in melds] == [(6, 1), (1, 6), (2, 3)]
    assert not any(beats(meld, top) for meld in melds for top in melds)


def test_the_order_of_legal_melds():
    assert ", ".join(map(str, legal_melds(parse_cards("RJ 6d 5h 5c")))) == (
        "5c, 5h, 6d, RJ, 5c RJ, 5h RJ, 5c 5h, 6d RJ, 5c 5h RJ, 5c 6d RJ, 5h 6d RJ"
    )


def hand_of_close_ranks(random, wilds, ranks):
    """Return eleven cards from a few neighbouring ranks, which make far more melds than a dealt hand."""
    start = 4 * random.randint(0, 12 - ranks)
    naturals = random.sample(DECK_WITH_JOKERS[start : start + 4 * ranks], 11 - wilds)
    return naturals + random.sample(WILDS, wilds)


@seeded(60)
@given(PITS_RULES, SEEDS, st.integers(0, 6), st.integers(3, 12))
@example(Rules(), 0, 6, 5)
@example(Rules(lone_wilds="high", suited_runs="outrank"), 1, 6, 12)
def test_the_list_equals_a_search_of_all_subsets(rules, seed, wilds, ranks):
    random = Random(seed)
    hand = hand_of_close_ranks(random, wilds, ranks)
    texts = [str(card) for card in hand]
    leads = legal_melds(hand, None, rules)
    assert [*map(oracle.plain, leads)] == oracle.melds(texts, rules)
    for meld in leads:
        assert meld in readings(meld.cards)
        assert meld.top_rank == oracle.top_rank(*oracle.plain(meld)) + 3

    tops = leads + legal_melds(hand_of_close_ranks(random, wilds, ranks), None, rules)
    random.shuffle(tops)
    for top in {top.shape: top for top in tops}.values():
        replies = legal_melds(hand, top, rules)
        assert [*map(oracle.plain, replies)] == oracle.melds(texts, rules, oracle.plain(top))
        assert replies == [meld for meld in leads if beats(meld, top, rules)]


@pytest.mark.parametrize("hand", ["3c 4c 5c 6c 7c 8c 9c Tc Jc RJ BJ", "4c 5d 6c 7c 8c 9c Tc Jc Qh Ks As"])
def test_the_longest_runs_are_listed(hand):
    found = legal_melds(parse_cards(hand))
    assert [*map(oracle.plain, found)] == oracle.melds(hand.split(), Rules())
    assert found[-1].shape == (1, 11)
