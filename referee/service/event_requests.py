"""Turns `--event` and `--set` into requests that have settings, but no bots yet."""

from collections.abc import Sequence
from pathlib import Path

from referee.games.settings.resolving import parse_overrides, unused_keys
from referee.service.event_settings import choose_game, single_event
from referee.service.progress import ProgressCallback, report_warning
from referee.service.request import Request, resolve_settings, warn_of_unused
from referee.service.shared_settings import download_settings
from referee.service.tournament_file import read_by_game
from referee.service.web_client import Address


def requests_from_event(
    event: Address | Path, overrides: Sequence[str] | None, no_sandbox: bool, on_progress: ProgressCallback
) -> list[Request]:
    """Return a request for each game of a tournament file or a hosted contest."""
    if isinstance(event, Path):
        return _requests_from_file(event, overrides, no_sandbox, on_progress)
    games = download_settings(event, overrides, on_progress)
    if len(games) == 1:
        game = games[0].game
        warn_of_unused(unused_keys(game, parse_overrides(overrides)), game, on_progress)
    return [Request(settings, bots=()) for settings in games]


def request_for_game(
    game: str,
    events: Sequence[str] | None,
    overrides: list[str] | None,
    no_sandbox: bool,
    on_progress: ProgressCallback,
) -> Request:
    """Return the request for one game. `events` holds the value of `--event`, if that was given."""
    event = single_event(events)
    if event is None:
        return Request(resolve_settings(game, overrides, on_progress), bots=())
    requests = requests_from_event(event, overrides, no_sandbox, on_progress)
    settings = choose_game(game, [request.settings for request in requests], event)
    return next(request for request in requests if request.settings is settings)


def _requests_from_file(
    path: Path, overrides: Sequence[str] | None, no_sandbox: bool, on_progress: ProgressCallback
) -> list[Request]:
    files = read_by_game(path, overrides)
    first = files[0]
    warn_of_unused(first.unused_keys, first.settings.game, on_progress)
    if first.no_sandbox and not no_sandbox:
        report_warning(on_progress, f"{path} turns the sandbox off.")
    return [
        Request(file.settings, bots=(), no_sandbox=file.no_sandbox, no_clock=file.no_clock, secrets=[path])
        for file in files
    ]
