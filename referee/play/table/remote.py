"""A player that is a bot in another process, which the referee reaches through a transport.

How it works. The player connects when its first game begins, and again after each forfeit. It then waits
for three kinds of reply: the bot's greeting (once for each process), "ready" (once for each game), and an
answer (once for each question). On JSON lines there is no "hello", so the first "ready" is the greeting.

All three waits go through `_send_and_wait`. It waits in short steps, so that between them it can check the
bot's process, and so that the stopwatch can notice when the referee was stalled. A wait ends with the reply,
with a failure, or when the time is up. Any other message is a *stray*, and too many strays are a flood.

Invariants:

- A wait for an answer only reports facts. The umpire decides whether the answer was late or illegal.
- The stopwatch starts after the bot has been resumed and the message has been encoded, and before the
  message is sent. Decoding the move and reading the bot's prints come after it stops.
- A broken resource limit overrides any answer from the same wait.
- On one connection, each game has a higher id than the last.

The `detail` of a Failure is stored in replays. The umpire uses it as the predicate of a sentence whose
subject is the bot, as in "exited with status 1 in round 2".
"""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from referee.bots.runtime.connection import Connection
from referee.bots.runtime.transport import Transport
from referee.common.text import duration
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Failure, Question, Reply
from referee.games.rulings.umpire import SPARE_STRAYS
from referee.play.table.player import Player
from referee.play.table.stopwatch import STEP_S, Clock, Stopwatch

# After an answer that takes longer than this, the bot's resource limits are checked.
_SLOW_ANSWER_US = 10_000
_FLOOD = Failure(Cause.FLOOD, "flooded its stream with messages that answer no open question")


@dataclass(frozen=True)
class _SharedLine:
    """A reply that shared its line with a print, and its times. It counts if no other reply follows."""

    message: Any
    measured_us: int
    charged_us: int


