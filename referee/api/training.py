"""The API's function for training. It imports PettingZoo only when it is called."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from referee.api.settings import resolve_settings
from referee.common.errors import InputError

if TYPE_CHECKING:
    from referee.api.environment import Environment


def env(
    game: str, *, settings: Mapping[str, Any] | None = None, render_mode: str | None = "ansi"
) -> "Environment":
    """Return the game as a PettingZoo AEC environment. It needs the extra `train`."""
    rules = resolve_settings(game, settings).rules
    try:
        from referee.api.environment import Environment
    except ModuleNotFoundError as error:
        raise InputError(
            f"Training needs PettingZoo, and {error.name} is not installed. Run: pip install pettingzoo"
        ) from None
    return Environment(rules, render_mode)
