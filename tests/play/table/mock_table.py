"""The real table, player and umpire on trio's mock clock, with scripted bots behind a fake transport."""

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
class ScriptedAnswer:
    """An answer that comes after `ms`, in `copies` copies. First the whole machine stalls for `stall_ms`."""

    move: object
    ms: float = 0
    copies: int = 1
    stall_ms: float = 0


def answer_first_move(number, turn):
    """Answer at once with the first legal move. This is the default script."""
    return ScriptedAnswer(turn.legal[0])


class ScriptedBot(GrpcTransport):
    """A transport that also acts as its bot. `script(question number, turn)` returns a `ScriptedAnswer`."""

    def __init__(self, script=answer_first_move, greet_ms=0, ready_ms=0):
        self.script = script
        self.greet_ms = greet_ms
        self.ready_ms = ready_ms
        self.faults = []
        self.answered_at = []
        self.pending = []
        self.stall_s = 0

    async def connect(self):
        """Schedule the greeting, and return a connection that uses this transport."""
        self.schedule(self.greet_ms, PlayRequest(hello=Hello()))
        return Connection(self)

    def schedule(self, ms, message):
        """Make a message from the bot arrive `ms` from now."""
        self.pending.append(Arrival(trio.current_time() + ms / 1000, message))

    def send(self, encoded):
        message = shallow.PlayResponse.FromString(encoded)
        if message.HasField("game_start"):
            self.start = read_start(message.game_start)
            self.schedule(self.ready_ms, PlayRequest(game_id=message.game_id, ready=Ready()))
        elif message.HasField("fault"):
            self.faults.append(read_fault(message.fault))
        elif message.HasField("question"):
            number = message.question.question_id
            scripted = self.script(number, read_question(message.question, self.start))
            self.stall_s = scripted.stall_ms / 1000
            answer = Answer(question_id=number, move=move_message(scripted.move))
            for _ in range(scripted.copies):
                self.schedule(
                    scripted.stall_ms + scripted.ms, PlayRequest(game_id=message.game_id, answer=answer)
                )
            self.answered_at.append(self.pending[-1].received_at)

    async def receive(self, seconds, may_block=False):
        deadline = trio.current_time() + seconds
        trio.lowlevel.current_clock().jump(self.stall_s)
        self.stall_s = 0
        if self.pending and self.pending[0].received_at <= max(deadline, trio.current_time()):
            await trio.sleep_until(self.pending[0].received_at)
            return self.pending.pop(0)
        await trio.sleep_until(deadline)
        return None

    def end_stream(self):
        pass

    def close(self):
        pass


def play(rules, bots, seed=0, limits=None, withdrawn=(), unclocked=()):
    """Play one game between scripted bots on a mock clock, and return its umpire."""
    umpire = Umpire(key_of(seed), rules, limits or TimeLimits(), unclocked)
    players = [
        RemotePlayer(bot.connect, RunMode.SANDBOXED, seat in unclocked, trio.current_time)
        for seat, bot in enumerate(bots)
    ]
    trio.run(play_game, umpire, players, 1, withdrawn, clock=MockClock(autojump_threshold=0))
    return umpire
