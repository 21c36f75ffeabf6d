"""Checking bots in named steps, each run as an event would run it.

A bot gets one process for each game. Its first fault ends that game's check, so that the end of its log is
about that fault.
"""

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
from referee.play.checking import report as steps
from referee.play.checking.one_game import TAKE_IT_OUT
from referee.play.checking.players import Examinee, GameStopped, Opponent
from referee.play.checking.report import CheckReport, CheckStep, thinking_of
from referee.play.checking.step_recorder import Sheet
from referee.play.table.game import play_game
from referee.play.table.player import Player
from referee.play.table.remote import RemotePlayer
from referee.play.table.table import Table
from referee.play.workers.job import Job, OnResult

BY_HAND = "It was started by hand."
_EXITED = f"{describe_exit(0)} "


@dataclass(frozen=True)
class CheckJob(Job):
    """One built bot, in those of `games` that it plays; if there is only one, it must play that."""

    games: tuple[Settings, ...]
    promised: bool
    """Whether its bot.toml lists its games."""

    async def run(self, table: Table, report: OnResult) -> None:
        (entry,) = self.entries
        built = CheckStep(steps.BUILDS, None, *(("skipped", BY_HAND) if entry.is_guest else ("pass", "")))
        found = CheckReport(entry.name, entry.author, entry.sha256, [built])
        await _Check(entry, table, found).play(self.games, self.promised)
        report(found)


@dataclass
class _Check:
    _entry: Entry
    _table: Table
    _found: CheckReport
    _game_id: int = 0

    async def play(self, games: Sequence[Settings], promised: bool) -> None:
        if self._entry.is_guest:
            return await self._play_by_hand(games)
        listed = [settings for settings in games if settings.game in self._entry.games]
        for settings in listed:
            await self._play_in_a_process(settings, required=len(games) == 1, promised=promised)
        if not listed:
            sheet = Sheet(games[0], self._found)
            sheet.mark(steps.GREETS, "fail", f"It does not play {games[0].game}, says its {MANIFEST}.")

    async def _play_in_a_process(self, settings: Settings, *, required: bool, promised: bool) -> None:
        """The bot need not play a game that is neither required nor promised in bot.toml."""
        log = self._table.log(self._entry.name, settings.game)
        player = self._table.under(settings=settings).player(self._entry, settings.game)
        assert isinstance(player, RemotePlayer)
        try:
            greeting = await player.greet(self._game_id + 1, _first_start(settings))
            plays_only_others = bool(player.games) and settings.game not in player.games
            if plays_only_others and not (required or promised):
                return
            sheet = Sheet(settings, self._found)
            if sheet.mark_greeting(greeting.failure, greeting.measured_us):
                await self._play_drills(player, sheet)
            elif plays_only_others and not required:
                sheet.steps[steps.GREETS].detail += f" {TAKE_IT_OUT}"
            elif self._never_connected(greeting.failure):
                sheet.steps[steps.STARTS].detail += " A Python bot's last line must be like run(MyBot())."
            await player.close(gently=True)
        finally:
            await player.close(gently=False)
        if sheet.played_out:
            sheet.mark_exit(player.exit_status)
        for step in sheet.steps.values():
            if step.status == "fail":
                step.log = log_tail(log)
                if sheet.was_silent or (greeting.failure and greeting.failure.cause is Cause.NO_GREETING):
                    step.detail = f"{step.detail} {player.advice}".strip()

    def _never_connected(self, failure: Failure | None) -> bool:
        """Whether this is a Python bot that ran to its end without a word to the referee."""
        is_python = self._table.programs[self._entry.name].uses_the_sdk
        exited = failure is not None and failure.cause is Cause.CRASH and failure.detail.startswith(_EXITED)
        return is_python and exited

    async def _play_by_hand(self, games: Sequence[Settings]) -> None:
        """All games on one stream, so that the user starts the bot once."""
        required = games[0].game if len(games) == 1 else None
        assert self._table.guests is not None
        player = self._table.guests.player(self._entry, required, self._table.config.unclocked)
        assert isinstance(player, RemotePlayer)
        try:
            failure = (await player.greet(1, _first_start(games[0]))).failure
            played = [settings for settings in games if settings.game in player.games]
            if not played:
                failure = failure or Failure(Cause.BAD_GREETING, "names no game in its greeting")
            for settings in played or games[:1]:
                stopped = bool(self._found.failures)
                sheet = Sheet(settings, self._found)
                if not stopped and sheet.mark_greeting(failure, None):
                    await self._play_drills(player, sheet)
                for name in (steps.STARTS, steps.EXITS):
                    sheet.mark(name, "skipped", BY_HAND)
        finally:
            await player.close()

    async def _play_drills(self, player: Player, sheet: Sheet) -> None:
        settings, unclocked = sheet.settings, self._table.config.unclocked
        for drill in sheet.sparring.drills(settings.rules, sheet.answered):
            umpire = Umpire(drill.key, drill.rules, settings.time, [drill.seat] if unclocked else [])
            examinee = Examinee(player, drill)
            players: list[Player] = [Opponent(umpire.game, drill)] * umpire.game.seats
            players[drill.seat] = examinee
            self._game_id += 1
            try:
                await play_game(umpire, players, self._game_id)
            except GameStopped:
                sheet.mark_fault(umpire, examinee)
                break
            sheet.add_game(examinee)
            await trio.lowlevel.checkpoint()
        else:
            sheet.mark_played_out(unclocked)
        if sheet.times_us:
            self._found.thinking.append(thinking_of(sheet.times_us, settings))


def _first_start(settings: Settings) -> GameStart:
    drill = next(iter(GUIDES[settings.game].sparring.drills(settings.rules, set())))
    return Umpire(drill.key, drill.rules, settings.time).start_notice(drill.seat)
