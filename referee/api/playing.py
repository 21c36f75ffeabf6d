"""The API's functions that play. Each checks its arguments, and then calls the service."""

import os
import signal
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack

import trio

from pitspit_sdk import Bot
from referee.api.records import AnyPath, Comparison, Replay, Results, decode_replay, read_results
from referee.api.settings import resolve_settings
from referee.bots.packages.params import checked_params_by_bot
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError, convert_os_errors
from referee.common.text import did_you_mean, printable
from referee.games.settings.values import MAX_JOBS
from referee.service.progress import AwaitingBot, Progress
from referee.service.request import Request
from referee.service.single_game import play_single_game
from referee.service.tournaments import run_tournament
from referee.service.trials import MAX_DEALS_TO_COMPARE, compare_bots
from referee.tournament.record.plan import MAX_GAMES

AnyBot = Bot | AnyPath
ResultT = TypeVar("ResultT")


class PlayOptions(TypedDict, total=False):
    """The keyword arguments that `play`, `tournament` and `compare` all take."""

    seed: str | int | None
    settings: Mapping[str, Any]
    params: Mapping[str, Mapping[str, str | int | float]]
    no_sandbox: bool
    no_clock: bool
    in_process: bool
    progress: bool


def play(game: str, bots: Sequence[AnyBot], **options: Unpack[PlayOptions]) -> Replay:
    """Play one game with the bots seated in this order. House bots fill the empty seats of a Pits table."""
    request = _build_request(game, bots, None, options)
    single_game = _call_service(options, play_single_game, request)
    return decode_replay(single_game.played.replay, "The replay", single_game.logs)


def tournament(
    game: str,
    bots: Sequence[AnyBot],
    *,
    deals: int | None = None,
    out: AnyPath | None = None,
    name: str | None = None,
    jobs: int | None = None,
    **options: Unpack[PlayOptions],
) -> Results:
    """Play a round robin, and leave its results in the new folder `out`, or under results/."""
    request = _build_request(game, bots, jobs, options)
    if name is not None:
        request = replace(request, name=str(name))
    deals = _checked_count("deals", deals, MAX_GAMES)
    folder = _call_service(options, run_tournament, request, deals, _optional_path(out))
    return read_results(folder)


def compare(
    game: str,
    new: AnyBot,
    old: AnyBot,
    *,
    field: AnyBot | Sequence[AnyBot] | None = None,
    margin: float | None = None,
    max_deals: int | None = None,
    out: AnyPath | None = None,
    jobs: int | None = None,
    **options: Unpack[PlayOptions],
) -> Comparison:
    """Play two bots on the same deals until it is clear which is better."""
    request = _build_request(game, [new, old], jobs, options)
    max_deals = _checked_count("max_deals", max_deals, MAX_DEALS_TO_COMPARE)
    field_bots = _field_as_list(field)
    result = _call_service(options, compare_bots, request, field_bots, margin, max_deals, _optional_path(out))
    test = result.comparison.test
    records = result.comparison.records
    low, high = test.interval
    return Comparison(
        verdict=str(test.verdict),
        deals=test.deals,
        games=result.standings.games,
        share=test.mean,
        low=low,
        high=high,
        new=records["new"],
        old=records["old"],
        field=records.get("field"),
        points=result.points,
        more_deals=result.more_deals,
    )


def _build_request(game: str, bots: Sequence[AnyBot], jobs: int | None, options: PlayOptions) -> Request:
    """Check the arguments that every function shares, and return them as the service takes them."""
    _check_option_names(options)
    if isinstance(bots, str | os.PathLike | Bot):
        raise InputError(f"bots must be a list, such as [{bots!r}].")
    checked_bots = [_checked_bot(bot) for bot in bots]
    object_ids = [id(bot) for bot in checked_bots if isinstance(bot, Bot)]
    if len(set(object_ids)) < len(object_ids):
        raise InputError("One Bot object cannot take two seats. Make one object for each seat.")
    seed = options.get("seed")
    return Request(
        resolve_settings(game, options.get("settings")),
        checked_bots,
        seed=None if seed is None else str(seed),
        no_sandbox=options.get("no_sandbox", False),
        in_process=options.get("in_process", False),
        no_clock=options.get("no_clock", False),
        jobs=_checked_count("jobs", jobs, MAX_JOBS),
        params=checked_params_by_bot(options.get("params") or {}, "params"),
    )


def _check_option_names(options: PlayOptions) -> None:
    known = sorted(PlayOptions.__optional_keys__)
    for name in options:
        if name not in known:
            advice = did_you_mean(name, known) or f" The options are {', '.join(known)}."
            raise InputError(f'There is no option "{name}".{advice}')


def _checked_bot(bot: object) -> str | Bot:
    """Return a Bot object, or the text that names the bot as on the command line. Raises InputError."""
    if isinstance(bot, str | Bot):
        return bot
    if isinstance(bot, os.PathLike):
        return os.path.join(os.curdir, bot)  # Path("greedy") means a file, and not the built-in bot.
    if isinstance(bot, type) and issubclass(bot, Bot):
        raise InputError(f"{bot.__name__} is a class. Pass an object of it: {bot.__name__}().")
    raise InputError(
        f"{printable(repr(bot), 80)} is not a bot. Pass a Bot object, a built-in bot's name or a path."
    )


def _field_as_list(field: AnyBot | Sequence[AnyBot] | None) -> list[str | Bot]:
    if field is None:
        return []
    if isinstance(field, list | tuple):
        return [_checked_bot(bot) for bot in field]
    return [_checked_bot(field)]


def _checked_count(name: str, value: int | None, maximum: int) -> int | None:
    """Return the argument as an int. Raises InputError unless it is None or from 1 to `maximum`."""
    if value is None:
        return None
    if isinstance(value, bool) or value not in range(1, maximum + 1):
        raise InputError(f"{name} must be a whole number from 1 to {maximum:,}, not {value!r}.")
    return int(value)


def _optional_path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def _call_service(
    options: PlayOptions, function: Callable[..., Awaitable[ResultT]], *arguments: Any
) -> ResultT:
    """Run an async function of the service, and return its result.

    It runs on the caller's own thread, even under a running asyncio loop. A debugger expects a bot there.
    """
    with convert_os_errors(), Reporter() as reporter, ExitStack() as cleanup:

        def on_progress(progress: Progress) -> None:
            if options.get("progress") or isinstance(progress, AwaitingBot):
                reporter(progress)

        if threading.current_thread() is threading.main_thread():
            # Trio takes over the descriptor that signals wake, and would warn if it were already set.
            previous_descriptor = signal.set_wakeup_fd(-1)
            cleanup.callback(signal.set_wakeup_fd, previous_descriptor)
        return trio.run(partial(function, *arguments, on_progress))
