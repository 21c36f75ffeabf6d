"""An event's results in SQLite. Its rows of games index the replays, and can be rebuilt from them."""

import errno
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from referee.common.errors import Error, InputError, MachineError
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
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL);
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
            rows = [(name, json.dumps(value)) for name, value in facts.items()]
            connection.executemany("INSERT INTO facts VALUES (?, ?)", rows)
            connection.execute("INSERT INTO links VALUES (0, ?)", (first_link,))


class Database:
    """A file that is no such database raises InputError; a failure to write, OSError."""

    def __init__(self, path: Path, *, writable: bool) -> None:
        self._path = path
        self._writable = writable
        with self._reading():
            uri = f"{path.absolute().as_uri()}?mode={'rw' if writable else 'ro'}"
            self._connection = sqlite3.connect(uri, uri=True, timeout=30)
        try:
            if (version := self.version) > SCHEMA_VERSION:
                raise InputError(
                    f"{path} has schema version {version}, and this pitspit reads {SCHEMA_VERSION}. "
                    "Upgrade pitspit."
                )
        except Error:
            self._connection.close()
            raise

    @property
    def version(self) -> int:
        return int(self._rows("PRAGMA user_version")[0][0])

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

    def fact(self, name: str) -> Any:
        for (text,) in self._rows("SELECT json FROM facts WHERE name = ?", name):
            with suppress(ValueError):
                return json.loads(text)
        raise InputError(f"{self._path} is damaged: its record of the {name} is missing.")

    def set_fact(self, name: str, value: object) -> None:
        with self._writing(durable=True) as connection:
            connection.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """All that is read inside the block is of one moment."""
        self._rows("BEGIN")
        try:
            yield
        finally:
            self._connection.rollback()

    def chain_lines(self) -> list[bytes]:
        return [line for (line,) in self._rows("SELECT CAST(line AS BLOB) FROM links ORDER BY number")]

    def last_chain_line(self) -> bytes:
        query = "SELECT CAST(line AS BLOB) FROM links ORDER BY number DESC LIMIT 1"
        return bytes(self._rows(query)[0][0])

    def leg_documents(self) -> list[bytes]:
        """Of the legs after the first."""
        return [text for (text,) in self._rows("SELECT CAST(document AS BLOB) FROM legs ORDER BY number")]

    def first_release_rulings(self) -> list[tuple[str, str, str]]:
        return self._rows("SELECT bot, reason, at FROM disqualifications ORDER BY number")

    def upgrade(self, chain_lines: Sequence[bytes]) -> None:
        """From version 1, whose disqualifications are in these lines."""
        with self._writing(durable=True) as connection:
            connection.execute("BEGIN")
            for statement in ("DROP TABLE disqualifications", *_ADDED_IN_2):
                connection.execute(statement)
            connection.executemany("INSERT INTO links VALUES (?, ?)", enumerate(chain_lines))

    def add_link(self, number: int, line: bytes, leg_document: bytes | None = None) -> None:
        with self._writing(durable=True) as connection:
            connection.execute("INSERT INTO links VALUES (?, ?)", (number, line))
            if leg_document is not None:
                connection.execute("INSERT INTO legs VALUES (?, ?)", (number, leg_document))

    def hashes(self, games: range = range(MAX_GAMES)) -> dict[int, str]:
        """Each played game's replay's SHA-256."""
        query = "SELECT game, sha256 FROM games WHERE game >= ? AND game < ? ORDER BY game"
        return dict(self._rows(query, games.start, games.stop))

    def link_count(self) -> int:
        table = "links" if self.version > 1 else "disqualifications"
        return int(self._rows(f"SELECT count(*) FROM {table}")[0][0])

    def count(self) -> int:
        return int(self._rows("SELECT count(*) FROM games")[0][0])

    def summaries(self) -> list[GameSummary]:
        """Every played game, in the order of the schedule."""
        # Games first: a run may add more meanwhile, each with its seats and faults in one transaction.
        games = self._rows("SELECT * FROM games ORDER BY game")
        seats, faults = defaultdict(list), defaultdict(list)
        for game, _, bot, score, place, strikes, forfeited, *times in self._rows(
            "SELECT * FROM seats ORDER BY game, seat"
        ):
            seats[game].append(SeatSummary(bot, score, place, strikes, bool(forfeited), *times))
        for game, *fault in self._rows("SELECT * FROM faults ORDER BY game, move"):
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

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        with self._reading():
            return self._connection.execute(query, parameters).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            failed = getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_IOERR", "SQLITE_FULL", "SQLITE_NOMEM")
            )
            raise (MachineError if failed else InputError)(f"Cannot read {self._path}: {error}.") from None

    @contextmanager
    def _writing(self, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """What is durable is on the disk when the block ends."""
        try:
            self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            with self._connection:
                yield self._connection
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, str(error), str(self._path)) from None


def _delete_game(connection: sqlite3.Connection, game: int) -> None:
    for table in ("games", "seats", "faults"):
        connection.execute(f"DELETE FROM {table} WHERE game = ?", (game,))
