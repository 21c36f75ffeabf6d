"""Loading a replay for a user, with errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.catalog import GUIDES
from referee.games.history import AnyHistory
from referee.games.replay.file import read
from referee.games.replay.record import GameRecord
from referee.games.replay.retrace import Disagreement


def history_of(replay: GameRecord, for_viewer: bool = False) -> AnyHistory:
    """Play a recorded game again, for explaining. Raises Disagreement if it breaks the rules."""
    return GUIDES[replay.game].history(replay, for_viewer)


@contextmanager
def open_replay(path: Path) -> Iterator[GameRecord]:
    """Read a replay. Inside the block, a disagreement with the rules becomes an InputError."""
    with disagreement_as_input_error(path):
        yield read(path)


@contextmanager
def disagreement_as_input_error(path: Path) -> Iterator[None]:
    """Turn a disagreement with the rules inside the block into an InputError that names this file."""
    try:
        yield
    except Disagreement as disagreement:
        raise InputError(
            f"{path} does not follow from the rules ({printable(str(disagreement))}). "
            f"Check it with: pitspit replay verify {path}"
        ) from None


def check_seat(replay: GameRecord, seat: int) -> None:
    """Raise InputError unless the game has this seat."""
    if not 0 <= seat < len(replay.seats):
        raise InputError(f"This game has no seat {seat}. Name a seat from 0 to {len(replay.seats) - 1}.")
