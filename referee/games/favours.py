"""What a game tells the audit: the moves at which a bot had the chance to favour one rival."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from referee.games.replay.record import GameRecord


class Chance(NamedTuple):
    """One move at which a seat could choose whether to favour one rival."""

    kind: str
    move: int
    """The number of the recorded move, from 1."""
    seat: int
    rival: int
    favoured: bool
    position: tuple[int, ...]
    """What the seat could see that may give it an honest reason for its move.

    Each number names a category, from 0 to 255. All the chances of one kind have equally many numbers.
    """


@dataclass(frozen=True)
class Favours:
    """The ways in which a bot can favour a rival in one game."""

    descriptions: Mapping[str, str]
    """A sentence for each kind of favour, with {helper} and {helped} for the names."""
    find_chances: Callable[[GameRecord], Iterator[Chance]]
    """It plays a recorded game again, and yields its chances. Raises Disagreement."""
