"""A contest's own database. Each call is a transaction of its own, and what it writes is then on the disk.

Any thread and process may use it. The games are not here: each ladder and final is a results folder.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from referee.common.errors import InputError, MachineError
from referee.common.files import make_folder, obstacle_to
from referee.common.sqlite_file import FACTS_TABLE, SqliteFile
from referee.tournament.record import layout

SCHEMA_VERSION = 1
_NAME = "contest.sqlite"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
{FACTS_TABLE};
CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS uploads (
    id INTEGER PRIMARY KEY, entrant TEXT NOT NULL, file_name TEXT NOT NULL, sha256 TEXT NOT NULL,
    size INTEGER NOT NULL, arrived REAL NOT NULL, chosen REAL NOT NULL, status TEXT NOT NULL,
    checker INTEGER, started REAL, trouble TEXT, games TEXT NOT NULL DEFAULT '', entry TEXT
);
CREATE INDEX IF NOT EXISTS uploads_by_entrant ON uploads (entrant);
CREATE TABLE IF NOT EXISTS checks (upload INTEGER PRIMARY KEY, report TEXT NOT NULL, log TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS appeals (
    id INTEGER PRIMARY KEY, entrant TEXT NOT NULL, event TEXT NOT NULL, game INTEGER NOT NULL,
    text TEXT NOT NULL, at REAL NOT NULL, verdict TEXT, reason TEXT, UNIQUE (entrant, event, game)
);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class ContestDatabase(SqliteFile):
    def __init__(self, folder: Path) -> None:
        """It makes the folder a contest's, if that is missing or empty."""
        self.private = folder.absolute() / layout.PRIVATE
        super().__init__(self.private / _NAME)
        if not self.path.exists():
            if obstacle := obstacle_to(folder):
                raise InputError(f"{obstacle} is not a folder that you can write to.")
            if any(path.name != layout.PRIVATE or any(path.iterdir()) for path in folder.glob("*")):
                raise InputError(f"{folder} is neither a contest's folder nor empty. Name another.")
            make_folder(self.private)
            self.private.chmod(0o700)
        if self.version == 0:
            with self.reading() as connection:
                connection.executescript(_SCHEMA)
        self.check_version(SCHEMA_VERSION)

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """Nobody else writes during the block, so what is read in it still holds at its end."""
        with self.reading() as connection, connection:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """SQLite tidies its files whenever the last connection closes, which would be at every call."""
        with self.reading() as connection:
            connection.execute("SELECT count(*) FROM facts").fetchall()
            yield

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.Error as error:
            raise MachineError(f"Cannot use {self.path}: {error}.") from None
