"""A bot on bare gRPC that breaks one rule, named by the file that it is copied to."""

import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import grpc

from pitspit_sdk._wire import cards_pb2
from pitspit_sdk._wire import referee_pb2 as wire

MODE = Path(__file__).stem
SPIN = "while True: pass"
outbox = queue.SimpleQueue()


def send(**fields):
    """Send a PlayRequest with these fields."""
    outbox.put(wire.PlayRequest(**fields).SerializeToString())


def meld_of(*cards):
    """Return a move that plays these cards as a meld of one rank."""
    return wire.Move(meld={"cards": cards, "cards_per_rank": len(cards), "ranks": 1})


def misbehave(question, answer):
    """Break the rule, on the second question of each game. `answer(move)` sends a move."""
    legal = question.legal[0]
    match MODE:
        case "hang":
            time.sleep(3600)
        case "hang_with_children":
            sleeper = [sys.executable, "-c", "import time; time.sleep(3600)"]
            subprocess.Popen(sleeper)
            subprocess.Popen(["sh", "-c", "sleep 3600 &"], start_new_session=True)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            print("hanging")
            time.sleep(3600)
        case "children":
            subprocess.Popen(["sh", "-c", "sleep 3600 &"], start_new_session=True)
        case "spinning_child":
            subprocess.Popen([sys.executable, "-c", SPIN], start_new_session=True)
        case "crash":
            raise RuntimeError("CANARY in a traceback \x1b[31m")
        case "segfault":
            os.kill(os.getpid(), signal.SIGSEGV)
        case "late":
            time.sleep(question.time_left_ms / 1000 + 0.7)
        case "slow":
            time.sleep(21)
        case "twice":
            answer(legal)
        case "flood":
            for _ in range(2000):
                answer(legal)
        case "card_not_held":
            deck = cards_pb2.Card.values()[1:]
            return answer(meld_of(next(card for card in deck if card not in question.pits.hand)))
        case "same_card_twice":
            return answer(meld_of(question.pits.hand[0], question.pits.hand[0]))
        case "long_meld":
            return answer(meld_of(*[31] * 20_000))
        case "empty":
            return answer(None)
        case "garbage":
            return outbox.put(b"\xff\xff\xff\xff CANARY")
        case "huge":
            return outbox.put(b"\0" * 20_000_000)
        case "close_stream":
            outbox.put(None)
            time.sleep(3600)
        case "chatty":
            for _ in range(100):
                sys.stderr.write("CANARY output\n".ljust(1_000_000, "x"))
            sys.stderr.write("\nthe very end\n")
        case "threads":
            for _ in range(100):
                threading.Thread(target=time.sleep, args=(3600,), daemon=True).start()
            time.sleep(0.3)
    answer(legal)


def main():
    """Greet, and play until the stream ends."""
    if MODE == "exit_at_once":
        sys.exit(7)
    time.sleep({"start_slowly": 1.5, "never_greet": 3600}.get(MODE, 0))
    token = "wrong" if MODE == "wrong_token" else os.environ["PITSPIT_TOKEN"]
    version = 99 if MODE == "wrong_version" else 1
    send(hello={"protocol_version": version, "token": token, "games": [wire.GAME_PITS, wire.GAME_SPIT]})
    channel = grpc.insecure_channel(os.environ["PITSPIT_ADDRESS"], [("grpc.enable_http_proxy", 0)])
    for received in channel.stream_stream("/pitspit.v1.RefereeService/Play")(iter(outbox.get, None)):
        message = wire.PlayResponse.FromString(received)

        def answer(move, message=message):
            send(game_id=message.game_id, answer={"question_id": message.question.question_id, "move": move})

        if message.HasField("game_start") and MODE != "never_ready":
            send(game_id=message.game_id, ready={})
        elif message.question.question_id == 2:
            misbehave(message.question, answer)
        elif message.HasField("question"):
            answer(message.question.legal[0])
        elif message.HasField("fault"):
            print("told:", message.fault.explanation)


main()
