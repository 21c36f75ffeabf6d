"""Thinks in twelve processes at once, each in a session of its own, which delays the referee's wake-ups."""

import os
import time

from pitspit_sdk import Bot, run

THINKING_S = 0.04


def start_child():
    orders, order = os.pipe()
    if not os.fork():
        os.setsid()
        while os.read(orders, 1):
            done = time.process_time() + THINKING_S
            while time.process_time() < done:
                pass
            os.write(report, b".")
        os._exit(0)
    return order


class Crowding(Bot):
    def pits(self, turn):
        for order in children:
            os.write(order, b".")
        for _ in children:
            os.read(reports, 1)
        return turn.legal[0]


reports, report = os.pipe()
children = [start_child() for _ in range(12)]
run(Crowding())
