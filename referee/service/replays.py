"""Writes replays as JSON, as CSV or as a web page. Nothing here runs a bot."""

import io
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import IO

from referee.common.errors import InputError
from referee.common.files import open_replacement
from referee.games.replay.record import GameRecord
from referee.reports.pages.viewer import ViewerLinks, viewer_page
from referee.reports.replays.bot_output import BotOutput, read_bot_output
from referee.reports.replays.decisions import export_csv
from referee.reports.replays.export import export, replay_files
from referee.reports.replays.loading import check_seat, open_replay
from referee.service.output_paths import check_not_public, write_numbered
from referee.service.progress import Note, ProgressCallback
from referee.tournament.record import layout

_MAX_PAGE_STEM_LENGTH = 200


def export_games(path: Path, out: Path | IO[str], as_csv: bool) -> int:
    """Write a replay, or every replay in a folder, as JSON or CSV. Return the number of games."""
    replay_paths = replay_files(path)
    folder = path if path.is_dir() else path.parent
    pieces = export_csv(replay_paths, folder) if as_csv else export(replay_paths, folder)
    chunks = (text.encode() for text in pieces)
    _write_all_or_nothing(out, chunks, replay_paths)
    return len(replay_paths)


def load_bot_output(
    file: Path, replay: GameRecord, seat: int | None, on_progress: ProgressCallback
) -> BotOutput:
    """Return the notes and prints of one seat, or of every seat. Tell the user if there are none."""
    seats = None
    if seat is not None:
        check_seat(replay, seat)
        seats = [seat]
    bot_output = read_bot_output(file, replay, seats)
    if not bot_output.notes and not bot_output.prints:
        location = "beside the replay"
        if replay.commitment:
            location = "in the private/ of its results folder, or beside the replay after `fetch --token`"
        on_progress(Note(f"No notes and no prints were found. They would be {location}."))
    return bot_output


def write_viewer(
    file: Path, out: Path | None, seat: int | None, with_notes: bool, on_progress: ProgressCallback
) -> Path:
    """Write a web page that shows the game, or only what one seat knew of it. Return the page's path."""
    page_path = out or _default_page_path(file, seat)
    if with_notes:
        check_not_public(page_path, "the notes")
    with open_replay(file) as replay:
        if seat is not None:
            check_seat(replay, seat)
        bot_output = load_bot_output(file, replay, seat, on_progress) if with_notes else BotOutput()
        # A page for one seat must not include the replay file, because that holds the deal's key.
        links = ViewerLinks.with_embedded_replay(file) if seat is None else ViewerLinks()
        page = viewer_page(replay, links, bot_output, seat=seat).encode()
    if out is None:
        return write_numbered(page_path, page)
    _write_all_or_nothing(out, [page], [file])
    return out


def _default_page_path(replay_path: Path, seat: int | None) -> Path:
    stem = replay_path.stem[:_MAX_PAGE_STEM_LENGTH]
    if seat is not None:
        stem += f"-seat-{seat}"
    return Path(f"{stem}.html")


def _write_all_or_nothing(out: Path | IO[str], chunks: Iterable[bytes], replay_paths: list[Path]) -> None:
    """Write a document. A bad replay halfway through, or a full disk, does not leave half of it behind."""
    if isinstance(out, Path):
        _check_output_path(out, replay_paths)
        if out.is_file() or not out.exists():
            with open_replacement(out.resolve()) as file:
                file.writelines(chunks)
            return
    # A stream, a pipe or a device cannot be replaced, so the whole document is made first.
    with tempfile.TemporaryFile() as document:
        document.writelines(chunks)
        document.seek(0)
        with out.open("w", encoding="utf-8") if isinstance(out, Path) else nullcontext(out) as stream:
            shutil.copyfileobj(io.TextIOWrapper(document, "utf-8"), stream)


def _check_output_path(out: Path, replay_paths: list[Path]) -> None:
    """Raise InputError if `out` cannot be written, or if writing it would destroy part of a record."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Make it, or give --out another path.")
    if not out.exists():
        return
    if out.suffix == ".replay" or any(path.exists() and out.samefile(path) for path in replay_paths):
        raise InputError(f"{out} is a replay, and would be lost. Give --out another name.")
    if out.is_file() and _is_record_file(out.resolve()):
        raise InputError(f"{out} is part of an event's record, and would be lost. Give --out another name.")


def _is_record_file(path: Path) -> bool:
    folder = path.parent
    is_in_event = (folder / layout.COMMITMENT).exists() or (folder / layout.DATABASE).exists()
    return is_in_event and path.name in layout.RECORD_FILE_NAMES
