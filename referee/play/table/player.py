"""The interface between the game loop and whoever sits in a seat."""

from collections.abc import Mapping
from types import MappingProxyType

from pitspit_sdk.protocol.messages import Fault, GameEnd, GameStart
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Question, Reply


class Player:
    """Whoever sits in a seat: a bot's process, a bot in this process, or a person.

    A failure of the player is returned in a Reply. Only a failure of the referee is raised as an exception.
    """

    mode: RunMode
    params: Mapping[str, str] = MappingProxyType({})
    """The bot's parameters. The player adds them to the message that starts each game."""
    replay_name = ""
    """The name of the next game's replay, which marks that game in the bot's log."""

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        """Start the player if it is not running, announce the game, and wait until the player is ready."""
        return Reply()

    async def ask(self, question: Question) -> Reply:
        """Ask for a move, and return the reply with the time that it took."""
        raise NotImplementedError

    def notify_fault(self, fault: Fault) -> None:
        """Tell the player about a ruling against it."""

    def end(self, end: GameEnd) -> None:
        """Tell the player how the game ended."""

    async def stop_after_forfeit(self) -> None:
        """Stop the player after a forfeit. It is started again for its next game."""

    async def close(self, gently: bool = True) -> None:
        """Stop the player for good. With `gently`, it first gets a moment to exit by itself."""
        await self.stop_after_forfeit()
