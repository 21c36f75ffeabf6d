"""One game as a replay holds it. proto/pitspit/v1/replay.proto comments each field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from pitspit_sdk.games.catalog import game_for
from pitspit_sdk.games.machine import Watcher
from pitspit_sdk.games.options import Options
from pitspit_sdk.protocol.messages import TimeLimits
from referee.games.rulings.records import ResourceLimits, RuledReply
from referee.games.rulings.umpire import Umpire


class RunMode(StrEnum):
    """How the player in a seat was run."""

    SANDBOXED = auto()
    UNSANDBOXED = auto()
    IN_PROCESS = auto()
    EXTERNAL = auto()
    HUMAN = auto()


@dataclass(frozen=True)
class Seat:
    """Who sat in one seat of a game, and how they were run."""

    name: str
    sha256: str
    seed: int
    house: bool
    mode: RunMode
    unclocked: bool
    params: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class GamePosition:
    """Where a game is in its event's schedule."""

    game: int = 0
    table: int = 0
    deal: int = 0
    rotation: int = 0


@dataclass(frozen=True)
class Load:
    """How busy the machine was during a game."""

    load_average: float = 0.0
    cores: int = 0
    elapsed_us: int = 0
    starved_us: int = 0

    @property
    def overloaded(self) -> bool:
        """Whether other work took so much of the table's core that the game's times are in doubt."""
        return self.starved_us > max(50_000, self.elapsed_us // 4)


@dataclass(frozen=True)
class GameRecord:
    """Everything that a replay holds about one game. If it came from a file, all its text is untrusted."""

    rules: Options
    limits: TimeLimits
    resources: ResourceLimits
    commitment: str
    position: GamePosition
    seats: tuple[Seat, ...]
    key: bytes
    game_id: int
    moves: list[RuledReply]
    scores: tuple[float, ...]
    places: tuple[int, ...]
    load: Load

    @property
    def game(self) -> str:
        """The name of the game, such as "pits"."""
        return game_for(self.rules).name

    def seats_of(self, bot: str) -> list[int]:
        """Return the numbers of the seats in which the bot with this name sat."""
        return [number for number, seat in enumerate(self.seats) if seat.name == bot]

    def new_umpire(self, watcher: Watcher | None = None) -> Umpire:
        """Return an umpire at the start of this game."""
        unclocked = [number for number, seat in enumerate(self.seats) if seat.unclocked]
        return Umpire(self.key, self.rules, self.limits, unclocked, watcher)
