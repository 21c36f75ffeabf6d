"""The sign-up link, with which a whole class can enter. Only the hash of its secret is stored.

Whoever has the link chooses a public name and gives a private identifier. Each sign-up is one transaction,
so two people cannot take the same name, the same identifier or the last seat.
"""

import re
import time
import unicodedata
from dataclasses import dataclass

from referee.bots.packages.gathering import BUILT_IN_BOTS
from referee.bots.packages.names import clean_name, lookalike_key, without_number
from referee.common.errors import InputError
from referee.common.sqlite_file import store_fact
from referee.hosting import people
from referee.hosting.class_list import has_email_address
from referee.hosting.contest import Contest, Refusal
from referee.hosting.database import ContestDatabase
from referee.hosting.phase import Phase, contest_phase
from referee.tournament.record.plan import MAX_ENTRANTS

MAX_IDENTIFIER_LENGTH = 100
_FACT_KEY = "signup"
_OFFICIAL_NAMES = (*BUILT_IN_BOTS, "organiser", "organizer")
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")
_SIMILAR_CHARACTERS = str.maketrans("01i|", "olll")


@dataclass(frozen=True)
class SignupState:
    """Whether people can sign up, and how many."""

    is_open: bool
    """Whether there is a sign-up link that has not been closed."""
    seats: int
    """How many entrants may be signed up at one time. Invited entrants do not count."""
    taken: int
    free: int

    def as_json(self) -> dict[str, int | bool]:
        """Return the object that the commands print."""
        return {"open": self.is_open, "seats": self.seats, "taken": self.taken}


@dataclass(frozen=True)
class SignupForm:
    """What someone has sent from the sign-up page."""

    secret: str
    name: str
    identifier: str
    seed: str
    """The random text that the page put in the form."""


def signup_state(database: ContestDatabase) -> SignupState:
    """Return the state of the sign-up link. By default, it has all the seats that the contest has left."""
    stored = database.fact(_FACT_KEY) or {}
    query = "SELECT count(*), count(identifier) FROM people WHERE name != ?"
    entrant_count, taken = database.rows(query, people.ORGANISER)[0]
    room = MAX_ENTRANTS - len(people.opponent_names(database)) - entrant_count
    seats = min(stored.get("seats") or MAX_ENTRANTS, taken + room)
    is_open = stored.get("sha256") is not None
    return SignupState(is_open, seats, taken, free=max(0, seats - taken))


def new_link(database: ContestDatabase, seats: int | None, seed: str | None = None) -> str:
    """Return a new sign-up link. The old one stops working. With no `seats`, their number stays as it was."""
    secret = people.new_token(seed, "the sign-up link")
    with database.changing() as connection:
        stored = database.fact(_FACT_KEY) or {}
        stored["sha256"] = people.hash_token(secret)
        if seats is not None:
            stored["seats"] = _checked_seats(seats)
        store_fact(connection, _FACT_KEY, stored)
    return people.secret_link(database, "/signup", secret)


def set_seats(database: ContestDatabase, seats: int) -> None:
    """Change the number of seats, and keep the link. Raises InputError if there is no link."""
    with database.changing() as connection:
        if not signup_state(database).is_open:
            raise InputError("There is no sign-up link. Create one with: pitspit invite DIR --signup")
        stored = database.fact(_FACT_KEY)
        store_fact(connection, _FACT_KEY, {**stored, "seats": _checked_seats(seats)})


def close_link(database: ContestDatabase) -> None:
    """Make the sign-up link stop working. Those who have signed up stay."""
    with database.changing() as connection:
        stored = database.fact(_FACT_KEY) or {}
        store_fact(connection, _FACT_KEY, {**stored, "sha256": None})


def _checked_seats(seats: int) -> int:
    if not 1 <= seats <= MAX_ENTRANTS:
        raise InputError(f"The number of seats must be from 1 to {MAX_ENTRANTS}.")
    return seats


