"""A bot on JSON lines that breaks one rule, named by the file that it is copied to."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

MODE = Path(__file__).stem
output = open(1, "wb", closefd=False)  # noqa: SIM115


def write(line):
    """Write bytes to standard output."""
    output.write(line)
    if MODE != "no_flush":
        output.flush()


def send(**keys):
    """Send a reply with these keys."""
    write(json.dumps(keys).encode() + {"crlf": b"\r\n", "no_line_end": b""}.get(MODE, b"\n"))


def misbehave(question, answer):
    """Break the rule, on the second question of each game. `answer(index)` sends a move."""
    match MODE:
        case "hang":
            time.sleep(3600)
        case "hang_with_children":
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3600)"])
            subprocess.Popen(["sh", "-c", "sleep 3600 &"], start_new_session=True)
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            print("hanging")
            time.sleep(3600)
        case "children":
            subprocess.Popen(["sh", "-c", "sleep 3600 &"], start_new_session=True)
        case "spinning_child":
            subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
        case "crash":
            raise RuntimeError("CANARY in a traceback \x1b[31m")
        case "segfault":
            os.kill(os.getpid(), signal.SIGSEGV)
        case "late":
            time.sleep(question["time_left_ms"] / 1000 + 0.7)
        case "twice":
            answer(0)
        case "flood":
            for _ in range(2000):
                answer(0)
        case "card_not_held":
            return answer(len(question["legal"]))
        case "empty":
            return answer(None)
        case "garbage":
            write(b'\xff\xfe CANARY\n{"move": 0}\n[1]\n{"ready": 1\n\n' + b'{"a":' * 5000 + b"\n")
        case "huge":
            write(b" " * 20_000_000 + b'{"question_id": 2, "move": null}\n')
        case "close_stream":
            os.close(1)
            time.sleep(3600)
        case "close_input":
            os.close(0)
            answer(0)
            time.sleep(3600)
        case "endless_line":
            while True:
                write(b"x" * 10_000)
        case "chatty":
            for _ in range(100):
                write("CANARY output\n".ljust(1_000_000, "x").encode())
            write(b"\nthe very end\n")
        case "threads":
            for _ in range(100):
                threading.Thread(target=time.sleep, args=(3600,), daemon=True).start()
            time.sleep(0.3)
    answer(0)


def main():
    """Play until standard input closes."""
    if MODE == "exit_at_once":
        sys.exit(7)
    time.sleep({"start_slowly": 1.5, "never_greet": 3600}.get(MODE, 0))
    if MODE == "never_reads":
        send(ready=True)
        for number in range(1, 100_000):
            send(question_id=number, move=0)
    for message in map(json.loads, sys.stdin):
        if message["type"] == "game_start" and (MODE != "never_ready" or message["game_id"] == 1):
            send(ready=True)
        elif message["type"] == "question":

            def answer(index, message=message):
                send(question_id=message["question_id"], move=index)

            if message["question_id"] == 2:
                misbehave(message, answer)
            else:
                answer(0)
        elif message["type"] == "fault":
            print("told:", message["explanation"])
    output.flush()


main()
