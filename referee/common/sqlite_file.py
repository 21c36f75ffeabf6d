"""What the two SQLite databases share: queries, named facts, and the version of the schema."""

import json
import sqlite3
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from referee.common.errors import InputError

FACTS_TABLE = "CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)"


class SqliteFile(ABC):
    """A database with a table of facts. A subclass says how to connect, and which errors a failure gives."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        """Give a connection for queries."""

    @abstractmethod
    def changing(self) -> AbstractContextManager[sqlite3.Connection]:
        """Give a connection for one transaction, which is on the disk when the block ends."""

    def rows(self, query: str, *parameters: object) -> list[Any]:
        """Run a query, and return all its rows."""
        with self.reading() as connection:
            return connection.execute(query, parameters).fetchall()

    @property
    def version(self) -> int:
        """The version of the schema, or 0 for a new file."""
        return int(self.rows("PRAGMA user_version")[0][0])

    def check_version(self, newest_known: int) -> None:
        """Raise InputError if a newer pitspit wrote the file."""
        if self.version > newest_known:
            raise InputError(
                f"{self.path} has schema version {self.version}, and this pitspit reads {newest_known}. "
                "Upgrade pitspit."
            )

    def fact(self, name: str) -> Any:
        """Return the value of a fact, or None if it is missing or cannot be read."""
        rows = self.rows("SELECT json FROM facts WHERE name = ?", name)
        if rows:
            with suppress(ValueError):
                return json.loads(rows[0][0])
        return None

    def set_fact(self, name: str, value: object) -> None:
        """Store a fact, in a transaction of its own. Nothing is written if it has this value already."""
        if self.fact(name) != value:
            with self.changing() as connection:
                store_fact(connection, name, value)


def store_fact(connection: sqlite3.Connection, name: str, value: object) -> None:
    """Store a fact, as part of the caller's transaction."""
    connection.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))
