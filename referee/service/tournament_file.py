"""A tournament file: the arguments of `pitspit tournament` as TOML, with paths relative to the file."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.gathering import BUILT_IN, MAX_ENTRIES, WITHOUT_FILES
from referee.bots.packages.params import checked_by_bot
from referee.common.errors import InputError
from referee.common.files import read_limited
from referee.common.text import nearest_key, printable
from referee.common.text_input import MAX_TOML_BYTES, parse_toml
from referee.common.validation import BadValue, Count, Words, validated
from referee.games.settings.resolving import game_named, parse_overrides, resolve, unused_keys
from referee.games.settings.values import MAX_JOBS, all_keys
from referee.play.workers.cluster.access import ClusterAccess, full_address
from referee.service.contest_settings import ContestTerms
from referee.service.progress import ProgressCallback, warner
from referee.service.request import Request, warn_of_unused
from referee.tournament.record.plan import MAX_GAMES, MAX_SEED_LENGTH

_READ_ONLY = "sandbox.read_only"
_CLUSTER, _CONTEST = "cluster.", "contest."

ModelT = TypeVar("ModelT", bound=BaseModel)


@dataclass(frozen=True, kw_only=True)
class TournamentFile(Request):
    """Its paths, but for the bots', have been joined to `base`."""

    unused_keys: tuple[str, ...]
    """Settings that belong to the other game."""
    deals: int | None
    out: Path | None
    contest: ContestTerms


_Text = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
# One bot needs no brackets, but "a, b" is a list that lacks them.
_Texts = Annotated[list[_Text], BeforeValidator(lambda v: [v] if isinstance(v, str) and "," not in v else v)]
_Game = Annotated[str, Field(pattern=rf"(?i)^\s*({'|'.join(GAMES)})\s*$")]
_Switch = Annotated[bool, Field(description="true or false")]
_Path = Annotated[_Text | None, Field(description="a path in quotes")]


class _Top(BaseModel):
    game: Annotated[list[_Game], BeforeValidator(lambda v: v if isinstance(v, list) else [v])] = Field(
        min_length=1, max_length=len(GAMES), description=" or ".join(f'"{game}"' for game in GAMES)
    )
    bots: _Texts = Field(
        [],
        max_length=MAX_ENTRIES,
        description=f'a list of up to {MAX_ENTRIES:,} bots, such as ["a.py", "greedy"]',
    )
    deals: Count | None = Field(
        None, ge=1, le=MAX_GAMES, description=f"a whole number from 1 to {MAX_GAMES:,}"
    )
    seed: Words | None = Field(
        None,
        min_length=1,  # a blank would otherwise give a secret that everyone knows
        max_length=MAX_SEED_LENGTH,
        description=f"text of 1 to {MAX_SEED_LENGTH:,} characters in quotes (omit it for a random secret)",
    )
    jobs: Count | None = Field(None, ge=1, le=MAX_JOBS, description=f"a whole number from 1 to {MAX_JOBS:,}")
    name: Words | None = Field(None, description="text in quotes")
    out: _Path = None
    no_sandbox: _Switch = False
    no_clock: _Switch = False
    in_process: _Switch = False


class _Cluster(BaseModel):
    address: _Text | None = Field(None, description='an address such as "tls://scheduler:8786"')
    tls_ca_file: _Path = None
    tls_cert: _Path = None
    tls_key: _Path = None
    insecure: _Switch = False


def file_keys() -> list[str]:
    """Every key of a tournament file. Those in a table are written TABLE.KEY."""
    tables = {_CLUSTER: _Cluster.model_fields, _CONTEST: ContestTerms.model_fields}
    return [*_Top.model_fields, *all_keys(), *(table + name for table in tables for name in tables[table])]


def read_tournament_file(path: Path, overrides: Sequence[str] | None = None) -> TournamentFile:
    """The file, with `--set` arguments on top. Its bots need not exist. Raises InputError."""
    first, *others = read_by_game(path, overrides)
    if others:
        raise InputError(f"{path}: game lists both, as only a contest may. Name one, or use: pitspit host")
    return first


