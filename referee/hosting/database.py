"""A contest's database of people, uploads, checks and appeals.

Any thread or process may use it. Each call is a separate transaction, and what it writes is on the disk when
it returns. The games are not stored here: each ladder and each final is a results folder.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from referee.common.errors import InputError, MachineError
from referee.common.files import blocking_path, make_folder
from referee.common.sqlite_file import FACTS_TABLE, SqliteFile
from referee.tournament.record import layout

_FILE_NAME = "contest.sqlite"
_VERSION_1 = (
    FACTS_TABLE,
    "CREATE TABLE people (name TEXT PRIMARY KEY, token_sha256 TEXT NOT NULL UNIQUE)",
    """CREATE TABLE uploads (
        id INTEGER PRIMARY KEY, entrant TEXT NOT NULL, file_name TEXT NOT NULL, sha256 TEXT NOT NULL,
        size INTEGER NOT NULL, arrived REAL NOT NULL, chosen REAL NOT NULL, status TEXT NOT NULL,
        checker INTEGER, started REAL, trouble TEXT, games TEXT NOT NULL DEFAULT '', entry TEXT
    )""",
    "CREATE INDEX uploads_by_entrant ON uploads (entrant)",
    "CREATE TABLE checks (upload INTEGER PRIMARY KEY, report TEXT NOT NULL, log TEXT NOT NULL)",
    """CREATE TABLE appeals (
        id INTEGER PRIMARY KEY, entrant TEXT NOT NULL, event TEXT NOT NULL, game INTEGER NOT NULL,
        text TEXT NOT NULL, at REAL NOT NULL, verdict TEXT, reason TEXT, UNIQUE (entrant, event, game)
    )""",
)
_VERSION_2 = (
    "ALTER TABLE uploads ADD COLUMN package TEXT",
    "UPDATE uploads SET package = json_extract(entry, '$.sha256')",
    "ALTER TABLE uploads ADD COLUMN build_deleted INTEGER NOT NULL DEFAULT 0",
    # A row for each time that an entrant went back to an upload whose build was kept.
    "CREATE TABLE goings_back (upload INTEGER NOT NULL, at REAL NOT NULL)",
    # Its one row counts the changes to accepted uploads.
    "CREATE TABLE choices (changes INTEGER NOT NULL)",
    "INSERT INTO choices VALUES (0)",
    """CREATE TRIGGER count_choices AFTER UPDATE OF status, chosen, entrant, games, entry ON uploads
        WHEN 'passed' IN (OLD.status, NEW.status)
        BEGIN UPDATE choices SET changes = changes + 1; END""",
)
_PRACTICE_TABLES = (
    # A number is never used twice, because a run's pages and files are named by it.
    """CREATE TABLE practice (
        id INTEGER PRIMARY KEY AUTOINCREMENT, entrant TEXT NOT NULL, file_name TEXT NOT NULL,
        arrived REAL NOT NULL, against TEXT NOT NULL, status TEXT NOT NULL, checker INTEGER, package TEXT,
        stored_bytes INTEGER, games_deleted INTEGER NOT NULL DEFAULT 0, remark TEXT, entry TEXT,
        planned TEXT NOT NULL DEFAULT '[]', played TEXT NOT NULL DEFAULT '[]', report TEXT
    )""",
    "CREATE INDEX practice_by_status ON practice (status)",
    "CREATE INDEX practice_by_entrant ON practice (entrant)",
    # The packages that practice runs have put in the store, until they are deleted from it.
    "CREATE TABLE practice_packages (sha256 TEXT PRIMARY KEY)",
    """CREATE TABLE drafts (
        entrant TEXT PRIMARY KEY, text TEXT NOT NULL, revision INTEGER NOT NULL, writer TEXT NOT NULL
    )""",
)
_CLASS_TABLES = (
    "ALTER TABLE people ADD COLUMN invited_as TEXT NOT NULL DEFAULT ''",
    "UPDATE people SET invited_as = name",
    "ALTER TABLE people ADD COLUMN identifier TEXT",
    "ALTER TABLE people ADD COLUMN roster_rows TEXT NOT NULL DEFAULT '[]'",
    "ALTER TABLE people ADD COLUMN joined REAL NOT NULL DEFAULT 0",
    """CREATE TABLE removed (
        name TEXT NOT NULL, reason TEXT NOT NULL, at REAL NOT NULL, had_bot INTEGER NOT NULL
    )""",
)
_VERSION_3 = (*_PRACTICE_TABLES, *_CLASS_TABLES)
# Each item has the statements that make one version of the schema from the version before it.
_MIGRATIONS = (_VERSION_1, _VERSION_2, _VERSION_3)
SCHEMA_VERSION = len(_MIGRATIONS)


class ContestDatabase(SqliteFile):
    """The file private/contest.sqlite in a contest's folder. It holds no connection, so it can be pickled."""

    def __init__(self, folder: Path) -> None:
        """Open the database. If the folder is missing or empty, create a contest there. Raises InputError."""
        self.private = folder.absolute() / layout.PRIVATE
        super().__init__(self.private / _FILE_NAME)
        if not self.path.exists():
            _require_unused_folder(folder)
            make_folder(self.private)
            self.private.chmod(0o700)
        if self.version < SCHEMA_VERSION:
            self._migrate()
        self.check_version(SCHEMA_VERSION)

    def _migrate(self) -> None:
        """Create the schema, or bring it up to date, in one transaction."""
        self.rows("PRAGMA journal_mode = WAL")
        with self.changing() as connection:
            # The version is read again, because another process may have just done this.
            for version in range(self.version, SCHEMA_VERSION):
                for statement in _MIGRATIONS[version]:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {version + 1}")

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection in a write transaction, which is committed when the block ends.

        Nobody else can write during the block, so whatever is read in it is still true at its end.
        """
        with self.reading() as connection, connection:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Keep one connection open during the block.

        SQLite tidies its files whenever the last connection closes. That would otherwise be at every call.
        """
        with self.reading() as connection:
            connection.execute("SELECT count(*) FROM facts").fetchall()
            yield

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Yield a new connection. Raises MachineError if SQLite fails."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as connection:
                connection.row_factory = sqlite3.Row
                yield connection
        except sqlite3.Error as error:
            raise MachineError(f"Cannot use {self.path}: {error}.") from None


def is_contest_folder(folder: Path) -> bool:
    """Say whether this folder holds a contest."""
    return (folder / layout.PRIVATE / _FILE_NAME).is_file()


def _require_unused_folder(folder: Path) -> None:
    """Raise InputError unless a new contest can be created in this folder."""
    obstacle = blocking_path(folder)
    if obstacle:
        raise InputError(f"{obstacle} is not a folder that you can write to. Choose another folder.")
    for path in folder.glob("*"):
        # An empty private/ may be left from a start that was interrupted.
        if path.name != layout.PRIVATE or any(path.iterdir()):
            raise InputError(f"{folder} is neither a contest's folder nor empty. Choose another folder.")
