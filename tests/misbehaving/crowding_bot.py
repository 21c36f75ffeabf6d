"""Thinks in twelve processes at once, each in a session of its own, which delays the referee's wake-ups."""

import os
import time

from pitspit_sdk import Bot, run

THINKING_S = 0.04


def start_child():
    """Fork a child that computes for a while each time it gets a byte. Return the pipe to write that to."""
    start_read_fd, start_write_fd = os.pipe()
    if not os.fork():
        os.setsid()
        while os.read(start_read_fd, 1):
            done = time.process_time() + THINKING_S
            while time.process_time() < done:
                pass
            os.write(done_write_fd, b".")
        os._exit(0)
    return start_write_fd


class Crowding(Bot):
    """Makes all its children compute, and waits for them, before each move."""

    def pits(self, turn):
        for start_fd in children:
            os.write(start_fd, b".")
        for _ in children:
            os.read(done_read_fd, 1)
        return turn.legal[0]


done_read_fd, done_write_fd = os.pipe()
children = [start_child() for _ in range(12)]
run(Crowding())
