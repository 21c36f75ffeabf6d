"""Where two games on the same cards parted: the first move at which they differ."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay.file import read
from referee.games.replay.record import GameRecord
from referee.games.rulings.records import RuledReply
from referee.tournament.standings.comparison import ComparisonTest, Setback
from referee.tournament.standings.pairing import twin_of


@dataclass(frozen=True)
class FirstDifference:
    move: int
    game: int
    twin: int
    here: str
    there: str
    """What was done at that move, in the game and in its twin. Safe to print."""


def first_difference(replay: GameRecord, twin: GameRecord) -> FirstDifference | None:
    for move, (here, there) in enumerate(zip(replay.entries, twin.entries, strict=False), start=1):
        if (here.seat, here.reply.move, here.cause) != (there.seat, there.reply.move, there.cause):
            return FirstDifference(
                move, replay.place.game, twin.place.game, _deed(replay, here), _deed(twin, there)
            )
    return None


def worst_deals(
    replay_path: Callable[[int], Path], comparison: ComparisonTest
) -> list[tuple[Setback, FirstDifference]]:
    """Each with the game in which it was the new bot that went its own way."""
    found = []
    for setback in comparison.worst:
        with suppress(InputError):  # a replay that is missing or damaged is for `verify` to name
            numbers = setback.game, twin_of(comparison.plan, setback.game) or 0
            replay, twin = (read(replay_path(game)) for game in numbers)
            if (parted := first_difference(replay, twin)) is None:
                continue
            if replay.seats[replay.entries[parted.move - 1].seat].name == comparison.old:
                parted = FirstDifference(parted.move, parted.twin, parted.game, parted.there, parted.here)
            found.append((setback, parted))
    return found


def _deed(replay: GameRecord, entry: RuledReply) -> str:
    deed = "gave no answer" if entry.reply.move is None else f"chose {entry.reply.move}"
    fault = f" ({entry.ruling}: {entry.cause.replace('_', ' ')})" if entry.cause else ""
    return printable(f"{replay.seats[entry.seat].name} {deed}{fault}")
