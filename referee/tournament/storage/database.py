"""An event's SQLite database: its chain, its legs' plans, and a summary of each game.

The rows about games are only an index of the replays, and can be rebuilt from them (see repair.py).
A ladder's database has version 3, and more tables: see ladder_store.py.
"""

import errno
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

from referee.common.errors import Error, InputError, MachineError
from referee.common.sqlite_file import FACTS_TABLE, SqliteFile, store_fact
from referee.games.replay.record import Load
from referee.games.replay.summary import FaultSummary, GameSummary, SeatSummary
from referee.tournament.record.plan import MAX_GAMES

SCHEMA_VERSION = 3
_ADDED_IN_VERSION_2 = (
    "CREATE TABLE links (number INTEGER PRIMARY KEY, line BLOB NOT NULL)",
    "CREATE TABLE legs (number INTEGER PRIMARY KEY, document BLOB NOT NULL)",
    "PRAGMA user_version = 2",
)
_SCHEMA = f"""
{FACTS_TABLE};
CREATE TABLE games (
    game INTEGER PRIMARY KEY, sha256 TEXT NOT NULL,
    load_average REAL, cores INTEGER, elapsed_us INTEGER, starved_us INTEGER
);
CREATE TABLE seats (
    game INTEGER, seat INTEGER, bot TEXT, score REAL, place INTEGER, strikes INTEGER, forfeited INTEGER,
    questions INTEGER, thinking_us INTEGER, slowest_us INTEGER,
    PRIMARY KEY (game, seat)
) WITHOUT ROWID;
CREATE TABLE faults (
    game INTEGER, move INTEGER, bot TEXT, ruling TEXT, cause TEXT, explanation TEXT,
    PRIMARY KEY (game, move)
) WITHOUT ROWID;
{";".join(_ADDED_IN_VERSION_2)};
"""


def create_database(path: Path, facts: Mapping[str, Any], first_link: bytes) -> None:
    """Create the database of a new event, with these facts and the first line of its chain."""
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_SCHEMA)
        with connection:
            for name, value in facts.items():
                store_fact(connection, name, value)
            connection.execute("INSERT INTO links VALUES (0, ?)", (first_link,))


