"""What is done with a replay: running a bot on it again, and writing it as JSON or as a page."""

import io
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import IO

from pitspit_sdk.games.catalog import GAMES
from referee.bots.packages.params import ParamsByBot
from referee.bots.runtime.log import size_of
from referee.bots.runtime.run_config import log_path
from referee.common.errors import InputError
from referee.common.files import replacing
from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import verify
from referee.games.settings.resolving import parse_overrides, resolve
from referee.reports.pages.viewer import ViewerLinks, viewer_page
from referee.reports.replays.bot_output import BotOutput, read_bot_output
from referee.reports.replays.export import export, replay_files
from referee.reports.replays.heading import settings
from referee.reports.replays.loading import check_seat, opened
from referee.reports.replays.rerun import RERUN, Rerun, RerunJob
from referee.service.output_paths import keep_private, usual_file, write_numbered
from referee.service.preparing import gathered_bots, prepare_bots
from referee.service.progress import Note, ProgressCallback, warner
from referee.service.request import Request, choose_config, playing, require_all, with_params
from referee.tournament.record import layout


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
    with opened(file) as replay:
        check_seat(replay, seat)
        verify(replay)
    chosen = resolve(replay.game, overrides, base=settings(replay))
    for key in parse_overrides(overrides):
        if key.partition(".")[0] in ("rules", "time", *GAMES):
            raise InputError(
                f"A rerun takes {key} from the replay. Leave it out; --no-clock lifts the limits."
            )

    request = Request(chosen, [bot], no_sandbox=no_sandbox, no_clock=no_clock, params=params)
    async with gathered_bots(request, on_progress) as (field, store):
        if len(require_all(playing(replay.game, field)).entries) != 1:
            raise InputError(f"{bot} holds {len(field.entries)} bots. Give --bot one of them.")
        (entry,) = field.entries
        entry = with_params(entry, {**replay.seats[seat].params, **params.get(entry.name, {})})
        field = replace(field, entries=[entry])
        config = choose_config(request, field.entries, store, warner(on_progress))
        async with prepare_bots(field, config, request, on_progress) as prepared:
            (entry,) = require_all(prepared.field).entries
            if not entry.is_guest and entry.sha256 != replay.seats[seat].sha256:
                on_progress(Note(f"The files of {entry.name} are not those that played in seat {seat}."))
            outcome: Rerun = await prepared.result_of(RerunJob((entry,), replay, seat))
            if size_of(log := log_path(prepared.config.logs, entry.name, RERUN)):
                outcome.log_file = write_numbered(usual_file("rerun", ".log"), log.read_bytes())
                on_progress(Note(f"What {entry.name} printed is in {outcome.log_file}"))
            return outcome


def export_games(path: Path, out: Path | IO[str]) -> int:
    """Gives the number of games."""
    files = replay_files(path)
    pieces = (piece.encode("ascii") for piece in export(files, path if path.is_dir() else path.parent))
    _write_out(out, pieces, files)
    return len(files)


def bot_output_for(
    file: Path, replay: GameRecord, seat: int | None, on_progress: ProgressCallback
) -> BotOutput:
    if seat is not None:
        check_seat(replay, seat)
    bot_output = read_bot_output(file, replay, None if seat is None else [seat])
    if not bot_output.notes and not bot_output.prints:
        place = "in the private/ of its results folder" if replay.commitment else "beside the replay"
        on_progress(Note(f"No notes and no prints were found. They would lie {place}."))
    return bot_output


def write_viewer(
    file: Path, out: Path | None, seat: int | None, with_notes: bool, on_progress: ProgressCallback
) -> Path:
    wanted = out or Path(f"{file.stem[:200]}{'' if seat is None else f'-seat-{seat}'}.html")
    if with_notes:
        keep_private(wanted, "the notes")
    with opened(file) as replay:
        if seat is not None:
            check_seat(replay, seat)
        bot_output = bot_output_for(file, replay, seat, on_progress) if with_notes else BotOutput()
        # The replay holds the deal's key.
        links = ViewerLinks() if seat is not None else ViewerLinks.carrying(file)
        page = viewer_page(replay, links, bot_output, seat=seat).encode()
    if out is None:
        return write_numbered(wanted, page)
    _write_out(out, [page], [file])
    return out


def _write_out(out: Path | IO[str], pieces: Iterable[bytes], replays: list[Path]) -> None:
    """A bad replay halfway, or a full disk, leaves no half of a document."""
    if isinstance(out, Path):
        _check_out(out, replays)
        if out.is_file() or not out.exists():
            with replacing(out.resolve()) as file:
                return file.writelines(pieces)
    with tempfile.TemporaryFile() as spool:
        spool.writelines(pieces)
        spool.seek(0)
        with out.open("w") if isinstance(out, Path) else nullcontext(out) as stream:
            shutil.copyfileobj(io.TextIOWrapper(spool, "utf-8"), stream)


def _check_out(out: Path, replays: list[Path]) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Make it, or give --out another path.")
    if out.exists() and (out.suffix == ".replay" or any(map(out.samefile, filter(Path.exists, replays)))):
        raise InputError(f"{out} is a replay, and would be lost. Give --out another name.")
    home = out.resolve().parent
    if (
        out.is_file()
        and any((home / mark).exists() for mark in (layout.COMMITMENT, layout.DATABASE))
        and out.resolve().name in layout.OWN_FILES
    ):
        raise InputError(f"{out} is part of an event's record, and would be lost. Give --out another name.")
