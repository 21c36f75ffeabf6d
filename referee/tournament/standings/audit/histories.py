"""What the audit keeps of the games: each version's rivals, and its chances to do them a favour."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from referee.games.favours import Favours
from referee.games.replay.record import GameRecord, Seat
from referee.tournament.standings.statistics.favouring import Integers, Seatings


class Version(NamedTuple):
    """One version of one bot."""

    name: str
    sha256: str
    params: tuple[tuple[str, str], ...]
    house: bool


class ChanceList:
    """One version's chances of one kind. There can be millions, so they are packed."""

    def __init__(self) -> None:
        self._numbers = array("i")
        self._positions = bytearray()

    def add(self, game_index: int, move: int, rival: int, favoured: bool, position: tuple[int, ...]) -> None:
        """Add a chance. `game_index` counts this version's games, and `rival` is the number of a version."""
        self._numbers.extend((game_index, move, rival, favoured))
        self._positions.extend(position)

    def columns(self) -> tuple[Integers, Integers, Integers, Integers, Integers]:
        """Return one array for each argument of `add`."""
        numbers = np.array(self._numbers).reshape(-1, 4)
        positions = np.frombuffer(self._positions, np.uint8).reshape(len(numbers), -1)
        game_indexes, moves, rivals, favoured = numbers.T
        return game_indexes, moves, rivals, favoured.astype(np.uint8), positions


@dataclass
class History:
    """The games of one version."""

    games: list[int] = field(default_factory=list)
    deals: list[int] = field(default_factory=list)
    rivals: list[list[int]] = field(default_factory=list)
    chances: defaultdict[str, ChanceList] = field(default_factory=lambda: defaultdict(ChanceList))
    """By the kind of favour."""

    def seatings(self) -> Seatings:
        """Return whom it met, and on which deals."""
        return Seatings(np.array(self.rivals), np.array(self.deals))


class Histories:
    """The history of every version. Versions are numbered in the order in which they first appear."""

    def __init__(self, favours: Favours) -> None:
        self.versions: list[Version] = []
        self.by_version: list[History] = []
        self.scores: defaultdict[str, list[dict[str, float]]] = defaultdict(list)
        """By a bot's name: for each of its games, the score of every bot at the table."""
        self._favours = favours
        self._version_numbers: dict[Version, int] = {}
        self._deal_numbers: dict[bytes, int] = {}

    def add(self, replay: GameRecord) -> None:
        """Add a game. Raises Disagreement if it does not follow from the rules."""
        versions = [self._version_number(seat) for seat in replay.seats]
        histories = [self.by_version[version] for version in versions]
        deal = self._deal_numbers.setdefault(replay.key, len(self._deal_numbers))
        for seat, history in enumerate(histories):
            history.games.append(replay.position.game)
            history.deals.append(deal)
            history.rivals.append(sorted(versions[:seat] + versions[seat + 1 :]))
        for kind, move, seat, rival, favoured, position in self._favours.find_chances(replay):
            history = histories[seat]
            history.chances[kind].add(len(history.games) - 1, move, versions[rival], favoured, position)
        scores = {seat.name: score for seat, score in zip(replay.seats, replay.scores, strict=True)}
        for name in scores:
            self.scores[name].append(scores)

    def _version_number(self, seat: Seat) -> int:
        version = Version(seat.name, seat.sha256, tuple(seat.params.items()), seat.house)
        if version not in self._version_numbers:
            self._version_numbers[version] = len(self.versions)
            self.versions.append(version)
            self.by_version.append(History())
        return self._version_numbers[version]
