"""The start and the end of a game, and rulings on faults."""

from pitspit_sdk._wire import referee_pb2
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.protocol.basics import EnumWords, read_options, write_options
from pitspit_sdk.protocol.events import event_message, read_events
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart, Ruling, TimeLimits

GAME_NAMES = EnumWords(referee_pb2.Game.DESCRIPTOR)
RULINGS = EnumWords(referee_pb2.Ruling.DESCRIPTOR)
CAUSES = EnumWords(referee_pb2.Cause.DESCRIPTOR)


def start_message(game_id: int, start: GameStart) -> referee_pb2.PlayResponse:
    body = referee_pb2.GameStart(
        game=GAME_NAMES.numbers[start.game], seat=start.seat, seed=start.seed, params=start.params
    )
    write_options(start.limits, body.limits)
    write_options(start.rules, getattr(body, start.game))
    return referee_pb2.PlayResponse(game_id=game_id, game_start=body)


def read_start(message: referee_pb2.GameStart) -> GameStart:
    game = GAME_NAMES.words[message.game]
    rules = read_options(GAMES[game].rules_type, getattr(message, game))
    limits, params = read_options(TimeLimits, message.limits), dict(sorted(message.params.items()))
    return GameStart(game, message.seat, message.seed, rules, limits, params)


def fault_message(game_id: int, fault: Fault) -> referee_pb2.PlayResponse:
    body = referee_pb2.Fault(
        question_id=fault.question_id,
        ruling=RULINGS.numbers[fault.ruling],
        cause=CAUSES.numbers[fault.cause],
        explanation=fault.explanation,
        strikes=fault.strikes,
    )
    return referee_pb2.PlayResponse(game_id=game_id, fault=body)


def read_cause(number: int) -> Cause | None:
    return Cause(CAUSES.words[number]) if number in CAUSES.words else None


def read_fault(message: referee_pb2.Fault) -> Fault:
    ruling = Ruling(RULINGS.words[message.ruling])
    return Fault(message.question_id, ruling, read_cause(message.cause), message.explanation, message.strikes)


def end_message(game_id: int, end: GameEnd) -> referee_pb2.PlayResponse:
    body = referee_pb2.GameEnd(scores=end.scores, places=end.places, events=map(event_message, end.events))
    return referee_pb2.PlayResponse(game_id=game_id, game_end=body)


def read_end(message: referee_pb2.GameEnd) -> GameEnd:
    events = read_events(event.SerializeToString() for event in message.events)
    return GameEnd(tuple(message.scores), tuple(message.places), events)
