"""Check a practice run's bot as an upload is checked, and plan its games.

A real upload always goes first. So a practice check is played only once, even if other work made it late.
It also gives up its place if an upload's check needs the core for a second try.
"""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from referee.bots.packages.entry import Entry
from referee.bots.packages.gathering import GatheredBots, gather
from referee.common.errors import Error, describe_error
from referee.hosting.bot_check import build_and_check
from referee.hosting.build_cleanup import store_lock
from referee.hosting.contest import Contest
from referee.hosting.practice import queue
from referee.hosting.practice.cancelling import run_until
from referee.hosting.practice.opponents import plan_games
from referee.hosting.practice.queue import PracticeRun
from referee.hosting.shared_core import RunningCheck, SharedCore
from referee.play.checking.report import GREETS, CheckReport
from referee.service.checking import check_built_bot
from referee.service.preparing import PreparedBots
from referee.service.progress import ProgressCallback, make_warn

_SERVER_WAS_BUSY = (
    "The server was busy during this check, and that may be why your bot was late. "
    "When you enter a bot, such a check is played again."
)
_NO_OPPONENT = (
    "There are no games, because the opponents that you chose do not play the same game as your bot."
)
_SERVER_FAILED = "The server had a problem during the check. That is not your bot's fault. Try again."


class PracticeCheck:
    """The check of one practice run, from its file to its planned games."""

    def __init__(
        self, contest: Contest, run: PracticeRun, core: SharedCore, on_progress: ProgressCallback
    ) -> None:
        self._contest = contest
        self._run = run
        self._core = core
        self._warn = make_warn(on_progress)
        self._remark: str | None = None

    async def run(self) -> None:
        """Check the bot and store the result. If it must give way, put the run back in the queue."""
        database = self._contest.database
        try:
            with self._core.place() as place, tempfile.TemporaryDirectory(dir=self._contest.scratch) as logs:
                await run_until(self._should_stop, partial(self._check, place, Path(logs)))
        except (Error, OSError) as error:
            if queue.status_of(database, self._run) == "checking":
                self._warn(f"Practice run {self._run.id} could not be checked. {describe_error(error)}")
                queue.cancel(database, self._run.id, _SERVER_FAILED)
        queue.requeue(database, run_id=self._run.id)

    def _should_stop(self) -> bool:
        return self._core.has_repeat or queue.status_of(self._contest.database, self._run) != "checking"

    async def _check(self, place: RunningCheck, logs: Path) -> None:
        contest = self._contest
        run = self._run
        gathered = await trio.to_thread.run_sync(self._store_package)
        play = partial(self._play_check_games, place)
        report, entry = await build_and_check(contest, run.entrant, gathered, logs, play)

        # A bot that fails later in the check still plays, because its games help to find the mistake.
        games = [
            step.game for step in report.steps if step.game and step.step == GREETS and step.status == "pass"
        ]
        planned = plan_games(contest, games, run.against)
        if games and not planned:
            self._remark = _NO_OPPONENT
        if entry is not None:
            entry = replace(entry, games=tuple(games))
        queue.finish_check(contest.database, run, report, entry, planned, self._remark)

    def _store_package(self) -> GatheredBots:
        """Put the run's package in the store, and record it, so that it is kept until the run ends."""
        contest = self._contest
        gathered = gather([str(queue.sent_path(contest.database, self._run))], contest.store)
        for entry in gathered.entries:
            with store_lock(contest), contest.database.changing() as connection:
                connection.execute("REPLACE INTO practice_packages VALUES (?)", (entry.sha256,))
                connection.execute(
                    "UPDATE practice SET package = ? WHERE id = ?", (entry.sha256, self._run.id)
                )
        return gathered

    async def _play_check_games(
        self, place: RunningCheck, prepared: PreparedBots, entry: Entry
    ) -> CheckReport:
        async with self._core.turn_to_play(place, try_number=1):
            outcome = await check_built_bot(prepared, entry, list(self._contest.settings.values()))
        if outcome.other_work_may_be_to_blame:
            self._remark = _SERVER_WAS_BUSY
        return outcome.report
