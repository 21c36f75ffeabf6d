"""The people who may sign in: the entrants and the organiser. Only the hashes of their tokens are stored.

An entrant is known by their name everywhere: in this database, and in the public records. So once an
entrant's bot has passed a check, their name never changes, and nobody else can ever have it.
"""

import hmac
import json
import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from sqlite3 import Connection, Row

from referee.bots.packages.names import MAX_NAME_LENGTH, clean_name, lookalike_key
from referee.common.errors import InputError
from referee.common.files import sha256_of
from referee.common.text import nearest, printable
from referee.hosting.contest import Refusal
from referee.hosting.database import ContestDatabase
from referee.tournament.record.plan import MAX_ENTRANTS

ORGANISER = ""
"""The name under which the organiser is stored. No entrant can have this name."""
DEFAULT_ADDRESS = "http://127.0.0.1:8000"
_TOKEN_BYTES = 20

RosterRows = Sequence[Mapping[str, str]]
"""An entrant's rows of a roster, each with its cells by heading. A team has one row for each member."""


@dataclass(frozen=True)
class Entrant:
    """What is stored about an entrant. Only the name is public."""

    name: str
    invited_as: str
    """The name that they had before any renaming. A roster still lists them under it."""
    identifier: str | None
    """What they typed when they signed up, such as a student number. None if they were invited."""
    roster_rows: RosterRows
    joined: float
    """When they were invited or signed up. It is 0 if an older pitspit invited them."""


# Finding people


def entrants(database: ContestDatabase) -> list[str]:
    """Return the names of all the entrants, in alphabetical order."""
    rows = database.rows("SELECT name FROM people WHERE name != ?", ORGANISER)
    return sorted((row["name"] for row in rows), key=str.casefold)


def all_entrants(database: ContestDatabase) -> list[Entrant]:
    """Return all the entrants, in alphabetical order."""
    rows = database.rows("SELECT * FROM people WHERE name != ?", ORGANISER)
    return sorted(map(_entrant_in, rows), key=lambda entrant: entrant.name.casefold())


def find_entrant(database: ContestDatabase, name: str) -> Entrant | None:
    """Return the entrant with exactly this name, or None if there is none."""
    rows = database.rows("SELECT * FROM people WHERE name = ? AND name != ?", name, ORGANISER)
    return _entrant_in(rows[0]) if rows else None


def require_entrant(database: ContestDatabase, typed_name: str) -> Entrant:
    """Return the entrant with this name. Raises Refusal if there is none."""
    name = clean_name(typed_name)
    entrant = find_entrant(database, name)
    if entrant is not None:
        return entrant
    if any(removed.name == name for removed in removed_entrants(database)):
        raise Refusal(404, f"{name} was removed from the contest.")
    names = {known.lower(): known for known in entrants(database)}
    closest = nearest(name, names)
    hint = f" Did you mean {names[closest]}?" if closest else ""
    raise Refusal(404, f'There is no entrant "{name}".{hint}')


def find_token_owner(database: ContestDatabase, token: str) -> str | None:
    """Return the name of the person who has this token, or None if nobody has it."""
    rows = database.rows("SELECT name FROM people WHERE token_sha256 = ?", hash_token(token))
    return rows[0]["name"] if rows else None


def _entrant_in(row: Row) -> Entrant:
    roster_rows = json.loads(row["roster_rows"])
    return Entrant(row["name"], row["invited_as"], row["identifier"], roster_rows, row["joined"])


@dataclass(frozen=True)
class RemovedEntrant:
    """A row of the table `removed`."""

    name: str
    reason: str
    at: float
    had_bot: bool
    """Whether an upload of theirs had passed its check. The public records may then have their name."""


def removed_entrants(database: ContestDatabase) -> list[RemovedEntrant]:
    """Return the entrants who were removed, in the order of their removal."""
    rows = database.rows("SELECT name, reason, at, had_bot FROM removed ORDER BY rowid")
    return [RemovedEntrant(name, reason, at, bool(had_bot)) for name, reason, at, had_bot in rows]


def reserved_names(database: ContestDatabase) -> dict[str, str]:
    """Return the names of the removed entrants who had a bot, each with the reason for the removal."""
    return {removed.name: removed.reason for removed in removed_entrants(database) if removed.had_bot}


# Inviting people


def invite(
    database: ContestDatabase,
    names: Sequence[str],
    *,
    replacing: bool,
    roster_rows: Mapping[str, RosterRows] | None = None,
    seed: str | None = None,
    dry_run: bool = False,
) -> dict[str, str | None]:
    """Invite these entrants, and return each one's new token. Raises InputError, and then invites nobody.

    An entrant who is already invited gets a new token only with `replacing`. Otherwise their value is None.
    `roster_rows` holds what to keep about each of `names`. A second call with the same `seed` returns the
    same tokens.
    """
    tokens: dict[str, str | None] = {}
    with database.changing() as connection:
        known = all_entrants(database)
        for typed_name in names:
            name = clean_entrant_name(typed_name)
            require_distinct(name, tokens)
            entrant = _already_invited(name, known, replacing)
            if entrant is not None:
                name = entrant.name
                require_distinct(name, tokens)
            token = new_token(seed, name)
            if entrant is None:
                require_not_reserved(database, name)
                add_entrant(connection, name, token)
            elif replacing:
                query = "UPDATE people SET token_sha256 = ? WHERE name = ?"
                connection.execute(query, (hash_token(token), name))
            is_valid = entrant is None or replacing or find_token_owner(database, token) == name
            tokens[name] = token if is_valid else None
            if roster_rows and roster_rows.get(typed_name):
                _store_roster_rows(connection, name, entrant, roster_rows[typed_name])
        all_names = {*entrants(database), *tokens}
        check_names_fit(all_names, opponent_names(database))
        if dry_run:
            connection.rollback()
    return tokens


