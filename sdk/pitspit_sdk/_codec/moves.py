"""Moves. The same few recur all the time, so both directions are cached, by way of their encoded bytes."""

from functools import lru_cache

from pitspit_sdk._codec.basics import CARD_NUMBERS, card_numbers, sent_card
from pitspit_sdk._wire import pits_pb2, referee_pb2, spit_pb2
from pitspit_sdk.games.machine import IllegalMove, Malformed, Move
from pitspit_sdk.games.pits.melds import Meld, read
from pitspit_sdk.games.pits.values import PASS, Choice, Pass
from pitspit_sdk.games.spit.values import WAIT, Play, Shift, Slap, Wait

CACHE_SIZE = 8192
# More than any hand holds, so that a meld which is cut is still illegal.
MAX_SENT_CARDS = 16
_MAX_CACHED_BYTES = 256


@lru_cache(CACHE_SIZE)
def move_message(move: Move) -> referee_pb2.Move:
    """The message is shared: copy it, and never change it."""
    match move:
        case Meld():
            return referee_pb2.Move(
                meld=pits_pb2.Meld(
                    cards=card_numbers(move.cards),
                    cards_per_rank=move.cards_per_rank,
                    ranks=move.ranks,
                    top_rank=move.top_rank,
                    natural=move.natural,
                    one_suit=move.one_suit,
                )
            )
        case Pass():
            return referee_pb2.Move(pass_turn=pits_pb2.Pass())
        case Choice(card):
            return referee_pb2.Move(choice=pits_pb2.Choice(card=CARD_NUMBERS[card]))
        case Play(card, stock, centre):
            return referee_pb2.Move(play=spit_pb2.Play(card=CARD_NUMBERS[card], stock=stock, centre=centre))
        case Shift(card, stock, space):
            return referee_pb2.Move(shift=spit_pb2.Shift(card=CARD_NUMBERS[card], stock=stock, space=space))
        case Wait():
            return referee_pb2.Move(wait=spit_pb2.Wait())
        case Slap(centre):
            return referee_pb2.Move(slap=spit_pb2.Slap(centre=centre))
        case Malformed(_, wire):
            return referee_pb2.Move.FromString(wire)
    raise TypeError(f"{move!r} is not a move")


@lru_cache(CACHE_SIZE)
def move_bytes(move: Move) -> bytes:
    return move_message(move).SerializeToString()


@lru_cache(CACHE_SIZE)
def meld_bytes(meld: Meld) -> bytes:
    return move_message(meld).meld.SerializeToString()


def read_move(message: referee_pb2.Move) -> Move:
    """The move in an untrusted message, or Malformed. What is kept is small, and reads the same again."""
    wire = message.SerializeToString()
    return read_listed_move(wire) if len(wire) <= _MAX_CACHED_BYTES else _read_bytes(wire)


def _read_bytes(wire: bytes) -> Move:
    message = referee_pb2.Move.FromString(wire)
    message.DiscardUnknownFields()
    try:
        return _read(message)
    except IllegalMove as error:
        return Malformed(str(error), message.SerializeToString())


read_listed_move = lru_cache(CACHE_SIZE)(_read_bytes)


def _read(message: referee_pb2.Move) -> Move:
    match message.WhichOneof("kind"):
        case "meld":
            if len(message.meld.cards) >= MAX_SENT_CARDS:
                del message.meld.cards[MAX_SENT_CARDS:]
                raise IllegalMove(f"a meld of {MAX_SENT_CARDS} cards or more is larger than any hand")
            return read(map(sent_card, message.meld.cards), message.meld.cards_per_rank, message.meld.ranks)
        case "pass_turn":
            return PASS
        case "choice":
            return Choice(sent_card(message.choice.card))
        case "play":
            return Play(sent_card(message.play.card), message.play.stock, message.play.centre)
        case "shift":
            return Shift(sent_card(message.shift.card), message.shift.stock, message.shift.space)
        case "wait":
            return WAIT
        case "slap":
            return Slap(message.slap.centre)
    raise IllegalMove("the answer holds no move")


@lru_cache(CACHE_SIZE)
def read_meld(wire: bytes) -> Meld:
    """A meld that the referee sent."""
    message = pits_pb2.Meld.FromString(wire)
    return read(map(sent_card, message.cards), message.cards_per_rank, message.ranks)
