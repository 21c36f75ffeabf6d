"""Whoever sits in a seat, as the table sees it: a bot's process, a bot in this process, or a person."""

from collections.abc import Mapping
from types import MappingProxyType

from pitspit_sdk.protocol.messages import Fault, GameEnd, GameStart
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Question, Reply


class Player:
    """A failure of the player comes back in a Reply. Only a failure of the referee is raised."""

    mode: RunMode
    params: Mapping[str, str] = MappingProxyType({})
    """It adds them to each game's start."""
    replay_name = ""
    """Of the coming game, to mark its log with."""

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        """Start the player if it is not running, announce the game, and wait until it is ready."""
        return Reply()

    async def ask(self, question: Question) -> Reply:
        raise NotImplementedError

    def tell(self, fault: Fault) -> None:
        """Pass on a ruling against it."""

    def end(self, end: GameEnd) -> None:
        """Say how the game ended."""

    async def dismiss(self) -> None:
        """Stop the player after a forfeit. Its next game gets a fresh one."""

    async def close(self, gently: bool = True) -> None:
        """Stop the player for good. `gently` gives it a moment to exit by itself."""
        await self.dismiss()
