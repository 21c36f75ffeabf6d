"""From entries to players that can sit down."""

from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import trio

from pitspit_sdk import Bot
from referee.bots.packages.entry import Entry, EntryKind
from referee.bots.runtime.connection import Connection, ProcessConnection, ProcessPlan
from referee.bots.runtime.process_monitor import ProcessMonitor
from referee.bots.runtime.process_pool import BotProcessPool
from referee.bots.runtime.program import Program
from referee.bots.runtime.run_config import RunConfig, log_path
from referee.common.errors import ungrouped
from referee.games.replay.record import RunMode
from referee.play.table.human import HumanPlayer
from referee.play.table.in_process import ScriptPlayer
from referee.play.table.instance import InstancePlayer
from referee.play.table.player import Player
from referee.play.table.remote import RemotePlayer

Announce = Callable[[str, str, str], None]
"""Tells the user the name, address and token of a bot that they must start by hand."""


class Guests:
    """The players that live in the caller's process, each for the whole of a command."""

    def __init__(self, instances: Mapping[str, Bot], announce: Announce) -> None:
        self._announce = announce
        self.players: dict[str, Player] = {name: InstancePlayer(bot) for name, bot in instances.items()}

    def player(self, entry: Entry, game: str | None, unclocked: bool) -> Player:
        """With no `game`, an external bot is admitted whatever it plays."""

        async def listen() -> Connection:
            from referee.bots.runtime.grpc_transport import (
                GrpcTransport,  # slow to load, and not always needed
            )

            link = GrpcTransport(None, game)
            self._announce(entry.name, link.address, link.token)
            return Connection(link)

        is_person = entry.kind == EntryKind.HUMAN
        new = HumanPlayer() if is_person else RemotePlayer(listen, RunMode.EXTERNAL, unclocked)
        player = self.players.setdefault(entry.name, new)
        player.params = entry.params
        return player


@dataclass(frozen=True)
class Table:
    """Where one job is played."""

    config: RunConfig
    programs: Mapping[str, Program]
    """By name, for all but guests."""
    watch: ProcessMonitor
    guests: Guests | None = None
    """Only in the caller's process, which a bot's script must never be loaded into."""
    pool: BotProcessPool | None = None

    def player(self, entry: Entry, job: str, keys: Set[bytes] | None = None) -> Player:
        """One that has not started yet. The caller closes it, unless it is a guest.

        Given the keys of all its deals, it may get a process that has played others, and can be `kept`.
        """
        config = self.config
        if self.guests is not None and entry.is_guest:
            return self.guests.player(entry, config.settings.game, config.unclocked)
        program, log = self.programs[entry.name], self.log(entry.name, job)
        log.parent.mkdir(parents=True, exist_ok=True)
        plan = ProcessPlan(program, replace(config, sandbox=program.sandboxed), log)

        async def connect() -> Connection:
            now = replace(plan, replay_name=player.replay_name)
            if self.pool is not None and keys is not None:
                return await self.pool.connect(entry.name, now, keys)
            return await ProcessConnection.open(now, self.watch)

        mode = RunMode.SANDBOXED if program.sandboxed else RunMode.UNSANDBOXED
        inside = self.guests is None and config.trusts(entry) and program.uses_the_sdk
        player = ScriptPlayer(plan) if inside else RemotePlayer(connect, mode, config.unclocked)
        player.params = entry.params
        return player

    async def keep(self, players: Mapping[str, Player]) -> None:
        """Let their processes wait for another batch. Closing the players then leaves those alone."""
        if self.pool is not None:
            await self.pool.keep(
                [name for name, p in players.items() if isinstance(p, RemotePlayer) and p.let_go()]
            )

    def log(self, bot: str, job: str) -> Path:
        return log_path(self.config.logs, bot, job)

    def under(self, **changes: Any) -> Self:
        return replace(self, config=replace(self.config, **changes))


async def close_all(players: Iterable[Player], gently: bool) -> None:
    with ungrouped():
        async with trio.open_nursery() as nursery:
            for player in players:
                nursery.start_soon(player.close, gently)
