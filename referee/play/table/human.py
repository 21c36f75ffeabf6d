"""A person at the terminal. Only a legal move leaves this module, so a typo is never a strike.

Everything is printed on standard error, since standard output may be JSON.
"""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress

import trio

from pitspit_sdk.games.cards import MAX_CARDS_TEXT, parse_cards
from pitspit_sdk.games.catalog import GAMES
from pitspit_sdk.games.machine import Event, IllegalMove, Move, Turn
from pitspit_sdk.protocol.messages import Cause, Fault, GameEnd, GameStart
from referee.common.text import ordinal, printable
from referee.games.catalog import GUIDES
from referee.games.guide import Guide
from referee.games.replay.record import RunMode
from referee.games.rulings.records import Failure, Question, Reply
from referee.play.table.player import Player

_HELP = (
    "Type a move's number or its cards, such as Th for the ten of hearts; or pass or wait, where that is "
    "listed. Type all to list every move, or q to leave."
)


class HumanPlayer(Player):
    mode = RunMode.HUMAN

    def __init__(self) -> None:
        self._seat = 0
        self._names: list[str] = []
        self._guide: Guide

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._seat, self._guide, self._names = (
            start.seat,
            GUIDES[start.game],
            seat_names(start.game, start.seat),
        )
        _show(f"You are in seat {start.seat}. {self._guide.aim}")
        _show(f"For the whole rules, run: pitspit rules {start.game}", _HELP)
        return Reply()

    async def ask(self, question: Question) -> Reply:
        turn, guide = question.turn, self._guide
        self._tell_events(turn.events)
        _show("", *guide.table_lines(turn, self._names))
        shown = guide.worth_showing(turn.legal)
        _show_moves(guide, turn, shown)
        if hidden := len(turn.legal) - len(shown):
            _show(f"  ... and {hidden:,} more. Type a meld's cards, or all to list them.")
        while (line := await _read_line("> ")) not in (None, "q", "quit"):
            if (move := _consider(guide, line or "help", turn)) is not None:
                return Reply(move)
        return Reply(failure=Failure(Cause.STREAM_CLOSED, "left the table"))

    def tell(self, fault: Fault) -> None:
        _show(str(fault))

    def end(self, end: GameEnd) -> None:
        self._tell_events(end.events)
        place = end.places[self._seat]
        shared = "joint " if end.places.count(place) > 1 else ""
        _show("", f"The game is over. You came {shared}{ordinal(place)}.", "")

    def _tell_events(self, events: Iterable[Event]) -> None:
        _show("", *(self._guide.narrate(event, self._names) for event in events))


def seat_names(game: str, own: int) -> list[str]:
    return [f"Seat {seat}{' (you)' * (seat == own)}" for seat in range(GAMES[game].seats)]


def _width() -> int:
    return max(40, min(110, shutil.get_terminal_size().columns - 1))


def _show(*lines: str) -> None:
    for line in lines:
        print(textwrap.fill(printable(line), _width(), subsequent_indent="  "), file=sys.stderr, flush=True)


async def _read_line(prompt: str) -> str | None:
    """A line in lower case, or None at the end of input. Of a line that is too long, only the start is kept.

    No thread blocks on the read, so Ctrl-C and cancellation work. Nothing is read ahead, so that two people
    can share the terminal.
    """
    print(prompt, end="", file=sys.stderr, flush=True)
    line = b""
    while sys.stdin is not None:
        with suppress(PermissionError):  # a plain file cannot be waited for, and never blocks
            await trio.lowlevel.wait_readable(sys.stdin)
        byte = os.read(sys.stdin.fileno(), 1)
        if byte == b"\n" or (line and not byte):
            return line.decode(errors="replace").strip().lower()
        if not byte:
            break
        if len(line) <= MAX_CARDS_TEXT:
            line += byte
    _show("")
    return None


def _show_moves(guide: Guide, turn: Turn, moves: Sequence[Move]) -> None:
    """Numbered as in the whole list, and side by side where they fit."""
    numbers = {move: number for number, move in enumerate(turn.legal, start=1)}
    cells = [f"{numbers[move]:>{len(str(len(numbers))) + 2}}) {move}" for move in moves]
    cell_width = max(map(len, cells)) + 1
    rows = -(-len(cells) // max(1, _width() // cell_width)) if guide.moves_side_by_side else len(cells)
    for first in range(rows):
        _show("".join(cell.ljust(cell_width) for cell in cells[first::rows]))


def _consider(guide: Guide, line: str, turn: Turn) -> Move | None:
    """The one legal move that the line names. Otherwise None, once the person has been told what to do."""
    if line in ("help", "h", "?"):
        _show(_HELP)
    elif line == "all":
        _show_moves(guide, turn, turn.legal)
    else:
        try:
            meant = _moves_meant(guide, line, turn)
        except ValueError as error:
            _show(f"{str(error).removesuffix('.')}. Try again, or type help.")
            return None
        if len(meant) == 1:
            return meant[0]
        _show("That can be played in more than one way. Type a number:")
        _show_moves(guide, turn, meant)
    return None


def _moves_meant(guide: Guide, line: str, turn: Turn) -> Sequence[Move]:
    """At least one legal move. Raises ValueError, which says why there is none."""
    if re.fullmatch("[0-9]{1,9}", line):
        if not 1 <= int(line) <= len(turn.legal):
            raise IllegalMove(f"The moves are numbered from 1 to {len(turn.legal)}")
        return [turn.legal[int(line) - 1]]
    if line in ("pass", "wait"):
        if str(turn.legal[-1]) != line:
            raise IllegalMove(f"You may not {line} now")
        return [turn.legal[-1]]
    cards = parse_cards(line)
    if not cards or len(set(cards)) < len(cards):
        raise IllegalMove("Name one card or more, each once")
    return guide.moves_with(cards, turn)
