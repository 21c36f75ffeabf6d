"""The 54 cards. Each exists once, and they sort in Pits order: 3 to ace, two, black joker, red joker."""

import re
from collections.abc import Iterable
from typing import Any

TWO, ACE = 2, 14
MAX_CARDS_TEXT = 1000

_RANK_LETTERS = dict(zip((*range(3, ACE + 1), TWO), "3456789TJQKA2", strict=True))
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", "\ufe0e\ufe0f")


class Card(int):
    """A playing card, such as `Card("9h")`. It is an int only so that it sorts and hashes quickly."""

    rank: int
    """2 to 10, jack 11, queen 12, king 13, ace 14, black joker 15, red joker 16."""
    suit: str
    """`c`, `d`, `h` or `s`; empty for a joker."""
    is_wild: bool
    """True for twos and jokers, which are wild in Pits."""
    _text: str

    def __new__(cls, text: str) -> "Card":
        try:
            return _BY_TEXT[text.strip().translate(_SUIT_SYMBOLS).lower().replace("10", "t")]
        except KeyError:
            raise ValueError(
                f"{text[:20]!r} is not a card. Write rank then suit, such as 3c, Td or As, or RJ or BJ."
            ) from None

    def __repr__(self) -> str:
        return self._text

    def __format__(self, spec: str) -> str:
        return format(self._text, spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return Card, (self._text,)


def _make_deck() -> tuple[Card, ...]:
    faces = [(rank, suit, letter + suit) for rank, letter in _RANK_LETTERS.items() for suit in "cdhs"]
    deck = []
    # Numbered from 1, so that no card is false.
    for number, (rank, suit, text) in enumerate([*faces, (15, "", "BJ"), (16, "", "RJ")], start=1):
        card = int.__new__(Card, number)
        card.rank, card.suit, card._text = rank, suit, text
        card.is_wild = not TWO < rank <= ACE
        deck.append(card)
    return tuple(deck)


DECK_WITH_JOKERS = _make_deck()
DECK = DECK_WITH_JOKERS[:52]
_BY_TEXT = {str(card).lower(): card for card in DECK_WITH_JOKERS}


def parse_cards(text: str) -> tuple[Card, ...]:
    """Read cards separated by spaces, commas or slashes. Raises ValueError for one that is not a card."""
    if len(text) > MAX_CARDS_TEXT:
        raise ValueError(f"A list of cards may be {MAX_CARDS_TEXT} characters long at most.")
    return tuple(Card(word) for word in re.split(r"[\s,/]+", text) if word)


def cards_text(cards: Iterable[Card]) -> str:
    return " ".join(map(str, cards))


def rank_letter(rank: int) -> str:
    return _RANK_LETTERS[rank]
