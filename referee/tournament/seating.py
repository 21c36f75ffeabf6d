"""From an entry to a player that can sit at a table."""

import sys
from functools import partial
from pathlib import Path

from referee.bots.build import build
from referee.bots.connection import Connection, ProcessConnection, ProcessPlan
from referee.bots.entries import Entry, package_path
from referee.bots.link import Link
from referee.bots.program import Program
from referee.bots.sandbox import Confinement
from referee.bots.unpacking import read_manifest
from referee.bots.watch import Watch
from referee.replay.record import RunMode
from referee.table.in_process import InProcessPlayer
from referee.table.player import Player
from referee.table.remote import RemotePlayer
from referee.tournament.batch import Conditions


def build_entry(entry: Entry, store: Path, conditions: Conditions) -> Program | None:
    """The entry's program, from its package in `store`; None if it has no files. Raises BotFilesError."""
    if not entry.sha256:
        return None
    package = package_path(store, entry)
    inside = _may_run_inside(entry, conditions) and read_manifest(package).run.script is not None
    confinement = Confinement(sandbox=False) if inside else conditions.confinement
    return build(package, confinement, timeout_s=conditions.settings.build.timeout_s)


def _may_run_inside(entry: Entry, conditions: Conditions) -> bool:
    return conditions.in_process and entry.kind != "zip"


def runs_inside(entry: Entry, program: Program | None, conditions: Conditions) -> bool:
    return _may_run_inside(entry, conditions) and program is not None and program.script is not None


def new_player(
    entry: Entry, program: Program | None, conditions: Conditions, log: Path, watch: Watch
) -> Player:
    """A player that has not started yet. The caller closes it."""
    settings = conditions.settings
    if entry.kind == "human":
        from referee.table.human import HumanPlayer

        return HumanPlayer()
    if program is None:
        return RemotePlayer(partial(listen, entry, settings.game), RunMode.EXTERNAL, conditions.unclocked)
    log.parent.mkdir(parents=True, exist_ok=True)
    plan = ProcessPlan(program, conditions.confinement, settings.limits, log, settings.game)
    if runs_inside(entry, program, conditions):
        return InProcessPlayer(plan)
    mode = RunMode.SANDBOXED if conditions.sandbox else RunMode.UNSANDBOXED
    return RemotePlayer(partial(ProcessConnection.open, plan, watch), mode, conditions.unclocked)


async def listen(entry: Entry, game: str | None) -> Connection:
    """A connection for a bot that the user starts by hand."""
    link = Link(None, game)
    print(
        f"Waiting for {entry.name}. Start your bot with these in its environment:\n"
        f"  PITSPIT_ADDRESS={link.address} PITSPIT_TOKEN={link.token}",
        file=sys.stderr,
        flush=True,
    )
    return Connection(link)
