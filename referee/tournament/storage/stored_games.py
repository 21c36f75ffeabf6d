"""A ladder's games as lists that read from its database only what they are asked for.

Each list holds just the games that some standings cover, although more are added all the time. It opens the
database for each question, so any thread may use it.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any, overload

from referee.games.replay.summary import GameSummary
from referee.tournament.record.event_record import EventRecord, Uncounted
from referee.tournament.standings.ladder_figures import LadderFigures
from referee.tournament.standings.ladder_totals import Deal
from referee.tournament.standings.played_games import PlayedGames
from referee.tournament.storage.database import Database
from referee.tournament.storage.ladder_store import DEAL_COLUMNS, deal_from

_GAMES_PER_READ = 1000


class _Selection(Sequence[GameSummary]):
    """The games that a query finds. `query` selects their numbers as `game`, and takes these `values`."""

    def __init__(self, path: Path, query: str, *values: object) -> None:
        self._path = path
        self._query = query
        self._values = values

    def rows(self, query: str, *values: object) -> list[Any]:
        """Run any query on the database."""
        with closing(Database(self._path, writable=False)) as database:
            return database.rows(query, *values)

    @cached_property
    def _length(self) -> int:
        return int(self.rows(f"SELECT count(*) FROM ({self._query})", *self._values)[0][0])

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> GameSummary: ...

    @overload
    def __getitem__(self, index: slice) -> list[GameSummary]: ...

    def __getitem__(self, index: int | slice) -> GameSummary | list[GameSummary]:
        if isinstance(index, slice) and index == slice(index.start, None) and (index.start or 0) < 0:
            return self._read("ORDER BY game DESC LIMIT ?", -index.start)  # This needs no count of the games.
        wanted = range(len(self))[index]
        if isinstance(wanted, int):
            return self[wanted : wanted + 1][0]
        if wanted.step != 1:
            raise ValueError("only a run of games can be read")
        # Skipping games takes time, so start from the nearer end.
        if wanted.start <= len(self) - wanted.stop:
            return self._read("ORDER BY game LIMIT ? OFFSET ?", len(wanted), wanted.start)
        return self._read("ORDER BY game DESC LIMIT ? OFFSET ?", len(wanted), len(self) - wanted.stop)

    def __iter__(self) -> Iterator[GameSummary]:
        last_game = -1
        while summaries := self._read("AND game > ? ORDER BY game LIMIT ?", last_game, _GAMES_PER_READ):
            yield from summaries
            last_game = summaries[-1].game

    def _read(self, ending: str, *values: object) -> list[GameSummary]:
        """Return the summaries of the games that the query finds when it has this ending."""
        with closing(Database(self._path, writable=False)) as database:
            rows = database.rows(f"{self._query} {ending}", *self._values, *values)
            return database.summaries(game for (game,) in rows)


class StoredGames(_Selection, PlayedGames):
    """All the games that these figures cover."""

    def __init__(self, path: Path, record: EventRecord, figures: LadderFigures) -> None:
        self.record = record
        self.seats = record.event.seats
        self._step = figures.links + figures.matches
        self._join_deals = f"CROSS JOIN deals ON deal = game / {self.seats} WHERE step <= {self._step}"
        super().__init__(path, f"SELECT game FROM games {self._join_deals}")
        self._length = figures.games

    def find(self, game: int) -> GameSummary | None:
        if not 0 <= game < 2**63:  # SQLite takes no larger number.
            return None
        summaries = self._read("AND game = ?", game)
        return summaries[0] if summaries else None

    def of_bot(self, bot: str) -> Sequence[GameSummary]:
        versions = [number for number, entry in enumerate(self.record.versions) if entry.name == bot]
        return self._of_versions(versions)

    def of_version(self, version: int) -> Sequence[GameSummary]:
        return self._of_versions([version])

    def with_fault(
        self, bot: str = "", causes: Collection[str] = (), ruling: str = ""
    ) -> Sequence[GameSummary]:
        query = f"""SELECT DISTINCT game FROM faults {self._join_deals}
            AND ? IN ('', bot) AND ? IN ('', ruling)
            AND (? = 0 OR cause IN (SELECT value FROM json_each(?)))"""
        return _Selection(self._path, query, bot, str(ruling), len(causes), json.dumps(list(causes)))

    def deal_of(self, game: int) -> Deal:
        query = f"SELECT {DEAL_COLUMNS} FROM deals WHERE deal = ? AND step <= ?"
        rows = self.rows(query, game // self.seats, self._step) if 0 <= game < 2**63 else []
        if not rows:
            raise KeyError(game)
        return deal_from(rows[0])

    def _of_versions(self, versions: list[int]) -> Sequence[GameSummary]:
        query = f"""SELECT game FROM version_deals CROSS JOIN deals USING (deal)
            CROSS JOIN games ON game >= deal * {self.seats} AND game < (deal + 1) * {self.seats}
            WHERE step <= {self._step} AND version IN (SELECT value FROM json_each(?))"""
        return _Selection(self._path, query, json.dumps(versions))


class StoredUncounted(Mapping[int, Uncounted]):
    """The reason for each of these games that does not count, by the game's number."""

    def __init__(self, games: StoredGames) -> None:
        self._games = games

    def __getitem__(self, game: int) -> Uncounted:
        reason = self._games.deal_of(game).why_uncounted(self._games.record)
        if reason is None:
            raise KeyError(game)
        return reason

    def __iter__(self) -> Iterator[int]:
        return (summary.game for summary in self._games if summary.game in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
