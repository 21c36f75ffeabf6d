"""A player at the far end of a link."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from referee.bots.runtime.connection import Connection
from referee.bots.runtime.transport import Transport
from referee.common.text import duration
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Failure, Question, Reply
from referee.games.rulings.umpire import SPARE_STRAYS
from referee.play.table.player import Player
from referee.play.table.stopwatch import STEP_S, Clock, Stopwatch

_SLOW_US = 10_000
_FLOOD = Failure(Cause.FLOOD, "flooded its stream with messages that answer no open question")


@dataclass(frozen=True)
class _SharedLine:
    """A reply that shared its line with a print, and its times. It counts if no other reply follows."""

    message: Any
    measured_us: int
    charged_us: int


class RemotePlayer(Player):
    def __init__(
        self,
        connect: Callable[[], Awaitable[Connection]],
        mode: RunMode,
        unclocked: bool = False,
        clock: Clock = time.monotonic,
    ) -> None:
        """`clock` must be the one by which the connection times its arrivals."""
        self.mode = mode
        self.exit_status: int | None = None
        """After `close`: the bot's status, if it exited by itself."""
        self._connect = connect
        self._unclocked = unclocked
        self._clock = clock
        self._connection: Connection | None = None
        self._last_link: Transport | None = None
        self._is_ready = False

    @property
    def games(self) -> tuple[str, ...]:
        """After `greet`: the games that the bot named, even if it was refused for lack of this one."""
        return self._open().link.games

    @property
    def advice(self) -> str:
        """After `close`: why the bot may not have replied."""
        return self._last_link.why_silent() if self._last_link else ""

    async def greet(self, game_id: int, start: GameStart) -> Reply:
        """Start the bot, and wait for its greeting. Its first game must then be this one."""
        self._connection = connection = await self._connect()
        self._last_link, self._is_ready, start_ms = connection.link, False, start.limits.start_ms
        if connection.is_greeted:
            # It waited since another batch. Whatever went wrong with it meanwhile is no part of this game.
            if (reply := await self._announce(game_id, start)).failure is None:
                self._is_ready = True
                return reply
            await self.close(gently=False)
            return await self.greet(game_id, start)
        limit_ms = None if self._unclocked or self.mode is RunMode.EXTERNAL else start_ms
        late = f"did not greet within {duration(start_ms * 1000)} of its launch"
        if connection.link.has_hello:
            reply = await self._exchange(None, "hello", limit_ms and limit_ms * 1000, 0)
        else:
            reply, self._is_ready = await self._await_ready(game_id, start, limit_ms), True
            late += ", by a flushed line that says it is ready"
        connection.is_greeted = True
        return _before_play(reply, "before it greeted", limit_ms, Failure(Cause.NO_GREETING, late))

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        if self._connection is None:
            reply = await self.greet(game_id, start)
        else:
            reply = Reply()
            await self._connection.begin_game(self.replay_name)
        was_ready, self._is_ready = self._is_ready, False
        return reply if reply.failure or was_ready else await self._announce(game_id, start)

    async def ask(self, question: Question) -> Reply:
        connection = self._open()
        wire = connection.link.dialect.question(connection.game_id, question.number, question.turn)
        return await self._exchange(wire, "answer", question.patience_us, question.strays_allowed, question)

    def tell(self, fault: Fault) -> None:
        connection = self._open()
        connection.link.send(connection.link.dialect.fault(connection.game_id, fault))

    def end(self, end: GameEnd) -> None:
        connection = self._open()
        connection.link.send(connection.link.dialect.end(connection.game_id, end))

    def let_go(self) -> bool:
        """Leave its process to whoever made the connection. False if none is running."""
        connection, self._connection = self._connection, None
        return connection is not None

    async def dismiss(self) -> None:
        await self.close(gently=self.mode is RunMode.EXTERNAL)

    async def close(self, gently: bool = True) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            self.exit_status = await connection.close(gently)

    def _open(self) -> Connection:
        assert self._connection is not None, "the bot is not running"
        return self._connection

    async def _announce(self, game_id: int, start: GameStart) -> Reply:
        ready_ms = None if self._unclocked else start.limits.ready_ms
        late = Failure(Cause.NOT_READY, f"was not ready within {duration(start.limits.ready_ms * 1000)}")
        return _before_play(
            await self._await_ready(game_id, start, ready_ms), "before it was ready", ready_ms, late
        )

    async def _await_ready(self, game_id: int, start: GameStart, limit_ms: int | None) -> Reply:
        connection = self._open()
        connection.game_id = max(game_id, connection.game_id + 1)  # a stream may outlast a batch
        wire = connection.link.dialect.start(connection.game_id, replace(start, params=self.params))
        return await self._exchange(wire, "ready", limit_ms and limit_ms * 1000, SPARE_STRAYS)

    async def _exchange(
        self,
        wire: bytes | None,
        wanted: str,
        patience_us: int | None,
        strays_allowed: int,
        question: Question | None = None,
    ) -> Reply:
        """Send `wire`, and wait for a message of the `wanted` kind, a failure, or the end of the patience."""
        connection, reply = self._open(), Reply()
        link, question_id = connection.link, question.number if question else 0
        connection.begin_turn()
        stopwatch = Stopwatch(self._clock, patience_us, connection.crowding_s)
        if wire is not None:
            link.send(wire)
        at_once = True
        accepted: Any = None
        shared: _SharedLine | None = None
        while reply.failure is None and not stopwatch.expired:
            if shared and stopwatch.charged_us >= shared.charged_us + link.own_line_wait_us:
                break
            arrival = await link.receive(STEP_S, at_once=at_once)
            if arrival is None:
                at_once = False
                # A bot's last message may still be on its way when its process is seen to have ended.
                if (failure := await connection.check()) is None or (
                    arrival := await link.receive(STEP_S)
                ) is None:
                    reply.failure = failure
                    stopwatch.step_ended()
                    continue
            stopwatch.step_ended(arrival.at)
            message = arrival.content
            if isinstance(message, Failure):
                reply.failure = await connection.explain(message)
            elif link.is_reply(message, wanted, connection.game_id, question_id):
                if not arrival.shares_line:
                    accepted = message
                    break
                shared = _SharedLine(message, stopwatch.measured_us, stopwatch.charged_us)
            elif not arrival.shares_line:
                reply.strays += 1
                reply.failure = _FLOOD if reply.strays > strays_allowed else None
        reply.measured_us, reply.charged_us = stopwatch.measured_us, stopwatch.charged_us
        was_slow = reply.measured_us > _SLOW_US or not question_id
        if shared and reply.failure is None:
            link.settle_shared_line(was_reply=accepted is None)
            if accepted is None:
                accepted = shared.message
                reply.measured_us, reply.charged_us = shared.measured_us, shared.charged_us
        if question is not None and accepted is not None:
            reply.move = link.move_in(accepted, question.turn)
            reply.note = link.note_in(accepted)
        connection.end_turn(was_slow)
        if (breach := connection.broken_limit()) is not None:
            reply.move, reply.failure = None, breach
        reply.printed = await connection.read_prints()
        return reply


def _before_play(reply: Reply, when: str, limit_ms: int | None, late: Failure) -> Reply:
    if reply.failure is None:
        if limit_ms is not None and reply.charged_us > limit_ms * 1000:
            ids = f"; {reply.strays} of its messages had another kind or game_id" if reply.strays else ""
            reply.failure = replace(late, detail=late.detail + ids)
    elif reply.failure.cause is not Cause.BAD_GREETING:
        reply.failure = replace(reply.failure, detail=f"{reply.failure.detail} {when}")
    return reply
