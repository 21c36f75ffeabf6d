"""What the user asked for, and the steps that turn it into a list of bots and a `RunConfig`."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pitspit_sdk import Bot
from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry, EntryKind, LeftOut
from referee.bots.packages.gathering import GatheredBots, built_in_entry, gather
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.names import distinct_names
from referee.bots.packages.params import Params, ParamsByBot, checked_params
from referee.bots.runtime import cgroup, linux
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import sandbox_problem
from referee.common.errors import BotFilesError, InputError, Warn
from referee.common.text import counted, did_you_mean, listed, printable
from referee.games.settings.resolving import parse_overrides, resolve, unused_keys
from referee.games.settings.values import Settings
from referee.play.workers.cluster.access import ClusterAccess
from referee.service.progress import Note, ProgressCallback, make_warn, report_warning
from referee.tournament.record.plan import new_secret

_HOUSE_BOT = "greedy"
_SAFE_SEED_LENGTH = 20
_MAX_BOTS_IN_MESSAGE = 128


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What the user may choose each time that an event's games are played. The event fixes the rest."""

    jobs: int | None = None
    cluster: ClusterAccess = field(default_factory=ClusterAccess)
    seed: str | None = None

    def __post_init__(self) -> None:
        new_secret(self.seed)  # This refuses a bad seed before anything is built or recorded.


@dataclass(frozen=True)
class Request(RunOptions):
    """What the user typed to start something new: the bots, the settings and the flags."""

    settings: Settings
    bots: Sequence[str | Bot]
    _: KW_ONLY
    no_sandbox: bool = False
    in_process: bool = False
    no_clock: bool = False
    base: Path = Path()
    """The folder that the bots' paths are relative to."""
    secrets: Sequence[Path] = ()
    """Files that no sandbox may show."""
    outputs: Sequence[Path] = ()
    """Folders that no sandbox may show. If one lies inside a bot's folder, it is not packed with the bot."""
    name: str | None = None
    """The event's name."""
    params: ParamsByBot = field(default_factory=dict)

    def with_flags(self, **flags: Any) -> Self:
        """Return a copy with these flags. None or False means "not given", and keeps what a file says."""
        given = {name: value for name, value in flags.items() if value not in (None, False)}
        return replace(self, **given)


def resolve_settings(game: str, overrides: list[str] | None, on_progress: ProgressCallback) -> Settings:
    """Return the game's settings with these `--set` values. Warn of any that belong to the other game."""
    settings = resolve(game, overrides)
    unused = unused_keys(settings.game, parse_overrides(overrides))
    warn_of_unused(unused, settings.game, on_progress)
    return settings


def warn_of_unused(keys: Iterable[str], game: str, on_progress: ProgressCallback) -> None:
    """Warn that each of these settings does nothing in this game."""
    for key in keys:
        report_warning(on_progress, f"{key} has no effect in {game}.")


def gather_bots(request: Request, store: Path, on_progress: ProgressCallback) -> GatheredBots:
    """Pack the request's bots into `store`, and give each its parameters. Nothing is built or run."""
    bots = gather(request.bots, store, base=request.base, skip=request.outputs)
    for text in bots.notes:
        on_progress(Note(text))
    unknown_bots = [name for name in request.params if name not in bots.origins]
    if unknown_bots:
        unknown = printable(unknown_bots[0], 80)
        known = listed(list(bots.origins), _MAX_BOTS_IN_MESSAGE)
        raise InputError(f'--param names "{unknown}", and there is no such bot. The bots are {known}.')
    for entry in bots.entries:
        _warn_of_unknown_params(entry, request.params.get(entry.name, {}), make_warn(on_progress))
    entries = [with_params(entry, request.params.get(entry.name, {})) for entry in bots.entries]
    return replace(bots, entries=entries)


def _warn_of_unknown_params(entry: Entry, given: Params, warn: Warn) -> None:
    """Warn of each given key that the bot's [params] lacks. A bot with no [params] may read any key."""
    if not entry.params:
        return
    known = list(entry.params)
    for key in given:
        if key in known:
            continue
        advice = did_you_mean(key, known) or f" Its keys are {listed(known)}."
        warn(
            f'{entry.name} has no "{key}" under [params] in its {MANIFEST}, so it may ignore that parameter.'
            f"{advice}"
        )


def with_params(entry: Entry, params: Params) -> Entry:
    """Return the entry with these parameters on top of its own."""
    combined = {**entry.params, **params}
    return replace(entry, params=checked_params(combined, entry.name))


def only_players_of(game: str, bots: GatheredBots) -> GatheredBots:
    """Return the bots, with those that say they do not play this game moved to `left_out`."""
    players = []
    left_out = list(bots.left_out)
    for entry in bots.entries:
        if game in entry.games:
            players.append(entry)
        else:
            source = "class" if entry.is_guest else MANIFEST
            left_out.append(LeftOut(entry.name, f"It does not play {game}, says its {source}."))
    return replace(bots, entries=players, left_out=left_out)


