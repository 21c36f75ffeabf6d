"""What the user asked for, and the steps that decide who plays under what conditions."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pitspit_sdk import Bot
from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.entry import Entry, EntryKind, LeftOut
from referee.bots.packages.gathering import GatheredBots, gather
from referee.bots.packages.manifest import MANIFEST
from referee.bots.packages.names import distinct_names
from referee.bots.packages.params import Params, ParamsByBot, checked_params
from referee.bots.runtime import cgroup, linux
from referee.bots.runtime.run_config import RunConfig
from referee.bots.runtime.sandbox import sandbox_problem
from referee.common.errors import BotFilesError, InputError
from referee.common.text import counted, listed, printable, suggestion
from referee.games.settings.resolving import parse_overrides, resolve, unused_keys
from referee.games.settings.values import Settings
from referee.play.workers.cluster.access import ClusterAccess
from referee.play.workers.executor import Warn
from referee.service.progress import Note, ProgressCallback, warner
from referee.tournament.record.plan import new_secret

_HOUSE_BOT = "greedy"
_SAFE_SEED_LENGTH = 20
_BOTS_NAMED = 128


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What the user may choose each time that an event's games are played. The event itself fixes the rest."""

    jobs: int | None = None
    cluster: ClusterAccess = field(default_factory=ClusterAccess)
    seed: str | None = None

    def __post_init__(self) -> None:
        new_secret(self.seed)  # a bad seed is refused before anything is built or recorded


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
    """What the bots' paths are relative to."""
    secrets: Sequence[Path] = ()
    """Files that no sandbox may show."""
    outputs: Sequence[Path] = ()
    """Folders that no sandbox may show, and that are no part of a bot that they lie in."""
    name: str | None = None
    """The event's."""
    params: ParamsByBot = field(default_factory=dict)

    def with_flags(self, **flags: Any) -> Self:
        """The flags that were given override what a file says."""
        return replace(self, **{name: value for name, value in flags.items() if value not in (None, False)})


def gather_field(request: Request, store: Path, on_progress: ProgressCallback) -> GatheredBots:
    """Nothing is built or run."""
    field = gather(request.bots, store, base=request.base, skip=request.outputs)
    for remark in field.notes:
        on_progress(Note(remark))
    for bot in request.params.keys() - field.origins.keys():
        known = listed(list(field.origins), _BOTS_NAMED)
        raise InputError(
            f'--param names "{printable(bot, 80)}", and there is no such bot. The bots are {known}.'
        )
    for entry in field.entries:
        _warn_of_unknown_params(entry, request.params.get(entry.name, {}), warner(on_progress))
    return replace(field, entries=[with_params(e, request.params.get(e.name, {})) for e in field.entries])


def _warn_of_unknown_params(entry: Entry, given: Params, warn: Warn) -> None:
    """Warn of each given key that the bot's [params] lacks. A bot with no [params] may read any key."""
    if not entry.params:
        return
    known = list(entry.params)
    for key in given:
        if key in known:
            continue
        advice = suggestion(key, known) or f" Its keys are {listed(known)}."
        warn(
            f'{entry.name} has no "{key}" under [params] in its {MANIFEST}, so it may ignore that parameter.'
            f"{advice}"
        )


def with_params(entry: Entry, params: Params) -> Entry:
    return replace(entry, params=checked_params({**entry.params, **params}, entry.name))


def playing(game: str, field: GatheredBots) -> GatheredBots:
    """The field without the entries that say they do not play the game."""
    others = [entry for entry in field.entries if game not in entry.games]
    source = {False: MANIFEST, True: "class"}
    absent = [LeftOut(e.name, f"It does not play {game}, says its {source[e.is_guest]}.") for e in others]
    return replace(
        field, entries=[e for e in field.entries if e not in others], left_out=field.left_out + absent
    )