def sign_up(contest: Contest, form: SignupForm) -> str:
    """Add an entrant, and return their token. Raises InputError.

    The same form can be sent twice, as a double click does. The second call returns the same token.
    """
    database = contest.database
    identifier = " ".join(form.identifier.split())
    token = people.new_token(form.seed, f"{form.secret} {_identifier_key(identifier)}")
    # A wrong link is refused before the transaction, so that strangers cannot keep the database locked.
    if people.find_token_owner(database, token) is None:
        _require_current_link(database, form.secret)
    with database.changing() as connection:
        if people.find_token_owner(database, token) is not None:
            return token
        _require_current_link(database, form.secret)
        _require_new_identifier(database, identifier)
        refusal = why_cannot_sign_up(contest)
        if refusal is not None:
            raise refusal
        name = _checked_name(database, form.name)
        people.add_entrant(connection, name, token, identifier)
    return token


def why_cannot_sign_up(contest: Contest) -> Refusal | None:
    """Return why nobody can sign up now, or None if people can."""
    state = signup_state(contest.database)
    if not state.is_open:
        return Refusal(403, "Sign-up is closed. Ask the organiser for a sign-in link.")
    if contest_phase(contest, time.time()) is not Phase.OPEN:
        return Refusal(403, "The deadline has passed, so you cannot sign up.")
    if not state.free:
        return Refusal(409, "All the seats are taken. Ask the organiser to add one.")
    return None


def _require_current_link(database: ContestDatabase, secret: str) -> None:
    stored = database.fact(_FACT_KEY) or {}
    if stored.get("sha256") != people.hash_token(secret):
        raise Refusal(
            403,
            "This sign-up link does not work. It may be incomplete, or the organiser may have closed or "
            "replaced it. Ask the organiser for the link.",
        )


def _require_new_identifier(database: ContestDatabase, identifier: str) -> None:
    """Raise InputError unless this is an identifier that nobody has given."""
    if not 1 <= len(identifier) <= MAX_IDENTIFIER_LENGTH or not identifier.isprintable():
        raise InputError(f"Type your identifier, in 1 to {MAX_IDENTIFIER_LENGTH} ordinary characters.")
    rows = database.rows("SELECT identifier FROM people WHERE identifier IS NOT NULL")
    if _identifier_key(identifier) in {_identifier_key(row[0]) for row in rows}:
        raise Refusal(
            409,
            "Someone has already signed up with this identifier. If that was you, open your sign-in link. "
            "If you have lost that link, or if it was not you, tell the organiser.",
        )


def _identifier_key(identifier: str) -> str:
    """Return a key for comparing identifiers. Spaces and letter case make no difference."""
    return lookalike_key(identifier).replace(" ", "")


def _checked_name(database: ContestDatabase, typed_name: str) -> str:
    """Return the name as it is stored. Raises InputError if a stranger may not choose it."""
    name = people.clean_entrant_name(typed_name)
    is_invisible = name == clean_name("")
    if is_invisible or not any(character.isalnum() for character in name):
        raise InputError("Choose a name that has a letter or a digit.")
    if has_email_address(name):
        raise InputError("Everyone can see your name, so do not use an email address. Choose another name.")
    # House bots have numbered names, such as greedy#2.
    is_official = _appearance(without_number(name)) in map(_appearance, _OFFICIAL_NAMES)
    taken = [*people.entrants(database), *people.opponent_names(database), *people.reserved_names(database)]
    if is_official or _appearance(name) in map(_appearance, taken):
        raise Refusal(409, f'The name "{name}" is taken, or looks like one that is. Choose another name.')
    return name


def _appearance(name: str) -> str:
    """Return a key for comparing names that is stricter than `lookalike_key`.

    It also ignores spaces, punctuation and Latin accents, and takes 0 for O, and 1 or I for l.
    """
    plain = _LATIN_ACCENTS.sub("", lookalike_key(name)).translate(_SIMILAR_CHARACTERS)
    return "".join(character for character in plain if unicodedata.category(character)[0] not in "PZ")
