"""The people who may sign in: the entrants and the organiser. Only the hashes of their tokens are stored."""

import secrets
from collections.abc import Collection, Sequence

from referee.bots.packages.names import MAX_NAME_LENGTH, clean_name, lookalike_key
from referee.common.errors import InputError
from referee.common.files import sha256_of
from referee.common.text import printable
from referee.hosting.database import ContestDatabase
from referee.tournament.record.plan import MAX_ENTRANTS

ORGANISER = ""
"""The name under which the organiser is stored. No entrant can have this name."""
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def entrants(database: ContestDatabase) -> list[str]:
    """Return the names of all the invited entrants, in alphabetical order."""
    rows = database.rows("SELECT name FROM people WHERE name != ?", ORGANISER)
    return sorted((row["name"] for row in rows), key=str.casefold)


def find_token_owner(database: ContestDatabase, token: str) -> str | None:
    """Return the name of the person who has this token, or None if nobody has it."""
    rows = database.rows("SELECT name FROM people WHERE token_sha256 = ?", _hash_token(token))
    return rows[0]["name"] if rows else None


def invite(database: ContestDatabase, names: Sequence[str], *, replacing: bool) -> dict[str, str | None]:
    """Invite these entrants, and return each one's new token. Raises InputError, and then invites nobody.

    An entrant who is already invited gets a new token only with `replacing`. Otherwise their value is None.
    Names that look alike count as the same name.
    """
    tokens: dict[str, str | None] = {}
    with database.changing() as connection:
        invited_by_appearance = {lookalike_key(name): name for name in entrants(database)}
        for typed_name in names:
            name = _clean_entrant_name(typed_name)
            _require_distinct(name, tokens)
            invited_name = invited_by_appearance.get(lookalike_key(name))
            if invited_name is not None and not replacing:
                tokens[invited_name] = None
            elif invited_name is None or invited_name == name:
                tokens[name] = _new_token()
            else:
                raise InputError(
                    f"{name} looks too much like {invited_name}, who is already invited. "
                    f"To give them a new token, type {invited_name}."
                )
        all_names = {*invited_by_appearance.values(), *tokens}
        check_names_fit(all_names, database.fact("standing") or [])
        new_rows = [(name, _hash_token(token)) for name, token in tokens.items() if token]
        connection.executemany("REPLACE INTO people VALUES (?, ?)", new_rows)
    return tokens


def invite_organiser(database: ContestDatabase) -> str:
    """Return a new token for the organiser. The old one stops working."""
    token = _new_token()
    with database.changing() as connection:
        connection.execute("REPLACE INTO people VALUES (?, ?)", (ORGANISER, _hash_token(token)))
    return token


def sign_in_link(database: ContestDatabase, token: str) -> str:
    """Return the link that signs in with this token.

    A browser does not send what follows the # to any server, so the token is in nobody's log.
    """
    address = database.fact("address") or DEFAULT_ADDRESS
    return f"{address}/signin#{token}"


def check_names_fit(entrant_names: Collection[str], opponent_names: Collection[str]) -> None:
    """Raise InputError if an entrant is named like a standing opponent, or if there are too many in all."""
    opponent_appearances = {lookalike_key(name) for name in opponent_names}
    for name in entrant_names:
        if lookalike_key(name) in opponent_appearances:
            raise InputError(f"{name} is the name of both an entrant and a standing opponent. Change one.")
    if len(entrant_names) + len(opponent_names) > MAX_ENTRANTS:
        raise InputError(f"A contest can have at most {MAX_ENTRANTS} entrants and standing opponents in all.")


def _require_distinct(name: str, other_names: Collection[str]) -> None:
    """Raise InputError if this name looks like one of the others."""
    for other in other_names:
        if lookalike_key(other) == lookalike_key(name):
            raise InputError(f"The names {other} and {name} look too much alike. Change one of them.")


def _clean_entrant_name(typed_name: str) -> str:
    """Return the name as it is stored. Raises InputError if it is empty or too long."""
    shown_name = printable(" ".join(typed_name.split()))
    if not shown_name or len(shown_name) > MAX_NAME_LENGTH:
        raise InputError(
            f'A name must have 1 to {MAX_NAME_LENGTH} characters. Change "{printable(typed_name, 80)}".'
        )
    return clean_name(typed_name)


def _new_token() -> str:
    return secrets.token_hex(20)


def _hash_token(token: str) -> str:
    return sha256_of(token.strip().encode(errors="replace"))
