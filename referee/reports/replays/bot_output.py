"""What bots said in a game, to their authors alone: their notes and their prints. All of it is untrusted."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from referee.bots.runtime.log import MAX_PRINTS, printed_in, was_cut
from referee.bots.runtime.run_config import log_path
from referee.common.errors import InputError
from referee.common.files import file_sha256, read_limited
from referee.common.text import printable_lines
from referee.games.replay.notes import MAX_NOTES_BYTES
from referee.games.replay.record import GameRecord
from referee.tournament.record import layout
from referee.tournament.storage.folder import ResultsFolder

_LOST = "[pitspit: its log was full, so what it printed here may be lost. Raise limits.log_kb.]\n"


@dataclass(frozen=True)
class BotOutput:
    """Safe to print."""

    notes: dict[int, str] = field(default_factory=dict)
    """By move."""
    prints: dict[int, str] = field(default_factory=dict)
    """By seat, for the whole game."""
    move_prints: dict[int, str] = field(default_factory=dict)
    """By move. A file of notes may lack them, and then there are only the prints of the whole game."""

    def as_json(self) -> dict[str, Any]:
        return {
            "notes": [{"move": move, "note": note} for move, note in self.notes.items()],
            "prints": [{"seat": seat, "text": text} for seat, text in self.prints.items()],
        }


def read_bot_output(path: Path, replay: GameRecord, seats: Collection[int] | None = None) -> BotOutput:
    """Of these seats, or of all, from beside the replay or from the private/ of its event."""
    private, seats = _private_part(path, replay), range(len(replay.seats)) if seats is None else seats
    file = private / layout.notes_name(replay.place.game) if private else layout.notes_beside(path)
    stored = _notes_in(file, path)
    prints = {
        seat: _prints_in(private, replay, seat) if private else _text_of(layout.log_beside(path, seat))
        for seat in seats
    }
    moves = [move for move, entry in enumerate(replay.entries, start=1) if entry.seat in seats]
    return BotOutput(
        {move: printable_lines(stored.notes[move]) for move in moves if move in stored.notes},
        {seat: printable_lines(_shortened(text)) for seat, text in prints.items() if text.strip()},
        {move: printable_lines(stored.prints[move]) for move in moves if move in stored.prints},
    )


def logs_of(folder: Path, bot: str, legs: int) -> list[Path]:
    """Those of one bot in the first legs of a results folder."""
    logs = log_path(folder / layout.PRIVATE / layout.LOGS, bot, "").parent.glob("*table-*.log")
    return sorted(log for log in logs if _leg_of(log) <= legs)


def _leg_of(log: Path) -> int:
    return int(log.name.split("-")[1]) if log.name.startswith("leg-") else 1


class _NotesFile(BaseModel):
    replay_sha256: str
    notes: dict[int, str]
    prints: dict[int, str] = {}


def _notes_in(file: Path, replay: Path) -> _NotesFile:
    """Read a file of notes. One that is missing, or from another playing of the game, counts as empty."""
    empty = _NotesFile(replay_sha256="", notes={})
    if not file.exists():
        return empty
    try:
        document = _NotesFile.model_validate_json(read_limited(file, MAX_NOTES_BYTES))
    except ValueError:
        raise InputError(f"{file} is damaged: it is no file of notes.") from None
    return document if document.replay_sha256 == file_sha256(replay) else empty


def _private_part(path: Path, replay: GameRecord) -> Path | None:
    places = (folder / layout.PRIVATE for folder in path.resolve().parents[3:4] if replay.commitment)
    return next((private for private in places if (private / layout.DATABASE).exists()), None)


def _prints_in(private: Path, replay: GameRecord, seat: int) -> str:
    place = replay.place
    folder = log_path(private / layout.LOGS, replay.seats[seat].name, "").parent
    logs = sorted(folder.glob(f"*table-{place.table}-rotation-{place.rotation}-deal-*.log"))
    # Other legs use the same table numbers. One may be in play, so its logs must not be read at all.
    if any(_leg_of(log) > 1 for log in logs):
        with ResultsFolder(private.parent) as results:
            leg = results.record().leg_of(place.game)
        logs = [log for log in logs if leg and _leg_of(log) == leg.plan.number]
    texts = [_text_of(log) for log in logs]
    found = (printed_in(text, layout.replay_name(place.game)) for text in texts)
    return next(filter(None, found), _LOST * any(map(was_cut, texts)))


def _text_of(log: Path) -> str:
    return log.read_bytes().decode(errors="replace") if log.is_file() else ""


def _shortened(text: str) -> str:
    half = MAX_PRINTS // 2
    if len(text) <= MAX_PRINTS:
        return text
    return (
        f"{text[:half]}\n[pitspit: {len(text) - MAX_PRINTS:,} characters are only in the log]\n{text[-half:]}"
    )
