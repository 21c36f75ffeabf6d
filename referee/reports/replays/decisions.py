"""Exporting replays as CSV, with one row for each decision. docs/reference/export.md lists the columns."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from referee.games.as_json import as_json_value
from referee.games.catalog import GUIDES
from referee.games.history import RuledMove
from referee.games.replay.file import read
from referee.games.replay.record import GameRecord
from referee.reports.replays.loading import history_of, open_replay
from referee.tournament.standings.export import csv_cell

_FIRST_COLUMNS = ("file", "move", "seat", "bot", "game")
_MIDDLE_COLUMNS = ("time_left_ms", "legal_count", "legal", "made", "made_type")
_LAST_COLUMNS = ("ruling", "charged_us", "place", "score")


def export_csv(files: Sequence[Path], root: Path) -> Iterator[str]:
    """Yield one table in pieces: its heading, and then the rows of each game.

    If the files are of several games, the table has the columns of them all.
    """
    columns = _columns(files)
    yield _csv_text([columns])
    for path in files:
        with open_replay(path) as replay:
            moves = history_of(replay).moves
        file = path.relative_to(root).as_posix()
        # A failure before play answers no question, so it is not a decision.
        rows = [_row(file, replay, move) for move in moves if move.turn is not None]
        yield _csv_text([csv_cell(row.get(column)) for column in columns] for row in rows)


def _columns(files: Sequence[Path]) -> list[str]:
    """List the table's columns. This reads each file, to learn which games there are."""
    example_by_game: dict[str, GameRecord] = {}
    for path in files:
        replay = read(path)
        example_by_game.setdefault(replay.game, replay)
    view_columns: dict[str, object] = {}
    move_columns: dict[str, object] = {}
    for game, replay in sorted(example_by_game.items()):
        first_question = replay.new_umpire().next_question()
        assert first_question is not None
        view_columns |= GUIDES[game].view_columns(first_question.turn)
        move_columns |= GUIDES[game].move_columns(None)
    return [*_FIRST_COLUMNS, *view_columns, *_MIDDLE_COLUMNS, *move_columns, *_LAST_COLUMNS]


def _row(file: str, replay: GameRecord, move: RuledMove) -> dict[str, object]:
    """Return one decision, by column."""
    guide = GUIDES[replay.game]
    turn = move.turn
    made = move.made
    return {
        "file": file,
        "move": move.number,
        "seat": move.seat,
        "bot": replay.seats[move.seat].name,
        "game": replay.game,
        **guide.view_columns(turn),
        "time_left_ms": turn.time_left_ms,
        "legal_count": len(turn.legal),
        "legal": "|".join(map(str, turn.legal)),
        "made": None if made is None else str(made),
        "made_type": None if made is None else as_json_value(made)["type"],
        **guide.move_columns(made),
        "ruling": str(move.entry.ruling),
        "charged_us": move.entry.reply.charged_us,
        "place": replay.places[move.seat],
        "score": replay.scores[move.seat],
    }


def _csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
