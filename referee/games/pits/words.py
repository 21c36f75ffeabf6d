"""Pits in words: its events, its table, and the moves that a person types."""

from collections.abc import Sequence
from random import Random

from pitspit_sdk import pits
from pitspit_sdk.games.cards import Card, cards_text
from pitspit_sdk.games.machine import Event, IllegalMove, Move
from pitspit_sdk.games.pits.melds import shape_name, why_no_meld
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
    lines = [f"Round {turn.round} of {turn.rules.rounds}"]
    for seat, name in enumerate(names):
        holds = counted(turn.hand_sizes[seat], "card")
        if seat in turn.out:
            holds = f"out {ordinal(turn.out.index(seat) + 1)}"
        lines.append(f"  {name:<14}{holds:<12}{counted(turn.scores[seat], 'point')}")
    lines.append(f"Your hand: {cards_text(turn.hand)}")
    if turn.phase != "play":
        return [*lines, _EXCHANGE_TASKS[turn.phase]]
    if turn.top is None:
        return [*lines, "You lead: play any meld."]
    return [
        *lines,
        f"Beat seat {turn.top_seat}'s {turn.top} with a higher {shape_name(*turn.top.shape)}, or pass.",
    ]


def worth_showing(legal: Sequence[Move]) -> Sequence[Move]:
    """A long list is cut to melds that differ in strength, those with the fewest wilds first."""
    if len(legal) <= MOST_MOVES_SHOWN:
        return legal
    melds = [move for move in legal if isinstance(move, pits.Meld)]
    unlike: dict[object, Move] = {}
    for meld in sorted(melds, key=lambda meld: sum(card.is_wild for card in meld.cards[1:])):
        unlike.setdefault((meld.shape, meld.top_rank, meld.natural, meld.one_suit), meld)
    kept = set([*unlike.values()][:MOST_MOVES_SHOWN])
    return [move for move in legal if move in kept or not isinstance(move, pits.Meld)]


def moves_with(cards: Sequence[Card], turn: pits.Turn) -> Sequence[Move]:
    if turn.phase != "pick" and (missing := [card for card in cards if card not in turn.hand]):
        raise IllegalMove(f"You do not hold {cards_text(missing)}")
    candidates: Sequence[Move]
    if turn.phase != "play":
        if len(cards) > 1:
            raise IllegalMove(f"Name one card to {turn.phase}")
        candidates = [pits.Choice(cards[0])]
    elif not (melds := pits.readings(cards)):
        raise IllegalMove(why_no_meld(cards))
    else:
        candidates = [meld for meld in melds if turn.top and meld.shape == turn.top.shape] or melds
    if legal := [move for move in candidates if move in turn.legal]:
        return legal
    # The referee's own reason, from a game that holds no more than this seat knows.
    reason = pits.Game.imagine(turn, Random(0)).refusal(turn.seat, candidates[0])
    raise IllegalMove(str(reason).replace("its highest", "your highest"))
