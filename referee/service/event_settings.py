"""What `--event` names: a tournament file, or the address of a hosted contest."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from referee.common.errors import InputError
from referee.games.settings.resolving import parse_game_name, resolve
from referee.games.settings.values import Settings
from referee.service.progress import ProgressCallback
from referee.service.shared_settings import download_settings
from referee.service.web_client import Address, is_web_address, parse_address

# Another scheme, HOST:PORT, www.HOST, or a sign-in link.
_LOOKS_LIKE_AN_ADDRESS = re.compile(r"\w+://|[\w.-]+:\d+(/|$)|www\.|.*/signin#")


def parse_event(text: str) -> Address | Path:
    """Return the address or the path that the user gave to `--event`. Raises InputError for a bad address.

    The errors do not repeat the text, because it may hold a token.
    """
    if is_web_address(text):
        address = parse_address(text)
        if address is None:
            raise InputError("--event is not a valid web address. Give it the one in your sign-in link.")
        return address
    if _LOOKS_LIKE_AN_ADDRESS.match(text) and not os.path.lexists(text):
        raise InputError(
            "--event takes a tournament file, or an address that begins with http:// or https://."
        )
    return Path(text)


def single_event(events: Sequence[str] | None) -> Address | Path | None:
    """Return the one event that a command was given, or None. Raises InputError if it was given more."""
    if not events:
        return None
    if len(events) > 1:
        raise InputError("This command can use the settings of only one file or contest. Give --event once.")
    return parse_event(events[0])


def choose_game(game: str, choices: Sequence[Settings], event: Address | Path) -> Settings:
    """Return this game's settings from among those of an event. Raises InputError if it has another game."""
    for settings in choices:
        if settings.game == parse_game_name(game):
            return settings
    kind = "file" if isinstance(event, Path) else "address"
    raise InputError(
        f"{event} is for {choices[0].game}, and you named {game}. Change the game or the {kind}."
    )


def settings_for_game(
    game: str, events: Sequence[str] | None, overrides: Sequence[str] | None, on_progress: ProgressCallback
) -> Settings:
    """Return a game's settings from `--event` and `--set`, for a command that runs no bot."""
    event = single_event(events)
    if event is None:
        return resolve(game, overrides)
    if isinstance(event, Address):
        return choose_game(game, download_settings(event, overrides, on_progress), event)
    # This is imported late, because it loads the code that runs bots.
    from referee.service.tournament_file import read_by_game

    return choose_game(game, [file.settings for file in read_by_game(event, overrides)], event)
