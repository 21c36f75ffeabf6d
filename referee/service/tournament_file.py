"""Reads a tournament file: the arguments of `pitspit tournament` as TOML, with paths relative to the file.

The file's keys are first flattened to lower-case names such as "deals" and "cluster.address". Each name then
belongs to the top level, to [cluster], to [contest], or to the game's settings.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.gathering import BUILT_IN_BOTS, KINDS_WITHOUT_FILES, MAX_ENTRIES
from referee.bots.packages.params import ParamsByBot, checked_params_by_bot
from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text import closest_key, printable
from referee.common.text_input import MAX_TOML_BYTES, parse_toml
from referee.common.validation import BadValue, LenientText, WholeNumber, validate_model
from referee.games.settings.resolving import parse_game_name, parse_overrides, resolve, unused_keys
from referee.games.settings.values import MAX_JOBS, all_keys
from referee.play.workers.cluster.access import ClusterAccess, full_address
from referee.service.contest_settings import ContestTerms
from referee.service.request import Request
from referee.tournament.record.plan import MAX_GAMES, MAX_SEED_LENGTH

_READ_ONLY_KEY = "sandbox.read_only"
_CLUSTER_PREFIX = "cluster."
_CONTEST_PREFIX = "contest."

ModelT = TypeVar("ModelT", bound=BaseModel)


@dataclass(frozen=True, kw_only=True)
class TournamentFile(Request):
    """The request in a tournament file. Its paths have been joined to `base`, except those of the bots."""

    unused_keys: tuple[str, ...]
    """The settings that were given, but belong to the other game."""
    deals: int | None
    out: Path | None
    contest: ContestTerms


def _one_bot_as_list(value: object) -> object:
    """Let a single bot be written without brackets. "a, b" is left to fail: it is a list that lacks them."""
    if isinstance(value, str) and "," not in value:
        return [value]
    return value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


_Text = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
_Bots = Annotated[list[_Text], BeforeValidator(_one_bot_as_list)]
_Game = Annotated[str, Field(pattern=rf"(?i)^\s*({'|'.join(GAMES)})\s*$")]
_Boolean = Annotated[bool, Field(description="true or false")]
_Path = Annotated[_Text | None, Field(description="a path in quotes")]


class _TopLevel(BaseModel):
    """The keys above the file's first table. An error about a value quotes the field's description."""

    game: Annotated[list[_Game], BeforeValidator(_as_list)] = Field(
        min_length=1, max_length=len(GAMES), description=" or ".join(f'"{game}"' for game in GAMES)
    )
    bots: _Bots = Field(
        [],
        max_length=MAX_ENTRIES,
        description=f'a list of up to {MAX_ENTRIES:,} bots, such as ["a.py", "greedy"]',
    )
    deals: WholeNumber | None = Field(
        None, ge=1, le=MAX_GAMES, description=f"a whole number from 1 to {MAX_GAMES:,}"
    )
    seed: LenientText | None = Field(
        None,
        min_length=1,  # An empty seed would give a secret that everyone knows.
        max_length=MAX_SEED_LENGTH,
        description=f"text of 1 to {MAX_SEED_LENGTH:,} characters in quotes (omit it for a random secret)",
    )
    jobs: WholeNumber | None = Field(
        None, ge=1, le=MAX_JOBS, description=f"a whole number from 1 to {MAX_JOBS:,}"
    )
    name: LenientText | None = Field(None, description="text in quotes")
    out: _Path = None
    no_sandbox: _Boolean = False
    no_clock: _Boolean = False
    in_process: _Boolean = False


class _ClusterTable(BaseModel):
    """The keys under [cluster]."""

    address: _Text | None = Field(None, description='an address such as "tls://scheduler:8786"')
    tls_ca_file: _Path = None
    tls_cert: _Path = None
    tls_key: _Path = None
    insecure: _Boolean = False


def file_keys() -> list[str]:
    """Return every key of a tournament file. A key in a table is written TABLE.KEY."""
    cluster_keys = [_CLUSTER_PREFIX + name for name in _ClusterTable.model_fields]
    contest_keys = [_CONTEST_PREFIX + name for name in ContestTerms.model_fields]
    return [*_TopLevel.model_fields, *all_keys(), *cluster_keys, *contest_keys]


def read_tournament_file(path: Path, overrides: Sequence[str] | None = None) -> TournamentFile:
    """Read a file that names one game, and apply the `--set` values. Its bots need not exist.

    Raises InputError.
    """
    files = read_by_game(path, overrides)
    if len(files) > 1:
        raise InputError(
            f"{path}: game lists both games, which only a hosted contest can do. "
            "Name one game, or use: pitspit host"
        )
    return files[0]


def read_by_game(
    path: Path, overrides: Sequence[str] | None = None, defaults: Mapping[str, Any] | None = None
) -> list[TournamentFile]:
    """Read the file, and return a TournamentFile for each game that it names. Raises InputError.

    `defaults` has settings, by key, that apply unless the file changes them.
    """
    document = parse_toml(read_limited(path, MAX_TOML_BYTES), str(path))
    try:
        params = _pop_params(document)
        values = _values_by_key(document)
        top = _validate_table(_TopLevel, values)
        cluster = _validate_table(_ClusterTable, values, _CLUSTER_PREFIX)
        contest = _validate_table(ContestTerms, values, _CONTEST_PREFIX)
        games = dict.fromkeys(parse_game_name(game) for game in top.game)
        setting_values = dict(defaults or {})
        setting_values.update({key: value for key, value in values.items() if key in all_keys()})
        settings = resolve(top.game[0], base=setting_values)
        if cluster.address is not None:
            full_address(cluster.address)  # This refuses a bad address.
    except InputError as error:
        message = f"{path}: {error}"
        if isinstance(error, BadValue) and not error.given:
            message += " It goes above the first table."
        raise InputError(message) from None

    base = path.parent
    # These paths are made absolute because they are stored for `resume`, which may start in any folder.
    setting_values[_READ_ONLY_KEY] = [
        str(base.absolute() / os.path.expanduser(read_only)) for read_only in settings.sandbox.read_only
    ]
    unused: tuple[str, ...] = ()
    if len(games) == 1:
        unused = tuple(unused_keys(settings.game, setting_values | parse_overrides(overrides)))
    file = TournamentFile(
        settings=settings,
        unused_keys=unused,
        contest=contest,
        base=base,
        params=params,
        bots=tuple(_normalise_bot(bot, base) for bot in top.bots),
        secrets=[path],  # The file may hold the seed.
        out=_path_from(base, top.out),
        cluster=_cluster_access(cluster, base),
        **top.model_dump(exclude={"game", "bots", "out"}),
    )
    return [replace(file, settings=resolve(game, overrides, setting_values)) for game in games]


def _pop_params(document: dict[str, Any]) -> ParamsByBot:
    """Remove [params] from the document, and return it. Its keys are bots' names, so it is not flattened."""
    key = next((key for key in document if key.lower() == "params"), "")
    return checked_params_by_bot(document.pop(key, {}), "[params]")


