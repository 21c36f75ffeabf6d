"""What the API gives back."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pitspit_sdk.games.machine import Move
from pitspit_sdk.protocol.messages import Ruling
from referee.common.errors import as_our_errors
from referee.common.files import write_new
from referee.games.replay import file as replay_file
from referee.games.replay.retrace import retrace, verify
from referee.games.replay.summary import FaultSummary, summarise
from referee.reports.replays.loading import refusing
from referee.tournament.record import layout
from referee.tournament.standings.comparison import Record
from referee.tournament.standings.remarks import warnings
from referee.tournament.standings.standings import Standing
from referee.tournament.standings.statistics.intervals import Gap
from referee.tournament.storage.reading import read_folder

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Replay:
    """One finished game. Its tuples are by seat, but for `faults`."""

    game: str
    bots: tuple[str, ...]
    scores: tuple[float, ...]
    places: tuple[int, ...]
    faults: tuple[FaultSummary, ...]
    logs: tuple[str, ...] = field(repr=False)
    _content: bytes = field(repr=False)

    def decisions(self) -> Iterator[tuple[Any, Move]]:
        """Each question as its seat saw it, with the move that was accepted. A struck answer is left out."""
        replay = replay_file.decode(self._content, "The replay")
        for step in retrace(replay, replay.new_umpire()):
            if step.question and step.entry.reply.move and step.entry.ruling is Ruling.ACCEPTED:
                yield step.question.turn, step.entry.reply.move

    def save(self, path: AnyPath) -> None:
        """Write the replay to a new file."""
        with as_our_errors():
            write_new(Path(path), self._content)


@dataclass(frozen=True)
class Results:
    """A results folder, as it stood when it was read."""

    folder: Path
    game: str
    games: int
    games_scheduled: int
    standings: tuple[Standing, ...]
    head_to_head: dict[str, dict[str, float]]
    disqualified: dict[str, str]
    left_out: dict[str, str]
    """Both give the reason, by name."""
    warnings: tuple[str, ...]
    commitment: str
    digest: str | None
    head: str

    def replays(self) -> Iterator[Replay]:
        """Each game that has been played, by its number."""
        return map(read_replay, sorted(layout.public_part(self.folder).glob(f"{layout.REPLAYS}/*/*.replay")))


@dataclass(frozen=True)
class Comparison:
    verdict: str
    deals: int
    games: int
    share: float
    low: float
    high: float
    new: Record
    old: Record
    field: Record | None
    points: Gap | None = None
    more_deals: int | None = None


def replay_of(content: bytes, name: str, logs: Sequence[bytes] = ()) -> Replay:
    replay = replay_file.decode(content, name)
    faults, names = summarise(replay, verify(replay)).faults, tuple(seat.name for seat in replay.seats)
    printed = tuple(log.decode(errors="replace") for log in logs) or ("",) * len(names)
    return Replay(replay.game, names, replay.scores, replay.places, faults, printed, content)


def read_replay(path: AnyPath) -> Replay:
    """Read a replay, and check that it follows from the rules."""
    with refusing(Path(path)):
        return replay_of(replay_file.read_bytes(Path(path)), os.fspath(path))


def read_results(folder: AnyPath) -> Results:
    """Read a tournament's folder, during its run or after, or its public/ alone."""
    with as_our_errors():
        reading = read_folder(Path(folder))
    found = reading.standings
    return Results(
        reading.folder.absolute(),
        found.game,
        found.games,
        found.games_scheduled,
        tuple(found.rows),
        found.head_to_head,
        {ruling.bot: ruling.reason for ruling in found.record.out.values()},
        dict(found.left_out),
        tuple(warnings(found)),
        found.record.event.commitment,
        found.record.legs[0].digest,
        found.record.head,
    )
