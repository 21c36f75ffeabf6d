"""The unit of work: one table, one rotation of the seats, and a number of deals, on processes new to them."""

import os
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import trio

from pitspit_sdk.games import chance
from referee.bots.runtime.log import log_tail
from referee.common.text import counted
from referee.games.replay.file import encode
from referee.games.replay.notes import notes_of, prints_of
from referee.games.replay.record import GameRecord, Load, RunMode, Seat
from referee.games.replay.summary import GameSummary, summarise
from referee.games.rulings.umpire import Umpire
from referee.play.table.game import play_game
from referee.play.table.player import Player
from referee.play.table.table import Table, close_all
from referee.play.workers.job import Job, OnResult
from referee.tournament.record.schedule import Fixture, is_withdrawn


@dataclass(frozen=True)
class Batch(Job):
    name: str
    commitment: str
    fixtures: tuple[Fixture, ...]
    forfeiters: Mapping[int, Collection[str]] = field(default_factory=dict)
    """Of its games that have been played, by their `game_id`, which counts up within a batch."""
    has_sequels: bool = True
    """If not, its bots have exited by its end, and their logs are whole."""

    def __str__(self) -> str:
        return counted(len(self.fixtures), "game")

    def after(self, result: "Played") -> "Batch | None":
        rest = self.without(result.summary)
        return rest if rest.fixtures else None

    def without(self, played: GameSummary) -> "Batch":
        """What is left once this game has been played."""
        (done,) = (fixture for fixture in self.fixtures if fixture.place.game == played.game)
        fixtures = tuple(fixture for fixture in self.fixtures if fixture is not done)
        return replace(
            self, fixtures=fixtures, forfeiters={**self.forfeiters, done.game_id: played.forfeiters}
        )

    def withdraws(self, bot: str, fixture: Fixture) -> bool:
        return is_withdrawn(bot, fixture, self.forfeiters)

    def blames(self, result: "Played") -> bool:
        return bool(result.log_tails)

    async def run(self, table: Table, report: OnResult) -> None:
        keys = {fixture.key for fixture in self.fixtures} if self.has_sequels else None
        players = {entry.name: table.player(entry, self.name, keys) for entry in self.entries}
        rest: Batch | None = self
        try:
            while rest is not None:
                report(played := await rest._play_first(table, players))
                is_first, rest = rest is self, rest.after(played)
                # What a bot prints of a game's end belongs to that game.
                if is_first or rest is None or any(table.log(name, self.name).exists() for name in players):
                    await table.watch.settle()
                await trio.lowlevel.checkpoint()
            if self.has_sequels:
                await table.keep(players)
        finally:
            await close_all(
                [players[entry.name] for entry in self.entries if not entry.is_guest], rest is None
            )

    async def _play_first(self, table: Table, players: Mapping[str, Player]) -> "Played":
        config = table.config
        fixture, settings = self.fixtures[0], config.settings
        entries = {entry.name: entry for entry in self.entries}
        seats = tuple(
            Seat(
                name,
                entries[name].sha256,
                chance.bot_seed(fixture.key, number),
                entries[name].house,
                players[name].mode,
                config.unclocked or players[name].mode is RunMode.HUMAN,
                entries[name].params,
            )
            for number, name in enumerate(fixture.seats)
        )
        unclocked = [number for number, seat in enumerate(seats) if seat.unclocked]
        withdrawn = [number for number, seat in enumerate(seats) if self.withdraws(seat.name, fixture)]
        umpire = Umpire(fixture.key, settings.rules, settings.time, unclocked)

        for player in players.values():
            player.replay_name = fixture.replay_name
        started, foreign_before = time.monotonic(), table.watch.foreign_cpu_s()
        await play_game(umpire, [players[name] for name in fixture.seats], fixture.game_id, withdrawn)
        elapsed = time.monotonic() - started
        starved = min(elapsed, max(0.0, table.watch.foreign_cpu_s() - foreign_before))

        replay = GameRecord(
            rules=settings.rules,
            limits=settings.time,
            resources=settings.limits,
            commitment=self.commitment,
            place=fixture.place,
            seats=seats,
            key=fixture.key,
            game_id=fixture.game_id,
            entries=umpire.entries,
            scores=umpire.result.scores,
            places=umpire.result.places,
            load=Load(
                os.getloadavg()[0], table.watch.cores_available, int(elapsed * 1e6), int(starved * 1e6)
            ),
        )
        summary = summarise(replay, umpire)
        asked = [name for name in summary.forfeiters if not self.withdraws(name, fixture)]
        tails = {name: log_tail(table.log(name, self.name)) for name in asked}
        return Played(encode(replay), summary, tails, notes_of(umpire.entries), prints_of(umpire.entries))


@dataclass(frozen=True)
class Played:
    replay: bytes
    summary: GameSummary
    log_tails: dict[str, str]
    """By name, for the bots that forfeited. For the terminal only."""
    notes: dict[int, str] = field(default_factory=dict)
    prints: dict[int, str] = field(default_factory=dict)
    """Both are by move."""
