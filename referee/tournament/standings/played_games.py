"""The list of an event's played games, with the ways in which pages and rulings search it.

A ladder's list is too long to hold in memory. storage/stored_games.py answers for it from the database.
"""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence

from referee.games.replay.summary import FaultSummary, GameSummary
from referee.tournament.standings.ladder_totals import Deal


class PlayedGames(Sequence[GameSummary]):
    """The summaries of some games, in the order of their numbers."""

    @abstractmethod
    def find(self, game: int) -> GameSummary | None:
        """Return the summary of the game with this number, or None if it is not in the list."""

    @abstractmethod
    def of_bot(self, bot: str) -> Sequence[GameSummary]:
        """List the games in which this bot had a seat."""

    @abstractmethod
    def with_fault(
        self, bot: str = "", causes: Collection[str] = (), ruling: str = ""
    ) -> Sequence[GameSummary]:
        """List the games that have a fault by this bot, with one of these causes, and with this ruling.

        An empty argument matches every fault.
        """

    @abstractmethod
    def deal_of(self, game: int) -> Deal:
        """Return the deal of a game in the list. Only a ladder's list can do this."""

    @abstractmethod
    def of_version(self, version: int) -> Sequence[GameSummary]:
        """List the games in which this version had a seat. Only a ladder's list can do this."""


class GamesInMemory(list[GameSummary], PlayedGames):
    """Games that are held in a list. For a ladder, `deals` gives each game's deal, by the game's number."""

    def __init__(self, summaries: Iterable[GameSummary], deals: Mapping[int, Deal] | None = None) -> None:
        super().__init__(summaries)
        self._deals = deals or {}

    def find(self, game: int) -> GameSummary | None:
        index = bisect_left(self, game, key=lambda summary: summary.game)
        if index < len(self) and self[index].game == game:
            return self[index]
        return None

    def of_bot(self, bot: str) -> list[GameSummary]:
        return [summary for summary in self if any(seat.bot == bot for seat in summary.seats)]

    def with_fault(self, bot: str = "", causes: Collection[str] = (), ruling: str = "") -> list[GameSummary]:
        return [
            summary
            for summary in self
            if any(is_such_fault(fault, bot, causes, ruling) for fault in summary.faults)
        ]

    def deal_of(self, game: int) -> Deal:
        return self._deals[game]

    def of_version(self, version: int) -> list[GameSummary]:
        return [summary for summary in self if version in self._deals[summary.game].versions]


def is_such_fault(fault: FaultSummary, bot: str, causes: Collection[str], ruling: str) -> bool:
    """Say whether a fault matches the arguments of `PlayedGames.with_fault`."""
    if causes and fault.cause not in causes:
        return False
    return bot in ("", fault.bot) and ruling in ("", fault.ruling)
