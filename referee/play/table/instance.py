"""A `Bot` object as a player. Nothing protects the referee from it, and nothing can interrupt it."""

import time
import traceback
from bdb import BdbQuit
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pitspit_sdk import Bot
from pitspit_sdk.games.machine import Move, Turn
from pitspit_sdk.protocol.calling import begin, decide, games_of, take_note
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from pitspit_sdk.protocol.moves import move_message, read_move
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Failure, Question, Reply
from referee.play.table.player import Player


class InstancePlayer(Player):
    mode = RunMode.IN_PROCESS

    def __init__(self, bot: Bot | None) -> None:
        self._bot = bot
        self._game = ""
        self._failure: Failure | None = None

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._game = start.game
        if self._failure is None:
            if self._bot is None:
                self._failure = Failure(Cause.CRASH, "ended without a call of run")
            elif start.game not in games_of(self._bot):
                return Reply(failure=Failure(Cause.BAD_GREETING, f"does not play {start.game}"))
            else:
                self._call(begin, self._bot, replace(start, params=dict(self.params)))
        failure = self._failure
        return Reply(failure=failure and Failure(failure.cause, f"{failure.detail} before it was ready"))

    async def ask(self, question: Question) -> Reply:
        started, cpu_started = time.perf_counter_ns(), time.thread_time_ns()
        move = self._call(self._decide, question.turn)
        # A stall cannot be seen from here, so only processor time is charged.
        cpu_us, measured_us = (
            (time.thread_time_ns() - cpu_started) // 1000,
            (time.perf_counter_ns() - started) // 1000,
        )
        note = "" if self._bot is None or self._failure else take_note(self._bot)
        return Reply(move, self._failure, measured_us, min(measured_us, cpu_us), note=note)

    def tell(self, fault: Fault) -> None:
        if self._bot is not None:
            self._call(self._bot.on_fault, fault)

    def end(self, end: GameEnd) -> None:
        if self._bot is not None:
            self._call(self._bot.on_game_end, end)

    async def dismiss(self) -> None:
        self._failure = None

    def _decide(self, turn: Turn) -> Move:
        assert self._bot is not None
        listed = turn.legal
        move = decide(self._bot, self._game, turn)
        for legal in listed:
            if legal is move:
                return move
        return read_move(move_message(move))  # a move of the bot's own making is read as if it had been sent

    def _call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run the bot's code. An exception is its crash, and goes where its prints go."""
        try:
            return None if self._failure else function(*arguments)
        except BdbQuit:  # the user has left the debugger
            raise
        except (Exception, SystemExit) as error:
            with suppress(ValueError):  # it may have closed its stream
                traceback.print_exc()
            self._failure = Failure(
                Cause.CRASH, "exited" if isinstance(error, SystemExit) else "raised an exception"
            )
            return None