def _already_invited(name: str, known: Sequence[Entrant], replacing: bool) -> Entrant | None:
    """Return the entrant whom this name means, if there is one. Raises InputError if that is not certain.

    Names that look alike count as the same name. But a token is replaced only for the exact name.
    """
    appearance = lookalike_key(name)
    for entrant in known:
        if lookalike_key(entrant.name) != appearance:
            continue
        if replacing and entrant.name != name:
            raise InputError(
                f"{name} looks too much like {entrant.name}, who is already invited. "
                f"To give them a new token, type {entrant.name}."
            )
        return entrant
    if replacing:
        return None
    renamed = [entrant for entrant in known if lookalike_key(entrant.invited_as) == appearance]
    return renamed[0] if renamed else None


def _store_roster_rows(connection: Connection, name: str, entrant: Entrant | None, rows: RosterRows) -> None:
    """Keep an entrant's rows of a roster. Raises InputError if they may be about another person."""
    if entrant is not None and entrant.identifier is not None:
        raise InputError(
            f"Someone has signed up as {name}, and the roster has that name too. If they are the same "
            f'person, add --skip "{name}". If not, change the name in the roster.'
        )
    connection.execute("UPDATE people SET roster_rows = ? WHERE name = ?", (json.dumps(rows), name))


def add_entrant(connection: Connection, name: str, token: str, identifier: str | None = None) -> None:
    """Store a new entrant, as part of the caller's transaction. The caller must have checked the name."""
    query = "INSERT INTO people (name, invited_as, token_sha256, identifier, joined) VALUES (?, ?, ?, ?, ?)"
    connection.execute(query, (name, name, hash_token(token), identifier, time.time()))


def invite_organiser(database: ContestDatabase) -> str:
    """Return a new token for the organiser. The old one stops working."""
    token = new_token()
    with database.changing() as connection:
        query = "REPLACE INTO people (name, token_sha256) VALUES (?, ?)"
        connection.execute(query, (ORGANISER, hash_token(token)))
    return token


# Names


def opponent_names(database: ContestDatabase) -> list[str]:
    """Return the names that the organiser's own opponents had when `host` last started."""
    return database.fact("standing") or []


def check_names_fit(entrant_names: Collection[str], opponents: Collection[str]) -> None:
    """Raise InputError if an entrant is named like a standing opponent, or if there are too many in all."""
    opponent_appearances = {lookalike_key(name) for name in opponents}
    for name in entrant_names:
        if lookalike_key(name) in opponent_appearances:
            raise InputError(f"{name} is the name of both an entrant and a standing opponent. Change one.")
    if len(entrant_names) + len(opponents) > MAX_ENTRANTS:
        raise InputError(f"A contest can have at most {MAX_ENTRANTS} entrants and standing opponents in all.")


def require_distinct(name: str, other_names: Collection[str]) -> None:
    """Raise InputError if this name looks like one of the others."""
    for other in other_names:
        if lookalike_key(other) == lookalike_key(name):
            raise InputError(f"The names {other} and {name} look too much alike. Change one of them.")


def require_not_reserved(database: ContestDatabase, name: str) -> None:
    """Raise InputError if this name looks like that of a removed entrant who had a bot."""
    for reserved in reserved_names(database):
        if lookalike_key(reserved) == lookalike_key(name):
            raise InputError(
                f"{reserved} was removed, and the contest's record keeps that name for their bot. Use "
                f'another name. To leave them out of a roster, add --skip "{name}".'
            )


def clean_entrant_name(typed_name: str) -> str:
    """Return the name as it is stored. Raises InputError if it is empty or too long."""
    shown_name = printable(" ".join(typed_name.split()))
    if not shown_name or len(shown_name) > MAX_NAME_LENGTH:
        raise InputError(
            f'A name must have 1 to {MAX_NAME_LENGTH} characters. Change "{printable(typed_name, 80)}".'
        )
    return clean_name(typed_name)


# Tokens


def new_token(seed: str | None = None, purpose: str = "") -> str:
    """Return a random token. With a secret `seed`, return the same token each time for the same purpose.

    A web form holds a random seed. So a double click or a reload shows the same link, and does not lose it.
    """
    if not seed:
        return secrets.token_hex(_TOKEN_BYTES)
    digest = hmac.digest(seed.encode(errors="replace"), purpose.encode(errors="replace"), "sha256")
    return digest[:_TOKEN_BYTES].hex()


def hash_token(token: str) -> str:
    """Return what is stored in place of a token."""
    return sha256_of(token.strip().encode(errors="replace"))


def sign_in_link(database: ContestDatabase, token: str) -> str:
    """Return the link that signs in with this token."""
    return secret_link(database, "/signin", token)


def secret_link(database: ContestDatabase, path: str, secret: str) -> str:
    """Return a link to one of the contest's pages that carries a secret.

    A browser does not send what follows the # to any server, so the secret is in nobody's log.
    """
    address = database.fact("address") or DEFAULT_ADDRESS
    return f"{address}{path}#{secret}"
