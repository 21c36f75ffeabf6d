"""The job that plays games: one table, one rotation of the seats, and a number of deals."""

import math
import os
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

import trio

from pitspit_sdk.games import chance
from referee.bots.runtime.log import log_tail
from referee.common.text import counted
from referee.games.replay.file import encode
from referee.games.replay.notes import notes_by_move, prints_by_move
from referee.games.replay.record import GameRecord, Load, RunMode, Seat
from referee.games.replay.summary import GameSummary, summarise
from referee.games.rulings.umpire import Umpire
from referee.play.table.game import play_game
from referee.play.table.player import Player
from referee.play.table.table import Table, close_all
from referee.play.workers.job import Job, OnResult
from referee.play.workers.played_game import PlayedGame
from referee.tournament.record.plan import LegPlan
from referee.tournament.record.schedule import Fixture, batches, is_withdrawn


@dataclass(frozen=True)
class Batch(Job):
    """Plays some games in order, on bot processes that have not seen any of their deals."""

    name: str
    """The name of its bots' log files."""
    commitment: str
    fixtures: tuple[Fixture, ...]
    """The games that are still to be played."""
    forfeiters: Mapping[int, Collection[str]] = field(default_factory=dict)
    """The bots that forfeited each game so far. The key is the `game_id`, which counts up within a batch."""
    keeps_processes: bool = True
    """Whether the bots' processes are kept for later batches. If not, they exit, so their logs are whole."""
    ends_processes: bool = False
    """Whether the processes exit after this batch, even if they were kept from an earlier one."""
    max_seconds: float = math.inf
    """It begins no game this long after its bots have started, so that other work can have its core."""

    def __str__(self) -> str:
        return counted(len(self.fixtures), "game")

    def remaining_after(self, result: PlayedGame) -> "Batch | None":
        remaining = self.without(result.summary)
        return remaining if remaining.fixtures else None

    def may_blame_a_bot(self, result: PlayedGame) -> bool:
        return bool(result.log_tails)

    def without(self, summary: GameSummary) -> "Batch":
        """Return the batch that is left after this game has been played. It may have no games."""
        (finished,) = (fixture for fixture in self.fixtures if fixture.place.game == summary.game)
        fixtures = tuple(fixture for fixture in self.fixtures if fixture is not finished)
        forfeiters = {**self.forfeiters, finished.game_id: summary.forfeiters}
        return replace(self, fixtures=fixtures, forfeiters=forfeiters)

    async def run(self, table: Table, on_result: OnResult) -> None:
        deal_keys = None
        if self.keeps_processes:
            deal_keys = {fixture.key for fixture in self.fixtures}
        players = {entry.name: table.player(entry, self.name, deal_keys) for entry in self.entries}
        remaining: Batch | None = self
        stop_at = time.monotonic() + self.max_seconds
        is_over = False
        try:
            while remaining is not None and not is_over:
                is_first_game = remaining is self
                played = await remaining._play_next_game(table, players)
                on_result(played)
                remaining = remaining.remaining_after(played)
                if is_first_game:
                    stop_at += sum(waits.ready_s for waits in played.waits.values())
                is_over = remaining is None or time.monotonic() > stop_at
                # What a bot prints at the end of a game belongs to that game, so wait for it.
                if is_first_game or is_over or self._has_any_log(table):
                    await table.monitor.wait_until_bots_are_idle()
                await trio.lowlevel.checkpoint()
            if self.keeps_processes and not self.ends_processes and remaining is None:
                await table.return_to_pool(players)
        finally:
            players_to_close = [players[entry.name] for entry in self.entries if not entry.is_guest]
            await close_all(players_to_close, gently=is_over)

    def _has_any_log(self, table: Table) -> bool:
        """Return whether any bot has printed something in this batch."""
        return any(table.log_path(entry.name, self.name).exists() for entry in self.entries)

    def _is_withdrawn(self, bot: str, fixture: Fixture) -> bool:
        """Return whether this bot forfeits this game without playing, because of its earlier forfeits."""
        return is_withdrawn(bot, fixture, self.forfeiters)

    async def _play_next_game(self, table: Table, players: Mapping[str, Player]) -> PlayedGame:
        """Play the first of the fixtures."""
        fixture = self.fixtures[0]
        settings = table.config.settings
        seats = self._seats(fixture, table, players)
        unclocked = [number for number, seat in enumerate(seats) if seat.unclocked]
        withdrawn = [number for number, seat in enumerate(seats) if self._is_withdrawn(seat.name, fixture)]
        umpire = Umpire(fixture.key, settings.rules, settings.time, unclocked)
        seated_players = [players[name] for name in fixture.seats]
        for player in players.values():
            player.replay_name = fixture.replay_name

        started_at = time.monotonic()
        foreign_cpu_before_s = table.monitor.other_work_cpu_s()
        waits = await play_game(umpire, seated_players, fixture.game_id, withdrawn)
        load = _load_since(table, started_at, foreign_cpu_before_s)

        record = GameRecord(
            rules=settings.rules,
            limits=settings.time,
            resources=settings.limits,
            commitment=self.commitment,
            position=fixture.place,
            seats=seats,
            key=fixture.key,
            game_id=fixture.game_id,
            moves=umpire.moves,
            scores=umpire.result.scores,
            places=umpire.result.places,
            load=load,
        )
        summary = summarise(record, umpire)
        log_tails = {}
        for name in summary.forfeiters:
            if not self._is_withdrawn(name, fixture):
                log_tails[name] = log_tail(table.log_path(name, self.name))
        return PlayedGame(
            replay=encode(record),
            summary=summary,
            log_tails=log_tails,
            notes=notes_by_move(umpire.moves),
            prints=prints_by_move(umpire.moves),
            waits=dict(zip(fixture.seats, waits, strict=True)),
        )

    def _seats(self, fixture: Fixture, table: Table, players: Mapping[str, Player]) -> tuple[Seat, ...]:
        """Describe who sits in each seat of a game, for its replay."""
        entries_by_name = {entry.name: entry for entry in self.entries}
        seats = []
        for number, name in enumerate(fixture.seats):
            entry = entries_by_name[name]
            mode = players[name].mode
            seat = Seat(
                name=name,
                sha256=entry.sha256,
                seed=chance.bot_seed(fixture.key, number),
                house=entry.house,
                mode=mode,
                unclocked=table.config.unclocked or mode is RunMode.HUMAN,
                params=entry.params,
            )
            seats.append(seat)
        return tuple(seats)


def unplayed_batches(plan: LegPlan, played: Mapping[int, GameSummary]) -> Iterator[Batch]:
    """Yield a plan's batches without the games that have been played, which are given by number."""
    for scheduled in batches(plan):
        batch = Batch(scheduled.entries, scheduled.name, plan.commitment, scheduled.fixtures)
        for fixture in scheduled.fixtures:
            summary = played.get(fixture.place.game)
            if summary is not None:
                batch = batch.without(summary)
        if batch.fixtures:
            yield batch


def _load_since(table: Table, started_at: float, foreign_cpu_before_s: float) -> Load:
    """Measure how busy the machine was during a game, and how much time other programs took from it."""
    elapsed_s = time.monotonic() - started_at
    other_work_cpu_s = max(0.0, table.monitor.other_work_cpu_s() - foreign_cpu_before_s)
    starved_s = min(elapsed_s, other_work_cpu_s)
    return Load(
        load_average=os.getloadavg()[0],
        cores=table.monitor.cores_available,
        elapsed_us=int(elapsed_s * 1e6),
        starved_us=int(starved_s * 1e6),
    )
