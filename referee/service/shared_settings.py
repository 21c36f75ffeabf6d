"""The settings that a contest shares with its entrants, as /contest.toml: writing and downloading them.

A server is untrusted. It may say how a game is played, but nothing about the entrant's machine. So only the
game and the tables in `_SHARED_TABLES` are taken, and none of those holds a path, a bot or the sandbox.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pitspit_sdk.games.catalog import GAMES
from referee.common.errors import InputError
from referee.common.text import listed, printable
from referee.common.text_input import MAX_TOML_BYTES, parse_toml
from referee.games.settings.resolving import parse_game_name, resolve
from referee.games.settings.values import Settings, all_keys
from referee.service.progress import ProgressCallback, report_warning
from referee.service.web_client import Address, WebClient

SETTINGS_PATH = "/contest.toml"
_SHARED_TABLES = ("rules", *GAMES, "time", "limits")
_MAX_KEYS_IN_WARNING = 10
_HEADING = """\
# The settings of this contest. To play with them at home, give this file or the contest's address to --event:
#   pitspit play {game} mybot.py greedy --event contest.toml
"""


def shared_values(settings: Settings) -> dict[str, Any]:
    """Return the settings that say how a game is played, by key."""
    return {key: value for key, value in settings.by_key().items() if _is_shared(key)}


def settings_file(games: Sequence[Settings]) -> str:
    """Return a tournament file that holds the shared settings of these games, and nothing else."""
    values: dict[str, Any] = {}
    for settings in games:
        values |= shared_values(settings)
    names = [settings.game for settings in games]
    game_value = names[0] if len(names) == 1 else names
    # The values are words, whole numbers and booleans, which TOML spells as JSON does.
    lines = [_HEADING.format(game=names[0]), f"game = {json.dumps(game_value)}"]
    for table in _SHARED_TABLES:
        keys = [key for key in values if key.startswith(f"{table}.")]
        if keys:
            lines.append(f"\n[{table}]")
        for key in keys:
            lines.append(f"{key.partition('.')[2]} = {json.dumps(values[key])}")
    return "\n".join(lines) + "\n"


def download_settings(
    address: Address, overrides: Sequence[str] | None, on_progress: ProgressCallback
) -> list[Settings]:
    """Return the settings for each game of the contest that has a page at this address.

    `overrides` are `--set` values. Raises InputError, or MachineError if another try could succeed.
    """
    source = address.at(address.path if address.path.endswith(".toml") else SETTINGS_PATH)
    with WebClient() as client:
        content = client.download(source, MAX_TOML_BYTES)
    if content is None:
        raise InputError(
            f"There is no {source}, so that is not the address of a contest, or its pitspit is too old. "
            "Give --event the address in your sign-in link, or a tournament file."
        )
    values = _flatten(parse_toml(content, str(source)))
    try:
        games = _games_in(values.pop("game", None))
        shared = {key: value for key, value in values.items() if _is_shared(key)}
        _check_values(games, shared)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    ignored = [printable(key, 40) for key in values if key not in shared]
    if ignored:
        report_warning(
            on_progress,
            f"{source} also sets {listed(ignored, _MAX_KEYS_IN_WARNING)}. That is ignored, because an "
            "address can give only the game, its rules and its limits.",
        )
    return [resolve(game, overrides, shared) for game in games]


def _is_shared(key: str) -> bool:
    return key.partition(".")[0] in _SHARED_TABLES


def _flatten(document: Mapping[str, Any]) -> dict[str, Any]:
    """Return a document's values by lower-case keys, such as "game" and "time.move_ms"."""
    values: dict[str, Any] = {}
    for name, value in document.items():
        if isinstance(value, dict):
            values |= {f"{name}.{key}".lower(): inner for key, inner in value.items()}
        else:
            values[name.lower()] = value
    return values


def _games_in(value: object) -> list[str]:
    """Return the games that the key `game` names, each once. Raises InputError."""
    names = value if isinstance(value, list) else [value]
    if not names or not all(isinstance(name, str) for name in names):
        raise InputError("It does not name a game, so it is not the settings of a contest.")
    return list(dict.fromkeys(parse_game_name(str(name)) for name in names))


def _check_values(games: Sequence[str], values: Mapping[str, Any]) -> None:
    """Raise InputError for an unknown key or a wrong value. To skip one would change the rules."""
    for key in values:
        if key not in all_keys():
            raise InputError(
                f'This pitspit has no setting "{printable(key, 80)}". Install the one that the contest uses.'
            )
    for game in games:
        resolve(game, base=values)
