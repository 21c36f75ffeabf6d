"""From settings as they were typed or stored to their values."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from pitspit_sdk.games.catalog import GAMES
from referee.common.errors import InputError
from referee.common.text import nearest_key, printable
from referee.common.validation import validated
from referee.games.settings.values import Settings, all_keys, setting_groups, setting_keys


def game_named(typed: str) -> str:
    if (game := typed.strip().lower()) not in GAMES:
        raise InputError(f'There is no game "{printable(typed, 40)}". Name {" or ".join(GAMES)} first.')
    return game


def parse_overrides(overrides: Sequence[str] | None) -> dict[str, Any]:
    """`--set` arguments as values by key. A list's key may be repeated."""
    values: dict[str, Any] = {}
    for override in overrides or ():
        key, equals, value = (part.strip() for part in override.partition("="))
        key = key.lower()
        if not equals:
            raise InputError(
                f'--set takes KEY=VALUE, such as rules.rounds=2, not "{printable(override, 80)}".'
            )
        values[key] = [*values.get(key, ()), value] if key in ("sandbox.read_only", "build.hosts") else value
    return values


def unused_keys(game: str, values: Mapping[str, Any]) -> list[str]:
    """Those that belong to another game."""
    return [key for key in values if key not in setting_keys(game)]


def resolve(
    game: str, overrides: Sequence[str] | None = None, base: Mapping[str, Any] | None = None
) -> Settings:
    """The defaults, then `base` (values by key), then `--set` arguments. Raises InputError."""
    game = game_named(game)
    values = {**(base or {}), **parse_overrides(overrides)}
    for key in values:
        if key not in (known := all_keys()):
            hint = (meant := nearest_key(key, known)) and f" Did you mean {meant}?"
            listing = " The settings are " + ", ".join(setting_keys(game)) + "."
            raise InputError(f'There is no setting "{printable(key, 80)}".{hint or listing}')
    # Another game's settings have no effect, but a wrong value is still an error.
    for other in GAMES if unused_keys(game, values) else ():
        _validate_group(other, "rules", values)
    return Settings(game, **{group: _validate_group(game, group, values) for group in setting_groups(game)})


def _tidy(value: Any, wanted: Any) -> Any:
    """Forgive letter case and a lone path, but do not let `true` pass for the number 1."""
    if wanted is int and isinstance(value, bool):
        return str(value)
    if not isinstance(value, str):
        return value
    return [value] if wanted == tuple[str, ...] else value.strip().lower()


def _validate_group(game: str, group: str, values: Mapping[str, Any]) -> Any:
    kind = setting_groups(game)[group]
    keys = {
        name: key for key, (owner, name) in setting_keys(game).items() if owner == group and key in values
    }
    types = {option.name: option.type for option in fields(kind)}
    try:
        return (
            validated(kind, {name: _tidy(values[key], types[name]) for name, key in keys.items()}, keys)
            if keys
            else kind()
        )
    except ValueError as error:
        raise InputError(f"The settings do not fit: {error}.") from None


def changes(settings: Settings) -> dict[str, tuple[str, str]]:
    """The value and the default, as they are typed, of each setting in which they differ."""
    usual = resolve(settings.game).by_key()
    return {
        key: (str(own).lower(), str(usual[key]).lower())
        for key, own in settings.by_key().items()
        if own != usual[key]
    }
