"""The plan of a leg: which games it has, and how they are numbered.

An event is played in legs. A leg is a set of games that is fixed before any of them is played. The first leg
is the event as it began. Later legs add late entries, more deals, replacement deals or a playoff.

The plan is stored as a JSON document (see leg_files.py), and the hash of that document is the leg's
commitment. The commitment is published before play. The document holds the secret from which the cards
follow, so it is published only when the leg is over. Anyone can then check that the plan did not change.

These words are used throughout the package:

- A table is a group of bots, one for each seat. Tables are numbered from 0 in every leg.
- A deal is one shuffle of the cards. A table plays it once in each rotation of the seats, so a deal has as
  many games as there are seats.
- A slot is a deal's number at its table. It decides the seating, and goes on from leg to leg.
- A slot index is an index into `slots[table]`, the list of the slots that a table plays in this leg.
- A game's number is unique in the whole event. A leg numbers its games by table, then by slot index, then
  by rotation. A trial (a gauntlet or a comparison) numbers them by slot index first.
- A deal's number in the event is the number of any of its games, divided by the number of seats.

For example, take a leg of Spit with `first_game` 24 and `slots` [[1], [4, 5]]. Games 24 and 25 are slot 1
of table 0. Games 26 and 27 are slot 4 of table 1, and games 28 and 29 are its slot 5.

The field names of `PlayoffTerms`, `ComparisonTerms` and `Trial` are keys of the stored document.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.chance import KEY_BYTES, secret_from_seed
from referee.bots.packages.entry import Entry
from referee.common.errors import InputError
from referee.games.settings.values import Settings

MAX_ENTRANTS = 128
MAX_TABLES = 50_000
MAX_GAMES = 2_000_000
MAX_SEED_LENGTH = 1000
DEALS_PER_BATCH = 50
# Over this many deals, each bot at a table plays right after each other bot equally often.
DEALS_PER_CYCLE = 4
# The error rate of a playoff or a comparison must be above this.
MIN_ERROR_RATE = 1e-6


@dataclass(frozen=True)
class PlayoffTerms:
    """Who contends in a playoff, and how sure its result must be."""

    top: int
    """The first `top` entries of the leg are the contenders. Any others only fill the table."""
    error: float
    """The error rate, for all pairs of contenders together."""


@dataclass(frozen=True)
class ComparisonTerms:
    """The margin and the error rate of a comparison's sequential test."""

    margin: float
    error: float


@dataclass(frozen=True)
class Trial:
    """The terms of a gauntlet or a comparison: an event of one leg that ranks only some of its bots."""

    candidates: int
    """The first `candidates` entries are the bots that are ranked. The other entries are the field."""
    lineups: int
    """How many groups of opponents the field makes. Tables whose numbers are this far apart share deals."""
    first_batches: tuple[int, ...] = ()
    """How many deals each of the first batches holds. Later batches hold `deals_per_batch`."""
    comparison: ComparisonTerms | None = None
    """A comparison has two candidates, and stops at a verdict. None means that this is a gauntlet."""


@dataclass(frozen=True, kw_only=True)
class LegSchedule:
    """Who plays whom in a leg. It becomes a `LegPlan` when it is given a secret and game numbers."""

    entries: tuple[Entry, ...]
    """The whole roster, where a bot keeps its position from leg to leg. A playoff lists only its own bots."""
    tables: tuple[tuple[int, ...], ...]
    """For each table, the positions of its bots in `entries`."""
    slots: tuple[Sequence[int], ...]
    """For each table, the slots that it plays. A replacement deal takes the slot of the lost deal."""
    deals: int
    """How many deals a table should have in the whole event. In a playoff, the most that it may have."""
    deals_per_batch: int = DEALS_PER_BATCH
    playoff: PlayoffTerms | None = None

    def names(self, table: int) -> tuple[str, ...]:
        """Return the names of the bots at a table."""
        return tuple(self.entries[position].name for position in self.tables[table])


