"""The bot's end of the stream. The bot's own code runs on the main thread, where debuggers expect it."""

import os
import sys
from collections.abc import Callable, Iterable
from queue import SimpleQueue

from pitspit_sdk._bot import Bot, begin, decide, games_of
from pitspit_sdk._codec.moves import move_message
from pitspit_sdk._codec.notices import GAME_NAMES, read_end, read_fault, read_start
from pitspit_sdk._codec.questions import read_question
from pitspit_sdk._messages import PROTOCOL_VERSION
from pitspit_sdk._wire.referee_pb2 import Hello, PlayRequest, PlayResponse, Ready

METHOD = "/pitspit.v1.RefereeService/Play"

capture: Callable[[Bot], None] | None = None
"""Set by a referee that loads a bot's file into its own process, to be handed the bot."""


def run(bot: Bot) -> None:
    """Play for the referee that started this process, until it ends the stream."""
    if not isinstance(bot, Bot):
        raise TypeError(f"run takes an instance of a Bot, as in run(MyBot()), not {bot!r}")
    if capture is not None:
        return capture(bot)
    address, token = os.environ.get("PITSPIT_ADDRESS"), os.environ.get("PITSPIT_TOKEN")
    if not address or not token:
        game = (games_of(bot) or ["pits"])[0]
        sys.exit(f"This is a bot, which the referee starts. Try: pitspit play {game} {sys.argv[0]} greedy")

    import grpc  # slow to load, and not needed by code that only uses the rules

    outbox: SimpleQueue[bytes | None] = SimpleQueue()
    games = [GAME_NAMES.numbers[game] for game in games_of(bot)]
    hello = Hello(protocol_version=PROTOCOL_VERSION, token=token, games=games)
    outbox.put(PlayRequest(hello=hello).SerializeToString())
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        play: grpc.StreamStreamMultiCallable[bytes, bytes] = channel.stream_stream(METHOD)
        try:
            _serve(bot, play(iter(outbox.get, None)), outbox.put)
        except grpc.RpcError as error:
            sys.exit(f"The stream to the referee at {address} failed: {error.details()}")
        finally:
            outbox.put(None)


def _serve(bot: Bot, stream: Iterable[bytes], send: Callable[[bytes], None]) -> None:
    for wire in stream:
        message = PlayResponse.FromString(wire)
        match message.WhichOneof("kind"):
            case "game_start":
                start = read_start(message.game_start)
                begin(bot, start)
                send(PlayRequest(game_id=message.game_id, ready=Ready()).SerializeToString())
            case "question":
                move = decide(bot, start.game, read_question(message.question, start))
                reply = PlayRequest(game_id=message.game_id)
                reply.answer.question_id = message.question.question_id
                reply.answer.move.CopyFrom(move_message(move))
                send(reply.SerializeToString())
            case "fault":
                bot.on_fault(read_fault(message.fault))
            case "game_end":
                bot.on_game_end(read_end(message.game_end))
