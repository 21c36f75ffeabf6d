"""Reads the `settings` argument of the API's functions."""

from collections.abc import Mapping
from typing import Any

from referee.common.errors import InputError
from referee.games.settings.resolving import resolve
from referee.games.settings.values import Settings


def resolve_settings(game: str, settings: Mapping[str, Any] | None) -> Settings:
    """Return the game's settings with these changes. Raises InputError."""
    if not settings:
        settings = {}
    if not isinstance(settings, Mapping):
        raise InputError('settings must be a dict, such as {"rules.rounds": 2}.')
    values = {str(key).lower(): value for key, value in settings.items()}
    return resolve(str(game), base=values)
