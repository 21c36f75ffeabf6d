"""Converting the values of Spit to and from messages. See `protocol.codecs.Codec`."""

from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any, cast

from pitspit_sdk._wire import referee_pb2, spit_pb2
from pitspit_sdk.games.cards import Card
from pitspit_sdk.games.machine import Event, Move
from pitspit_sdk.games.spit import values as spit
from pitspit_sdk.protocol import shallow
from pitspit_sdk.protocol.basics import (
    CACHE_SIZE,
    CARD_NUMBERS,
    CARDS,
    CommonTurnFields,
    EnumNames,
    card_numbers,
    read_untrusted_card,
)

_PHASES = EnumNames(spit_pb2.SpitPhase.DESCRIPTOR)
_ShallowRow = shallow.message_class("Row")


@lru_cache(CACHE_SIZE)
def move_message(move: Move, rules: object = None) -> referee_pb2.Move | None:
    """Return the message for a move, or None if it is not a move of Spit. The message is shared."""
    match move:
        case spit.Play(card, stock, centre):
            return referee_pb2.Move(play={"card": CARD_NUMBERS[card], "stock": stock, "centre": centre})
        case spit.Shift(card, stock, space):
            return referee_pb2.Move(shift={"card": CARD_NUMBERS[card], "stock": stock, "space": space})
        case spit.Wait():
            return referee_pb2.Move(wait={})
        case spit.Slap(centre):
            return referee_pb2.Move(slap={"centre": centre})
    return None


def read_move(kind: str, body: Any) -> Move | None:
    """Return the move in an untrusted message, or None if it is not a move of Spit. Raises IllegalMove."""
    match kind:
        case "play":
            return spit.Play(read_untrusted_card(body.card), body.stock, body.centre)
        case "shift":
            return spit.Shift(read_untrusted_card(body.card), body.stock, body.space)
        case "slap":
            return spit.Slap(body.centre)
        case "wait":
            return spit.WAIT
    return None


def event_message(event: Event, rules: object = None) -> referee_pb2.Event | None:
    """Return the message for an event, or None if it is not an event of Spit."""
    match event:
        case spit.Landing(seat, move, too_late, revealed, time_us):
            message = referee_pb2.Event()
            landing = message.landing
            landing.seat = seat
            landing.too_late = too_late
            landing.time_us = time_us
            landing.revealed = CARD_NUMBERS[revealed]
            kind = "play" if isinstance(move, spit.Play) else "shift"
            move_body = getattr(move_message(move), kind)
            getattr(landing, kind).CopyFrom(move_body)
            return message
        case spit.SpitCall(cards, time_us):
            return referee_pb2.Event(spit_call={"cards": card_numbers(cards), "time_us": time_us})
        case spit.LayoutStart(layout, rows, time_us):
            shown = [spit_pb2.Row.FromString(_row_bytes(row)) for row in rows]
            return referee_pb2.Event(layout_start={"layout": layout, "rows": shown, "time_us": time_us})
        case spit.LayoutEnd():
            return referee_pb2.Event(layout_end=asdict(event))
    return None


def read_event(kind: str, body: Any) -> Event | None:
    """Return the event in a message, or None if it is not an event of Spit."""
    match kind:
        case "landing":
            move_kind = "play" if body.HasField("play") else "shift"
            move = cast("spit.Play | spit.Shift", read_move(move_kind, getattr(body, move_kind)))
            return spit.Landing(body.seat, move, body.too_late, CARDS.get(body.revealed), body.time_us)
        case "spit_call":
            return spit.SpitCall(tuple(map(CARDS.get, body.cards)), body.time_us)
        case "layout_start":
            rows = tuple(_read_row(row.SerializeToString()) for row in body.rows)
            return spit.LayoutStart(body.layout, rows, body.time_us)
        case "layout_end":
            return spit.LayoutEnd(body.layout, body.seat, body.centre, tuple(body.card_counts), body.time_us)
    return None


def read_turn(common_fields: CommonTurnFields, view: Any) -> spit.Turn:
    """Build a Turn from a shallow SpitView message."""
    mine = _read_row(view.mine)
    theirs = _read_row(view.theirs)
    centres = tuple(map(_read_pile, view.centres[:]))
    return spit.Turn(
        *common_fields, _PHASES.words[view.phase], view.layout, view.time_us, mine, theirs, centres
    )


def view_fields(turn: spit.Turn) -> dict[str, Any]:
    """Return the fields of a SpitView message for this turn."""
    return {
        "phase": _PHASES.numbers[turn.phase],
        "layout": turn.layout,
        "time_us": turn.time_us,
        "mine": _row_bytes(turn.mine),
        "theirs": _row_bytes(turn.theirs),
        "centres": [_pile_bytes(pile.top, pile.size) for pile in turn.centres],
    }


def _row_bytes(row: spit.Row) -> bytes:
    stocks = [_pile_bytes(pile.top, pile.size) for pile in row.stocks]
    encoded: bytes = _ShallowRow(stocks=stocks, spit_cards=row.spit_cards).SerializeToString()
    return encoded


@cache
def _pile_bytes(top: Card | None, size: int) -> bytes:
    return spit_pb2.Pile(top=CARD_NUMBERS[top], size=size).SerializeToString()


@cache
def _read_pile(encoded: bytes) -> spit.Pile:
    message = spit_pb2.Pile.FromString(encoded)
    return spit.Pile(CARDS.get(message.top), message.size)


@lru_cache(16)
def _read_row(encoded: bytes) -> spit.Row:
    message = _ShallowRow.FromString(encoded)
    return spit.Row(tuple(map(_read_pile, message.stocks[:])), message.spit_cards)
