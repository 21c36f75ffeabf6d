"""Playing one batch in this process."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import trio

from pitspit_sdk.games import chance
from referee.bots import linux
from referee.bots.entries import Entry
from referee.bots.log import log_tail
from referee.bots.program import Program
from referee.bots.watch import Watch
from referee.replay.file import encode
from referee.replay.record import Load, Replay, RunMode, Seat
from referee.rulings.umpire import Umpire
from referee.table.game import FORFEITS_TO_WITHDRAW, play_game
from referee.table.player import Player
from referee.tournament.batch import Batch, Conditions, Played, log_path
from referee.tournament.seating import new_player
from referee.tournament.summary import summarise


class Table:
    """Plays batches one after another, on one core: spreading a table over more gains nothing."""

    def __init__(self, conditions: Conditions, logs: Path) -> None:
        self._conditions = conditions
        self._logs = logs.absolute()
        self._cores = linux.available_cores()
        self._watch = Watch(linux.claim_core())
        self._started_by_hand: dict[str, Player] = {}
        linux.pin(os.getpid(), self._watch.core)

    async def play(
        self, batch: Batch, programs: Mapping[str, Program | None], on_played: Callable[[Played], None]
    ) -> None:
        """`programs` are by name."""
        players = {entry.name: self._player(entry, programs[entry.name], batch) for entry in batch.entries}
        try:
            while batch.fixtures:
                played = await self._play_first(batch, players)
                on_played(played)
                batch = batch.after(played.summary.game, played.summary.forfeiters)
                await trio.lowlevel.checkpoint()
        finally:
            fresh = [player for name, player in players.items() if name not in self._started_by_hand]
            await _close_all(fresh, gently=not batch.fixtures)

    async def close(self) -> None:
        await _close_all(list(self._started_by_hand.values()), gently=True)

    def _player(self, entry: Entry, program: Program | None, batch: Batch) -> Player:
        if entry.name in self._started_by_hand:
            return self._started_by_hand[entry.name]
        log = log_path(self._logs, entry.name, batch.name)
        player = new_player(entry, program, self._conditions, log, self._watch)
        if program is None:
            self._started_by_hand[entry.name] = player
        return player

    async def _play_first(self, batch: Batch, players: Mapping[str, Player]) -> Played:
        fixture, settings = batch.fixtures[0], self._conditions.settings
        entries = {entry.name: entry for entry in batch.entries}
        streaks = dict(zip(entries, batch.forfeits_in_a_row, strict=True))
        seats = tuple(
            Seat(
                name,
                entries[name].sha256,
                chance.bot_seed(fixture.key, number),
                entries[name].house,
                players[name].mode,
                self._conditions.unclocked or players[name].mode is RunMode.HUMAN,
            )
            for number, name in enumerate(fixture.seats)
        )
        unclocked = [number for number, seat in enumerate(seats) if seat.unclocked]
        withdrawn = [
            number for number, seat in enumerate(seats) if streaks[seat.name] >= FORFEITS_TO_WITHDRAW
        ]
        umpire = Umpire(fixture.key, settings.rules, settings.time, unclocked)

        started, foreign_before = time.monotonic(), self._watch.foreign_cpu_s()
        await play_game(umpire, [players[name] for name in fixture.seats], fixture.game_id, withdrawn)
        elapsed = time.monotonic() - started
        starved = min(elapsed, max(0.0, self._watch.foreign_cpu_s() - foreign_before))

        replay = Replay(
            rules=settings.rules,
            limits=settings.time,
            resources=settings.limits,
            commitment=batch.commitment,
            place=fixture.place,
            seats=seats,
            key=fixture.key,
            game_id=fixture.game_id,
            entries=umpire.entries,
            scores=umpire.result.scores,
            places=umpire.result.places,
            load=Load(os.getloadavg()[0], self._cores, int(elapsed * 1e6), int(starved * 1e6)),
        )
        summary = summarise(replay, umpire)
        asked = [name for name in summary.forfeiters if streaks[name] < FORFEITS_TO_WITHDRAW]
        tails = {name: log_tail(log_path(self._logs, name, batch.name)) for name in asked}
        return Played(encode(replay), summary, tails)


async def _close_all(players: list[Player], gently: bool) -> None:
    async with trio.open_nursery() as nursery:
        for player in players:
            nursery.start_soon(player.close, gently)
