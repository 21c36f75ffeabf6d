"""Spit in words: describing its game events and its table, and reading the moves that a person types."""

from collections.abc import Iterable, Sequence

from pitspit_sdk import spit
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, IllegalMove, Move
from pitspit_sdk.games.spit.values import Landing, LayoutEnd, LayoutStart, Play, Row, SpitCall
from referee.common.text import by_name, counted

_SPIT_TASKS = {
    "play": "Play a card, shift one to a space, or wait.",
    "must_move": "Everyone has waited, so now you must move.",
    "slap": "Slap a centre pile. You will have to take it, so the smaller is the better.",
}


def event_text(event: Event, names: Sequence[str]) -> str:
    """Describe a game event in one sentence."""
    match event:
        case LayoutStart(number, rows):
            shown = "; ".join(f"{name} shows {row_text(row)}" for name, row in zip(names, rows, strict=True))
            return f"Layout {number}: {shown}."
        case SpitCall(cards):
            turned = (f"{card} onto centre {centre}" for centre, card in enumerate(cards) if card is not None)
            return f"Spit: {' and '.join(turned)}."
        case Landing():
            return _landing_text(event, names[event.seat])
        case LayoutEnd(number, seat, centre, counts):
            return (
                f"Layout {number} ends: {names[seat]} takes centre {centre}; "
                f"the cards held are now {by_name(names, counts)}."
            )
    raise TypeError(f"{event!r} is not an event of Spit")


def row_text(row: Row) -> str:
    """Describe a seat's piles with their sizes, as in "9h(5) Kc(4) - 2d(1) - and 11 spit cards"."""
    stocks = " ".join("-" if pile.top is None else f"{pile.top}({pile.size})" for pile in row.stocks)
    return f"{stocks} and {counted(row.spit_cards, 'spit card')}"


def _landing_text(event: Landing, name: str) -> str:
    if event.too_late:
        return f"{name} is too late with {event.move}."
    verb = "plays" if isinstance(event.move, Play) else "shifts"
    turned = "" if event.revealed is None else f", and turns up {event.revealed}"
    return f"{name} {verb} {event.move}{turned}."


def table_lines(turn: spit.Turn, names: Sequence[str]) -> list[str]:
    """Return the lines that show a person the table and their task."""

    def piles(label: str, shown: Iterable[spit.Pile]) -> str:
        cells = ("-" if pile.top is None else f"{pile.top}({pile.size})" for pile in shown)
        return f"  {label:<8}" + "".join(f"{cell:<8}" for cell in cells)

    def row(label: str, shown: spit.Row) -> str:
        return piles(label, shown.stocks) + counted(shown.spit_cards, "spit card")

    return [
        f"Layout {turn.layout}: Kh(5) would be a pile of 5 cards, with the king of hearts on top",
        f"  {'Pile':<8}" + "".join(f"{number:<8}" for number in range(len(turn.mine.stocks))),
        row("Theirs", turn.theirs),
        piles("Centre", turn.centres),
        row("Yours", turn.mine),
        _SPIT_TASKS[turn.phase],
    ]


def moves_for_cards(cards: Sequence[Card], turn: spit.Turn) -> Sequence[Move]:
    """Return the legal moves of the card that a person typed. Raises IllegalMove if there is none."""
    if turn.phase == "slap":
        raise IllegalMove("Slap a pile by typing 1 or 2")
    card = cards[0]
    if len(cards) > 1:
        raise IllegalMove("Move one card at a time")
    if card not in [stock.top for stock in turn.mine.stocks]:
        raise IllegalMove(f"{card} is not one of your face-up cards")
    legal = [move for move in turn.legal if isinstance(move, spit.Play | spit.Shift) and move.card == card]
    if legal:
        return legal
    tops = " or ".join(str(centre.top) for centre in turn.centres if centre.top)
    raise IllegalMove(
        f"{card} is not one rank above or below {tops}, and a shift needs a space and a card underneath"
    )
