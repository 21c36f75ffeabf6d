"""An event as it stands, read from its whole folder or from public/ alone."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from referee.common.errors import InputError
from referee.common.files import quoted_path, read_limited, sha256_of
from referee.common.text import printable
from referee.games.replay import file as replay_file
from referee.games.replay.record import RunMode
from referee.games.replay.retrace import Disagreement
from referee.games.replay.summary import summarise
from referee.tournament.record import layout
from referee.tournament.standings.standings import Standings, tally
from referee.tournament.storage.folder import ResultsFolder, no_results, whole_folder
from referee.tournament.verify.version_1.published import MAX_STANDINGS_BYTES
from referee.tournament.verify.version_2 import Broken, listed_replays, read_first_release, read_published

Track = Callable[[Sequence[int]], Iterable[int]]
"""It wraps the loop over the games, to show progress."""


class Unfinished(InputError):
    """public/ does not hold a finished leg."""


@dataclass(frozen=True)
class Reading:
    folder: Path
    public: Path
    standings: Standings
    in_process: bool
    sandbox: bool
    has_private: bool
    hides_open_leg: bool = False

    @classmethod
    def of(cls, results: ResultsFolder, standings: Standings) -> Self:
        config = results.config
        return cls(results.folder, results.public, standings, config.in_process, config.sandbox, True)

    @classmethod
    def finished_part(cls, results: ResultsFolder, opponents: Collection[str] = ()) -> Self:
        """What entrants may see. The games of a leg in play show the cards of deals still to play."""
        record, summaries = results.read()
        games = summaries if record.legs[0].digest else []
        standings = tally(record.published(), games, results.absent, opponents)
        return replace(cls.of(results, standings), hides_open_leg=True)

    def shows(self, game: int) -> bool:
        leg = self.standings.record.leg_of(game)
        return leg is not None and (leg.digest is not None or not self.hides_open_leg)

    def replay_path(self, game: int) -> Path:
        return (
            layout.find_replay(self.folder, game)
            if self.has_private
            else self.public / layout.replay_name(game)
        )


def is_public_alone(folder: Path) -> bool:
    return whole_folder(folder) is None and (layout.public_part(folder) / layout.COMMITMENT).exists()


def read_folder(folder: Path) -> Reading:
    if is_public_alone(folder):
        return read_public(folder)
    with ResultsFolder(folder) as results:
        return Reading.of(results, results.standings())


def read_public(folder: Path, track: Track = iter) -> Reading:
    """The finished legs. Each replay is held against its manifest; `verify` does the rest."""
    public = layout.public_part(folder)
    if not (public / layout.COMMITMENT).exists() and whole_folder(folder) is None:
        raise no_results(folder)
    if not (public / layout.MANIFEST).exists():
        raise Unfinished(f"The first leg of {folder} is not over, so none of its results are public yet.")
    try:
        return _read_public(folder, public, track)
    except Broken as broken:
        path, problem = broken.args
        raise InputError(
            f"{path}: {printable(problem, 300)}. Get a whole copy, or see all that is wrong with: "
            f"pitspit replay verify {quoted_path(folder)}"
        ) from None


def _read_public(folder: Path, public: Path, track: Track) -> Reading:
    record = read_published(public) if (public / layout.CHAIN).exists() else read_first_release(public)
    hashes = {name: sha256 for leg in record.legs for name, sha256 in listed_replays(public, leg).items()}
    summaries, modes = [], set[RunMode]()
    for game in track([game for leg in record.legs for game in leg.numbers()]):
        if not (path := public / (name := layout.replay_name(game))).exists():
            raise Broken(path, f"game {game} was played, but its replay is missing")
        replay = replay_file.decode(content := replay_file.read_bytes(path), str(path))
        if sha256_of(content) != hashes.get(name) or replay.place.game != game:
            raise Broken(path, "it is not the replay that the manifest lists")
        try:
            summaries.append(summarise(replay))
        except Disagreement as disagreement:
            raise Broken(path, str(disagreement)) from None
        modes.update(seat.mode for seat in replay.seats)
    standings = tally(record, summaries, _left_out(public / layout.STANDINGS))
    return Reading(
        folder, public, standings, RunMode.IN_PROCESS in modes, RunMode.UNSANDBOXED not in modes, False
    )


def _left_out(path: Path) -> list[tuple[str, str]]:
    try:
        absent = json.loads(read_limited(path, MAX_STANDINGS_BYTES))["left_out"]
        return [(str(entry["bot"]), str(entry["reason"])) for entry in absent]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Broken(path, "it is damaged") from None
