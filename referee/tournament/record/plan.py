"""A leg: a set of games that is fixed before play. Its commitment is the hash of its document."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.chance import KEY_BYTES, secret_from
from referee.bots.packages.entry import Entry
from referee.common.errors import InputError
from referee.games.settings.values import Settings

MOST_ENTRANTS = 128
MAX_TABLES = 50_000
MAX_GAMES = 2_000_000
MAX_SEED_LENGTH = 1000
DEALS_PER_BATCH = 50
# Over this many, everyone at a table follows everyone equally often.
DEALS_PER_CYCLE = 4


@dataclass(frozen=True)
class PlayoffTerms:
    top: int
    """The leg's first entries, this many, are the contenders."""
    error: float


@dataclass(frozen=True)
class ComparisonTerms:
    margin: float
    error: float


@dataclass(frozen=True)
class Trial:
    """An event of one leg whose standings hold only some of its bots. Its games are numbered deal by deal."""

    candidates: int
    """The first entries, this many. The rest are the field."""
    lineups: int
    """Of the field. A table has the deals of the one that is this many before it."""
    first_batches: tuple[int, ...] = ()
    """How many deals each holds, until they reach `deals_per_batch`."""
    comparison: ComparisonTerms | None = None
    """With these it stops at a verdict on two candidates. Without, it is a gauntlet."""


@dataclass(frozen=True, kw_only=True)
class LegSchedule:
    """Who plays whom in a leg."""

    entries: tuple[Entry, ...]
    """Unless it is a playoff, the whole roster: a bot keeps its place in it from leg to leg."""
    tables: tuple[tuple[int, ...], ...]
    """Indexes into `entries`."""
    slots: tuple[Sequence[int], ...]
    """The numbers of each table's deals. A fresh deal takes the number, and so the seating, of a lost one."""
    deals: int
    """How many a table is due in the event as a whole, or at most in a playoff."""
    deals_per_batch: int = DEALS_PER_BATCH
    playoff: PlayoffTerms | None = None

    def names(self, table: int) -> tuple[str, ...]:
        return tuple(self.entries[index].name for index in self.tables[table])


@dataclass(frozen=True, kw_only=True)
class LegPlan(LegSchedule):
    document: bytes
    commitment: str
    secret: bytes
    settings: Settings
    unclocked: bool
    number: int = 1
    first_game: int = 0
    previous: str | None = None
    """The head of the chain when it was drawn."""
    trial: Trial | None = None

    @cached_property
    def seats(self) -> int:
        return GAMES[self.settings.game].seats

    @property
    def games(self) -> int:
        return self._starts[-1] - self.first_game

    @property
    def numbers(self) -> range:
        return range(self.first_game, self._starts[-1])

    @property
    def candidates(self) -> list[str]:
        return [entry.name for entry in self.entries[: self.trial.candidates if self.trial else 0]]

    def game_at(self, table: int, at: int, rotation: int = 0) -> int:
        """A game's number. `at` is the place in the table's `slots`."""
        if self.trial:
            return (at * len(self.tables) + table) * self.seats + rotation
        return self._starts[table] + at * self.seats + rotation

    def numbers_at(self, table: int) -> Iterator[int]:
        return (
            deal * self.seats + rotation for _, deal in self.deals_at(table) for rotation in range(self.seats)
        )

    def dealer_of(self, table: int) -> int:
        """The table whose number goes into the keys of this one's deals."""
        return table % self.trial.lineups if self.trial else table

    def batch_of(self, at: int) -> range:
        """The places in a table's `slots` that share a batch with this one."""
        start = 0
        for size in self.trial.first_batches if self.trial else ():
            if at < start + size:
                return range(start, start + size)
            start += size
        start = at - (at - start) % self.deals_per_batch
        return range(start, start + self.deals_per_batch)

    def deals_at(self, table: int) -> Iterator[tuple[int, int]]:
        """Each deal's slot, and its number in the event: that of any of its games, divided by the seats."""
        return ((slot, self.game_at(table, at) // self.seats) for at, slot in enumerate(self.slots[table]))

    def locate(self, game: int) -> tuple[int, int, int]:
        """The table, the place in that table's `slots`, and the rotation."""
        if self.trial:
            at, table = divmod(game // self.seats, len(self.tables))
            return table, at, game % self.seats
        table = bisect_right(self._starts, game) - 1
        return table, *divmod(game - self._starts[table], self.seats)

    def cards_of(self, game: int) -> int:
        """Equal for the games of one deal: its rotations and, in a trial, those of every candidate."""
        if self.trial is None:
            return game // self.seats
        table, at, _ = self.locate(game)
        return at * self.trial.lineups + self.dealer_of(table)

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(slots) * self.seats for slots in self.slots), initial=self.first_game))


def new_secret(seed: str | None, leg: int = 1) -> bytes:
    """Even under the same seed, no leg's secret follows from one that is out."""
    if seed is not None and not seed.strip():  # as from an unset shell variable
        raise InputError("The seed is blank, so anyone could work out the deals. Give a text, or no --seed.")
    if seed is not None and len(seed) > MAX_SEED_LENGTH:
        raise InputError(f"A seed may be {MAX_SEED_LENGTH:,} characters long at most.")
    return secret_from(seed if seed is None or leg == 1 else f"leg {leg}\0{seed}")


def check_size(games: int) -> None:
    if games > MAX_GAMES:
        raise InputError(f"That is {games:,} games, past the limit of {MAX_GAMES:,}: ask for fewer deals.")


def check_form(plan: LegPlan) -> None:
    """Raises ValueError."""
    if len(plan.secret) != KEY_BYTES:
        raise ValueError(f"its secret is not {KEY_BYTES} bytes long")
    if not 0 < plan.deals <= MAX_GAMES or not 0 < plan.games <= MAX_GAMES - plan.first_game:
        raise ValueError(f"it must have from 1 to {MAX_GAMES:,} games")
    if not len({entry.name for entry in plan.entries}) == len(plan.entries) <= MOST_ENTRANTS:
        raise ValueError(f"it must have at most {MOST_ENTRANTS} entries, each with a name of its own")
    if (trial := plan.trial) and not _is_sound(trial, plan):
        raise ValueError("its candidates, its field or its terms are out of range")
    known = set(range(len(plan.entries)))
    if any(not len(table) == len(known.intersection(table)) == plan.seats for table in plan.tables):
        raise ValueError(f"a table does not name {plan.seats} different entries")


def _is_sound(trial: Trial, plan: LegPlan) -> bool:
    if not (trial.candidates > 0 < trial.lineups and min(trial.first_batches, default=1) > 0):
        return False
    seated = [[index for index in table if index < trial.candidates] for table in plan.tables]
    apart = len(seated) == trial.candidates * trial.lineups and all(
        own == [table // trial.lineups] for table, own in enumerate(seated)
    )
    if (terms := trial.comparison) is None:
        return apart
    meet = seated == [[0, 1]] and trial.lineups == 1 and plan.seats == 2
    return trial.candidates == 2 and (apart or meet) and 0 < terms.margin < 0.5 and 1e-6 < terms.error < 1