class Database(SqliteFile):
    """An open results database.

    Reading a file that is not such a database raises InputError. A failure to write raises OSError.
    """

    def __init__(self, path: Path, *, writable: bool) -> None:
        super().__init__(path)
        self._writable = writable
        with self._explaining_read_errors():
            mode = "rw" if writable else "ro"
            # SQLite refuses what `as_uri` gives for a network folder on Windows, because it names a host.
            escaped_path = quote(bytes(path.absolute()), safe="")
            uri = f"file:{escaped_path}?mode={mode}"
            # Any thread may use the connection, but only one at a time.
            self._connection = sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)
        try:
            self.check_version(SCHEMA_VERSION)
        except Error:
            self._connection.close()
            raise

    def close(self) -> None:
        """Close the database."""
        if self._writable:
            # Go back to a single file, which can be read from a read-only disk. A reader may prevent this.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA busy_timeout = 1000")
                self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()

    def begin_run(self) -> None:
        """Let other processes read while games are added.

        In this mode a power cut can lose the last rows, but not their replays.
        """
        with self._writing():
            self._connection.execute("PRAGMA journal_mode = WAL")

    def required_fact(self, name: str) -> Any:
        """Return the value of a fact that every event has. Raises InputError."""
        value = self.fact(name)
        if value is None:
            raise InputError(f"{self.path} is damaged: its record of the {name} is missing.")
        return value

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make all the reads inside the block see the database as it was at one moment."""
        self.rows("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def chain_lines(self) -> list[bytes]:
        """List the lines of the chain, in order."""
        return [line for (line,) in self.rows("SELECT CAST(line AS BLOB) FROM links ORDER BY number")]

    def last_chain_line(self) -> bytes:
        """Return the last line of the chain."""
        query = "SELECT CAST(line AS BLOB) FROM links ORDER BY number DESC LIMIT 1"
        return bytes(self.rows(query)[0][0])

    def leg_documents(self) -> list[bytes]:
        """List the leg.json of each leg after the first, in order."""
        return [text for (text,) in self.rows("SELECT CAST(document AS BLOB) FROM legs ORDER BY number")]

    def first_release_rulings(self) -> list[tuple[str, str, str]]:
        """List the disqualifications in a database of version 1: bot, reason and time."""
        return self.rows("SELECT bot, reason, at FROM disqualifications ORDER BY number")

    def upgrade(self, chain_lines: Sequence[bytes]) -> None:
        """Upgrade from version 1. Its table of disqualifications is replaced by this chain."""
        with self.changing() as connection:
            connection.execute("BEGIN")
            for statement in ("DROP TABLE disqualifications", *_ADDED_IN_VERSION_2):
                connection.execute(statement)
            connection.executemany("INSERT INTO links VALUES (?, ?)", enumerate(chain_lines))

    @contextmanager
    def adding_chain_link(self, number: int, line: bytes, leg_document: bytes | None) -> Iterator[None]:
        """Store a line of the chain durably, in one transaction with whatever the block writes.

        If the line begins a leg with a fixed schedule, store the leg's document with it.
        """
        with self.changing() as connection:
            connection.execute("INSERT INTO links VALUES (?, ?)", (number, line))
            if leg_document is not None:
                connection.execute("INSERT INTO legs VALUES (?, ?)", (number, leg_document))
            yield

    def hashes(self, games: range = range(MAX_GAMES)) -> dict[int, str]:
        """Return the SHA-256 of each played game's replay, by game, within this range of numbers."""
        query = "SELECT game, sha256 FROM games WHERE game >= ? AND game < ? ORDER BY game"
        return dict(self.rows(query, games.start, games.stop))

    def link_count(self) -> int:
        """Count the chain links, to see cheaply whether the chain has grown.

        Version 1 stores no chain, so there this counts the disqualifications.
        """
        table = "links" if self.version > 1 else "disqualifications"
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def game_count(self) -> int:
        """Count the games that have been played."""
        return int(self.rows("SELECT count(*) FROM games")[0][0])

    def summaries(self, games: Iterable[int] | None = None) -> list[GameSummary]:
        """List the summaries of those of these games that were played, or of all, in the order of numbers."""
        condition = ""
        values = []
        if games is not None:
            condition = "WHERE game IN (SELECT value FROM json_each(?))"
            values = [json.dumps(list(games))]
        # Read the games first. A run may add more meanwhile, but always with their seats and faults.
        game_rows = self.rows(f"SELECT * FROM games {condition} ORDER BY game", *values)
        seat_rows = self.rows(f"SELECT * FROM seats {condition} ORDER BY game, seat", *values)
        fault_rows = self.rows(f"SELECT * FROM faults {condition} ORDER BY game, move", *values)
        # The columns are in the same order as the fields of these classes.
        seats = defaultdict(list)
        for game, _seat, bot, score, place, strikes, forfeited, *timing in seat_rows:
            seats[game].append(SeatSummary(bot, score, place, strikes, bool(forfeited), *timing))
        faults = defaultdict(list)
        for game, *fault in fault_rows:
            faults[game].append(FaultSummary(*fault))
        return [
            GameSummary(game, tuple(seats[game]), tuple(faults[game]), Load(*load))
            for game, _sha256, *load in game_rows
        ]

    def add_game(self, summary: GameSummary, sha256: str) -> None:
        """Store a game's summary and the hash of its replay, in one transaction."""
        with self._writing() as connection:
            insert_game(connection, summary, sha256)

    def delete_game(self, game: int) -> None:
        """Delete all the rows of a game."""
        with self._writing() as connection:
            _delete_game(connection, game)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Give the connection, for reading. A failure raises InputError or MachineError."""
        with self._explaining_read_errors():
            yield self._connection

    def changing(self) -> AbstractContextManager[sqlite3.Connection]:
        """Give the connection, for one transaction that is on the disk when the block ends."""
        return self._writing(durable=True)

    @contextmanager
    def _explaining_read_errors(self) -> Iterator[None]:
        """Turn an SQLite error into MachineError if the machine failed, and otherwise into InputError."""
        try:
            yield
        except sqlite3.Error as error:
            message = f"Cannot read {self.path}: {error}."
            error_name = getattr(error, "sqlite_errorname", "")
            if error_name.startswith(("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_NOMEM")):
                raise MachineError(message) from None
            raise InputError(message) from None

    @contextmanager
    def _writing(self, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Run the block as one transaction. If `durable` is true, it is on the disk when the block ends."""
        level = "FULL" if durable else "NORMAL"
        try:
            self._connection.execute(f"PRAGMA synchronous = {level}")
            with self._connection:
                yield self._connection
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error), str(self.path)) from None


def insert_game(connection: sqlite3.Connection, summary: GameSummary, sha256: str) -> None:
    """Store a game's summary and the hash of its replay, as part of the caller's transaction."""
    game = summary.game
    game_row = (game, sha256, *_values(summary.load))
    seat_rows = [(game, number, *_values(seat)) for number, seat in enumerate(summary.seats)]
    fault_rows = [(game, *_values(fault)) for fault in summary.faults]
    _delete_game(connection, game)  # A damaged database may hold a part of this game.
    connection.execute("INSERT INTO games VALUES (?,?,?,?,?,?)", game_row)
    connection.executemany("INSERT INTO seats VALUES (?,?,?,?,?,?,?,?,?,?)", seat_rows)
    connection.executemany("INSERT INTO faults VALUES (?,?,?,?,?,?)", fault_rows)


def _delete_game(connection: sqlite3.Connection, game: int) -> None:
    for table in ("games", "seats", "faults"):
        connection.execute(f"DELETE FROM {table} WHERE game = ?", (game,))


def _values(instance: Load | SeatSummary | FaultSummary) -> list[object]:
    """List the values of a dataclass's fields. `astuple` would copy them, which is slow."""
    return [getattr(instance, field.name) for field in fields(instance)]
