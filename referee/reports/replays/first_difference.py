"""Finding the first move at which two games on the same cards differ."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from referee.common.errors import InputError
from referee.common.text import printable
from referee.games.replay.file import read
from referee.games.replay.record import GameRecord
from referee.games.rulings.records import RuledReply
from referee.tournament.standings.comparison import ComparisonTest, WorseDeal
from referee.tournament.standings.pairing import paired_game


@dataclass(frozen=True)
class FirstDifference:
    """The first move at which a game differs from its twin, the other bot's game on the same cards."""

    move: int
    game: int
    twin: int
    here: str
    there: str
    """What was done at that move, in the game and in its twin. Safe to print."""


def first_difference(replay: GameRecord, twin: GameRecord) -> FirstDifference | None:
    """Return the first move at which the two games differ, or None if they do not."""
    pairs = zip(replay.moves, twin.moves, strict=False)
    for move, (here, there) in enumerate(pairs, start=1):
        if (here.seat, here.reply.move, here.cause) != (there.seat, there.reply.move, there.cause):
            return FirstDifference(
                move=move,
                game=replay.position.game,
                twin=twin.position.game,
                here=_answer_text(replay, here),
                there=_answer_text(twin, there),
            )
    return None


def worst_deals(
    replay_path: Callable[[int], Path], comparison: ComparisonTest
) -> list[tuple[WorseDeal, FirstDifference]]:
    """List the deals on which the new bot did worst, each with the first move that it made differently."""
    found = []
    for setback in comparison.worst:
        with suppress(InputError):  # `verify` is the command that reports a missing or damaged replay
            replay = read(replay_path(setback.game))
            twin = read(replay_path(paired_game(comparison.plan, setback.game) or 0))
            difference = first_difference(replay, twin)
            if difference is None:
                continue
            mover = replay.seats[replay.moves[difference.move - 1].seat]
            if mover.name == comparison.old:
                difference = _seen_from_the_twin(difference)
            found.append((setback, difference))
    return found


def _seen_from_the_twin(difference: FirstDifference) -> FirstDifference:
    return FirstDifference(
        move=difference.move,
        game=difference.twin,
        twin=difference.game,
        here=difference.there,
        there=difference.here,
    )


def _answer_text(replay: GameRecord, entry: RuledReply) -> str:
    """Say what a bot did at one move."""
    action = "gave no answer" if entry.reply.move is None else f"chose {entry.reply.move}"
    fault = f" ({entry.ruling}: {entry.cause.replace('_', ' ')})" if entry.cause else ""
    return printable(f"{replay.seats[entry.seat].name} {action}{fault}")
