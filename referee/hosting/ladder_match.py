"""Play the rotations of one of a ladder's matches, and measure whose time they take.

A running game is never interrupted. But a rotation that has taken long gives up its core between two games,
and its match is *slow* from then on. That holds even if its bots were quick until now.
"""

from collections.abc import Callable
from dataclasses import replace

import trio

from referee.common.errors import BotFilesError, MachineError, describe_error
from referee.hosting.ladder import Ladder
from referee.play.open_match import OpenMatch
from referee.play.table.game import Waits
from referee.play.workers.batch import Batch
from referee.play.workers.executor import Executor, ExecutorLost
from referee.play.workers.played_game import PlayedGame
from referee.tournament.formats.matchmaker import MATCH_SECONDS

_MAX_FAILURES_IN_A_ROW = 3
_PAUSE_AFTER_FAILURE_S = 2
_LONG_MATCH_S = 3 * MATCH_SECONDS


class RunningMatch:
    """An open match, with the batches of it that are being played."""

    def __init__(
        self, ladder: Ladder, match: OpenMatch, goes_first: bool, warn: Callable[[str], None]
    ) -> None:
        self.ladder = ladder
        self.match = match
        self.versions = match.match.versions
        self.entries = match.plan.entries
        self.goes_first = goes_first
        """Whether it was begun for a new version."""
        self.is_slow = False
        self.waiting_since = trio.current_time()
        """When it began, or when its last batch ended."""
        self.running: dict[str, trio.CancelScope] = {}
        """The batches that are being played, by name."""
        self._warn = warn
        self._waiting = match.batches()
        self._failures_in_a_row = 0
        self._seconds_per_game = ladder.speeds(match)

    @property
    def has_waiting_batch(self) -> bool:
        """Whether a rotation has games to play, and no core."""
        return bool(self._waiting)

    @property
    def has_failed(self) -> bool:
        """Whether it was given up because the machine kept failing."""
        return self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW

    def expected_costs(self) -> dict[str, float]:
        """Estimate how many more seconds each bot will take, by name. An untried bot is left out."""
        return {name: seconds * self.match.games_left for name, seconds in self._seconds_per_game.items()}

    @property
    def is_long(self) -> bool:
        """Whether it will probably outlast a match of quick bots that begins now."""
        return self.is_slow or sum(self.expected_costs().values()) > _LONG_MATCH_S

    @property
    def has_untried_bot(self) -> bool:
        """Whether the speed of one of its bots is not known yet."""
        return any(not entry.house and entry.name not in self._seconds_per_game for entry in self.entries)

    def give_up(self, reason: str) -> None:
        """Decide that the rest of the match cannot be played, and stop it. The first reason is kept."""
        self.match.given_up = self.match.given_up or reason
        self.stop()

    def stop(self) -> None:
        """Play no more of its games, and interrupt those that are being played."""
        self._waiting = []
        for scope in self.running.values():
            scope.cancel()

    def take_batch(self) -> Batch:
        """Return the next rotation to play, and count it as running."""
        batch = self._waiting.pop(0)
        # A process must not go on to another match while a deal that it has seen is still to be played.
        # It could print that deal's cards into a log that is published earlier.
        is_last = not self._waiting and not self.running
        self.running[batch.name] = trio.CancelScope()
        return replace(batch, ends_processes=not is_last, max_seconds=MATCH_SECONDS)

    async def play(self, executor: Executor, batch: Batch) -> dict[str, float]:
        """Play a batch from `take_batch`, or a part of it. Return the seconds that each entrant must pay."""
        started_at = trio.current_time()
        waits_by_game: list[dict[str, Waits]] = []

        def store_game(played: PlayedGame) -> None:
            for name in self.ladder.store_game(self.match, played):
                self._warn(f"{name} is suspended from the {self.ladder.event.title}, as it keeps forfeiting.")
                self.give_up(f"{name} was suspended")
            self._failures_in_a_row = 0
            waits_by_game.append(played.waits)

        scope = self.running[batch.name]
        try:
            with scope:
                await self._run(executor, batch, store_game)
        finally:
            # This is done also when the whole ladder is interrupted, so that the match never looks finished.
            del self.running[batch.name]
            if not scope.cancel_called:
                self._waiting += [rest for rest in self.match.batches() if rest.name == batch.name]
        self.waiting_since = trio.current_time()
        seconds = self.waiting_since - started_at
        if seconds > MATCH_SECONDS:
            self.is_slow = True
        return self._share_out(seconds, waits_by_game)

    async def _run(self, executor: Executor, batch: Batch, on_game: Callable[[PlayedGame], None]) -> None:
        """Run a batch. If the machine keeps failing in this match, give it up so that others can play."""
        try:
            await executor.run(batch, self.ladder.config, on_game)
        except ExecutorLost:
            raise
        except (MachineError, BotFilesError) as error:
            self._failures_in_a_row += 1
            outcome = "its remaining games are played again"
            if self.has_failed:
                outcome = "it is left unfinished"
                self.give_up("the server failed again and again")
            match = f"match {self.match.match.match} of the {self.ladder.event.title}"
            self._warn(f"{describe_error(error)} No bot is blamed for that in {match}, and {outcome}.")
            await trio.sleep(_PAUSE_AFTER_FAILURE_S)

    def _share_out(self, seconds: float, waits_by_game: list[dict[str, Waits]]) -> dict[str, float]:
        """Divide a batch's time among its bots, apart from the house bots.

        Each pays for the time that it was waited for, and for an equal part of the rest.
        """
        if not waits_by_game:
            return {}
        waited_s = {}
        speeds = {}
        for name in [entry.name for entry in self.entries if not entry.house]:
            waits = [game[name] for game in waits_by_game]
            waited_s[name] = sum(wait.ready_s + wait.answers_s for wait in waits)
            # A process starts once in a batch, so that says nothing about how many deals fit in a match.
            speeds[name] = (waited_s[name] - waits[0].ready_s) / len(waits)
        self.ladder.store_speeds(self.match, speeds)
        self._seconds_per_game = self.ladder.speeds(self.match)
        equal_part_s = max(0.0, seconds - sum(waited_s.values())) / len(waited_s)
        return {name: waited + equal_part_s for name, waited in waited_s.items()}
