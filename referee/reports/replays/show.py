"""The story of a game as lines to print: for everyone, or as one seat knew it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pitspit_sdk.games.cards import cards_text
from pitspit_sdk.protocol.messages import Ruling
from referee.common.errors import InputError
from referee.games.history import AnyHistory
from referee.games.replay.record import GameRecord
from referee.reports.replays.loading import check_seat, history_of
from referee.reports.replays.story import beats


@dataclass(frozen=True)
class Line:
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
    if seat is not None:
        check_seat(replay, seat)
    history = history_of(replay)
    word, last = history.round_word, history.rounds[-1]
    if only_round is not None and not 1 <= only_round <= last:
        raise InputError(f"This game has no {word} {only_round}. Name a {word} from 1 to {last}.")
    return history, [line for line in _lines(history, seat, notes or {}) if only_round in (None, line.round)]


def _lines(history: AnyHistory, seat: int | None, notes: Mapping[int, str]) -> Iterator[Line]:
    for beat in beats(history, seat):
        move, time_us = beat.move, beat.time_us if history.has_clock else None
        number = move.number if move and seat is None else None
        question = move.entry.question_id if move else None
        text = f"{beat.text} [{beat.aside.removesuffix('.')}]" if beat.aside else beat.text
        yield Line(
            beat.round, number, question or None, time_us, text, notes.get(move.number, "") if move else ""
        )
        if seat is not None and move and move.entry.ruling is Ruling.FORFEIT:
            yield Line(beat.round, None, None, None, f"{history.names[seat]} is told no more.")
        for holder, cards in enumerate(history.hands.get(beat.event, ()) if beat.public else ()):
            if seat in (None, holder):
                yield Line(
                    beat.round, None, None, None, f"  {history.names[holder]} holds {cards_text(cards)}"
                )


def lines_text(lines: Sequence[Line], one_seat: bool) -> str:
    timed = any(line.time_us is not None for line in lines)
    label = "question" if one_seat else "move"
    width = max(len(label), 6)
    printed = [f"{label:>{width}}" + ("     seconds" if timed else "")]
    for before, line in zip([*lines[:1], *lines], lines, strict=False):
        if line.round != before.round:
            printed.append("")
        number = (line.question if one_seat else line.move) or ""
        time = "" if line.time_us is None else f"{line.time_us / 1e6:.6f}"
        printed.append(f"{number:>{width}}" + (f"  {time:>10}" if timed else "") + f"  {line.text}")
        indent = " " * (width + 12 * timed + 4)
        printed += [f"{indent}| {part}" for part in line.note.splitlines()]
    return "\n".join(printed)