class RemotePlayer(Player):
    """A bot in another process. The referee may have started it, or the user may have started it by hand."""

    def __init__(
        self,
        connect: Callable[[], Awaitable[Connection]],
        mode: RunMode,
        unclocked: bool = False,
        clock: Clock = time.monotonic,
    ) -> None:
        """Create a player that calls `connect` whenever it needs a running bot.

        `clock` must be the clock that the transport uses to time its arrivals.
        """
        self.mode = mode
        self.exit_status: int | None = None
        """After `close`, the bot's exit status, if it exited by itself."""
        self._connect = connect
        self._unclocked = unclocked
        self._clock = clock
        self._connection: Connection | None = None
        self._last_transport: Transport | None = None
        self._rules: Options | None = None
        self._is_game_announced = False
        """Whether `start_bot` has already announced the next game, so that `begin` must not do it again."""

    @property
    def games(self) -> tuple[str, ...]:
        """The games that a started bot says it plays, even if it was refused for lacking ours."""
        return self._current_connection().transport.games

    @property
    def no_reply_hint(self) -> str:
        """After `close`, a sentence about why the bot may not have replied, or "" if there is no clue."""
        if self._last_transport is None:
            return ""
        return self._last_transport.no_reply_hint()

    async def start_bot(self, game_id: int, start: GameStart) -> Reply:
        """Start the bot, and wait for its greeting.

        This may also announce the game, so the bot's next game must be the one that is given here.
        """
        connection = await self._connect()
        self._connection = connection
        self._last_transport = connection.transport
        self._is_game_announced = False
        if not connection.is_greeted:
            return await self._wait_for_greeting(game_id, start)

        # This process comes from the pool, and greeted in an earlier batch.
        reply = await self._announce_game(game_id, start)
        if reply.failure is None:
            self._is_game_announced = True
            return reply
        # Whatever went wrong while it was in the pool is not part of this game, so use a new process.
        await self.close(gently=False)
        return await self.start_bot(game_id, start)

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._rules = start.rules
        if self._connection is None:
            reply = await self.start_bot(game_id, start)
        else:
            reply = Reply()
            await self._connection.begin_game(self.replay_name)
        was_announced = self._is_game_announced
        self._is_game_announced = False
        if reply.failure is not None or was_announced:
            return reply
        return await self._announce_game(game_id, start)

    async def ask(self, question: Question) -> Reply:
        connection = self._current_connection()
        encoded = connection.transport.encoder.question(connection.game_id, question.number, question.turn)
        return await self._send_and_wait(
            encoded, "answer", question.timeout_us, question.strays_allowed, question
        )

    def notify_fault(self, fault: Fault) -> None:
        connection = self._current_connection()
        encoded = connection.transport.encoder.fault(connection.game_id, fault)
        connection.transport.send(encoded)

    def end(self, end: GameEnd) -> None:
        connection = self._current_connection()
        encoded = connection.transport.encoder.end(connection.game_id, end, self._rules)
        connection.transport.send(encoded)

    def detach(self) -> bool:
        """Give up the connection without closing it, and return whether there was one.

        Whoever made the connection must then close it.
        """
        was_connected = self._connection is not None
        self._connection = None
        return was_connected

    async def stop_after_forfeit(self) -> None:
        await self.close(gently=self.mode is RunMode.EXTERNAL)

    async def close(self, gently: bool = True) -> None:
        connection = self._connection
        self._connection = None
        if connection is not None:
            self.exit_status = await connection.close(gently)

    def _current_connection(self) -> Connection:
        assert self._connection is not None, "the bot is not running"
        return self._connection

    async def _wait_for_greeting(self, game_id: int, start: GameStart) -> Reply:
        """Wait for the first message from a bot that has just been started."""
        connection = self._current_connection()
        start_limit_us = start.limits.start_ms * 1000
        limit_us = None if self._unclocked or self.mode is RunMode.EXTERNAL else start_limit_us
        late_detail = f"did not greet within {duration(start_limit_us)} of its launch"
        if connection.transport.has_hello:
            reply = await self._send_and_wait(None, "hello", limit_us, strays_allowed=0)
        else:
            reply = await self._send_game_start(game_id, start, limit_us)
            self._is_game_announced = True
            late_detail += ", by a flushed line that says it is ready"
        connection.is_greeted = True
        late_failure = Failure(Cause.NO_GREETING, late_detail)
        _describe_startup_failure(reply, "while it was starting", limit_us, late_failure)
        return reply

    async def _announce_game(self, game_id: int, start: GameStart) -> Reply:
        """Announce a game to a bot that has already greeted, and wait until it is ready."""
        ready_limit_us = start.limits.ready_ms * 1000
        limit_us = None if self._unclocked else ready_limit_us
        late_failure = Failure(Cause.NOT_READY, f"was not ready within {duration(ready_limit_us)}")
        reply = await self._send_game_start(game_id, start, limit_us)
        _describe_startup_failure(reply, "before it was ready", limit_us, late_failure)
        return reply

    async def _send_game_start(self, game_id: int, start: GameStart, limit_us: int | None) -> Reply:
        """Send the message that starts a game, and wait for "ready"."""
        connection = self._current_connection()
        # The id must keep rising, even if the connection lasts for several batches.
        connection.game_id = max(game_id, connection.game_id + 1)
        encoded = connection.transport.encoder.start(connection.game_id, replace(start, params=self.params))
        return await self._send_and_wait(encoded, "ready", limit_us, SPARE_STRAYS)

    async def _send_and_wait(
        self,
        encoded: bytes | None,
        reply_kind: str,
        timeout_us: int | None,
        strays_allowed: int,
        question: Question | None = None,
    ) -> Reply:
        """Send a message, if one is given, and wait for a reply of this kind, a failure, or the time limit.

        If the time runs out, the Reply has no move and no failure.

        This runs for every question, and its timing decides games. It is one long function on purpose, so
        that it makes no extra calls. Take care with the order of its steps.
        """
        connection = self._current_connection()
        reply = Reply()
        transport = connection.transport
        question_id = 0 if question is None else question.number

        connection.begin_turn()
        stopwatch = Stopwatch(self._clock, timeout_us, connection.delay_caused_by_bot_s)
        if encoded is not None:
            transport.send(encoded)

        # Wait, one step at a time.
        may_block = True
        accepted_message: Any = None
        shared_line: _SharedLine | None = None
        while reply.failure is None and not stopwatch.expired:
            if shared_line is not None:
                give_up_at_us = shared_line.charged_us + transport.shared_line_wait_us
                if stopwatch.charged_us >= give_up_at_us:
                    break

            arrival = await transport.receive(STEP_S, may_block=may_block)
            if arrival is None:
                may_block = False
                failure = await connection.check_process()
                if failure is not None:
                    # The bot's last message may still be on its way when we see that its process has ended.
                    arrival = await transport.receive(STEP_S)
                if arrival is None:
                    reply.failure = failure
                    stopwatch.step_ended()
                    continue

            stopwatch.step_ended(arrival.received_at)
            message = arrival.content
            if isinstance(message, Failure):
                reply.failure = await connection.underlying_failure(message)
            elif transport.is_reply(message, reply_kind, connection.game_id, question_id):
                if not arrival.shares_line:
                    accepted_message = message
                    break
                shared_line = _SharedLine(message, stopwatch.measured_us, stopwatch.charged_us)
            elif not arrival.shares_line:
                reply.strays += 1
                if reply.strays > strays_allowed:
                    reply.failure = _FLOOD

        # The wait is over. Work out which message counts, and how long it took.
        reply.measured_us = stopwatch.measured_us
        reply.charged_us = stopwatch.charged_us
        # A greeting or "ready" always counts as slow, so that the limits are checked before each game.
        was_slow = reply.measured_us > _SLOW_ANSWER_US or question_id == 0
        if shared_line is not None and reply.failure is None:
            transport.record_shared_line(was_reply=accepted_message is None)
            if accepted_message is None:
                accepted_message = shared_line.message
                reply.measured_us = shared_line.measured_us
                reply.charged_us = shared_line.charged_us
        if question is not None and accepted_message is not None:
            reply.move = transport.move_in(accepted_message, question.turn)
            reply.note = transport.note_in(accepted_message)

        connection.end_turn(was_slow)
        limit_failure = connection.broken_limit()
        if limit_failure is not None:
            reply.move = None
            reply.failure = limit_failure
        reply.printed = await connection.read_prints()
        return reply


def _describe_startup_failure(reply: Reply, when: str, limit_us: int | None, late_failure: Failure) -> None:
    """Complete `reply.failure` after a wait for a greeting or for "ready".

    If the wait failed, add `when` to the failure's detail. If it only took too long, use `late_failure`.
    """
    if reply.failure is not None:
        if reply.failure.cause is not Cause.BAD_GREETING:
            reply.failure = replace(reply.failure, detail=f"{reply.failure.detail} {when}")
    elif limit_us is not None and reply.charged_us > limit_us:
        detail = late_failure.detail
        if reply.strays:
            detail += f"; {reply.strays} of its messages had another kind or game_id"
        reply.failure = replace(late_failure, detail=detail)
