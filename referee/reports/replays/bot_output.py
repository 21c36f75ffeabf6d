"""Reading the bots' notes and prints for one game. They are untrusted, and only for each bot's author."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from referee.bots.runtime.log import MAX_PRINT_BYTES, prints_of_game, was_cut
from referee.bots.runtime.run_config import log_path
from referee.common.errors import InputError
from referee.common.files import file_sha256, read_limited
from referee.common.text import printable_lines
from referee.games.replay.notes import MAX_NOTES_BYTES
from referee.games.replay.record import GameRecord
from referee.tournament.record import layout
from referee.tournament.record.event_record import EventRecord
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.database import Database
from referee.tournament.storage.folder import ResultsFolder
from referee.tournament.storage.ladder_store import LadderStore

_LOG_WAS_FULL = "[pitspit: its log was full, so what it printed here may be lost. Raise limits.log_kb.]\n"


@dataclass(frozen=True)
class BotOutput:
    """The notes and prints of one game, safe to print."""

    notes: dict[int, str] = field(default_factory=dict)
    """By move."""
    prints: dict[int, str] = field(default_factory=dict)
    """By seat, for the whole game."""
    move_prints: dict[int, str] = field(default_factory=dict)
    """By move. A file of notes may lack them, and then there are only the prints of the whole game."""

    def as_json(self) -> dict[str, Any]:
        """Return the notes and each seat's prints as JSON values."""
        return {
            "notes": [{"move": move, "note": note} for move, note in self.notes.items()],
            "prints": [{"seat": seat, "text": text} for seat, text in self.prints.items()],
        }


def read_bot_output(
    path: Path, replay: GameRecord, seats: Collection[int] | None = None, record: EventRecord | None = None
) -> BotOutput:
    """Read the notes and prints of these seats, or of all seats.

    They lie beside the replay at `path`, or in the private/ of its event. A caller that has that event's
    `record` can give it, so that it is not read again for each game.
    """
    if seats is None:
        seats = range(len(replay.seats))
    private = _private_folder(path, replay)
    notes_path = private / layout.notes_name(replay.position.game) if private else layout.notes_beside(path)
    stored = _read_notes(notes_path, path)
    output = BotOutput()
    for seat in seats:
        if private:
            text = _prints_in_event(private, replay, seat, record)
        else:
            text = _read_log(layout.log_beside(path, seat))
        if text.strip():
            output.prints[seat] = printable_lines(_shortened(text))
    for move, entry in enumerate(replay.moves, start=1):
        if entry.seat not in seats:
            continue
        if move in stored.notes:
            output.notes[move] = printable_lines(stored.notes[move])
        if move in stored.prints:
            output.move_prints[move] = printable_lines(stored.prints[move])
    return output


def published_logs(folder: Path, standings: Standings, bot: str) -> list[Path]:
    """List one bot's logs from the legs and matches that are over.

    Any other log could show the bot's author the cards of a deal that is still being played.
    """
    record = standings.record
    ended_legs = {leg.number for leg in record.all_legs if leg.digest is not None}
    ended_matches = set()
    if record.open_ladder_leg is not None:
        path = folder / layout.PRIVATE / layout.DATABASE
        with closing(Database(path, writable=False)) as database:
            matches = LadderStore(database, record.event.seats).ended_matches(record.open_ladder_leg)
        ended_matches = {f"leg-{record.open_ladder_leg.number}-table-{match.match}" for match in matches}
    logs = log_path(folder / layout.PRIVATE / layout.LOGS, bot, "").parent.glob("*table-*.log")
    return sorted(
        log
        for log in logs
        if _leg_of(log) in ended_legs or log.name.partition("-rotation")[0] in ended_matches
    )


def _leg_of(log: Path) -> int:
    """Return the number of a log's leg. The first leg's logs have no number in their names."""
    return int(log.name.split("-")[1]) if log.name.startswith("leg-") else 1


class _NotesFile(BaseModel):
    replay_sha256: str
    notes: dict[int, str]
    prints: dict[int, str] = {}


def _read_notes(file: Path, replay: Path) -> _NotesFile:
    """Read a file of notes. One that is missing, or from another playing of the game, counts as empty."""
    empty = _NotesFile(replay_sha256="", notes={})
    if not file.exists():
        return empty
    try:
        document = _NotesFile.model_validate_json(read_limited(file, MAX_NOTES_BYTES))
    except ValueError:
        raise InputError(f"{file} is damaged: it is no file of notes.") from None
    return document if document.replay_sha256 == file_sha256(replay) else empty


def _private_folder(path: Path, replay: GameRecord) -> Path | None:
    """Return the private/ of the results folder that a replay lies in, or None if there is none."""
    # An event's replay lies at FOLDER/public/replays/000/000000.replay, or at the same path in private/.
    parents = path.resolve().parents
    if not replay.commitment or len(parents) < 4:
        return None
    private = parents[3] / layout.PRIVATE
    return private if (private / layout.DATABASE).exists() else None


def _prints_in_event(private: Path, replay: GameRecord, seat: int, record: EventRecord | None) -> str:
    """Return what a seat printed in this game, from the logs of its event."""
    position = replay.position
    folder = log_path(private / layout.LOGS, replay.seats[seat].name, "").parent
    logs = sorted(folder.glob(f"*table-{position.table}-rotation-{position.rotation}-deal-*.log"))
    # Other legs use the same table numbers. One may be in play, so its logs must not be read at all.
    if any(_leg_of(log) > 1 for log in logs):
        if record is None:
            with ResultsFolder(private.parent) as results:
                record = results.record()
        leg = record.leg_of(position.game)
        logs = [log for log in logs if leg and _leg_of(log) == leg.number]
    texts = [_read_log(log) for log in logs]
    for text in texts:
        printed = prints_of_game(text, layout.replay_name(position.game))
        if printed:
            return printed
    return _LOG_WAS_FULL if any(map(was_cut, texts)) else ""


def _read_log(log: Path) -> str:
    return log.read_bytes().decode(errors="replace") if log.is_file() else ""


def _shortened(text: str) -> str:
    """Cut the middle out of a text that is too long to show."""
    if len(text) <= MAX_PRINT_BYTES:
        return text
    half = MAX_PRINT_BYTES // 2
    notice = f"[pitspit: {len(text) - MAX_PRINT_BYTES:,} characters are only in the log]"
    return f"{text[:half]}\n{notice}\n{text[-half:]}"
