"""The client, which receives the referee's messages, calls the bot and sends its answers.

The bot's code runs on the main thread, where debuggers expect it.
"""

import os
import sys
from collections.abc import Callable

from pitspit_sdk._bot import Bot
from pitspit_sdk._wire.referee_pb2 import Hello, PlayRequest, Ready
from pitspit_sdk.protocol import calling, shallow
from pitspit_sdk.protocol.calling import begin, decide, games_played_by, take_note
from pitspit_sdk.protocol.messages import PROTOCOL_VERSION
from pitspit_sdk.protocol.notices import GAME_NAMES, read_end, read_fault, read_start
from pitspit_sdk.protocol.questions import answer_bytes, read_question


def run(bot: Bot) -> None:
    """Connect your bot to the referee, and play until the referee has no more games for it.

    Call this last in your file, as in `run(MyBot())`. The referee starts your file for you.
    """
    if not isinstance(bot, Bot):
        raise TypeError(f"run needs an instance of your Bot class, but it got {bot!r}. Write: run(MyBot())")
    if calling.capture is not None:
        return calling.capture(bot)
    address = os.environ.get("PITSPIT_ADDRESS")
    token = os.environ.get("PITSPIT_TOKEN")
    games = games_played_by(bot)
    if not address or not token:
        game = games[0] if games else "pits"
        sys.exit(
            f"This file is a bot, so the referee must start it. Try: pitspit play {game} {sys.argv[0]} greedy"
        )

    # gRPC is slow to load, and code that only uses the rules does not need it.
    from pitspit_sdk import _stream

    game_numbers = [GAME_NAMES.numbers[game] for game in games]
    hello = Hello(protocol_version=PROTOCOL_VERSION, token=token, games=game_numbers)
    greeting = PlayRequest(hello=hello).SerializeToString()
    try:
        _answer_messages(bot, greeting, _stream.connect(address))
    except _stream.StreamError as error:
        sys.exit(f"The connection to the referee at {address} failed: {error}")


def _answer_messages(bot: Bot, greeting: bytes, exchange: Callable[[bytes | None], bytes | None]) -> None:
    """Send the greeting, then handle each message from the referee until the stream ends."""
    reply: bytes | None = greeting
    previous_turn = None
    while (encoded := exchange(reply)) is not None:
        message = shallow.PlayResponse.FromString(encoded)
        reply = None
        match message.WhichOneof("kind"):
            case "game_start":
                start = read_start(message.game_start)
                previous_turn = None
                begin(bot, start)
                reply = PlayRequest(game_id=message.game_id, ready=Ready()).SerializeToString()
            case "question":
                question = message.question
                turn = read_question(question, start)
                turn.recall(previous_turn)
                previous_turn = turn
                move = decide(bot, start.game, turn)
                reply = answer_bytes(message.game_id, question.question_id, move, take_note(bot))
            case "fault":
                bot.on_fault(read_fault(message.fault))
            case "game_end":
                bot.on_game_end(read_end(message.game_end))
