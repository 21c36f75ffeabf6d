"""A player that is a `Bot` object in this process.

Nothing protects the referee from such a bot, and nothing can interrupt it.
"""

import time
import traceback
from bdb import BdbQuit
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pitspit_sdk import Bot
from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.protocol.calling import begin, decide, games_played_by, take_note
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from pitspit_sdk.protocol.moves import move_message, read_move
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Failure, Question, Reply
from referee.play.table.player import Player

# Reading the processor time is slow. An answer as quick as this is charged what the clock shows.
_TOO_SHORT_FOR_A_STALL_US = 50


class InstancePlayer(Player):
    """Calls the methods of a `Bot` object directly. An exception from the bot counts as a crash."""

    mode = RunMode.IN_PROCESS

    def __init__(self, bot: Bot | None) -> None:
        """Play with this bot. A subclass may pass None, and set the bot before the first game begins."""
        self._bot = bot
        self._game = ""
        self._failure: Failure | None = None
        """The bot's crash. While this is set, none of the bot's code is called."""

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._game = start.game
        if self._failure is None:
            if self._bot is None:
                self._failure = Failure(Cause.CRASH, "ended without a call of run")
            elif start.game not in games_played_by(self._bot):
                return Reply(failure=Failure(Cause.BAD_GREETING, f"does not play {start.game}"))
            else:
                self._call_bot(begin, self._bot, replace(start, params=dict(self.params)))
        if self._failure is None:
            return Reply()
        detail = f"{self._failure.detail} before it was ready"
        return Reply(failure=Failure(self._failure.cause, detail))

    async def ask(self, question: Question) -> Reply:
        return self._timed_reply(question)

    def notify_fault(self, fault: Fault) -> None:
        if self._bot is not None:
            self._call_bot(self._bot.on_fault, fault)

    def end(self, end: GameEnd) -> None:
        if self._bot is not None:
            self._call_bot(self._bot.on_game_end, end)

    async def stop_after_forfeit(self) -> None:
        self._failure = None

    def _timed_reply(self, question: Question) -> Reply:
        """Ask the bot for its move, and return that with its note and the time that it took."""
        cpu_started_ns = time.thread_time_ns()
        started_ns = time.perf_counter_ns()
        move = self._call_bot(self._choose_move, question.turn)
        measured_us = (time.perf_counter_ns() - started_ns) // 1000
        charged_us = measured_us
        if measured_us > _TOO_SHORT_FOR_A_STALL_US:
            # We cannot see a stall of the machine from here, so only processor time is charged.
            charged_us = min(measured_us, (time.thread_time_ns() - cpu_started_ns) // 1000)

        note = ""
        if self._bot is not None and self._failure is None:
            note = take_note(self._bot)
        # This runs for every move, and positional arguments are faster.
        return Reply(move, self._failure, measured_us, charged_us, 0, note)

    def _before_call(self) -> None:
        """Prepare for a call of the bot's code. A subclass may need this."""

    def _choose_move(self, turn: Turn) -> Move:
        """Ask the bot for its move, and return it as the referee would have received it over gRPC."""
        assert self._bot is not None
        legal_moves = turn.legal  # This is read first, because the bot could replace it.
        move = decide(self._bot, self._game, turn)
        for legal_move in legal_moves:
            if legal_move is move:
                return move
        # The bot made this object itself, so encode and decode it as if it had been sent.
        return read_move(move_message(move))

    def _call_bot(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run some of the bot's code, and return its result. Return None if the bot crashes or has crashed.

        The traceback of a crash goes wherever the bot's prints go.
        """
        if self._failure is not None:
            return None
        self._before_call()
        try:
            return function(*arguments)
        except BdbQuit:  # The user has quit the debugger.
            raise
        except (Exception, SystemExit) as error:
            with suppress(ValueError):  # The bot may have closed standard error.
                traceback.print_exc()
            detail = "exited" if isinstance(error, SystemExit) else "raised an exception"
            self._failure = Failure(Cause.CRASH, detail)
            return None
