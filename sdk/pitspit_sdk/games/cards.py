"""The 54 cards. Each exists once, and they sort in Pits order: 3 to ace, two, black joker, red joker."""

import re
from collections.abc import Iterable
from typing import Any

TWO = 2
ACE = 14
MAX_CARDS_TEXT = 1000

_RANK_LETTERS = dict(zip((*range(3, ACE + 1), TWO), "3456789TJQKA2", strict=True))
# Turns suit symbols into letters, and deletes the invisible marks that choose a symbol's emoji style.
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
        """Return the card that the text names. Raises ValueError if it names no card."""
        name = text.strip().translate(_SUIT_SYMBOLS).lower().replace("10", "t")
        try:
            return _BY_TEXT[name]
        except KeyError:
            raise ValueError(
                f"{text[:20]!r} is not a card. Write the rank and then the suit, such as 3c, Td or As. "
                "The jokers are RJ and BJ."
            ) from None

    def __repr__(self) -> str:
        return self._text

    def __format__(self, spec: str) -> str:
        return format(self._text, spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return Card, (self._text,)


def _make_deck() -> tuple[Card, ...]:
    """Create the 54 cards, in Pits order."""
    faces = []
    for rank, letter in _RANK_LETTERS.items():
        for suit in "cdhs":
            faces.append((rank, suit, letter + suit))
    faces.append((15, "", "BJ"))
    faces.append((16, "", "RJ"))

    deck = []
    # Cards are numbered from 1, so that `if card:` is true for every card.
    for number, (rank, suit, text) in enumerate(faces, start=1):
        card = int.__new__(Card, number)
        card.rank = rank
        card.suit = suit
        card._text = text
        card.is_wild = rank == TWO or rank > ACE
        deck.append(card)
    return tuple(deck)


DECK_WITH_JOKERS = _make_deck()
DECK = DECK_WITH_JOKERS[:52]
_BY_TEXT = {str(card).lower(): card for card in DECK_WITH_JOKERS}


def parse_cards(text: str) -> tuple[Card, ...]:
    """Return the cards in a text such as "3c 9h RJ". Raises ValueError for a word that is not a card.

    Separate the cards with spaces, commas or slashes.
    """
    if len(text) > MAX_CARDS_TEXT:
        raise ValueError(f"A list of cards may be {MAX_CARDS_TEXT} characters long at most.")
    return tuple(Card(word) for word in re.split(r"[\s,/]+", text) if word)


def cards_text(cards: Iterable[Card]) -> str:
    """Return the cards as text, such as "3c 9h RJ"."""
    return " ".join(map(str, cards))


def rank_letter(rank: int) -> str:
    """Return the character for a rank, such as "9" or "Q"."""
    return _RANK_LETTERS[rank]
