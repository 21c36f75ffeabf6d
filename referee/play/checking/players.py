"""The seats of a check's games: the bot that is examined, and its scripted opponents."""

from dataclasses import replace
from typing import Any

from pitspit_sdk.games.machine import Event, Turn
from pitspit_sdk.protocol.messages import Fault, GameEnd, GameStart
from referee.games.check_games import Drill
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Question, Reply
from referee.play.table.player import Player


class Opponent(Player):
    """A scripted player in this process, whose answers take no time."""

    mode = RunMode.IN_PROCESS

    def __init__(self, game: Any, drill: Drill) -> None:
        self._game = game
        self._drill = drill

    async def ask(self, question: Question) -> Reply:
        return Reply(self._drill.style(self._game, question.turn.seat, self._drill.seat))

    def tell(self, fault: Fault) -> None:
        raise AssertionError(f"a scripted opponent broke the rules: {fault}")


class GameStopped(Exception):
    """The bot has had a strike or a forfeit, which is the umpire's last incident."""


class Examinee(Player):
    """The bot's seat in one game. It keeps what was asked, and stops the game at the bot's first fault.

    Where a drill moves in the bot's place, the bot is still shown every event and consecutive question ids,
    so it sees a game that could have happened.
    """

    def __init__(self, player: Player, drill: Drill) -> None:
        self.mode = player.mode
        self.asked: list[tuple[Turn, Reply]] = []
        self._player = player
        self._stand_in = drill.stand_in
        self._unseen: tuple[Event, ...] = ()

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        return await self._player.begin(game_id, start)

    async def ask(self, question: Question) -> Reply:
        turn = replace(question.turn, events=self._unseen + question.turn.events)
        if self._stand_in and (move := self._stand_in(turn)):
            self._unseen = turn.events
            return Reply(move)
        self._stand_in, self._unseen = None, ()
        reply = await self._player.ask(replace(question, number=len(self.asked) + 1, turn=turn))
        self.asked.append((turn, reply))
        return reply

    def tell(self, fault: Fault) -> None:
        if not fault.question_id:  # about stray messages, which are no fault
            return self._player.tell(fault)
        self._player.tell(replace(fault, question_id=len(self.asked)))
        raise GameStopped

    def end(self, end: GameEnd) -> None:
        self._player.end(replace(end, events=self._unseen + end.events))

    async def dismiss(self) -> None:
        raise GameStopped
