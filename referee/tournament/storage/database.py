"""An event's results in SQLite. Its rows of games index the replays, and can be rebuilt from them."""

import errno
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from referee.common.errors import Error, InputError, MachineError
from referee.common.sqlite_file import FACTS_TABLE, SqliteFile, store_fact
from referee.games.replay.record import Load
from referee.games.replay.summary import FaultSummary, GameSummary, SeatSummary
from referee.tournament.record.plan import MAX_GAMES

SCHEMA_VERSION = 2
_ADDED_IN_2 = (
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
{";".join(_ADDED_IN_2)};
"""


def create_database(path: Path, facts: Mapping[str, Any], first_link: bytes) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(_SCHEMA)
        with connection:
            for name, value in facts.items():
                store_fact(connection, name, value)
            connection.execute("INSERT INTO links VALUES (0, ?)", (first_link,))


class Database(SqliteFile):
    """A file that is no such database raises InputError; a failure to write, OSError."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        super().__init__(path)
        self._writable = writable
        with self._explaining_read_errors():
            uri = f"{path.absolute().as_uri()}?mode={'rw' if writable else 'ro'}"
            self._connection = sqlite3.connect(uri, uri=True, timeout=30)
        try:
            self.check_version(SCHEMA_VERSION)
        except Error:
            self._connection.close()
            raise

    def close(self) -> None:
        if self._writable:
            # One plain file again, which a read-only disk can hold. A reader may prevent it.
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA busy_timeout = 1000")
                self._connection.execute("PRAGMA journal_mode = DELETE")
        self._connection.close()

    def begin_run(self) -> None:
        """Let readers in while games are added. A power cut can lose the last rows, but not their replays."""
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
        """All that is read inside the block is of one moment."""
        self.rows("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def chain_lines(self) -> list[bytes]:
        return [line for (line,) in self.rows("SELECT CAST(line AS BLOB) FROM links ORDER BY number")]

    def last_chain_line(self) -> bytes:
        query = "SELECT CAST(line AS BLOB) FROM links ORDER BY number DESC LIMIT 1"
        return bytes(self.rows(query)[0][0])

    def leg_documents(self) -> list[bytes]:
        """Of the legs after the first."""
        return [text for (text,) in self.rows("SELECT CAST(document AS BLOB) FROM legs ORDER BY number")]

    def first_release_rulings(self) -> list[tuple[str, str, str]]:
        return self.rows("SELECT bot, reason, at FROM disqualifications ORDER BY number")

    def upgrade(self, chain_lines: Sequence[bytes]) -> None:
        """From version 1, whose disqualifications are in these lines."""
        with self.changing() as connection:
            connection.execute("BEGIN")
            for statement in ("DROP TABLE disqualifications", *_ADDED_IN_2):
                connection.execute(statement)
            connection.executemany("INSERT INTO links VALUES (?, ?)", enumerate(chain_lines))

    def add_link(self, number: int, line: bytes, leg_document: bytes | None = None) -> None:
        with self.changing() as connection:
            connection.execute("INSERT INTO links VALUES (?, ?)", (number, line))
            if leg_document is not None:
                connection.execute("INSERT INTO legs VALUES (?, ?)", (number, leg_document))

    def hashes(self, games: range = range(MAX_GAMES)) -> dict[int, str]:
        """Each played game's replay's SHA-256."""
        query = "SELECT game, sha256 FROM games WHERE game >= ? AND game < ? ORDER BY game"
        return dict(self.rows(query, games.start, games.stop))

    def link_count(self) -> int:
        table = "links" if self.version > 1 else "disqualifications"
        return int(self.rows(f"SELECT count(*) FROM {table}")[0][0])

    def count(self) -> int:
        return int(self.rows("SELECT count(*) FROM games")[0][0])

    def summaries(self) -> list[GameSummary]:
        """Every played game, in the order of the schedule."""
        # Games first: a run may add more meanwhile, each with its seats and faults in one transaction.
        games = self.rows("SELECT * FROM games ORDER BY game")
        seats, faults = defaultdict(list), defaultdict(list)
        for game, _, bot, score, place, strikes, forfeited, *times in self.rows(
            "SELECT * FROM seats ORDER BY game, seat"
        ):
            seats[game].append(SeatSummary(bot, score, place, strikes, bool(forfeited), *times))
        for game, *fault in self.rows("SELECT * FROM faults ORDER BY game, move"):
            faults[game].append(FaultSummary(*fault))
        return [
            GameSummary(game, tuple(seats[game]), tuple(faults[game]), Load(*load))
            for game, _, *load in games
        ]

    def add_game(self, summary: GameSummary, sha256: str) -> None:
        game = summary.game
        seats = [(game, number, *astuple(seat)) for number, seat in enumerate(summary.seats)]
        with self._writing() as connection:
            _delete_game(connection, game)  # a damaged database may hold a part of it
            connection.execute(
                "INSERT INTO games VALUES (?,?,?,?,?,?)", (game, sha256, *astuple(summary.load))
            )
            connection.executemany("INSERT INTO seats VALUES (?,?,?,?,?,?,?,?,?,?)", seats)
            faults = [(game, *astuple(fault)) for fault in summary.faults]
            connection.executemany("INSERT INTO faults VALUES (?,?,?,?,?,?)", faults)

    def forget_game(self, game: int) -> None:
        with self._writing() as connection:
            _delete_game(connection, game)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._explaining_read_errors():
            yield self._connection

    def changing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._writing(durable=True)

    @contextmanager
    def _explaining_read_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            failed = getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_NOMEM")
            )
            raise (MachineError if failed else InputError)(f"Cannot read {self.path}: {error}.") from None

    @contextmanager
    def _writing(self, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """What is durable is on the disk when the block ends."""
        try:
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._connection:
                yield self._connection
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error), str(self.path)) from None


def _delete_game(connection: sqlite3.Connection, game: int) -> None:
    for table in ("games", "seats", "faults"):
        connection.execute(f"DELETE FROM {table} WHERE game = ?", (game,))
