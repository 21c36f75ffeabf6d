"""The text that each entrant has in the editor.

An entrant may have the editor open in two windows. So a window says which revision its text began from, and
it cannot replace a later revision that another window saved.
"""

from dataclasses import dataclass
from sqlite3 import Connection

from referee.hosting import people
from referee.hosting.contest import Refusal
from referee.hosting.database import ContestDatabase
from referee.hosting.receiving import no_longer_entrant_error


@dataclass(frozen=True)
class Draft:
    """An entrant's text."""

    text: str
    revision: int
    """How many times it has been saved."""
    writer: str
    """A random name of the window that saved it last."""


def find_draft(database: ContestDatabase, entrant: str) -> Draft | None:
    """Return the entrant's draft, or None if they have never saved one."""
    rows = database.rows("SELECT text, revision, writer FROM drafts WHERE entrant = ?", entrant)
    return Draft(*rows[0]) if rows else None


def save_draft(database: ContestDatabase, entrant: str, edited: Draft) -> int:
    """Store a draft, and return its new revision. `edited.revision` is the revision that it began from.

    Raises Refusal if another window has saved a different text since then, or if the entrant is gone.
    """
    with database.changing() as connection:
        if people.find_entrant(database, entrant) is None:
            raise no_longer_entrant_error()
        stored = find_draft(database, entrant)
        if stored is not None and stored.text == edited.text:
            return stored.revision
        # A window that lost the answer to its own last save does not know the newest revision.
        if stored is not None and stored.revision != edited.revision and stored.writer != edited.writer:
            raise Refusal(409, "Your draft was changed in another window.")
        revision = stored.revision + 1 if stored else 1
        values = (entrant, edited.text, revision, edited.writer)
        connection.execute("REPLACE INTO drafts VALUES (?, ?, ?, ?)", values)
        return revision


def delete_draft(connection: Connection, entrant: str) -> None:
    """Delete an entrant's draft, in the caller's transaction."""
    connection.execute("DELETE FROM drafts WHERE entrant = ?", (entrant,))


def rename_entrant(connection: Connection, name: str, new_name: str) -> None:
    """Give an entrant's draft their new name, in the caller's transaction."""
    connection.execute("UPDATE drafts SET entrant = ? WHERE entrant = ?", (new_name, name))
