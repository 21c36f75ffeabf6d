"""A player that is a person at the terminal.

Only legal moves are passed on to the umpire, so a typing mistake is never a strike. Everything is printed on
standard error, because standard output may be JSON.
"""

import math
import os
import re
import select
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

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
    "Type a move's number, or type its cards, such as Th for the ten of hearts. You can also type pass or "
    "wait, when that is in the list. Type all to list every move, or q to leave the game."
)
_MIN_WIDTH = 40
_MAX_WIDTH = 110


class HumanPlayer(Player):
    """Shows the game on the terminal, and reads moves from standard input."""

    mode = RunMode.HUMAN

    def __init__(self) -> None:
        self._seat = 0
        self._seat_names: list[str] = []
        self._guide: Guide

    async def begin(self, game_id: int, start: GameStart) -> Reply:
        self._seat = start.seat
        self._guide = GUIDES[start.game]
        self._seat_names = seat_names(start.game, start.seat)
        _show(f"You are in seat {start.seat}. {self._guide.aim}")
        _show(f"To read all the rules, run: pitspit rules {start.game}")
        _show(_HELP)
        return Reply()

    async def ask(self, question: Question) -> Reply:
        turn = question.turn
        self._show_turn(turn)
        while True:
            line = await _read_line("> ")
            if line is None or line in ("q", "quit"):
                return Reply(failure=Failure(Cause.STREAM_CLOSED, "left the table"))
            move = _handle_line(self._guide, line, turn)
            if move is not None:
                return Reply(move)

    def notify_fault(self, fault: Fault) -> None:
        _show(str(fault))

    def end(self, end: GameEnd) -> None:
        self._show_game_events(end.events)
        place = end.places[self._seat]
        place_text = ordinal(place)
        if end.places.count(place) > 1:
            place_text = f"joint {place_text}"
        _show("", f"The game is over. You came {place_text}.", "")

    def _show_turn(self, turn: Turn) -> None:
        """Show what has happened since the last turn, the cards on the table, and the legal moves."""
        guide = self._guide
        self._show_game_events(turn.events)
        _show("", *guide.table_lines(turn, self._seat_names))
        shown_moves = guide.moves_to_show(turn.legal)
        _show_moves(guide, turn, shown_moves)
        hidden_count = len(turn.legal) - len(shown_moves)
        if hidden_count:
            _show(f"  ... and {hidden_count:,} more. Type the cards to play, or type all to list every move.")

    def _show_game_events(self, game_events: Iterable[Event]) -> None:
        lines = [self._guide.describe_event(game_event, self._seat_names) for game_event in game_events]
        _show("", *lines)


def seat_names(game: str, your_seat: int) -> list[str]:
    """Return a name for each seat in this game, with the reader's seat marked "(you)"."""
    names = []
    for seat in range(GAMES[game].seats):
        if seat == your_seat:
            names.append(f"Seat {seat} (you)")
        else:
            names.append(f"Seat {seat}")
    return names


def _line_width() -> int:
    terminal_width = shutil.get_terminal_size().columns - 1
    return max(_MIN_WIDTH, min(_MAX_WIDTH, terminal_width))


def _show(*lines: str) -> None:
    """Print each line on standard error, wrapped to fit the terminal."""
    for line in lines:
        wrapped = textwrap.fill(printable(line), _line_width(), subsequent_indent="  ")
        print(wrapped, file=sys.stderr, flush=True)


def _show_moves(guide: Guide, turn: Turn, moves: Sequence[Move]) -> None:
    """List these moves, in columns if the game allows. Each keeps its number from the full list."""
    numbers = {move: number for number, move in enumerate(turn.legal, start=1)}
    number_width = len(str(len(numbers))) + 2
    cells = [f"{numbers[move]:>{number_width}}) {move}" for move in moves]
    cell_width = max(len(cell) for cell in cells) + 1
    column_count = 1
    if guide.moves_side_by_side:
        column_count = max(1, _line_width() // cell_width)
    row_count = math.ceil(len(cells) / column_count)
    for row in range(row_count):
        _show("".join(cell.ljust(cell_width) for cell in cells[row::row_count]))


async def _read_line(prompt: str) -> str | None:
    """Read a line and return it in lower case, or return None at the end of the input.

    If the line is too long, only its start is kept. No thread blocks on the read, so Ctrl-C and cancellation
    work. The input is read one byte at a time, and never ahead, so that two people can share the terminal.
    """
    print(prompt, end="", file=sys.stderr, flush=True)
    line = b""
    while sys.stdin is not None:
        await _wait_for_input()
        byte = os.read(sys.stdin.fileno(), 1)
        is_end_of_input = not byte
        if is_end_of_input and not line:
            break
        if is_end_of_input or byte == b"\n":
            return line.decode(errors="replace").strip().lower()
        if len(line) <= MAX_CARDS_TEXT:
            line += byte
    _show("")
    return None


async def _wait_for_input() -> None:
    """Wait until a read of standard input will not block.

    `select` is asked first, because it finds a regular file and /dev/null always ready. Trio cannot wait for
    those: Linux refuses, and on macOS a wait at the end of a file would never end.
    """
    ready, _, _ = select.select([sys.stdin], [], [], 0)
    if ready:
        await trio.lowlevel.checkpoint()
    else:
        await trio.lowlevel.wait_readable(sys.stdin)


def _handle_line(guide: Guide, line: str, turn: Turn) -> Move | None:
    """Return the one legal move that a typed line names. Otherwise show what to do, and return None."""
    if line in ("", "help", "h", "?"):
        _show(_HELP)
        return None
    if line == "all":
        _show_moves(guide, turn, turn.legal)
        return None
    try:
        moves = _matching_moves(guide, line, turn)
    except ValueError as error:
        reason = str(error).removesuffix(".")
        _show(f"{reason}. Try again, or type help.")
        return None
    if len(moves) == 1:
        return moves[0]
    _show("That can be played in more than one way. Type a number:")
    _show_moves(guide, turn, moves)
    return None


def _matching_moves(guide: Guide, line: str, turn: Turn) -> Sequence[Move]:
    """Return the legal moves that a typed line could mean. If there are none, raise ValueError to say why."""
    if re.fullmatch("[0-9]{1,9}", line):
        number = int(line)
        if not 1 <= number <= len(turn.legal):
            raise IllegalMove(f"The moves are numbered from 1 to {len(turn.legal)}")
        return [turn.legal[number - 1]]
    if line in ("pass", "wait"):
        last_move = turn.legal[-1]  # When passing or waiting is legal, it is listed last.
        if str(last_move) != line:
            raise IllegalMove(f"You may not {line} now")
        return [last_move]
    cards = parse_cards(line)
    has_repeats = len(set(cards)) < len(cards)
    if not cards or has_repeats:
        raise IllegalMove("Type one or more cards, and do not type the same card twice")
    return guide.moves_for_cards(cards, turn)
