"""Guessing the hands that a seat cannot see, for `Game.imagine`."""

from collections.abc import Iterable, Mapping
from random import Random

from pitspit_sdk.games.cards import DECK_WITH_JOKERS, Card
from pitspit_sdk.games.pits.rules import SEATS
from pitspit_sdk.games.pits.values import Turn

_DECK = frozenset(DECK_WITH_JOKERS)
# For each rank, the last card of that rank in the order of Pits.
_LAST_OF_RANK = {card.rank: card for card in DECK_WITH_JOKERS}


def guess_hands(
    turn: Turn, random: Random, known: Mapping[int, Iterable[Card]], remember: bool
) -> list[list[Card]]:
    """Return five sorted hands that match `turn` and `known`, filled up with hidden cards at random.

    With `remember`, they also match the exchange. Raises ValueError if no hands can match.
    """
    hands = [list(known.get(seat, ())) for seat in range(SEATS)]
    if remember:
        for card, seat in _picked_and_still_held(turn).items():
            if card not in hands[seat]:
                hands[seat].append(card)
    hands[turn.seat] = list(turn.hand)
    hidden = _hidden_cards(turn, hands)
    if remember:
        _fill_givers_hands(turn, random, hands, hidden)
    random.shuffle(hidden)
    for hand, size in zip(hands, turn.hand_sizes, strict=True):
        hand += [hidden.pop() for _ in range(size - len(hand))]
        hand.sort()
    return hands


def _hidden_cards(turn: Turn, hands: list[list[Card]]) -> list[Card]:
    """Return the cards that are neither on the table nor in these hands, sorted."""
    located = [*turn.played, *turn.offered]
    for hand in hands:
        located += hand
    hidden = sorted(_DECK.difference(located))
    has_overfull_hand = any(len(hand) > size for hand, size in zip(hands, turn.hand_sizes, strict=True))
    has_repeated_card = len(located) + len(hidden) != len(_DECK)
    if has_overfull_hand or has_repeated_card:
        raise ValueError(
            "The cards in known are not possible. Name each card only once, name only cards that you "
            "cannot see, and give no seat more cards than it holds."
        )
    return hidden


def _picked_and_still_held(turn: Turn) -> dict[Card, int]:
    """Return the cards that joined a hand in the exchange and are still there, each with its seat."""
    holders = {}
    for transfer in turn.exchange:
        if transfer.phase == "pick" and transfer.card not in turn.played:
            holders[transfer.card] = transfer.seat
        else:
            holders.pop(transfer.card, None)
    return holders


def _fill_givers_hands(turn: Turn, random: Random, hands: list[list[Card]], hidden: list[Card]) -> None:
    """Fill the hands of the seats that gave their highest card, with `hidden` cards that are no higher.

    The seat that gave the lower card is filled first. Then every possible deal is equally likely.
    """
    gifts = [(transfer.card, transfer.seat) for transfer in turn.exchange if transfer.phase == "give"]
    for given, seat in sorted(gifts):
        highest = _LAST_OF_RANK[given.rank]
        possible = [card for card in hidden if card <= highest]
        missing = turn.hand_sizes[seat] - len(hands[seat])
        if missing > len(possible):
            raise ValueError(
                f"The cards in known are not possible. Seat {seat} gave {given} as its highest card, "
                "and too few cards are left that are no higher."
            )
        for card in random.sample(possible, missing):
            hands[seat].append(card)
            hidden.remove(card)
