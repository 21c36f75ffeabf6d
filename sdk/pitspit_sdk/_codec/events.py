"""Events. Those of Pits recur, and each goes to five seats, so they are cached like moves."""

from collections.abc import Iterable
from functools import lru_cache

from pitspit_sdk._codec.basics import CARD_NUMBERS, CARDS, EnumWords, card_numbers
from pitspit_sdk._codec.moves import CACHE_SIZE, move_message, read_meld
from pitspit_sdk._wire import pits_pb2, referee_pb2, spit_pb2
from pitspit_sdk.games.machine import Event, Forfeit
from pitspit_sdk.games.pits.values import Finish, RoundEnd, RoundStart, Transfer, TrickEnd, TrickMove
from pitspit_sdk.games.spit.values import Landing, LayoutEnd, LayoutStart, Pile, Play, Row, Shift, SpitCall

PITS_PHASES = EnumWords(pits_pb2.PitsPhase.DESCRIPTOR)


def _row_message(row: Row) -> spit_pb2.Row:
    stocks = [spit_pb2.Pile(top=CARD_NUMBERS[pile.top], size=pile.size) for pile in row.stocks]
    return spit_pb2.Row(stocks=stocks, spit_cards=row.spit_cards)


def _read_row(message: spit_pb2.Row) -> Row:
    return Row(tuple(Pile(CARDS.get(pile.top), pile.size) for pile in message.stocks), message.spit_cards)


@lru_cache(CACHE_SIZE)
def event_bytes(event: Event) -> bytes:
    return event_message(event).SerializeToString()


def event_message(event: Event) -> referee_pb2.Event:
    message = referee_pb2.Event()
    match event:
        case Landing(seat, move, too_late, revealed, time_us):
            landing = message.landing
            landing.seat, landing.too_late, landing.time_us = seat, too_late, time_us
            landing.revealed = CARD_NUMBERS[revealed]
            if isinstance(move, Play):
                landing.play.CopyFrom(move_message(move).play)
            else:
                landing.shift.CopyFrom(move_message(move).shift)
        case TrickMove(seat, meld):
            played = None if meld is None else move_message(meld).meld
            message.trick_move.CopyFrom(pits_pb2.TrickMove(seat=seat, meld=played))
        case SpitCall(cards, time_us):
            message.spit_call.CopyFrom(spit_pb2.SpitCall(cards=card_numbers(cards), time_us=time_us))
        case TrickEnd(winner, leader):
            message.trick_end.CopyFrom(pits_pb2.TrickEnd(winner=winner, leader=leader))
        case Transfer(seat, phase, card):
            step = PITS_PHASES.numbers[phase]
            message.transfer.CopyFrom(pits_pb2.Transfer(seat=seat, phase=step, card=CARD_NUMBERS[card]))
        case Finish(seat, place, points):
            message.finish.CopyFrom(pits_pb2.Finish(seat=seat, place=place, points=points))
        case RoundStart(number, dealer):
            message.round_start.CopyFrom(pits_pb2.RoundStart(round=number, dealer=dealer))
        case RoundEnd(number, order, scores):
            message.round_end.CopyFrom(pits_pb2.RoundEnd(round=number, order=order, scores=scores))
        case LayoutStart(layout, rows, time_us):
            start = spit_pb2.LayoutStart(layout=layout, rows=map(_row_message, rows), time_us=time_us)
            message.layout_start.CopyFrom(start)
        case LayoutEnd(layout, seat, centre, counts, time_us):
            end = spit_pb2.LayoutEnd(
                layout=layout, seat=seat, centre=centre, card_counts=counts, time_us=time_us
            )
            message.layout_end.CopyFrom(end)
        case Forfeit(seat):
            message.forfeit.CopyFrom(referee_pb2.Forfeit(seat=seat))
        case _:
            raise TypeError(f"{event!r} is not an event")
    return message


def read_events(encoded: Iterable[bytes]) -> tuple[Event, ...]:
    """Leaves out the kinds that a later referee may add."""
    return tuple(filter(None, map(_read_event, encoded)))


@lru_cache(CACHE_SIZE)
def _read_event(wire: bytes) -> Event | None:
    message = referee_pb2.Event.FromString(wire)
    kind = message.WhichOneof("kind")
    if kind is None:
        return None
    body = getattr(message, kind)
    match kind:
        case "landing":
            move: Play | Shift
            if body.HasField("play"):
                move = Play(CARDS[body.play.card], body.play.stock, body.play.centre)
            else:
                move = Shift(CARDS[body.shift.card], body.shift.stock, body.shift.space)
            return Landing(body.seat, move, body.too_late, CARDS.get(body.revealed), body.time_us)
        case "trick_move":
            meld = read_meld(body.meld.SerializeToString()) if body.HasField("meld") else None
            return TrickMove(body.seat, meld)
        case "spit_call":
            return SpitCall(tuple(map(CARDS.get, body.cards)), body.time_us)
        case "trick_end":
            return TrickEnd(body.winner, body.leader)
        case "transfer":
            return Transfer(body.seat, PITS_PHASES.words[body.phase], CARDS[body.card])
        case "finish":
            return Finish(body.seat, body.place, body.points)
        case "round_start":
            return RoundStart(body.round, body.dealer)
        case "round_end":
            return RoundEnd(body.round, tuple(body.order), tuple(body.scores))
        case "layout_start":
            return LayoutStart(body.layout, tuple(map(_read_row, body.rows)), body.time_us)
        case "layout_end":
            return LayoutEnd(body.layout, body.seat, body.centre, tuple(body.card_counts), body.time_us)
    return Forfeit(body.seat)
