"""The API's functions that play. Each checks what Python can get wrong, and calls the service."""

import os
import signal
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

import trio

from pitspit_sdk import Bot
from referee.api.records import AnyPath, Comparison, Replay, Results, read_results, replay_of
from referee.bots.packages.params import checked_by_bot
from referee.cli.terminal.progress import Reporter
from referee.common.errors import InputError, as_our_errors
from referee.common.text import printable, suggestion
from referee.games.settings.resolving import resolve
from referee.games.settings.values import MAX_JOBS, Settings
from referee.service.progress import AwaitingBot, Progress
from referee.service.request import Request
from referee.service.single_game import play_single_game
from referee.service.tournaments import run_tournament
from referee.service.trials import MOST_DEALS_TO_COMPARE, compare_bots
from referee.tournament.record.plan import MAX_GAMES

if TYPE_CHECKING:
    from referee.api.environment import Environment

AnyBot = Bot | AnyPath
ResultT = TypeVar("ResultT")


class PlayOptions(TypedDict, total=False):
    seed: str | int | None
    settings: Mapping[str, Any]
    params: Mapping[str, Mapping[str, str | int | float]]
    no_sandbox: bool
    no_clock: bool
    in_process: bool
    progress: bool


def play(game: str, bots: Sequence[AnyBot], **options: Unpack[PlayOptions]) -> Replay:
    """Play one game between these bots, by seat. House bots fill the empty seats of a Pits table."""
    single = _call(options, play_single_game, _request(game, bots, None, options))
    return replay_of(single.played.replay, "The replay", single.logs)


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
    request = replace(_request(game, bots, jobs, options), name=None if name is None else str(name))
    folder = None if out is None else Path(out)
    return read_results(_call(options, run_tournament, request, _count("deals", deals, MAX_GAMES), folder))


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
    request, cap = (
        _request(game, [new, old], jobs, options),
        _count("max_deals", max_deals, MOST_DEALS_TO_COMPARE),
    )
    rivals = list(map(_spec, field if isinstance(field, list | tuple) else [] if field is None else [field]))
    played = _call(options, compare_bots, request, rivals, margin, cap, None if out is None else Path(out))
    test, games, bots = played.comparison.test, played.standings.games, played.comparison.records
    return Comparison(
        str(test.verdict),
        test.deals,
        games,
        test.mean,
        *test.interval,
        bots["new"],
        bots["old"],
        bots.get("field"),
        played.points,
        played.more_deals,
    )


def env(
    game: str, *, settings: Mapping[str, Any] | None = None, render_mode: str | None = "ansi"
) -> "Environment":
    """The game as a PettingZoo AEC environment. It needs the extra `train`."""
    rules = _settings(game, settings).rules
    try:
        from referee.api.environment import Environment
    except ModuleNotFoundError as error:
        raise InputError(
            f"Training needs PettingZoo, and {error.name} is not installed. "
            'In the folder of pitspit, run: pip install ".[train]"'
        ) from None
    return Environment(rules, render_mode)


def _settings(game: str, settings: Mapping[str, Any] | None) -> Settings:
    if not isinstance(settings or {}, Mapping):
        raise InputError('settings must be a dict, such as {"rules.rounds": 2}.')
    return resolve(str(game), base={str(key).lower(): value for key, value in (settings or {}).items()})


def _request(game: str, bots: Sequence[AnyBot], jobs: int | None, options: PlayOptions) -> Request:
    for name in options.keys() - PlayOptions.__optional_keys__:
        known = sorted(PlayOptions.__optional_keys__)
        raise InputError(
            f'There is no option "{name}".' + (suggestion(name, known) or f" There are {', '.join(known)}.")
        )
    if isinstance(bots, str | os.PathLike | Bot):
        raise InputError(f"bots must be a list, such as [{bots!r}].")
    specs = [_spec(bot) for bot in bots]
    instances = [id(spec) for spec in specs if isinstance(spec, Bot)]
    if len(set(instances)) < len(instances):
        raise InputError("One Bot object cannot take two seats. Make one for each.")
    seed = options.get("seed")
    return Request(
        _settings(game, options.get("settings")),
        specs,
        seed=None if seed is None else str(seed),
        no_sandbox=options.get("no_sandbox", False),
        in_process=options.get("in_process", False),
        no_clock=options.get("no_clock", False),
        jobs=_count("jobs", jobs, MAX_JOBS),
        params=checked_by_bot(options.get("params") or {}, "params"),
    )


def _spec(bot: object) -> str | Bot:
    if isinstance(bot, str | Bot):
        return bot
    if isinstance(bot, os.PathLike):
        return os.path.join(os.curdir, bot)  # Path("greedy") is a file, and no built-in bot
    if isinstance(bot, type) and issubclass(bot, Bot):
        raise InputError(f"{bot.__name__} is a class. Pass an object of it: {bot.__name__}().")
    raise InputError(
        f"{printable(repr(bot), 80)} is not a bot. Pass a Bot object, a built-in bot's name or a path."
    )


def _count(name: str, value: int | None, most: int) -> int | None:
    if value is not None and (isinstance(value, bool) or value not in range(1, most + 1)):
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
    return value and int(value)


def _call(options: PlayOptions, function: Callable[..., Awaitable[ResultT]], *arguments: Any) -> ResultT:
    """On the caller's own thread, where a debugger expects a bot, even under a running asyncio loop."""
    with as_our_errors(), Reporter() as reporter, ExitStack() as restoring:

        def on_progress(progress: Progress) -> None:
            if options.get("progress") or isinstance(progress, AwaitingBot):
                reporter(progress)

        if (
            threading.current_thread() is threading.main_thread()
        ):  # trio takes it over, and would warn of that
            restoring.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(-1))
        return trio.run(partial(function, *arguments, on_progress))
