"""The players in a check's games: the bot that is being checked, and its scripted opponents."""

from dataclasses import replace
from typing import Any

from pitspit_sdk.games.machine import Event, Turn
from pitspit_sdk.protocol.messages import Fault, GameEnd, GameStart
from referee.games.check_games import CheckGame
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Question, Reply
from referee.play.table.player import Player


class GameStopped(Exception):
    """The bot has had a strike or a forfeit. The umpire's last incident has the details."""


class ScriptedOpponent(Player):
    """An opponent that plays as a drill says. It runs in this process, and its answers take no time."""

    mode = RunMode.IN_PROCESS

    def __init__(self, game: Any, check_game: CheckGame) -> None:
        self._game = game
        self._drill = check_game

    async def ask(self, question: Question) -> Reply:
        """Return the move that the drill chooses for this seat."""
        move = self._drill.style(self._game, question.turn.seat, self._drill.seat)
        return Reply(move)

    def notify_fault(self, fault: Fault) -> None:
        """Raise AssertionError, because a fault here is a bug in the drill."""
        raise AssertionError(f"a scripted opponent broke the rules: {fault}")


class CheckedPlayer(Player):
    """Wraps the bot's player for one game. It records each answer, and stops the game at the first fault.

    A drill may make the first moves for the bot. The bot is still shown every game event, and its questions
    are numbered without gaps, so it sees a game that could have happened.
    """

    def __init__(self, player: Player, check_game: CheckGame) -> None:
        self.mode = player.mode
        self.answers: list[tuple[Turn, Reply]] = []
        """Each turn that the bot was asked about, with its reply."""
        self._player = player
        self._move_for_bot = check_game.stand_in
        self._unseen_game_events: tuple[Event, ...] = ()

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        """Announce the game to the bot."""
        return await self._player.begin(game_id, start)

    async def ask(self, question: Question) -> Reply:
        """Return the drill's move while it has one. After that, ask the bot."""
        turn = replace(question.turn, events=self._unseen_game_events + question.turn.events)
        if self._move_for_bot:
            move = self._move_for_bot(turn)
            if move:
                self._unseen_game_events = turn.events
                return Reply(move)
        self._move_for_bot = None
        self._unseen_game_events = ()
        reply = await self._player.ask(replace(question, number=len(self.answers) + 1, turn=turn))
        self.answers.append((turn, reply))
        return reply

    def notify_fault(self, fault: Fault) -> None:
        """Pass a ruling on to the bot, and raise GameStopped if it is about an answer."""
        if not fault.question_id:  # this notice is about stray messages, which do not fail a check
            self._player.notify_fault(fault)
            return
        self._player.notify_fault(replace(fault, question_id=len(self.answers)))
        raise GameStopped

    def end(self, end: GameEnd) -> None:
        """Tell the bot how the game ended, with any game events that it has not seen."""
        self._player.end(replace(end, events=self._unseen_game_events + end.events))

    async def stop_after_forfeit(self) -> None:
        """Raise GameStopped, because the bot has forfeited."""
        raise GameStopped
