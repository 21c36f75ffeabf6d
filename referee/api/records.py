"""The objects that the API returns, and the functions that read them from files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pitspit_sdk.games.machine import Move
from pitspit_sdk.protocol.messages import Ruling
from referee.common.errors import convert_os_errors
from referee.common.files import write_new
from referee.games.replay import file as replay_file
from referee.games.replay.retrace import retrace, verify
from referee.games.replay.summary import FaultSummary, summarise
from referee.reports.replays.loading import disagreement_as_input_error
from referee.tournament.record import layout
from referee.tournament.standings.comparison import BotTotals
from referee.tournament.standings.remarks import warnings
from referee.tournament.standings.standings import Standing
from referee.tournament.standings.statistics.intervals import Gap
from referee.tournament.storage.reading import read_folder

AnyPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Replay:
    """One finished game. Each tuple has one item for each seat, except `faults`."""

    game: str
    bots: tuple[str, ...]
    scores: tuple[float, ...]
    places: tuple[int, ...]
    faults: tuple[FaultSummary, ...]
    logs: tuple[str, ...] = field(repr=False)
    _content: bytes = field(repr=False)

    def decisions(self) -> Iterator[tuple[Any, Move]]:
        """Yield each question as its seat saw it, with the accepted move. Struck answers are left out."""
        replay = replay_file.decode(self._content, "The replay")
        for step in retrace(replay, replay.new_umpire()):
            if step.question and step.entry.reply.move and step.entry.ruling is Ruling.ACCEPTED:
                yield step.question.turn, step.entry.reply.move

    def save(self, path: AnyPath) -> None:
        """Write the replay to a new file."""
        with convert_os_errors():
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
    """The reason for each disqualification, by the bot's name."""
    left_out: dict[str, str]
    """Why each of these bots could not play, by its name."""
    warnings: tuple[str, ...]
    commitment: str
    digest: str | None
    head: str

    def replays(self) -> Iterator[Replay]:
        """Return an iterator over the games that have been played, in the order of their numbers."""
        paths = layout.public_part(self.folder).glob(f"{layout.REPLAYS}/*/*.replay")
        return map(read_replay, sorted(paths))


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. `share` is the new bot's share of the wins, between `low` and `high`."""

    verdict: str
    deals: int
    games: int
    share: float
    low: float
    high: float
    new: BotTotals
    old: BotTotals
    field: BotTotals | None
    points: Gap | None = None
    more_deals: int | None = None


def decode_replay(content: bytes, name: str, logs: Sequence[bytes] = ()) -> Replay:
    """Decode and verify the bytes of a replay file. Errors call the file `name`."""
    record = replay_file.decode(content, name)
    summary = summarise(record, verify(record))
    bots = tuple(seat.name for seat in record.seats)
    if not logs:
        logs = [b""] * len(bots)
    return Replay(
        game=record.game,
        bots=bots,
        scores=record.scores,
        places=record.places,
        faults=summary.faults,
        logs=tuple(log.decode(errors="replace") for log in logs),
        _content=content,
    )


def read_replay(path: AnyPath) -> Replay:
    """Read a replay, and check that it follows from the rules."""
    with disagreement_as_input_error(Path(path)):
        return decode_replay(replay_file.read_bytes(Path(path)), os.fspath(path))


def read_results(folder: AnyPath) -> Results:
    """Read a tournament's folder, during its run or after, or its public/ alone."""
    with convert_os_errors():
        reading = read_folder(Path(folder))
    standings = reading.standings
    record = standings.record
    return Results(
        folder=reading.folder.absolute(),
        game=standings.game,
        games=standings.games,
        games_scheduled=standings.games_scheduled,
        standings=tuple(standings.rows),
        head_to_head=standings.head_to_head,
        disqualified={
            bot: ruling.reason for bot, ruling in record.disqualified.items() if not record.is_removed(bot)
        },
        left_out=dict(standings.left_out),
        warnings=tuple(warnings(standings)),
        commitment=record.event.commitment,
        digest=record.legs[0].digest,
        head=record.head,
    )
