"""Turning settings, as they were typed or stored, into a checked `Settings`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from pitspit_sdk.games.catalog import GAMES
from referee.common.errors import InputError
from referee.common.text import closest_key, printable
from referee.common.validation import validate_model
from referee.games.settings.values import Settings, all_keys, setting_groups, setting_keys

# The settings whose value is a list.
_LIST_KEYS = ("sandbox.read_only", "build.hosts")


def parse_game_name(text: str) -> str:
    """Return the name of the game that the user typed. Raises InputError if there is no such game."""
    game = text.strip().lower()
    if game not in GAMES:
        choices = " or ".join(GAMES)
        raise InputError(f'There is no game "{printable(text, 40)}". Write the game first: {choices}.')
    return game


def parse_overrides(overrides: Sequence[str] | None) -> dict[str, Any]:
    """Return the values of `--set` arguments by key. A list's key may be repeated, once for each item."""
    values: dict[str, Any] = {}
    for override in overrides or ():
        key, equals_sign, value = override.partition("=")
        if not equals_sign:
            raise InputError(
                f'--set takes KEY=VALUE, such as rules.rounds=2, not "{printable(override, 80)}".'
            )
        key = key.strip().lower()
        if key in _LIST_KEYS:
            values.setdefault(key, []).append(value.strip())
        else:
            values[key] = value.strip()
    return values


def unused_keys(game: str, values: Mapping[str, Any]) -> list[str]:
    """Return the keys that are not settings of this game, such as those of another game."""
    return [key for key in values if key not in setting_keys(game)]


def resolve(
    game: str, overrides: Sequence[str] | None = None, base: Mapping[str, Any] | None = None
) -> Settings:
    """Build a game's settings. Raises InputError for an unknown game, an unknown key or a wrong value.

    `base` holds values by key, which replace the defaults. `overrides` are `--set` arguments, which replace
    both.
    """
    game = parse_game_name(game)
    values = dict(base or {})
    values.update(parse_overrides(overrides))
    for key in values:
        _check_key(game, key)
    if unused_keys(game, values):
        # Another game's settings have no effect, but a wrong value is still an error.
        for any_game in GAMES:
            _validate_group(any_game, "rules", values)
    groups = {group: _validate_group(game, group, values) for group in setting_groups(game)}
    return Settings(game, **groups)


def _check_key(game: str, key: str) -> None:
    """Raise InputError unless some game has a setting with this key."""
    known_keys = all_keys()
    if key in known_keys:
        return
    closest = closest_key(key, known_keys)
    hint = f"Did you mean {closest}?" if closest else f"The settings are {', '.join(setting_keys(game))}."
    raise InputError(f'There is no setting "{printable(key, 80)}". {hint}')


def _normalise(value: Any, field_type: Any) -> Any:
    """Prepare a value for validation: ignore letter case, and accept one item where a list is expected."""
    if field_type is int and isinstance(value, bool):
        return str(value)  # As text it is refused. As a boolean, `true` would be read as 1.
    if not isinstance(value, str):
        return value
    if field_type == tuple[str, ...]:
        return [value]
    return value.strip().lower()


def _validate_group(game: str, group: str, values: Mapping[str, Any]) -> Any:
    """Build one group of settings, such as "time", from the values that belong to it. Raises InputError."""
    group_type = setting_groups(game)[group]
    field_types = {option.name: option.type for option in fields(group_type)}
    keys_by_field = {}
    values_by_field = {}
    for key, (key_group, name) in setting_keys(game).items():
        if key_group == group and key in values:
            keys_by_field[name] = key
            values_by_field[name] = _normalise(values[key], field_types[name])
    if not values_by_field:
        return group_type()
    try:
        return validate_model(group_type, values_by_field, keys_by_field)
    except ValueError as error:
        raise InputError(f"These settings cannot be used: {error}.") from None


def changes(settings: Settings) -> dict[str, tuple[str, str]]:
    """Return the settings that differ from their defaults: by key, the value and the default as text."""
    defaults = resolve(settings.game).by_key()
    return {
        key: (str(value).lower(), str(defaults[key]).lower())
        for key, value in settings.by_key().items()
        if value != defaults[key]
    }