def require_all(bots: GatheredBots) -> GatheredBots:
    """Return the bots unchanged. Raises BotFilesError if any bot was left out."""
    if bots.left_out:
        raise cannot_play_error(bots.left_out[0])
    return bots


def cannot_play_error(left_out: LeftOut) -> BotFilesError:
    """Return the error for a bot that was left out, when a command cannot go on without it."""
    return BotFilesError(f"{left_out.name} cannot play. {left_out.reason}", left_out.output)


def fill_table(game: str, entries: Sequence[Entry], store: Path) -> list[Entry]:
    """Return the entries, with house bots in the empty seats of a game for more than two.

    Raises InputError if there are too few entries.
    """
    seats = GAMES[game].seats
    min_entries = 2 if seats == 2 else 1
    if len(entries) < min_entries:
        raise InputError(
            f"{game.title()} needs at least {counted(min_entries, 'bot')}, and has {len(entries)} that can "
            "play. Add one, such as greedy."
        )
    empty_seats = seats - len(entries)
    if empty_seats <= 0:
        return list(entries)
    house_bot = gather_house_bot(store)
    taken_names = [entry.name for entry in entries]
    house_names = unused_names([_HOUSE_BOT] * empty_seats, taken_names)
    house_bots = [replace(house_bot, name=name, house=True) for name in house_names]
    return [*entries, *house_bots]


def unused_names(wanted: Sequence[str], taken: Sequence[str]) -> list[str]:
    """Return the wanted names, numbered where they would clash with each other or with a taken name."""
    all_names = distinct_names([*taken, *wanted])
    return all_names[len(taken) :]


def gather_house_bot(store: Path) -> Entry:
    """Pack the built-in bot that fills empty seats into `store`, and return its entry."""
    return built_in_entry(_HOUSE_BOT, store)


def choose_config(request: Request, entries: Sequence[Entry], store: Path, warn: Warn) -> RunConfig:
    """Decide how these bots are run. `store` is the folder of their packages, from `gathered_bots`."""
    zips = [entry for entry in entries if entry.kind == EntryKind.ZIP]
    sandbox = _choose_sandbox(request, zips, warn)
    network = request.settings.build.network
    if not sandbox and network != "open":
        warn(f"build.network={network} needs the sandbox. Without it, a build can reach your whole network.")
    if zips:
        warn_of_zips(request, warn)
    if sandbox and request.cluster.address is None:
        _warn_of_failed_control_group(warn)

    settings = request.settings
    has_human = any(entry.kind == EntryKind.HUMAN for entry in entries)
    if request.no_clock or has_human:
        settings = settings.without_thinking()
    temporary_folder = store.parent
    return RunConfig(
        settings=settings,
        sandbox=sandbox,
        in_process=request.in_process,
        unclocked=request.no_clock,
        hidden=paths_to_hide(request, temporary_folder),
        store=store,
        logs=temporary_folder / "logs",
    )


def _choose_sandbox(request: Request, zips: Sequence[Entry], warn: Warn) -> bool:
    """Return whether the bots get a sandbox. Raises InputError if a zip needs one and there is none."""
    if request.no_sandbox:
        return False
    if request.cluster.address is not None:
        return True  # The bots do not run on this machine, so its sandbox does not matter.
    problem = sandbox_problem()
    if problem is None:
        return True
    if zips:
        raise InputError(f"{problem} Or, if you trust {zips[0].name} and any other zips, pass --no-sandbox.")
    warn(f"Your bots run with no sandbox. {problem}")
    return False


def _warn_of_failed_control_group(warn: Warn) -> None:
    """Warn a user whose systemd unit asks for a control group, if none is in force."""
    if not cgroup.is_delegated():
        return
    problem = cgroup.control_group_problem()
    if problem is not None:
        warn(problem)


def warn_of_zips(request: Request, warn: Warn) -> None:
    """Warn of flags that do not suit zips, which are usually other people's bots."""
    if request.seed is not None and len(request.seed) < _SAFE_SEED_LENGTH:
        warn(
            "A bot can guess a short seed from its own cards, and then it knows every card. "
            "Do not give a seed for a real tournament."
        )
    if request.in_process:
        warn("A zip never plays inside the referee. It gets a process of its own, as usual.")


def paths_to_hide(request: Request, *extra_paths: Path) -> tuple[str, ...]:
    """Return the absolute paths that no sandbox may show: the outputs, the secrets and the bots' files."""
    paths = [*extra_paths, *request.outputs, *request.secrets]
    for bot in request.bots:
        if not isinstance(bot, str):
            continue
        without_name = bot.rpartition("=")[2]
        path = request.base / os.path.expanduser(without_name)
        if os.path.lexists(path):
            paths.append(path)
    return tuple(str(path.absolute()) for path in paths)


def local_max_jobs(jobs: int | None, warn: Warn) -> int:
    """Return how many jobs run at once on this machine. `jobs` is the user's choice, if they made one."""
    cores = linux.available_cores()
    if jobs is not None and jobs > cores:
        warn(f"--jobs {jobs} is more than the {counted(cores, 'core')} here: bots will slow each other down.")
    return jobs or cores
