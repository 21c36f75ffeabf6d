"""Encoding and decoding the messages that are not questions: a game's start, its end, and faults."""

from pitspit_sdk._wire import referee_pb2
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.basics import EnumNames, read_options, write_options
from pitspit_sdk.protocol.events import event_message, read_events
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart, Ruling, TimeLimits

GAME_NAMES = EnumNames(referee_pb2.Game.DESCRIPTOR)
RULINGS = EnumNames(referee_pb2.Ruling.DESCRIPTOR)
CAUSES = EnumNames(referee_pb2.Cause.DESCRIPTOR)


def start_message(game_id: int, start: GameStart) -> referee_pb2.PlayResponse:
    """Build the message that starts a game."""
    body = referee_pb2.GameStart(
        game=GAME_NAMES.numbers[start.game], seat=start.seat, seed=start.seed, params=start.params
    )
    write_options(start.limits, body.limits)
    write_options(start.rules, getattr(body, start.game))
    return referee_pb2.PlayResponse(game_id=game_id, game_start=body)


def read_start(message: referee_pb2.GameStart) -> GameStart:
    """Read the message that starts a game."""
    game = GAME_NAMES.words[message.game]
    rules = read_options(GAMES[game].rules_type, getattr(message, game))
    limits = read_options(TimeLimits, message.limits)
    params = dict(sorted(message.params.items()))
    return GameStart(
        game=game, seat=message.seat, seed=message.seed, rules=rules, limits=limits, params=params
    )


def fault_message(game_id: int, fault: Fault) -> referee_pb2.PlayResponse:
    """Build the message that tells a bot about a fault."""
    body = referee_pb2.Fault(
        question_id=fault.question_id,
        ruling=RULINGS.numbers[fault.ruling],
        cause=CAUSES.numbers[fault.cause],
        explanation=fault.explanation,
        strikes=fault.strikes,
    )
    return referee_pb2.PlayResponse(game_id=game_id, fault=body)


def read_cause(number: int) -> Cause | None:
    """Return the cause with this number, or None if this SDK does not know it."""
    return Cause(CAUSES.words[number]) if number in CAUSES.words else None


def read_fault(message: referee_pb2.Fault) -> Fault:
    """Read the message that tells a bot about a fault."""
    return Fault(
        question_id=message.question_id,
        ruling=Ruling(RULINGS.words[message.ruling]),
        cause=read_cause(message.cause),
        explanation=message.explanation,
        strikes=message.strikes,
    )


def end_message(game_id: int, end: GameEnd, rules: Options | None) -> referee_pb2.PlayResponse:
    """Build the message that ends a game."""
    events = [event_message(event, rules) for event in end.events]
    body = referee_pb2.GameEnd(scores=end.scores, places=end.places, events=events)
    return referee_pb2.PlayResponse(game_id=game_id, game_end=body)


def read_end(message: referee_pb2.GameEnd) -> GameEnd:
    """Read the message that ends a game."""
    events = read_events(event.SerializeToString() for event in message.events)
    return GameEnd(tuple(message.scores), tuple(message.places), events)
