import copy
import pickle

import pytest

from pitspit_sdk import Card, parse_cards
from pitspit_sdk.games.cards import DECK, DECK_WITH_JOKERS, cards_text
from tests.games.oracle import EXCHANGE_ORDER


@pytest.mark.parametrize(
    "typed", ["3c Td Qh As 2d RJ BJ", "3C,10d, qh/aS  2D rj\tbj", "3♣ 10♦ Q♥\ufe0f A♠ 2♢ RJ BJ"]
)
def test_every_way_of_writing_cards(typed):
    assert cards_text(parse_cards(typed)) == "3c Td Qh As 2d RJ BJ"


@pytest.mark.parametrize("typed", ["1c", "9", "h9", "9x", "JJ", "9h9s", "100d"])
def test_what_is_not_a_card(typed):
    with pytest.raises(ValueError, match="is not a card"):
        parse_cards(typed)


def test_text_has_a_limit():
    with pytest.raises(ValueError, match="1000 characters"):
        parse_cards("3c " * 400)


def test_cards_sort_in_the_order_of_the_exchange():
    assert [str(card) for card in sorted(DECK_WITH_JOKERS)] == EXCHANGE_ORDER
    assert [str(card) for card in DECK] == EXCHANGE_ORDER[:52]
    assert cards_text(card for card in DECK_WITH_JOKERS if card.is_wild) == "2c 2d 2h 2s BJ RJ"


def test_a_card_exists_once_and_prints_as_written():
    card = Card("10H")
    assert pickle.loads(pickle.dumps(card)) is copy.deepcopy(card) is card
    assert (card.rank, card.suit, f"{card:>3}", str([card])) == (10, "h", " Th", "[Th]")