def _values_by_key(document: Mapping[str, Any]) -> dict[str, Any]:
    """Return the document's values by flattened key. Raises InputError for an unknown or repeated key."""
    values: dict[str, Any] = {}
    known_keys = file_keys()
    for key, value in _flatten(document):
        if key not in known_keys:
            raise InputError(_unknown_key_message(key, known_keys))
        if key in values:
            raise InputError(f"{key} is given twice. Remove one.")
        values[key] = value
    return values


def _flatten(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        is_table = isinstance(value, dict) and name.lower() not in _TopLevel.model_fields
        if is_table:
            for inner_name, inner_value in value.items():
                yield f"{name}.{inner_name}".lower(), inner_value
        else:
            yield name.lower(), value


def _table_of(key: str) -> str:
    """Return the table that a flattened key is in, or "" for the top level."""
    return key.rpartition(".")[0]


def _unknown_key_message(key: str, known_keys: Sequence[str]) -> str:
    keys_inside = [known for known in known_keys if known.startswith(f"{key}.")]
    if keys_inside:
        example = keys_inside[0].partition(".")[2]
        return f"{key} is a table. Write [{key}] on a line of its own, then keys such as {example}."
    return f'There is no key "{printable(key, 80)}". {_advice_for_unknown_key(key, known_keys)}'


def _advice_for_unknown_key(key: str, known_keys: Sequence[str]) -> str:
    likely_key = closest_key(key, known_keys)
    if likely_key is not None:
        table, _, name = likely_key.rpartition(".")
        if table == _table_of(key):
            return f"Did you mean {name}?"
        if table:
            return f"Did you mean {name}, under [{table}]?"
        return f"Did you mean {name}, above the first table?"
    keys_in_same_table = [known for known in known_keys if _table_of(known) == _table_of(key)]
    if keys_in_same_table:
        return f"The keys there are {', '.join(keys_in_same_table)}."
    tables = dict.fromkeys(f"[{known.split('.')[0]}]" for known in known_keys if "." in known)
    return f"The tables are {', '.join(tables)}."


def _validate_table(model: type[ModelT], values: Mapping[str, Any], prefix: str = "") -> ModelT:
    """Build the model from the values whose keys are `prefix` followed by one of its fields."""
    key_by_field = {name: prefix + name for name in model.model_fields}
    given = {name: values[key] for name, key in key_by_field.items() if key in values}
    return validate_model(model, given, key_by_field)


def _path_from(base: Path, text: str | None) -> Path | None:
    if text is None:
        return None
    return base / os.path.expanduser(text)


def _cluster_access(table: _ClusterTable, base: Path) -> ClusterAccess:
    return ClusterAccess(
        address=None if table.address is None else table.address.strip().lower(),
        tls_ca_file=_path_from(base, table.tls_ca_file),
        tls_cert=_path_from(base, table.tls_cert),
        tls_key=_path_from(base, table.tls_key),
        insecure=table.insecure,
    )


def _normalise_bot(text: str, base: Path) -> str:
    """Put a built-in bot's name in lower case, unless a file has exactly the name that was written."""
    name, equals_sign, bot = text.rpartition("=")
    lower_case = bot.strip().lower()
    is_built_in = lower_case in BUILT_IN_BOTS or lower_case in KINDS_WITHOUT_FILES
    if is_built_in and not os.path.lexists(base / bot):
        return name + equals_sign + lower_case
    return text
