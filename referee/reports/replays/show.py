"""Printing a game's story, for everyone or as one seat knew it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pitspit_sdk.games.cards import cards_text
from pitspit_sdk.protocol.messages import Ruling
from referee.common.errors import InputError
from referee.games.history import AnyHistory
from referee.games.replay.record import GameRecord
from referee.reports.replays.loading import check_seat, history_of
from referee.reports.replays.story import story_steps


@dataclass(frozen=True)
class Line:
    """One line of a game's story. Its fields are the keys of `replay show --json`."""

    round: int
    move: int | None
    """None in one seat's view, where gaps in the count would show who else had a choice."""
    question: int | None
    """The seat's own count, for a line that tells an answer."""
    time_us: int | None
    text: str
    note: str = ""


def show(
    replay: GameRecord,
    seat: int | None = None,
    only_round: int | None = None,
    notes: Mapping[int, str] | None = None,
) -> tuple[AnyHistory, list[Line]]:
    """Return a game's history, and the lines of its story for one seat or for all. Raises InputError."""
    if seat is not None:
        check_seat(replay, seat)
    history = history_of(replay)
    lines = list(_lines(history, seat, notes or {}))
    if only_round is None:
        return history, lines
    word = history.round_word
    last_round = history.rounds[-1]
    if not 1 <= only_round <= last_round:
        raise InputError(f"This game has no {word} {only_round}. Name a {word} from 1 to {last_round}.")
    return history, [line for line in lines if line.round == only_round]


def _lines(history: AnyHistory, seat: int | None, notes: Mapping[int, str]) -> Iterator[Line]:
    """Yield a line for each step of the story, and for each hand where the story shows the hands."""
    for step in story_steps(history, seat):
        move = step.move
        text = f"{step.text} [{step.private_remark.removesuffix('.')}]" if step.private_remark else step.text
        yield Line(
            round=step.round,
            move=move.number if move and seat is None else None,
            question=move.entry.question_id if move and move.entry.question_id else None,
            time_us=step.time_us if history.has_clock else None,
            text=text,
            note=notes.get(move.number, "") if move else "",
        )
        if seat is not None and move and move.entry.ruling is Ruling.FORFEIT:
            yield _text_line(step.round, f"{history.names[seat]} is told no more.")
        if not step.public:
            continue
        for holder, cards in enumerate(history.hands.get(step.event, ())):
            if seat in (None, holder):
                yield _text_line(step.round, f"  {history.names[holder]} holds {cards_text(cards)}")


def _text_line(round_number: int, text: str) -> Line:
    return Line(round=round_number, move=None, question=None, time_us=None, text=text)


def lines_text(lines: Sequence[Line], one_seat: bool) -> str:
    """Lay the lines out in columns, with an empty line between rounds."""
    has_times = any(line.time_us is not None for line in lines)
    label = "question" if one_seat else "move"
    width = max(len(label), 6)

    def first_columns(number: object, time: str) -> str:
        if has_times:
            return f"{number:>{width}}  {time:>10}"
        return f"{number:>{width}}"

    printed = [first_columns(label, "seconds")]
    note_indent = first_columns("", "") + "    "
    for index, line in enumerate(lines):
        if index > 0 and line.round != lines[index - 1].round:
            printed.append("")
        number = line.question if one_seat else line.move
        time = "" if line.time_us is None else f"{line.time_us / 1e6:.6f}"
        printed.append(f"{first_columns(number or '', time)}  {line.text}")
        printed += [f"{note_indent}| {part}" for part in line.note.splitlines()]
    return "\n".join(printed)
