"""The real table, player and umpire on trio's mock clock, with scripted bots behind a pretend stream."""

from dataclasses import dataclass

import trio
from trio.testing import MockClock

from pitspit_sdk._wire.referee_pb2 import Answer, Hello, PlayRequest, Ready
from pitspit_sdk.protocol import shallow
from pitspit_sdk.protocol.messages import TimeLimits
from pitspit_sdk.protocol.moves import move_message
from pitspit_sdk.protocol.notices import read_fault, read_start
from pitspit_sdk.protocol.questions import read_question
from referee.bots.runtime.connection import Connection
from referee.bots.runtime.grpc_transport import GrpcTransport
from referee.bots.runtime.transport import Arrival
from referee.games.replay.record import RunMode
from referee.games.rulings.umpire import Umpire
from referee.play.table.game import play_game
from referee.play.table.remote import RemotePlayer
from tests.simulate import key_of

NEVER = 10**9


@dataclass
class Say:
    """An answer after `ms`. The whole machine first stands still for `stall_ms`."""

    move: object
    ms: float = 0
    copies: int = 1
    stall_ms: float = 0


def first(number, turn):
    return Say(turn.legal[0])


class ScriptedBot(GrpcTransport):
    """`script(question number, turn)` returns a Say."""

    def __init__(self, script=first, greet_ms=0, ready_ms=0):
        self.script, self.greet_ms, self.ready_ms = script, greet_ms, ready_ms
        self.faults, self.answered_at, self.due = [], [], []
        self.stall_s = 0

    async def connect(self):
        self.post(self.greet_ms, PlayRequest(hello=Hello()))
        return Connection(self)

    def post(self, ms, message):
        self.due.append(Arrival(trio.current_time() + ms / 1000, message))

    def send(self, wire):
        message = shallow.PlayResponse.FromString(wire)
        if message.HasField("game_start"):
            self.start = read_start(message.game_start)
            self.post(self.ready_ms, PlayRequest(game_id=message.game_id, ready=Ready()))
        elif message.HasField("fault"):
            self.faults.append(read_fault(message.fault))
        elif message.HasField("question"):
            number = message.question.question_id
            say = self.script(number, read_question(message.question, self.start))
            self.stall_s = say.stall_ms / 1000
            answer = Answer(question_id=number, move=move_message(say.move))
            for _ in range(say.copies):
                self.post(say.stall_ms + say.ms, PlayRequest(game_id=message.game_id, answer=answer))
            self.answered_at.append(self.due[-1].at)

    async def receive(self, seconds, at_once=False):
        deadline = trio.current_time() + seconds
        trio.lowlevel.current_clock().jump(self.stall_s)
        self.stall_s = 0
        if self.due and self.due[0].at <= max(deadline, trio.current_time()):
            await trio.sleep_until(self.due[0].at)
            return self.due.pop(0)
        await trio.sleep_until(deadline)
        return None

    def end_stream(self):
        pass

    def close(self):
        pass


def play(rules, bots, seed=0, limits=None, withdrawn=(), unclocked=()):
    umpire = Umpire(key_of(seed), rules, limits or TimeLimits(), unclocked)
    players = [
        RemotePlayer(bot.connect, RunMode.SANDBOXED, seat in unclocked, trio.current_time)
        for seat, bot in enumerate(bots)
    ]
    trio.run(play_game, umpire, players, 1, withdrawn, clock=MockClock(autojump_threshold=0))
    return umpire
