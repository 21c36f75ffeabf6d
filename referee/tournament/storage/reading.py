"""Reading an event as it is now, from its whole results folder or from public/ alone."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from referee.common.errors import InputError
from referee.common.files import quoted_path, read_limited, sha256_of
from referee.common.text import printable
from referee.games.replay import file as replay_file
from referee.games.replay.record import GameRecord, RunMode
from referee.games.replay.retrace import Disagreement
from referee.games.replay.summary import summarise
from referee.tournament.record import layout
from referee.tournament.standings.standings import Standings
from referee.tournament.storage.folder import ResultsFolder, find_results_folder, not_results_folder_error
from referee.tournament.verify.ladder import read_matches
from referee.tournament.verify.published_files import (
    BadFileError,
    listed_replays,
    read_changing_files,
    read_first_release,
    read_published,
)
from referee.tournament.verify.version_1.published import MAX_STANDINGS_BYTES
from referee.tournament.verify.version_2 import standings_of

ProgressTracker = Callable[[Sequence[int]], Iterable[int]]
"""A function that wraps the loop over the games, to show progress."""


class FirstLegNotOverError(InputError):
    """public/ does not hold a finished leg."""


@dataclass(frozen=True)
class EventSnapshot:
    """An event's standings at one moment, with what is needed to find its replays."""

    folder: Path
    public: Path
    standings: Standings
    in_process: bool
    """Whether bots ran inside the referee's own process."""
    sandbox: bool
    """Whether the bots' processes ran in a sandbox."""
    has_private: bool
    """False if only public/ was read."""
    hides_open_leg: bool = False
    changing_files: Mapping[str, bytes] = field(default_factory=dict)
    """If only public/ was read: the files that change during an event, as they were then, by name."""

    @classmethod
    def of(cls, results: ResultsFolder, standings: Standings) -> Self:
        """Build one from an open results folder and its standings."""
        config = results.config
        return cls(
            folder=results.folder,
            public=results.public,
            standings=standings,
            in_process=config.in_process,
            sandbox=config.sandbox,
            has_private=True,
        )

    @classmethod
    def finished_part(cls, results: ResultsFolder, opponents: Collection[str] = ()) -> Self:
        """Read only the finished legs and matches, which is what entrants may see."""
        standings = results.published_standings(opponents)
        return replace(cls.of(results, standings), hides_open_leg=True)

    def shows(self, game: int) -> bool:
        """Say whether this game is in a leg or a match that the reader may see."""
        if self.standings.ladder:
            return self.standings.summaries.find(game) is not None
        leg = self.standings.record.leg_of(game)
        if leg is None:
            return False
        return leg.digest is not None or not self.hides_open_leg

    def replay_path(self, game: int) -> Path:
        """Return the path of a game's replay."""
        if self.has_private:
            return layout.find_replay(self.folder, game)
        return self.public / layout.replay_name(game)


def is_public_only(folder: Path) -> bool:
    """Say whether this folder has an event's public/ files, without its private/ ones."""
    return find_results_folder(folder) is None and (layout.public_part(folder) / layout.COMMITMENT).exists()


def read_folder(folder: Path) -> EventSnapshot:
    """Read an event from its database, or from public/ if that is all there is. Raises InputError."""
    if is_public_only(folder):
        return read_public(folder)
    with ResultsFolder(folder) as results:
        return EventSnapshot.of(results, results.standings())


def read_public(folder: Path, track: ProgressTracker = iter) -> EventSnapshot:
    """Read an event's finished legs from public/ alone.

    Raises `FirstLegNotOverError` if the first leg is not over, and InputError if a file is missing or
    damaged. Each replay is checked only against its manifest. `pitspit replay verify` makes the other checks.
    """
    public = layout.public_part(folder)
    if not (public / layout.COMMITMENT).exists() and find_results_folder(folder) is None:
        raise not_results_folder_error(folder)
    if not (public / layout.MANIFEST).exists():
        raise FirstLegNotOverError(
            f"The first leg of {folder} is not over, so none of its results are public yet."
        )
    try:
        return _read_finished_legs(folder, public, track)
    except BadFileError as error:
        raise InputError(
            f"{error.path}: {printable(error.problem, 300)}. Get a complete copy of the folder, or list "
            f"everything that is wrong with: pitspit replay verify {quoted_path(folder)}"
        ) from None


def _read_finished_legs(folder: Path, public: Path, track: ProgressTracker) -> EventSnapshot:
    files = read_changing_files(public)
    record = read_published(public, files) if layout.CHAIN in files else read_first_release(public)
    matches = read_matches(public, record, files)
    hashes: dict[str, str] = {}
    games: list[int] = []
    for leg in record.legs:
        hashes.update(listed_replays(public, leg))
        games.extend(leg.numbers())
    for published in matches:
        for game, sha256 in published.match.hashes().items():
            hashes[layout.replay_name(game)] = sha256
            games.append(game)

    summaries = []
    run_modes: set[RunMode] = set()
    for game in track(games):
        name = layout.replay_name(game)
        replay = _read_listed_replay(public / name, game, hashes.get(name))
        try:
            summaries.append(summarise(replay))
        except Disagreement as disagreement:
            raise BadFileError(public / name, str(disagreement)) from None
        run_modes.update(seat.mode for seat in replay.seats)
    left_out = _read_left_out(public / layout.STANDINGS)
    return EventSnapshot(
        folder=folder,
        public=public,
        standings=standings_of(record, matches, summaries, left_out),
        in_process=RunMode.IN_PROCESS in run_modes,
        sandbox=RunMode.UNSANDBOXED not in run_modes,
        has_private=False,
        changing_files=files,
    )


def _read_listed_replay(path: Path, game: int, listed_hash: str | None) -> GameRecord:
    """Read a game's replay. Raises BadFileError unless it is the one that the manifest lists."""
    if not path.exists():
        raise BadFileError(path, f"game {game} was played, but its replay is missing")
    content = replay_file.read_bytes(path)
    replay = replay_file.decode(content, str(path))
    if sha256_of(content) != listed_hash or replay.position.game != game:
        raise BadFileError(path, "it is not the replay that the manifest lists")
    return replay


def _read_left_out(path: Path) -> list[tuple[str, str]]:
    """Read from standings.json the name of each bot that was left out, with the reason."""
    try:
        published = json.loads(read_limited(path, MAX_STANDINGS_BYTES))
        return [(str(item["bot"]), str(item["reason"])) for item in published["left_out"]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BadFileError(path, "it is damaged") from None
