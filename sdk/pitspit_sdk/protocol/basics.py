"""Converting cards, enums and groups of settings to and from their form in messages."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, TypeVar

from google.protobuf.descriptor import EnumDescriptor
from google.protobuf.message import Message

from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.machine import IllegalMove
from pitspit_sdk.games.options import Options

CACHE_SIZE = 8192
CACHED_RULES = 4  # How many sets of house rules keep their caches.

CommonTurnFields = tuple[int, Any, Any, int, Any]
"""The first fields of every Turn: the seat, the legal moves, the events, the time left and the rules."""
OptionsT = TypeVar("OptionsT", bound=Options)

# In a message, a card is its rank times 10, plus 1 to 4 for its suit or 0 for a joker. No card is 0.
CARD_NUMBERS: dict[Card | None, Any] = {
    card: card.rank * 10 + " cdhs".index(card.suit or " ") for card in DECK_WITH_JOKERS
}
CARDS: dict[int, Card] = {number: card for card, number in CARD_NUMBERS.items() if card is not None}
CARD_NUMBERS[None] = 0


def card_numbers(cards: Iterable[Card | None]) -> list[Any]:
    """Return the numbers that stand for these cards in a message."""
    return [*map(CARD_NUMBERS.__getitem__, cards)]


def read_trusted_cards(numbers: Iterable[int]) -> tuple[Card, ...]:
    """Return the cards for numbers that came from the referee, and so need no check."""
    return tuple(map(CARDS.__getitem__, numbers))


def read_untrusted_card(number: int) -> Card:
    """Return the card for a number from an untrusted message. Raises IllegalMove."""
    if number not in CARDS:
        raise IllegalMove(f"{number} is not the number of a card")
    return CARDS[number]


class EnumNames:
    """Maps a protobuf enum's numbers to lower-case words, and back.

    For example, NEXT_DEALER_LEFT is "left". The number 0 has no word, and None maps to it.
    """

    def __init__(self, enum: EnumDescriptor) -> None:
        prefix = enum.values_by_number[0].name.removesuffix("UNSPECIFIED")
        self.words: dict[int, Any] = {
            value.number: value.name.removeprefix(prefix).lower() for value in enum.values if value.number
        }
        self.numbers: dict[str | None, Any] = {word: number for number, word in self.words.items()}
        self.numbers[None] = 0


def write_options(options: Options, message: Message) -> None:
    """Copy a group of settings into the message's fields of the same names."""
    message.SetInParent()
    for option in fields(options):
        value = getattr(options, option.name)
        enum: Any = message.DESCRIPTOR.fields_by_name[option.name].enum_type
        setattr(message, option.name, EnumNames(enum).numbers[value] if enum else value)


def read_options(options_type: type[OptionsT], message: Message) -> OptionsT:
    """Build a group of settings from a message. Raises ValueError for a value that is not allowed."""
    values = {}
    for option in fields(options_type):
        value = getattr(message, option.name)
        enum: Any = message.DESCRIPTOR.fields_by_name[option.name].enum_type
        values[option.name] = EnumNames(enum).words.get(value) if enum else value
    return options_type(**values)