@dataclass(frozen=True, kw_only=True)
class LegPlan(LegSchedule):
    """A leg's schedule, with everything else that fixes its games."""

    document: bytes
    """The content of its event.json or leg.json."""
    commitment: str
    """The SHA-256 of `document`."""
    secret: bytes
    settings: Settings
    unclocked: bool
    number: int = 1
    first_game: int = 0
    first_table: int = 0
    """The number that replays give to its first table. In the plan of a match, it is the match's number."""
    previous: str | None = None
    """The head of the chain when this leg was planned. None for the first leg."""
    trial: Trial | None = None

    @cached_property
    def seats(self) -> int:
        """How many seats a table has."""
        return GAMES[self.settings.game].seats

    @property
    def games(self) -> int:
        """How many games are planned."""
        return self._table_starts[-1] - self.first_game

    @property
    def numbers(self) -> range:
        """The numbers of the planned games."""
        return range(self.first_game, self._table_starts[-1])

    @property
    def candidates(self) -> list[str]:
        """The names of a trial's candidates. Any other event has none."""
        if self.trial is None:
            return []
        return [entry.name for entry in self.entries[: self.trial.candidates]]

    @property
    def field_names(self) -> list[str]:
        """The names of the bots that a trial's candidates play against. Any other event has none."""
        if self.trial is None:
            return []
        return [entry.name for entry in self.entries[self.trial.candidates :]]

    def game_number(self, table: int, slot_index: int, rotation: int = 0) -> int:
        """Return the number of a game. `locate` does the opposite."""
        if self.trial:
            return (slot_index * len(self.tables) + table) * self.seats + rotation
        return self._table_starts[table] + slot_index * self.seats + rotation

    def locate(self, game: int) -> tuple[int, int, int]:
        """Return the table, the slot index and the rotation of a game."""
        if self.trial:
            deal, rotation = divmod(game, self.seats)
            slot_index, table = divmod(deal, len(self.tables))
        else:
            table = bisect_right(self._table_starts, game) - 1
            slot_index, rotation = divmod(game - self._table_starts[table], self.seats)
        return table, slot_index, rotation

    def deals_at(self, table: int) -> Iterator[tuple[int, int]]:
        """Yield the slot of each deal at a table, together with that deal's number in the event."""
        for slot_index, slot in enumerate(self.slots[table]):
            yield slot, self.game_number(table, slot_index) // self.seats

    def games_at_table(self, table: int) -> Iterator[int]:
        """Yield the numbers of all the games at a table."""
        for _, deal in self.deals_at(table):
            for rotation in range(self.seats):
                yield deal * self.seats + rotation

    def key_table(self, table: int) -> int:
        """Return the table number that goes into the keys of this table's deals.

        In a trial several tables share one, so that all candidates get the same cards.
        """
        return table % self.trial.lineups if self.trial else self.first_table + table

    def batch_range(self, slot_index: int) -> range:
        """Return the slot indexes that share a batch with this one. They may go past a table's last slot."""
        first_batches = self.trial.first_batches if self.trial else ()
        start = 0
        for size in first_batches:
            if slot_index < start + size:
                return range(start, start + size)
            start += size
        start = slot_index - (slot_index - start) % self.deals_per_batch
        return range(start, start + self.deals_per_batch)

    def cards_id(self, game: int) -> int:
        """Return a number that is equal for all games with the same cards.

        Those are the rotations of one deal. In a trial they include the games of every candidate.
        """
        if self.trial is None:
            return game // self.seats
        table, slot_index, _ = self.locate(game)
        return slot_index * self.trial.lineups + self.key_table(table)

    @cached_property
    def _table_starts(self) -> list[int]:
        """The number of each table's first game, followed by the first number after this leg."""
        games_per_table = [len(slots) * self.seats for slots in self.slots]
        return list(accumulate(games_per_table, initial=self.first_game))


def new_secret(seed: str | None, leg: int = 1) -> bytes:
    """Make a leg's secret from the seed, or at random if there is none.

    Raises InputError if the seed is blank or too long. Even with the same seed, one leg's secret cannot be
    worked out from the published secret of another.
    """
    if seed is None:
        return secret_from_seed(None)
    if not seed.strip():  # An unset shell variable gives a blank seed.
        raise InputError(
            "The seed is blank, so anyone could work out the deals. Give some text, or leave out --seed."
        )
    if len(seed) > MAX_SEED_LENGTH:
        raise InputError(f"A seed may be {MAX_SEED_LENGTH:,} characters long at most. Use a shorter one.")
    if leg == 1:
        return secret_from_seed(seed)
    return secret_from_seed(f"leg {leg}\0{seed}")


def check_game_count(games: int) -> None:
    """Raise InputError if this is more games than an event may have."""
    if games > MAX_GAMES:
        raise InputError(f"That is {games:,} games, over the limit of {MAX_GAMES:,}. Ask for fewer deals.")


def check_well_formed(plan: LegPlan, min_games: int = 1) -> None:
    """Raise ValueError if a plan that was read from a file is not one that pitspit could have made."""
    if len(plan.secret) != KEY_BYTES:
        raise ValueError(f"its secret is not {KEY_BYTES} bytes long")
    if not 0 < plan.deals <= MAX_GAMES or not min_games <= plan.games <= MAX_GAMES - plan.first_game:
        raise ValueError(f"it must have from 1 to {MAX_GAMES:,} games")
    names = {entry.name for entry in plan.entries}
    if len(names) != len(plan.entries) or len(names) > MAX_ENTRANTS:
        raise ValueError(f"it must have at most {MAX_ENTRANTS} entries, each with a different name")
    if plan.trial and not _is_valid_trial(plan.trial, plan):
        raise ValueError("its candidates, its field or its terms are out of range")
    positions = set(range(len(plan.entries)))
    for table in plan.tables:
        if len(table) != plan.seats or len(positions.intersection(table)) != plan.seats:
            raise ValueError(f"a table does not name {plan.seats} different entries")


def _is_valid_trial(trial: Trial, plan: LegPlan) -> bool:
    """Say whether a trial's terms are in range, and its candidates sit where they should."""
    if trial.candidates < 1 or trial.lineups < 1 or any(size < 1 for size in trial.first_batches):
        return False
    candidates_by_table = []
    for positions in plan.tables:
        candidates_by_table.append([position for position in positions if position < trial.candidates])
    each_plays_the_field = len(plan.tables) == trial.candidates * trial.lineups and all(
        candidates == [table // trial.lineups] for table, candidates in enumerate(candidates_by_table)
    )
    terms = trial.comparison
    if terms is None:
        return each_plays_the_field
    play_each_other = candidates_by_table == [[0, 1]] and trial.lineups == 1 and plan.seats == 2
    terms_are_in_range = 0 < terms.margin < 0.5 and MIN_ERROR_RATE < terms.error < 1
    return trial.candidates == 2 and (each_plays_the_field or play_each_other) and terms_are_in_range
