"""Runs a bot again on the questions of a recorded game."""

from dataclasses import replace
from pathlib import Path

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.params import ParamsByBot
from referee.bots.runtime.log import file_size
from referee.bots.runtime.run_config import log_path
from referee.common.errors import InputError
from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import verify
from referee.games.settings.resolving import parse_overrides, resolve
from referee.games.settings.values import Settings
from referee.reports.replays import heading
from referee.reports.replays.loading import check_seat, open_replay
from referee.reports.replays.rerun import RERUN, Rerun, RerunJob
from referee.service.output_paths import default_file_path, write_numbered
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, make_warn
from referee.service.request import Request, choose_config, only_players_of, require_all, with_params


async def rerun_bot(
    file: Path,
    seat: int,
    bot: str,
    overrides: list[str] | None,
    params: ParamsByBot,
    no_sandbox: bool,
    no_clock: bool,
    on_progress: ProgressCallback,
) -> Rerun:
    """Send a bot the messages that one seat got in a recorded game, and return how its answers compare."""
    with open_replay(file) as replay:
        check_seat(replay, seat)
        verify(replay)
    recorded_seat = replay.seats[seat]
    settings = _rerun_settings(replay, overrides)
    request = Request(settings, [bot], no_sandbox=no_sandbox, no_clock=no_clock, params=params)

    async with gathered_bots(request, on_progress) as (gathered, store):
        bots = require_all(only_players_of(replay.game, gathered))
        if len(bots.entries) != 1:
            raise InputError(f"{bot} holds {len(bots.entries)} bots. Give --bot one of them.")
        entry = bots.entries[0]
        entry = with_params(entry, {**recorded_seat.params, **params.get(entry.name, {})})
        bots = replace(bots, entries=[entry])
        config = choose_config(request, bots.entries, store, make_warn(on_progress))
        async with prepare_bots(bots, config, request, on_progress) as prepared:
            require_all(prepared.bots)
            if not entry.is_guest and entry.sha256 != recorded_seat.sha256:
                on_progress(Note(f"The files of {entry.name} are not those that played in seat {seat}."))
            outcome: Rerun = await prepared.result_of(RerunJob((entry,), replay, seat))
            log = log_path(config.logs, entry.name, RERUN)
            if file_size(log):
                outcome.log_file = write_numbered(default_file_path("rerun", ".log"), log.read_bytes())
                on_progress(Note(f"What {entry.name} printed is in {outcome.log_file}"))
            return outcome


def _rerun_settings(replay: GameRecord, overrides: list[str] | None) -> Settings:
    """Return the replay's settings with the `--set` values. Raises InputError if one changes the game."""
    settings = resolve(replay.game, overrides, base=heading.recorded_settings(replay))
    for key in parse_overrides(overrides):
        table = key.partition(".")[0]
        if table in ("rules", "time", *GAMES):
            raise InputError(
                f"A rerun takes {key} from the replay, so leave it out. "
                "To turn the time limits off, use --no-clock."
            )
    return settings
