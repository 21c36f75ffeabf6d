from pitspit_sdk._wire import referee_pb2
from pitspit_sdk.games.machine import Turn

from .game import Bid, Called, Opened


def move_message(move, rules):
    return referee_pb2.Move(bid=vars(move)) if isinstance(move, Bid) else None


def read_move(kind, body):
    return Bid(body.number) if kind == "bid" else None


def event_message(event, rules):
    kind = {Called: "called", Opened: "opened"}.get(type(event))
    return kind and referee_pb2.Event(**{kind: vars(event)})


def read_event(kind, body):
    return Called(body.seat, body.number) if kind == "called" else Opened() if kind == "opened" else None


def view_fields(turn):
    return {}


def read_turn(shared, view):
    return Turn(*shared)
