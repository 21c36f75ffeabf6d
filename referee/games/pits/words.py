"""Pits in words: describing its game events and its table, and reading the moves that a person types."""

from collections.abc import Sequence
from random import Random

from pitspit_sdk import pits
from pitspit_sdk.games.cards import Card, cards_text
from pitspit_sdk.games.machine import Event, IllegalMove, Move
from pitspit_sdk.games.pits.melds import explain_no_meld, shape_name
from pitspit_sdk.games.pits.values import Finish, RoundEnd, RoundStart, Transfer, TrickEnd, TrickMove
from referee.common.text import by_name, counted, ordinal

MOST_MOVES_SHOWN = 40
_EXCHANGE_TASKS = {
    "give": "You must give up your highest card. Which one?",
    "pick": "Pick one of the offered cards.",
    "discard": "Discard any card. Fourth and fifth will get the discards.",
}
_TRANSFER_VERBS = {"give": "gives up", "pick": "takes", "discard": "discards"}


def event_text(event: Event, names: Sequence[str]) -> str:
    """Describe a game event in one sentence."""
    match event:
        case RoundStart(number, dealer):
            return f"Round {number}: {names[dealer]} deals."
        case Transfer(seat, phase, card):
            return f"{names[seat]} {_TRANSFER_VERBS[phase]} {card}."
        case TrickMove(seat, meld):
            return f"{names[seat]} passes." if meld is None else f"{names[seat]} plays {meld}."
        case TrickEnd(winner, leader):
            who_leads = " and leads" if leader == winner else f", and {names[leader]} leads"
            return f"{names[winner]} wins the trick{who_leads}."
        case Finish(seat, place, points):
            earned = f", for {counted(points, 'point')}" if points else ""
            return f"{names[seat]} goes out {ordinal(place)}{earned}."
        case RoundEnd(number, order, scores):
            return (
                f"Round {number} ends with {names[order[-1]]} last; the scores are {by_name(names, scores)}."
            )
    raise TypeError(f"{event!r} is not an event of Pits")


def table_lines(turn: pits.Turn, names: Sequence[str]) -> list[str]:
    """Return the lines that show a person the table and their task."""
    lines = [f"Round {turn.round} of {turn.rules.rounds}"]
    for seat, name in enumerate(names):
        holds = counted(turn.hand_sizes[seat], "card")
        if seat in turn.out:
            holds = f"out {ordinal(turn.out.index(seat) + 1)}"
        lines.append(f"  {name:<14}{holds:<12}{counted(turn.scores[seat], 'point')}")
    lines.append(f"Your hand: {cards_text(turn.hand)}")
    if turn.phase != "play":
        lines.append(_EXCHANGE_TASKS[turn.phase])
    elif turn.top is None:
        lines.append("You lead: play any meld.")
    else:
        shape = shape_name(*turn.top.shape)
        lines.append(f"Beat seat {turn.top_seat}'s {turn.top} with a higher {shape}, or pass.")
    return lines


def moves_to_show(legal: Sequence[Move]) -> Sequence[Move]:
    """Shorten a long list of legal moves to one meld of each strength, the one with the fewest wild cards."""
    if len(legal) <= MOST_MOVES_SHOWN:
        return legal
    melds = [move for move in legal if isinstance(move, pits.Meld)]
    melds.sort(key=lambda meld: sum(card.is_wild for card in meld.cards[1:]))
    by_strength: dict[object, Move] = {}
    for meld in melds:
        strength = meld.shape, meld.top_rank, meld.natural, meld.one_suit
        by_strength.setdefault(strength, meld)
    kept = set(list(by_strength.values())[:MOST_MOVES_SHOWN])
    return [move for move in legal if move in kept or not isinstance(move, pits.Meld)]


def moves_for_cards(cards: Sequence[Card], turn: pits.Turn) -> Sequence[Move]:
    """Return the legal moves that a person may mean by these cards. Raises IllegalMove if there is none."""
    missing = [card for card in cards if card not in turn.hand]
    if missing and turn.phase != "pick":
        raise IllegalMove(f"You do not hold {cards_text(missing)}")
    candidates = _possible_meanings(cards, turn)
    legal = [move for move in candidates if move in turn.legal]
    if legal:
        return legal
    # Ask the rules for the reason, in an imagined game that holds only what this seat knows.
    reason = pits.Game.imagine(turn, Random(0)).refusal(turn.seat, candidates[0])
    raise IllegalMove(str(reason).replace("its highest", "your highest"))


def _possible_meanings(cards: Sequence[Card], turn: pits.Turn) -> Sequence[Move]:
    """Return the moves that these cards can stand for, whether or not they are legal now."""
    if turn.phase != "play":
        if len(cards) > 1:
            raise IllegalMove(f"Name one card to {turn.phase}")
        return [pits.Choice(cards[0])]
    melds = pits.readings(cards)
    if not melds:
        raise IllegalMove(explain_no_meld(cards))
    of_top_shape = [meld for meld in melds if turn.top and meld.shape == turn.top.shape]
    return of_top_shape or melds
