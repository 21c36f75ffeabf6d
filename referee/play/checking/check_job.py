"""The job that checks one bot, by running it as an event would.

For Pits and for Spit, the job starts one process of the bot and waits for its greeting. It then plays some
*drills*, which are games against scripted opponents that bring up every kind of question. Last, it sees
whether the process exits cleanly. A `StepRecorder` turns what happens into the steps of the report.

The bot's first fault in Pits or Spit ends that part of the check, so that the end of its log is about
that fault.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import trio

from pitspit_sdk.protocol.messages import Cause, GameStart
from referee.bots.packages.entry import Entry
from referee.bots.packages.manifest import MANIFEST
from referee.bots.runtime.connection import describe_exit
from referee.bots.runtime.log import log_tail
from referee.games.catalog import GUIDES
from referee.games.rulings.records import Failure
from referee.games.rulings.umpire import Umpire
from referee.games.settings.values import Settings
from referee.play.checking.one_game import PLAY_OR_REMOVE_GAME
from referee.play.checking.players import CheckedPlayer, GameStopped, ScriptedOpponent
from referee.play.checking.report import BUILDS, EXITS, GREETS, STARTS, CheckReport, CheckStep, thinking_stats
from referee.play.checking.step_recorder import StepRecorder
from referee.play.table.game import play_game
from referee.play.table.player import Player
from referee.play.table.remote import RemotePlayer
from referee.play.table.table import Table
from referee.play.workers.job import Job, OnResult

_STARTED_BY_HAND = "It was started by hand."
_CLEAN_EXIT_PREFIX = f"{describe_exit(0)} "
# Other work may have made a bot late if it had the core for this long, or for this share of the time.
_OTHER_WORK_S = 0.25
_OTHER_WORK_SHARE = 0.1


@dataclass(frozen=True)
class CheckOutcome:
    """The result of a `CheckJob`."""

    report: CheckReport
    other_work_may_be_to_blame: bool = False
    """Whether the bot failed only by being late, and other work had its core each time."""


@dataclass(frozen=True)
class CheckJob(Job):
    """Checks one built bot in each of `games` that it plays. If there is only one, the bot must play it."""

    games: tuple[Settings, ...]
    lists_games: bool
    """Whether its bot.toml lists its games. If so, the bot must play every game that is listed."""

    async def run(self, table: Table, report: OnResult) -> None:
        """Check the bot, and report one CheckOutcome."""
        (entry,) = self.entries
        check = _BotCheck(entry, table)
        if entry.is_guest:
            await check.check_bot_started_by_hand(self.games)
        else:
            await check.check_built_bot(self.games, lists_games=self.lists_games)
        report(check.outcome())


class _BotCheck:
    """One bot's check while it is running. It fills in `report`."""

    def __init__(self, entry: Entry, table: Table) -> None:
        self._entry = entry
        self._table = table
        self._last_game_id = 0
        self.report = CheckReport(entry.name, entry.author, entry.sha256)
        self._failures_beside_other_work = 0
        self._measuring_since = 0.0
        self._other_work_before_s = 0.0

    def outcome(self) -> CheckOutcome:
        """Return the result of the finished check."""
        failure_count = len(self.report.failures)
        all_beside_other_work = failure_count > 0 and failure_count == self._failures_beside_other_work
        return CheckOutcome(self.report, all_beside_other_work)

    async def check_built_bot(self, games: Sequence[Settings], *, lists_games: bool) -> None:
        """Check a bot that pitspit starts, with a new process for each of `games`."""
        self.report.steps.append(CheckStep(BUILDS, game=None, status="pass"))
        declared = [settings for settings in games if settings.game in self._entry.games]
        if not declared:
            recorder = StepRecorder(games[0], self.report)
            recorder.mark(GREETS, "fail", f"Its {MANIFEST} says that it does not play {games[0].game}.")
            return
        for settings in declared:
            await self._check_in_new_process(settings, is_required=len(games) == 1, lists_games=lists_games)

    async def check_bot_started_by_hand(self, games: Sequence[Settings]) -> None:
        """Check an external bot. All games use one connection, so that the user starts the bot only once."""
        self.report.steps.append(CheckStep(BUILDS, game=None, status="skipped", detail=_STARTED_BY_HAND))
        required_game = games[0].game if len(games) == 1 else None
        assert self._table.guests is not None
        player = self._table.guests.player(self._entry, required_game, self._table.config.unclocked)
        assert isinstance(player, RemotePlayer)
        try:
            greeting = await player.start_bot(1, _first_game_start(games[0]))
            failure = greeting.failure
            games_to_check = [settings for settings in games if settings.game in player.games]
            if not games_to_check:
                games_to_check = [games[0]]
                if failure is None:
                    failure = Failure(Cause.BAD_GREETING, "names no game in its greeting")
            for settings in games_to_check:
                has_failed_already = bool(self.report.failures)
                recorder = StepRecorder(settings, self.report)
                if not has_failed_already:
                    recorder.record_greeting(failure, None)
                    if failure is None:
                        await self._play_drills(player, recorder)
                recorder.mark(STARTS, "skipped", _STARTED_BY_HAND)
                recorder.mark(EXITS, "skipped", _STARTED_BY_HAND)
        finally:
            await player.close()

    async def _check_in_new_process(
        self, settings: Settings, *, is_required: bool, lists_games: bool
    ) -> None:
        """Check the bot in Pits or in Spit.

        If the game is neither required nor listed in bot.toml, the bot may leave it out of its greeting.
        The report then has no steps for that game.
        """
        log = self._table.log_path(self._entry.name, settings.game)
        player = self._table.with_config(settings=settings).player(self._entry, settings.game)
        assert isinstance(player, RemotePlayer)
        self._start_measuring_other_work()
        try:
            greeting = await player.start_bot(self._last_game_id + 1, _first_game_start(settings))
            plays_only_other_games = bool(player.games) and settings.game not in player.games
            if plays_only_other_games and not is_required and not lists_games:
                return
            recorder = StepRecorder(settings, self.report)
            recorder.record_greeting(greeting.failure, greeting.measured_us)
            if greeting.failure is None:
                await self._play_drills(player, recorder)
            elif plays_only_other_games and not is_required:
                recorder.steps[GREETS].detail += f" {PLAY_OR_REMOVE_GAME}"
            elif self._is_python_bot_that_never_connected(greeting.failure):
                recorder.steps[STARTS].detail += " A Python bot's last line must be like run(MyBot())."
            await player.close(gently=True)
        finally:
            await player.close(gently=False)
        if recorder.finished_all_drills:
            recorder.record_exit(player.exit_status)
        if recorder.was_late and self._had_other_work():
            self._failures_beside_other_work += 1

        never_greeted = greeting.failure is not None and greeting.failure.cause is Cause.NO_GREETING
        for step in recorder.steps.values():
            if step.status == "fail":
                step.log = log_tail(log)
                if recorder.was_silent or never_greeted:
                    step.detail = f"{step.detail} {player.no_reply_hint}".strip()

    def _start_measuring_other_work(self) -> None:
        self._measuring_since = time.monotonic()
        self._other_work_before_s = self._table.monitor.other_work_cpu_s()

    def _had_other_work(self) -> bool:
        """Return whether other work has had the core since the bot's last start or last drill began."""
        elapsed_s = time.monotonic() - self._measuring_since
        other_work_s = self._table.monitor.other_work_cpu_s() - self._other_work_before_s
        return other_work_s > min(_OTHER_WORK_S, _OTHER_WORK_SHARE * elapsed_s)

    def _is_python_bot_that_never_connected(self, failure: Failure) -> bool:
        """Return whether this is a Python bot that ran to its end without sending anything."""
        is_python = self._table.programs[self._entry.name].uses_the_sdk
        exited_cleanly = failure.cause is Cause.CRASH and failure.detail.startswith(_CLEAN_EXIT_PREFIX)
        return is_python and exited_cleanly

    async def _play_drills(self, player: Player, recorder: StepRecorder) -> None:
        """Play drills until there are no more, or until the bot's first fault."""
        settings = recorder.settings
        clock_is_off = self._table.config.unclocked
        for check_game in recorder.check_games.plan_games(settings.rules, recorder.kinds_answered):
            seats_without_clock = [check_game.seat] if clock_is_off else []
            umpire = Umpire(check_game.key, check_game.rules, settings.time, seats_without_clock)
            checked_player = CheckedPlayer(player, check_game)
            players: list[Player] = [ScriptedOpponent(umpire.game, check_game)] * umpire.game.seats
            players[check_game.seat] = checked_player
            self._last_game_id += 1
            self._start_measuring_other_work()
            try:
                await play_game(umpire, players, self._last_game_id)
            except GameStopped:
                recorder.record_fault(umpire, checked_player)
                break
            recorder.record_game(checked_player)
            await trio.lowlevel.checkpoint()
        else:
            recorder.record_all_drills_finished(clock_is_off)
        if recorder.times_us:
            self.report.thinking.append(thinking_stats(recorder.times_us, settings))


def _first_game_start(settings: Settings) -> GameStart:
    """Return the message that starts the first drill."""
    plan_games = GUIDES[settings.game].check_games.plan_games(settings.rules, set())
    check_game = next(plan_games)
    return Umpire(check_game.key, check_game.rules, settings.time).start_notice(check_game.seat)
