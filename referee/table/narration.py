"""Events as a person would tell them. Events are public, so any seat may be told any of these sentences."""

from collections.abc import Sequence

from pitspit_sdk.games.machine import Event, Forfeit
from pitspit_sdk.games.pits.values import Finish, RoundEnd, RoundStart, Transfer, TrickEnd, TrickMove
from pitspit_sdk.games.spit.values import Landing, LayoutEnd, LayoutStart, Play, Row, SpitCall
from referee.text import counted

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_TRANSFER_VERBS = {"give": "gives up", "pick": "takes", "discard": "discards"}


def narrate(event: Event, names: Sequence[str]) -> str:
    """One sentence for an event of either game. `names` are by seat, and go in as they are."""
    match event:
        case Forfeit(seat):
            return f"{names[seat]} forfeits the game."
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
            return f"Round {number} ends with {names[order[-1]]} last; the scores are {_each(names, scores)}."
        case LayoutStart(number, rows):
            shown = "; ".join(f"{name} shows {row_text(row)}" for name, row in zip(names, rows, strict=True))
            return f"Layout {number}: {shown}."
        case SpitCall(cards):
            turned = (f"{card} onto centre {centre}" for centre, card in enumerate(cards) if card is not None)
            return f"Spit: {' and '.join(turned)}."
        case Landing():
            return _landing(event, names[event.seat])
        case LayoutEnd(number, seat, centre, counts):
            return (
                f"Layout {number} ends: {names[seat]} takes centre {centre}; "
                f"the cards held are now {_each(names, counts)}."
            )
    raise TypeError(f"{event!r} is not an event of any game")


def ordinal(place: int) -> str:
    return _ORDINALS[place - 1]


def row_text(row: Row) -> str:
    """A seat's side in Spit, each pile with its size: "9h(5) Kc(4) - 2d(1) - and 11 spit cards"."""
    stocks = " ".join("-" if pile.top is None else f"{pile.top}({pile.size})" for pile in row.stocks)
    return f"{stocks} and {counted(row.spit_cards, 'spit card')}"


def _each(names: Sequence[str], numbers: Sequence[int]) -> str:
    return ", ".join(f"{name} {number}" for name, number in zip(names, numbers, strict=True))


def _landing(event: Landing, name: str) -> str:
    if event.too_late:
        return f"{name} is too late with {event.move}."
    verb = "plays" if isinstance(event.move, Play) else "shifts"
    turned = "" if event.revealed is None else f", and turns up {event.revealed}"
    return f"{name} {verb} {event.move}{turned}."
