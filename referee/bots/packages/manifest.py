"""bot.toml: what a bot is called, what it plays, and how it is built and run."""

import json
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.command import Command, script_command
from referee.bots.packages.names import MAX_NAME
from referee.bots.packages.params import Params, checked_params
from referee.common.errors import BotFilesError, InputError
from referee.common.text import printable, suggestion
from referee.common.text_input import parse_toml
from referee.common.validation import BadValue, validated

MANIFEST = "bot.toml"

_ADD_RUN = 'say how the bot starts, as in run = "python bot.py"'
_A_COMMAND = "a command, as one string or a list of up to 100, each of at most 4,096 characters"
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz")
_SYNONYMS = {"command": "run", "cmd": "run", "start": "run", "compile": "build", "ignore": "exclude"}


class NoManifest(BotFilesError):
    """Nothing shows that these files are a bot."""


def _listed_games(value: object) -> object:
    return re.findall(r"[^\s,]+", value) if isinstance(value, str) else value


def _joined_authors(value: Any) -> object:
    several = isinstance(value, list) and all(isinstance(author, str) for author in value)
    return ", ".join(value) if several else value


_Text = Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")]
_Texts = Annotated[tuple[_Text, ...], Field(max_length=100)]
_Trimmed = Annotated[str, StringConstraints(strip_whitespace=True)]


class _Keys(BaseModel, coerce_numbers_to_str=True):
    name: _Trimmed = Field("", max_length=MAX_NAME, description=f"text of at most {MAX_NAME} characters")
    author: Annotated[_Trimmed, Field(max_length=200), BeforeValidator(_joined_authors)] = Field(
        "", description="text of at most 200 characters"
    )
    games: Annotated[_Texts, Field(min_length=1), BeforeValidator(_listed_games)] = Field(
        tuple(GAMES), description=f"a list of games, such as {json.dumps(list(GAMES))}"
    )
    run: _Text | _Texts = Field(description=f'{_A_COMMAND}, such as "python bot.py"')
    build: _Text | _Texts = Field("", description=f'{_A_COMMAND}, such as "make"')
    protocol: Annotated[Literal["grpc", "stdio"], BeforeValidator(lambda v: str(v).strip().lower())] = Field(
        "grpc", description='"grpc", or "stdio" for JSON lines'
    )
    exclude: Annotated[_Texts, BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = Field(
        (), description='a list of up to 100 patterns, such as ["notes", "*.log"]'
    )
    params: Any = {}


@dataclass(frozen=True)
class Manifest:
    """A checked bot.toml. Its texts are still a stranger's: pass them through `printable`."""

    run: Command
    build: Command | None = None
    name: str = ""
    author: str = ""
    games: tuple[str, ...] = tuple(GAMES)
    exclude: tuple[str, ...] = ()
    stdio: bool = False
    lists_games: bool = field(default=False, compare=False)
    """False where `games` is only the default."""
    params: Params = field(default_factory=dict, hash=False)


def parse_manifest(content: bytes) -> Manifest:
    try:
        return _manifest(validated(_Keys, _known_keys(parse_toml(content, MANIFEST))))
    except BadValue as bad:
        problem = (
            f"a bad {bad.key}: it must be {bad.expected}"
            if bad.given
            else f"no run: {_ADD_RUN}, above any [params]"
        )
        raise BotFilesError(f"{MANIFEST} has {problem}.") from None
    except InputError as error:
        raise BotFilesError(printable(str(error), 500)) from None


def find_manifest(names: list[str]) -> str | None:
    """Which of one folder's files is its bot.toml, in whatever letter case."""
    return MANIFEST if MANIFEST in names else min((n for n in names if n.lower() == MANIFEST), default=None)


def implied_manifest(names: list[str]) -> Manifest:
    """The manifest of a bot that has none, given the files at its top: there must be one Python file."""
    scripts = [name for name in names if name.lower().endswith(".py")]
    near_misses = [name for name in names if name.lower().startswith(MANIFEST) or name == "bot.tml"]
    if near_misses:
        raise BotFilesError(f"There is no {MANIFEST}: rename {printable(near_misses[0], 80)} to {MANIFEST}.")
    archives = [name for name in names if name.lower().endswith(_ARCHIVES)]
    if archives and not scripts:
        raise BotFilesError(
            f"There is no {MANIFEST}, but there is an archive, {printable(archives[0], 80)}: "
            f"if the bot is in there, zip its files themselves. If not, add a {MANIFEST}."
        )
    if len(scripts) != 1:
        raise NoManifest(
            f'There is no {MANIFEST}: add one that says how the bot starts, such as run = "python bot.py".'
        )
    return Manifest(run=script_command(scripts[0]))


def _manifest(keys: _Keys) -> Manifest:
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
    return Manifest(
        run,
        _command(keys.build),
        keys.name,
        keys.author,
        played,
        keys.exclude,
        keys.protocol == "stdio",
        listed,
        checked_params(keys.params, f"[params] in {MANIFEST}"),
    )


def _known_keys(table: dict[str, Any]) -> dict[str, Any]:
    known: dict[str, Any] = {}
    for typed, value in table.items():
        key, shown = typed.lower(), printable(typed, 40)
        if isinstance(value, dict) and key != "params":
            raise InputError(
                f'{MANIFEST} has no sections but [params]: remove [{shown}] and write key = "value" lines.'
            )
        if key not in _Keys.model_fields:
            hint = (
                suggestion(_SYNONYMS.get(key, key), _Keys.model_fields)
                or f" The keys are {', '.join(_Keys.model_fields)}."
            )
            raise InputError(f'{MANIFEST} has an unknown key, "{shown}".{hint}')
        if key in known:
            raise InputError(f"{MANIFEST} gives {key} twice: remove one.")
        known[key] = value
    return known


def _command(given: str | tuple[str, ...]) -> Command | None:
    if isinstance(given, str):
        return Command(given.strip()) if given.strip() else None
    return Command(given) if given and given[0].strip() else None
