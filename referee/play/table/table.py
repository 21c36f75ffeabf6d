"""Turning entries into players that can take a seat."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import trio

from pitspit_sdk import Bot
from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.runtime.connection import Connection, ProcessConnection
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.bots.runtime.process_pool import BotProcessPool
from referee.bots.runtime.process_start import ProcessPlan
from referee.bots.runtime.program import Program
from referee.bots.runtime.run_config import RunConfig, log_path
from referee.common.errors import unwrap_exception_group
from referee.games.replay.record import RunMode
from referee.play.table.in_process import ScriptPlayer
from referee.play.table.instance import InstancePlayer
from referee.play.table.player import Player
from referee.play.table.remote import RemotePlayer

ListeningCallback = Callable[[str, str, str], None]
"""Shows the user the name, address and token of a bot that they must start by hand."""


class Guests:
    """The players that the referee does not start: `Bot` objects, people, and bots started by hand.

    They play in the caller's process, and not in a worker. Each one lasts for the whole of a command.
    """

    def __init__(self, instances: Mapping[str, Bot], on_listening: ListeningCallback) -> None:
        self._on_listening = on_listening
        self.players: dict[str, Player] = {name: InstancePlayer(bot) for name, bot in instances.items()}

    def player(self, entry: Entry, game: str | None, unclocked: bool) -> Player:
        """Return the player for this entry, and create it if this is its first use.

        With no `game`, a bot that is started by hand is admitted whichever games it plays.
        """
        if entry.name not in self.players:
            if entry.kind == EntryKind.HUMAN:
                from referee.play.table.human import HumanPlayer  # A worker does not need this.

                self.players[entry.name] = HumanPlayer()
            else:
                self.players[entry.name] = self._external_player(entry.name, game, unclocked)
        player = self.players[entry.name]
        player.params = entry.params
        return player

    def _external_player(self, name: str, game: str | None, unclocked: bool) -> RemotePlayer:
        """Create a player that waits for the user to start the bot."""

        async def listen() -> Connection:
            # grpcio is slow to import, and is not always needed.
            from referee.bots.runtime.grpc_transport import GrpcTransport

            transport = GrpcTransport(None, game)
            self._on_listening(name, transport.address, transport.token)
            return Connection(transport)

        return RemotePlayer(listen, RunMode.EXTERNAL, unclocked)


@dataclass(frozen=True)
class Table:
    """Everything that one job needs to create its players."""

    config: RunConfig
    programs: Mapping[str, Program]
    """The built bots, by the entry's name. Guests have none."""
    monitor: ProcessMonitor
    guests: Guests | None = None
    """This is set only in the caller's process. A bot's script must never be loaded into that process."""
    pool: BotProcessPool | None = None

    def player(self, entry: Entry, job: str, keys: Set[bytes] | None = None) -> Player:
        """Return a player for this entry. The caller must close it, unless it is a guest.

        The bot does not start until its first game. If `keys` holds the keys of all the deals that it will
        play, it may get a process from the pool, and `return_to_pool` can put that process back.
        """
        config = self.config
        if self.guests is not None and entry.is_guest:
            return self.guests.player(entry, config.settings.game, config.unclocked)

        program = self.programs[entry.name]
        log = self.log_path(entry.name, job)
        log.parent.mkdir(parents=True, exist_ok=True)
        plan = ProcessPlan(program, replace(config, sandbox=program.sandboxed), log)
        is_in_worker = self.guests is None
        player: Player
        if is_in_worker and config.allows_in_process(entry) and program.uses_the_sdk:
            player = ScriptPlayer(plan)
        else:
            player = self._process_player(entry.name, plan, keys)
        player.params = entry.params
        return player

    async def return_to_pool(self, players: Mapping[str, Player]) -> None:
        """Put these players' processes in the pool, if there is one, to wait for another batch.

        Closing the players afterwards does not affect those processes.
        """
        if self.pool is None:
            return
        names = []
        for name, player in players.items():
            if isinstance(player, RemotePlayer):
                had_process = player.detach()
                if had_process:
                    names.append(name)
        await self.pool.take_back(names)

    def log_path(self, bot: str, job: str) -> Path:
        """Return the path of a bot's log for one job."""
        return log_path(self.config.logs, bot, job)

    def with_config(self, **changes: Any) -> Self:
        """Return a copy of this table, with these fields of its `RunConfig` changed."""
        return replace(self, config=replace(self.config, **changes))

    def _process_player(self, name: str, plan: ProcessPlan, keys: Set[bytes] | None) -> RemotePlayer:
        """Create a player whose bot runs in a separate process."""

        async def connect() -> Connection:
            current_plan = replace(plan, replay_name=player.replay_name)
            if self.pool is not None and keys is not None:
                return await self.pool.connect(name, current_plan, keys)
            return await ProcessConnection.open(current_plan, self.monitor)

        mode = RunMode.SANDBOXED if plan.program.sandboxed else RunMode.UNSANDBOXED
        player = RemotePlayer(connect, mode, self.config.unclocked)
        return player


async def close_all(players: Iterable[Player], gently: bool) -> None:
    """Close these players, all at the same time."""
    with unwrap_exception_group():
        async with trio.open_nursery() as nursery:
            for player in players:
                nursery.start_soon(player.close, gently)
