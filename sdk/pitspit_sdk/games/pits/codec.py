"""Converting the values of Pits to and from messages. See `protocol.codecs.Codec`."""

from functools import lru_cache
from typing import Any

from pitspit_sdk._wire import pits_pb2, referee_pb2
from pitspit_sdk.games.machine import Event, IllegalMove, Move
from pitspit_sdk.games.pits import values as pits
from pitspit_sdk.games.pits.melds import Meld, read
from pitspit_sdk.games.pits.rules import Rules
from pitspit_sdk.protocol.basics import (
    CACHE_SIZE,
    CARD_NUMBERS,
    CARDS,
    CommonTurnFields,
    EnumNames,
    card_numbers,
    read_trusted_cards,
    read_untrusted_card,
)

_PHASES = EnumNames(pits_pb2.PitsPhase.DESCRIPTOR)
# A longer meld is cut to this many cards. No hand holds so many, so the meld is still illegal when it is cut.
MAX_SENT_CARDS = 16


@lru_cache(CACHE_SIZE)
def _meld_bytes(meld: Meld, rules: Rules | None) -> bytes:
    return pits_pb2.Meld(
        cards=card_numbers(meld.cards),
        cards_per_rank=meld.cards_per_rank,
        ranks=meld.ranks,
        top_rank=meld.top_rank,
        natural=meld.natural,
        one_suit=meld.one_suit,
        strength=meld.strength(rules) if rules else None,
    ).SerializeToString()


def _read_untrusted_meld(message: pits_pb2.Meld) -> Meld:
    """Return the meld in an untrusted message. Raises IllegalMove.

    A meld that is too long is cut in the message itself, so that the replay stores little of it. Its strength
    is removed too, because no replay has one.
    """
    message.ClearField("strength")
    if len(message.cards) >= MAX_SENT_CARDS:
        del message.cards[MAX_SENT_CARDS:]
        raise IllegalMove(f"a meld of {MAX_SENT_CARDS} cards or more is larger than any hand")
    return read(map(read_untrusted_card, message.cards), message.cards_per_rank, message.ranks)


@lru_cache(CACHE_SIZE)
def _read_meld(encoded: bytes) -> Meld:
    return _read_untrusted_meld(pits_pb2.Meld.FromString(encoded))


def move_message(move: Move, rules: Rules | None = None) -> referee_pb2.Move | None:
    """Return the message for a move, or None if it is not a move of Pits."""
    match move:
        case Meld():
            return referee_pb2.Move(meld=pits_pb2.Meld.FromString(_meld_bytes(move, rules)))
        case pits.Pass():
            return referee_pb2.Move(pass_turn={})
        case pits.Choice(card):
            return referee_pb2.Move(choice={"card": CARD_NUMBERS[card]})
    return None


def read_move(kind: str, body: Any) -> Move | None:
    """Return the move in an untrusted message, or None if it is not a move of Pits. Raises IllegalMove."""
    match kind:
        case "meld":
            return _read_untrusted_meld(body)
        case "choice":
            return pits.Choice(read_untrusted_card(body.card))
        case "pass_turn":
            return pits.PASS
    return None


def event_message(event: Event, rules: Rules | None = None) -> referee_pb2.Event | None:
    """Return the message for an event, or None if it is not an event of Pits."""
    match event:
        case pits.TrickMove(seat, meld):
            played = pits_pb2.Meld.FromString(_meld_bytes(meld, rules)) if meld else None
            return referee_pb2.Event(trick_move={"seat": seat, "meld": played})
        case pits.TrickEnd(winner, leader):
            return referee_pb2.Event(trick_end={"winner": winner, "leader": leader})
        case pits.Transfer(seat, phase, card):
            return referee_pb2.Event(
                transfer={"seat": seat, "phase": _PHASES.numbers[phase], "card": CARD_NUMBERS[card]}
            )
        case pits.Finish(seat, place, points):
            return referee_pb2.Event(finish={"seat": seat, "place": place, "points": points})
        case pits.RoundStart(number, dealer):
            return referee_pb2.Event(round_start={"round": number, "dealer": dealer})
        case pits.RoundEnd(number, order, scores):
            return referee_pb2.Event(round_end={"round": number, "order": order, "scores": scores})
    return None


def read_event(kind: str, body: Any) -> Event | None:
    """Return the event in a message, or None if it is not an event of Pits."""
    match kind:
        case "trick_move":
            meld = _read_meld(body.meld.SerializeToString()) if body.HasField("meld") else None
            return pits.TrickMove(body.seat, meld)
        case "trick_end":
            return pits.TrickEnd(body.winner, body.leader)
        case "transfer":
            return pits.Transfer(body.seat, _PHASES.words[body.phase], CARDS[body.card])
        case "finish":
            return pits.Finish(body.seat, body.place, body.points)
        case "round_start":
            return pits.RoundStart(body.round, body.dealer)
        case "round_end":
            return pits.RoundEnd(body.round, tuple(body.order), tuple(body.scores))
    return None


def view_fields(turn: pits.Turn) -> dict[str, Any]:
    """Return the fields of a PitsView message for this turn."""
    return {
        "phase": _PHASES.numbers[turn.phase],
        "round": turn.round,
        "dealer": turn.dealer,
        "hand": card_numbers(turn.hand),
        "hand_sizes": turn.hand_sizes,
        "scores": turn.scores,
        "top": _meld_bytes(turn.top, turn.rules) if turn.top else None,
        "top_seat": turn.top_seat,
        "played": card_numbers(turn.played),
        # protobuf skips None more quickly than it handles an empty list.
        "out": turn.out or None,
        "last_order": turn.last_order,
        "offered": card_numbers(turn.offered) if turn.offered else None,
        "forfeited": turn.forfeited or None,
    }


def read_turn(common_fields: CommonTurnFields, view: Any) -> pits.Turn:
    """Build a Turn from a shallow PitsView message.

    This runs for every question. So arguments go by position, and repeated fields are sliced, which is
    quicker.
    """
    top = view.top
    return pits.Turn(
        *common_fields,
        _PHASES.words[view.phase],
        view.round,
        view.dealer,
        read_trusted_cards(view.hand[:]),
        tuple(view.hand_sizes[:]),
        tuple(view.scores[:]),
        _read_meld(top) if top else None,
        view.top_seat if top else None,
        read_trusted_cards(view.played[:]),
        tuple(view.out[:]),
        tuple(view.last_order[:]),
        read_trusted_cards(view.offered[:]),
        tuple(view.forfeited[:]),
    )