def choose_config(request: Request, entries: Sequence[Entry], store: Path, warn: Warn) -> RunConfig:
    """Decide how these bots are run. `store` is the folder of their packages, from `gathered_bots`."""
    zips = [entry for entry in entries if entry.kind == EntryKind.ZIP]
    sandbox = not request.no_sandbox
    if sandbox and request.cluster.address is None and (problem := sandbox_problem()) is not None:
        if zips:
            raise InputError(
                f"{problem} Or, if you trust {zips[0].name} and any other zips, pass --no-sandbox."
            )
        warn(f"Your bots run with no sandbox. {problem}")
        sandbox = False
    if not sandbox and (network := request.settings.build.network) != "open":
        warn(f"build.network={network} needs the sandbox. Without it, a build has your whole network.")
    if zips:
        warn_of_zips(request, warn)
    no_clock = request.no_clock or any(entry.kind == EntryKind.HUMAN for entry in entries)
    settings = request.settings.without_thinking() if no_clock else request.settings
    if sandbox and request.cluster.address is None:
        _warn_of_failed_control_group(warn)
    scratch = store.parent
    hidden = paths_to_hide(request, scratch)
    return RunConfig(settings, sandbox, request.in_process, request.no_clock, hidden, store, scratch / "logs")


def _warn_of_failed_control_group(warn: Warn) -> None:
    """Warn a user whose systemd unit asks for a control group, if none is in force."""
    problem = cgroup.control_group_problem() if cgroup.is_delegated() else None
    if problem is not None:
        warn(problem)


def paths_to_hide(request: Request, *more: Path) -> tuple[str, ...]:
    paths = (bot.rpartition("=")[2] for bot in request.bots if isinstance(bot, str))
    named = filter(os.path.lexists, (request.base / os.path.expanduser(path) for path in paths))
    return tuple(str(path.absolute()) for path in (*more, *request.outputs, *request.secrets, *named))


def warn_of_zips(request: Request, warn: Warn) -> None:
    if request.seed is not None and len(request.seed) < _SAFE_SEED_LENGTH:
        warn("A bot can guess a short seed from its hand, and so every card. Give none for a real event.")
    if request.in_process:
        warn("A zip never plays inside the referee: it gets a process of its own, as usual.")


def require_all(field: GatheredBots) -> GatheredBots:
    """For commands that cannot go on without every bot that was named."""
    for absent in field.left_out:
        raise BotFilesError(f"{absent.name} cannot play. {absent.reason}", absent.output)
    return field


def fill_table(game: str, entries: Sequence[Entry], store: Path) -> list[Entry]:
    """The entries, with house bots in the empty seats of a game for more than two."""
    seats = GAMES[game].seats
    least = 2 if seats == 2 else 1
    if len(entries) < least:
        raise InputError(
            f"{game.title()} needs at least {counted(least, 'bot')}, and has {len(entries)} that can play. "
            "Add one, such as greedy."
        )
    if len(entries) >= seats:
        return list(entries)
    house = house_bot(store)
    names = [entry.name for entry in entries] + [_HOUSE_BOT] * (seats - len(entries))
    spare = distinct_names(names)[len(entries) :]
    return [*entries, *(replace(house, name=name, house=True) for name in spare)]


def house_bot(store: Path) -> Entry:
    return gather([_HOUSE_BOT], store).entries[0]


def local_slots(jobs: int | None, warn: Warn) -> int:
    cores = linux.available_cores()
    if jobs is not None and jobs > cores:
        warn(f"--jobs {jobs} is more than the {counted(cores, 'core')} here: bots will slow each other down.")
    return jobs or cores


def warn_of_unused(keys: Iterable[str], game: str, on_progress: ProgressCallback) -> None:
    for key in keys:
        warner(on_progress)(f"{key} has no effect in {game}.")


def settings_from(game: str, overrides: list[str] | None, on_progress: ProgressCallback) -> Settings:
    settings = resolve(game, overrides)
    warn_of_unused(unused_keys(settings.game, parse_overrides(overrides)), settings.game, on_progress)
    return settings
