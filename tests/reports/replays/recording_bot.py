"""A bot that writes every message it gets to the file argv[1], in hex. It makes argv[2] empty moves."""

import os
import sys
from pathlib import Path
from queue import SimpleQueue

import grpc

from pitspit_sdk._stream import METHOD
from pitspit_sdk._wire.referee_pb2 import GAME_PITS, GAME_SPIT, PlayRequest, PlayResponse

outbox, received = SimpleQueue(), []


def send(**fields):
    outbox.put(PlayRequest(**fields).SerializeToString())


send(hello={"protocol_version": 1, "token": os.environ["PITSPIT_TOKEN"], "games": [GAME_PITS, GAME_SPIT]})
with grpc.insecure_channel(os.environ["PITSPIT_ADDRESS"], [("grpc.enable_http_proxy", 0)]) as channel:
    for wire in channel.stream_stream(METHOD)(iter(outbox.get, None)):
        received.append(wire.hex())
        message = PlayResponse.FromString(wire)
        number = message.question.question_id
        if message.HasField("game_start"):
            send(game_id=message.game_id, ready={})
        elif number:
            if number == 2:
                send(game_id=message.game_id, answer={"question_id": 99})
            move = {} if 3 <= number < 3 + int(sys.argv[2]) else message.question.legal[0]
            send(game_id=message.game_id, answer={"question_id": number, "move": move})
    outbox.put(None)
Path(sys.argv[1]).write_text("\n".join(received))