def read_by_game(
    path: Path, overrides: Sequence[str] | None = None, defaults: Mapping[str, Any] | None = None
) -> list[TournamentFile]:
    """One for each game that the file names. `defaults` are settings, by key."""
    document = parse_toml(read_limited(path, MAX_TOML_BYTES), str(path))
    base = path.parent
    try:
        typed = next((key for key in document if key.lower() == "params"), "")
        params = checked_by_bot(document.pop(typed, {}), "[params]")
        values = _by_key(document)
        top, cluster = _validated(_Top, values), _validated(_Cluster, values, _CLUSTER)
        contest, games = _validated(ContestTerms, values, _CONTEST), dict.fromkeys(map(game_named, top.game))
        chosen = {**(defaults or {}), **{key: value for key, value in values.items() if key in all_keys()}}
        in_file = resolve(top.game[0], base=chosen)
        if cluster.address is not None:
            full_address(cluster.address)
    except InputError as error:
        where = " It goes above the first table." if isinstance(error, BadValue) and not error.given else ""
        raise InputError(f"{path}: {error}{where}") from None

    def beside(typed: str | None) -> Path | None:
        return None if typed is None else base / os.path.expanduser(typed)

    # Absolute, since they are stored for `resume`, which may start anywhere.
    chosen[_READ_ONLY] = [str(base.absolute() / os.path.expanduser(p)) for p in in_file.sandbox.read_only]
    tls_files = beside(cluster.tls_ca_file), beside(cluster.tls_cert), beside(cluster.tls_key)
    file = TournamentFile(
        settings=in_file,
        unused_keys=()
        if len(games) > 1
        else tuple(unused_keys(in_file.game, chosen | parse_overrides(overrides))),
        contest=contest,
        base=base,
        params=params,
        bots=tuple(_tidy_bot(bot, base) for bot in top.bots),
        secrets=[path],  # it may hold the seed
        out=beside(top.out),
        cluster=ClusterAccess(
            cluster.address and cluster.address.strip().lower(), *tls_files, cluster.insecure
        ),
        **top.model_dump(exclude={"game", "bots", "out"}),
    )
    return [replace(file, settings=resolve(game, overrides, chosen)) for game in games]


def _by_key(document: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    known = file_keys()
    for key, value in _flattened(document):
        if key not in known:
            raise InputError(_unknown(key, known))
        if key in values:
            raise InputError(f"{key} is given twice. Remove one.")
        values[key] = value
    return values


def _flattened(document: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in document.items():
        if isinstance(value, dict) and name.lower() not in _Top.model_fields:
            yield from ((f"{name}.{inner}".lower(), item) for inner, item in value.items())
        else:
            yield name.lower(), value


def _unknown(key: str, known: Sequence[str]) -> str:
    if inside := [other for other in known if other.startswith(f"{key}.")]:
        example = inside[0].partition(".")[2]
        return f"{key} is a table. Write [{key}] on a line of its own, then keys such as {example}."
    problem = f'There is no key "{printable(key, 80)}".'
    if (meant := nearest_key(key, known)) is None:
        table = key.rpartition(".")[0]
        neighbours = [other for other in known if other.rpartition(".")[0] == table]
        tables = dict.fromkeys(f"[{other.split('.')[0]}]" for other in known if "." in other)
        listing = f"The keys there are {', '.join(neighbours)}." if neighbours else ""
        return f"{problem} {listing or 'The tables are ' + ', '.join(tables) + '.'}"
    table, _, name = meant.rpartition(".")
    if table == key.rpartition(".")[0]:
        return f"{problem} Did you mean {name}?"
    return f"{problem} Did you mean {name}, {f'under [{table}]' if table else 'above the first table'}?"


def _validated(model: type[ModelT], values: Mapping[str, Any], prefix: str = "") -> ModelT:
    keys = {name: prefix + name for name in model.model_fields}
    return validated(model, {name: values[key] for name, key in keys.items() if key in values}, keys)


def _tidy_bot(spec: str, base: Path) -> str:
    """A built-in bot's name may be in any letter case, unless a file has that very name."""
    name, equals, bot = spec.rpartition("=")
    is_word = bot.strip().lower() in (*BUILT_IN, *WITHOUT_FILES) and not os.path.lexists(base / bot)
    return name + equals + bot.strip().lower() if is_word else spec


def conditions_of(
    path: Path, overrides: Sequence[str] | None, no_sandbox: bool, on_progress: ProgressCallback
) -> list[Request]:
    """For each game of the file, a request with no bots under its settings."""
    first, *_ = files = read_by_game(path, overrides)
    warn_of_unused(first.unused_keys, first.settings.game, on_progress)
    if first.no_sandbox and not no_sandbox:
        warner(on_progress)(f"{path} turns the sandbox off.")
    return [
        Request(file.settings, (), no_sandbox=file.no_sandbox, no_clock=file.no_clock, secrets=[path])
        for file in files
    ]
