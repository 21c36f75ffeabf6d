"""The bot's end of the stream. The bot's own code runs on the main thread, where debuggers expect it."""

import os
import sys
from collections.abc import Callable

from pitspit_sdk._bot import Bot
from pitspit_sdk._wire.referee_pb2 import Hello, PlayRequest, Ready
from pitspit_sdk.protocol import calling, shallow
from pitspit_sdk.protocol.calling import begin, decide, games_of, take_note
from pitspit_sdk.protocol.messages import PROTOCOL_VERSION
from pitspit_sdk.protocol.notices import GAME_NAMES, read_end, read_fault, read_start
from pitspit_sdk.protocol.questions import answer_bytes, read_question


def run(bot: Bot) -> None:
    """Play for the referee that started this process, until it ends the stream."""
    if not isinstance(bot, Bot):
        raise TypeError(f"run takes an instance of a Bot, as in run(MyBot()), not {bot!r}")
    if calling.capture is not None:
        return calling.capture(bot)
    address, token = os.environ.get("PITSPIT_ADDRESS"), os.environ.get("PITSPIT_TOKEN")
    if not address or not token:
        game = (games_of(bot) or ["pits"])[0]
        sys.exit(f"This is a bot, which the referee starts. Try: pitspit play {game} {sys.argv[0]} greedy")

    from pitspit_sdk import _stream  # gRPC is slow to load, and not needed by code that only uses the rules

    games = [GAME_NAMES.numbers[game] for game in games_of(bot)]
    hello = Hello(protocol_version=PROTOCOL_VERSION, token=token, games=games)
    try:
        _serve(bot, PlayRequest(hello=hello).SerializeToString(), _stream.connect(address))
    except _stream.StreamError as error:
        sys.exit(f"The stream to the referee at {address} failed: {error}")


def _serve(bot: Bot, reply: bytes | None, exchange: Callable[[bytes | None], bytes | None]) -> None:
    while (wire := exchange(reply)) is not None:
        message, reply = shallow.PlayResponse.FromString(wire), None
        match message.WhichOneof("kind"):
            case "game_start":
                start = read_start(message.game_start)
                begin(bot, start)
                reply = PlayRequest(game_id=message.game_id, ready=Ready()).SerializeToString()
            case "question":
                question = message.question
                move = decide(bot, start.game, read_question(question, start))
                reply = answer_bytes(message.game_id, question.question_id, move, take_note(bot))
            case "fault":
                bot.on_fault(read_fault(message.fault))
            case "game_end":
                bot.on_game_end(read_end(message.game_end))
