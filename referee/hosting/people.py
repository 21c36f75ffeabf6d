"""Who may sign in. Only the hashes of their tokens are kept."""

import secrets
from collections.abc import Sequence

from referee.bots.packages.names import MAX_NAME, appearance, clean_name
from referee.common.errors import InputError
from referee.common.files import sha256_of
from referee.common.text import printable
from referee.hosting.database import ContestDatabase
from referee.tournament.record.plan import MOST_ENTRANTS

ORGANISER = ""
"""No entrant can have this name."""
USUAL_ADDRESS = "http://127.0.0.1:8000"


def entrants(database: ContestDatabase) -> list[str]:
    names = (name for (name,) in database.rows("SELECT name FROM people WHERE name != ?", ORGANISER))
    return sorted(names, key=str.casefold)


def holder_of(database: ContestDatabase, token: str) -> str | None:
    found = database.rows("SELECT name FROM people WHERE token_sha256 = ?", _hash(token))
    return found[0]["name"] if found else None


def invite(database: ContestDatabase, typed: Sequence[str], *, replacing: bool) -> dict[str, str | None]:
    """Each name's new token. None for one that has a token already, unless that is to be replaced."""
    tokens: dict[str, str | None] = {}
    with database.changing() as connection:
        known = {appearance(name): name for name in entrants(database)}
        for name in map(_entrant_name, typed):
            if twin := next((other for other in tokens if appearance(other) == appearance(name)), None):
                raise InputError(f"{twin} and {name} could be taken for one another. Give each its own name.")
            typed_name, name = name, known.get(appearance(name), name)
            if replacing and name != typed_name:
                raise InputError(
                    f"{typed_name} could be taken for {name}, who is invited. For a new token, type {name}."
                )
            tokens[name] = _new_token() if replacing or appearance(name) not in known else None
        check_room([*{*known.values(), *tokens}], database.fact("standing") or [])
        fresh = [(name, _hash(token)) for name, token in tokens.items() if token]
        connection.executemany("REPLACE INTO people VALUES (?, ?)", fresh)
    return tokens


def invite_organiser(database: ContestDatabase) -> str:
    with database.changing() as connection:
        connection.execute("REPLACE INTO people VALUES (?, ?)", (ORGANISER, _hash(token := _new_token())))
    return token


def sign_in_link(database: ContestDatabase, token: str) -> str:
    """A browser sends no server what follows the #, so the token is in nobody's log."""
    return f"{database.fact('address') or USUAL_ADDRESS}/signin#{token}"


def check_room(names: Sequence[str], standing: Sequence[str]) -> None:
    taken = set(map(appearance, standing))
    if clash := next((name for name in names if appearance(name) in taken), None):
        raise InputError(f"{clash} is the name of both an entrant and a standing opponent. Change one.")
    if len(names) + len(standing) > MOST_ENTRANTS:
        raise InputError(f"A contest takes {MOST_ENTRANTS} entrants and standing opponents at most.")


def _entrant_name(typed: str) -> str:
    if not 0 < len(printable(" ".join(typed.split()))) <= MAX_NAME:
        raise InputError(f'A name must have 1 to {MAX_NAME} characters, unlike "{printable(typed, 80)}".')
    return clean_name(typed)


def _new_token() -> str:
    return secrets.token_hex(20)


def _hash(token: str) -> str:
    return sha256_of(token.strip().encode(errors="replace"))
