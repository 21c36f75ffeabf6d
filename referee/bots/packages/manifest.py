"""Reading the manifest, bot.toml. It gives a bot's name and games, and says how to build and run it."""

import json
import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.command import Command, script_command
from referee.bots.packages.names import MAX_NAME_LENGTH
from referee.bots.packages.params import Params, checked_params
from referee.common.errors import BotFilesError, InputError
from referee.common.text import did_you_mean, printable
from referee.common.text_input import parse_toml
from referee.common.validation import BadValue, validate_model

MANIFEST = "bot.toml"

_EXAMPLE_RUN_LINE = 'run = "python bot.py"'
_COMMAND_LIMITS = "A list of up to 100 strings also works. A string can have at most 4,096 characters"
_ARCHIVE_SUFFIXES = (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz")
# Keys that people often try, and the real key to suggest for each.
_KEY_SYNONYMS = {"command": "run", "cmd": "run", "start": "run", "compile": "build", "ignore": "exclude"}


class NoManifest(BotFilesError):
    """There is no bot.toml, and nothing else shows that these files are a bot."""


@dataclass(frozen=True)
class Manifest:
    """A valid bot.toml. Its texts are still untrusted, so pass them through `printable` to show them."""

    run: Command
    build: Command | None = None
    name: str = ""
    author: str = ""
    games: tuple[str, ...] = tuple(GAMES)
    exclude: tuple[str, ...] = ()
    stdio: bool = False
    """Whether the bot uses JSON lines, and not gRPC."""
    lists_games: bool = field(default=False, compare=False)
    """Whether the file has a `games` line. If not, `games` is only the default."""
    params: Params = field(default_factory=dict, hash=False)


def _split_games(value: object) -> object:
    """Accept "pits, spit" as well as a list."""
    return re.findall(r"[^\s,]+", value) if isinstance(value, str) else value


def _join_authors(value: Any) -> object:
    """Accept a list of authors as well as one string."""
    if isinstance(value, list) and all(isinstance(author, str) for author in value):
        return ", ".join(value)
    return value


def _normalise_protocol(value: object) -> str:
    return str(value).strip().lower()


def _string_as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Text = Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")]
_Texts = Annotated[tuple[_Text, ...], Field(max_length=100)]
_TrimmedText = Annotated[str, StringConstraints(strip_whitespace=True)]


class _ManifestFile(BaseModel, coerce_numbers_to_str=True):
    """The keys of a bot.toml. In an error message, each description follows the words "It must be"."""

    name: _TrimmedText = Field(
        "", max_length=MAX_NAME_LENGTH, description=f"text of at most {MAX_NAME_LENGTH} characters"
    )
    author: Annotated[_TrimmedText, Field(max_length=200), BeforeValidator(_join_authors)] = Field(
        "", description="text of at most 200 characters"
    )
    games: Annotated[_Texts, Field(min_length=1), BeforeValidator(_split_games)] = Field(
        tuple(GAMES), description=f"a list of games, such as {json.dumps(list(GAMES))}"
    )
    run: _Text | _Texts = Field(description=f'a command, such as "python bot.py". {_COMMAND_LIMITS}')
    build: _Text | _Texts = Field("", description=f'a command, such as "make". {_COMMAND_LIMITS}')
    protocol: Annotated[Literal["grpc", "stdio"], BeforeValidator(_normalise_protocol)] = Field(
        "grpc", description='"grpc", or "stdio" for JSON lines'
    )
    exclude: Annotated[_Texts, BeforeValidator(_string_as_list)] = Field(
        (), description='a list of up to 100 patterns, such as ["notes", "*.log"]'
    )
    params: Any = {}


def parse_manifest(content: bytes) -> Manifest:
    """Parse and check the bytes of a bot.toml. Raises BotFilesError."""
    try:
        table = _normalise_keys(parse_toml(content, MANIFEST))
        return _to_manifest(validate_model(_ManifestFile, table))
    except BadValue as bad:
        if bad.given:
            raise BotFilesError(f"{MANIFEST} has a bad {bad.key} value. It must be {bad.expected}.") from None
        # `run` is the only key that is required.
        raise BotFilesError(
            f"{MANIFEST} has no run line. Add one that starts your bot, such as {_EXAMPLE_RUN_LINE}. "
            "If the file has a [params] section, put the line above it."
        ) from None
    except InputError as error:
        raise BotFilesError(printable(str(error), 500)) from None


def find_manifest(names: list[str]) -> str | None:
    """Return which of a folder's file names is its bot.toml, in any letter case, or None."""
    if MANIFEST in names:
        return MANIFEST
    return min((name for name in names if name.lower() == MANIFEST), default=None)


def implied_manifest(names: list[str]) -> Manifest:
    """Return a manifest for a bot that has no bot.toml, given the names of the files in its top folder.

    Raises BotFilesError unless exactly one of them is a Python file.
    """
    misnamed = [name for name in names if name.lower().startswith(MANIFEST) or name == "bot.tml"]
    if misnamed:
        raise BotFilesError(
            f"There is no {MANIFEST}. To fix this, rename {printable(misnamed[0], 80)} to {MANIFEST}."
        )
    scripts = [name for name in names if name.lower().endswith(".py")]
    archives = [name for name in names if name.lower().endswith(_ARCHIVE_SUFFIXES)]
    if archives and not scripts:
        raise BotFilesError(
            f"There is no {MANIFEST}, but there is an archive, {printable(archives[0], 80)}. "
            f"If your bot is in that archive, unpack it and zip the files. If not, add a {MANIFEST}."
        )
    if len(scripts) != 1:
        raise NoManifest(
            f"There is no {MANIFEST}. Add that file, with a line that starts your bot, "
            f"such as {_EXAMPLE_RUN_LINE}."
        )
    return Manifest(run=script_command(scripts[0]))


def _normalise_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Return the table with its keys in lower case. Raises InputError for an unknown or repeated key."""
    normalised: dict[str, Any] = {}
    for typed_key, value in table.items():
        key = typed_key.lower()
        printable_key = printable(typed_key, 40)
        if isinstance(value, dict) and key != "params":
            raise InputError(
                f"The only section that {MANIFEST} can have is [params]. "
                f'To fix this, remove [{printable_key}] and write key = "value" lines.'
            )
        if key not in _ManifestFile.model_fields:
            hint = did_you_mean(_KEY_SYNONYMS.get(key, key), _ManifestFile.model_fields)
            if not hint:
                hint = f" The keys are {', '.join(_ManifestFile.model_fields)}."
            raise InputError(f'{MANIFEST} has an unknown key, "{printable_key}".{hint}')
        if key in normalised:
            raise InputError(f"{MANIFEST} gives {key} twice. Remove one of the two lines.")
        normalised[key] = value
    return normalised


def _to_manifest(file: _ManifestFile) -> Manifest:
    """Make the checks that pydantic has not made, and return the manifest. Raises InputError."""
    listed_games = [game.strip().lower() for game in file.games]
    for game in listed_games:
        if game not in GAMES:
            raise InputError(
                f'{MANIFEST} names an unknown game, "{printable(game, 40)}". '
                f"The games are {' and '.join(GAMES)}."
            )
    run = _to_command(file.run)
    if run is None:
        raise InputError(
            f"{MANIFEST} has an empty run line. "
            f"Write the command that starts your bot, such as {_EXAMPLE_RUN_LINE}."
        )
    return Manifest(
        run=run,
        build=_to_command(file.build),
        name=file.name,
        author=file.author,
        games=tuple(game for game in GAMES if game in listed_games),
        exclude=file.exclude,
        stdio=file.protocol == "stdio",
        lists_games="games" in file.model_fields_set,
        params=checked_params(file.params, f"[params] in {MANIFEST}"),
    )


def _to_command(given: str | tuple[str, ...]) -> Command | None:
    """Return the command, or None if it is empty."""
    if isinstance(given, str):
        line = given.strip()
        return Command(line) if line else None
    if not given or not given[0].strip():
        return None
    return Command(given)
