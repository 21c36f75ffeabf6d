"""Play the practice runs' games on the ladder's cores, one game at a time.

`ladder_runner` asks for a game twice. A game goes *before* the ladder's matches only if its entrant is within
their share of the time, and practice has had no more than half of the cores' recent time. Any other game
waits for a core that the ladder has no use for.

The entrant pays for the whole of a game, and not only for their own bot. Otherwise anyone could use up a
rival's share by practising against them.
"""

import tempfile
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from pitspit_sdk.games.chance import deal_key
from referee.bots.packages.entry import Entry
from referee.bots.runtime.run_config import log_path
from referee.common.errors import Error, InputError, Warn, describe_error
from referee.common.files import write_atomically
from referee.games.replay import file as replay_file
from referee.games.replay.notes import encode_notes
from referee.games.replay.record import GamePosition
from referee.hosting.contest import Contest
from referee.hosting.practice import queue
from referee.hosting.practice.cancelling import run_until
from referee.hosting.practice.opponents import table_for
from referee.hosting.practice.queue import PracticeGame, PracticeRun
from referee.hosting.python_error import find_python_error
from referee.play.workers.batch import Batch
from referee.play.workers.executor import Executor, ExecutorLost
from referee.play.workers.played_game import PlayedGame
from referee.tournament.formats.matchmaker import MATCH_SECONDS, is_within_share
from referee.tournament.record import layout
from referee.tournament.record.plan import new_secret
from referee.tournament.record.schedule import Fixture, seating

_BATCH_NAME = "practice"
_MAX_FAILURES = 3
_SERVER_FAILED = "The server could not play its games. That is not your bot's fault. Try again."
# Practice may be this many seconds ahead of the ladder, which is enough for the games of a quick run.
_MAX_CREDIT_S = 2 * MATCH_SECONDS


class PracticeGames:
    """Chooses and plays the practice runs' games."""

    def __init__(self, contest: Contest, warn: Warn) -> None:
        self._contest = contest
        self._warn = warn
        self._running: set[int] = set()
        """The numbers of the runs that have a core now."""
        self._failures: Counter[int] = Counter()
        self._credit_s = _MAX_CREDIT_S
        """How many more seconds practice may take while the ladder waits."""

    @property
    def running_games(self) -> int:
        """How many cores are playing practice games."""
        return len(self._running)

    def entrants_with_games(self) -> set[str]:
        """Return the entrants whose runs have games to play."""
        return {run.entrant for run in queue.runs_to_play(self._contest.database)}

    def run_before_ladder(self, balances: Mapping[str, float], cores: int) -> PracticeRun | None:
        """Return a run whose next game goes before the ladder's matches, or None."""
        if self._credit_s <= 0 or self.running_games >= max(1, cores // 2):
            return None
        run = self.next_run(balances)
        if run is not None and is_within_share(balances.get(run.entrant, 0.0)):
            return run
        return None

    def next_run(self, balances: Mapping[str, float]) -> PracticeRun | None:
        """Return the waiting run whose entrant is furthest behind their share, or None if none waits."""
        waiting = [run for run in queue.runs_to_play(self._contest.database) if run.id not in self._running]
        return max(waiting, key=lambda run: balances.get(run.entrant, 0.0), default=None)

    def note_ladder_time(self, seconds: float) -> None:
        """Record that the ladder has played for this long. Practice may then take as long."""
        self._credit_s = min(_MAX_CREDIT_S, self._credit_s + seconds)

    def take_core(self, run: PracticeRun) -> None:
        """Count a run as having a core. The caller must then call `play_next_game`."""
        self._running.add(run.id)

    async def play_next_game(self, executor: Executor, run: PracticeRun, keeps_ladder_waiting: bool) -> float:
        """Play and store a run's next game. Return how many seconds it had the core."""
        database = self._contest.database
        started_at = trio.current_time()
        try:
            play = partial(self._play_and_store, executor, run)
            await run_until(lambda: queue.status_of(database, run) == "cancelled", play)
            self._failures.pop(run.id, None)
        except ExecutorLost:
            raise
        except (Error, OSError) as error:
            self._count_failure(run, error)
        finally:
            self._running.remove(run.id)
        seconds = trio.current_time() - started_at
        if keeps_ladder_waiting:
            self._credit_s -= seconds
        return seconds

    def _count_failure(self, run: PracticeRun, error: Exception) -> None:
        """Count a failure of the machine. The game is played again, unless that keeps happening."""
        database = self._contest.database
        self._failures[run.id] += 1
        if self._failures[run.id] >= _MAX_FAILURES:
            self._warn(f"The games of practice run {run.id} could not be played. {describe_error(error)}")
            queue.cancel(database, run.id, _SERVER_FAILED)
            del self._failures[run.id]

    async def _play_and_store(self, executor: Executor, run: PracticeRun) -> None:
        contest = self._contest
        assert run.entry is not None
        own = replace(run.entry, name=run.entrant)
        planned = run.planned[len(run.played)]
        try:
            entries = await trio.to_thread.run_sync(table_for, contest, own, planned)
        except InputError as error:
            queue.cancel(contest.database, run.id, str(error))
            return
        results: list[PlayedGame] = []
        # The rivals' logs are deleted with this folder.
        with tempfile.TemporaryDirectory(dir=contest.scratch) as logs:
            config = replace(contest.run_config(planned.game), logs=Path(logs))
            try:
                await executor.run(_one_game(planned.game, entries, len(run.played)), config, results.append)
            finally:
                executor.forget_bot(own)
            own_log = log_path(config.logs, own.name, _BATCH_NAME)
            log = own_log.read_bytes() if own_log.exists() else b""
        queue.add_game(contest.database, run, self._save_game(run, results[0], log))

    def _save_game(self, run: PracticeRun, played: PlayedGame, log: bytes) -> PracticeGame:
        """Write a game's replay, with the notes and prints of the entrant's own bot and of no other."""
        path = queue.replay_path(self._contest.database, run, len(run.played) + 1)
        replay = replay_file.decode(played.replay, path.name)
        (seat,) = replay.seats_of(run.entrant)
        own_moves = {number for number, move in enumerate(replay.moves, start=1) if move.seat == seat}
        notes = {number: text for number, text in played.notes.items() if number in own_moves}
        prints = {number: text for number, text in played.prints.items() if number in own_moves}
        write_atomically(path, played.replay)
        write_atomically(layout.notes_beside(path), encode_notes(notes, prints, played.replay))
        write_atomically(layout.log_beside(path, seat), log)

        summary = played.summary
        return PracticeGame(
            game=replay.game,
            seat=seat,
            bots=tuple(row.bot for row in summary.seats),
            scores=tuple(row.score for row in summary.seats),
            places=tuple(row.place for row in summary.seats),
            faults=tuple(fault.explanation for fault in summary.faults if fault.bot == run.entrant),
            error=find_python_error(played.log_tails.get(run.entrant, "")),
        )


def _one_game(game: str, entries: list[Entry], rotation: int) -> Batch:
    """Return a batch of one game with new cards. Its processes play no other game, before it or after it."""
    key = deal_key(new_secret(None), game, 0, 0)
    seats = seating([entry.name for entry in entries], deal=0, rotation=rotation)
    fixture = Fixture(GamePosition(), key, game_id=1, seats=seats)
    return Batch(tuple(entries), _BATCH_NAME, commitment="", fixtures=(fixture,), keeps_processes=False)
