"""The keys of bot.toml, and what to say when one is wrong."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, field_validator

from referee.bots.manifest import GAMES, MANIFEST, MAX_NAME, Command, Manifest
from referee.errors import InputError
from referee.text import printable, suggestion

_Text = Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")]
_Texts = Annotated[tuple[_Text, ...], Field(max_length=100)]

_A_COMMAND = "a command, as one string or a list of up to 100, each of at most 4,096 characters"
_EXPECTED = {
    "name": f"text of at most {MAX_NAME} characters",
    "author": "text of at most 200 characters",
    "games": 'a list of games, such as ["pits", "spit"]',
    "run": f'{_A_COMMAND}, such as "python bot.py"',
    "build": f'{_A_COMMAND}, such as "make"',
    "exclude": 'a list of up to 100 patterns, such as ["notes", "*.log"]',
}
_ADD_RUN = 'say how the bot starts, as in run = "python bot.py"'
_SYNONYMS = {"command": "run", "cmd": "run", "start": "run", "compile": "build", "ignore": "exclude"}


class _Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME)] = ""
    author: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    games: Annotated[_Texts, Field(min_length=1)] = GAMES
    run: _Text | _Texts
    build: _Text | _Texts = ""
    exclude: _Texts = ()

    @field_validator("games", mode="before")
    @classmethod
    def _games_in_one_string(cls, value: object) -> object:
        return re.findall(r"[^\s,]+", value) if isinstance(value, str) else value

    @field_validator("exclude", mode="before")
    @classmethod
    def _one_pattern(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("author", mode="before")
    @classmethod
    def _several_authors(cls, value: object) -> object:
        several = isinstance(value, list) and all(isinstance(author, str) for author in value)
        return ", ".join(value) if several and isinstance(value, list) else value


def validate(table: dict[str, Any]) -> Manifest:
    try:
        keys = _Keys.model_validate(_known_keys(table))
    except ValidationError as errors:
        error = errors.errors()[0]
        key = str(error["loc"][0])
        if error["type"] == "missing":
            raise InputError(f"{MANIFEST} has no run: {_ADD_RUN}.") from None
        raise InputError(f"{MANIFEST} has a bad {key}: it must be {_EXPECTED[key]}.") from None
    games = [game.strip().lower() for game in keys.games]
    for game in games:
        if game not in GAMES:
            known = " and ".join(GAMES)
            raise InputError(f'{MANIFEST} names an unknown game, "{printable(game, 40)}": there are {known}.')
    run = _command(keys.run)
    if run is None:
        raise InputError(f"{MANIFEST} has an empty run: {_ADD_RUN}.")
    played = tuple(game for game in GAMES if game in games)
    listed = "games" in keys.model_fields_set
    return Manifest(run, _command(keys.build), keys.name, keys.author, played, keys.exclude, listed)


def _known_keys(table: dict[str, Any]) -> dict[str, Any]:
    known: dict[str, Any] = {}
    for typed, value in table.items():
        key, shown = typed.lower(), printable(typed, 40)
        if isinstance(value, dict):
            raise InputError(f'{MANIFEST} has no sections: remove [{shown}] and write key = "value" lines.')
        if key not in _EXPECTED:
            hint = suggestion(_SYNONYMS.get(key, key), _EXPECTED) or f" The keys are {', '.join(_EXPECTED)}."
            raise InputError(f'{MANIFEST} has an unknown key, "{shown}".{hint}')
        if key in known:
            raise InputError(f"{MANIFEST} gives {key} twice: remove one.")
        known[key] = value
    return known


def _command(given: str | tuple[str, ...]) -> Command | None:
    if isinstance(given, str):
        return Command(given.strip()) if given.strip() else None
    return Command(given) if given and given[0].strip() else None
