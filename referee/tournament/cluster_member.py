"""One Dask worker as the coordinator sees it: checking it, sending it bots, and following its tasks."""

import re
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from referee.bots.entries import Entry, LeftOut, package_path
from referee.errors import InputError, MachineError
from referee.text import printable
from referee.tournament import cluster_worker
from referee.tournament.admission import Warn
from referee.tournament.batch import Batch, Conditions, Played, log_path
from referee.tournament.cluster_access import TLS
from referee.tournament.cluster_link import CallFailed, ClusterLink
from referee.tournament.cluster_worker import Building, Facts, News, Printed
from referee.tournament.venue import OnPlayed, Stage

_PART_BYTES = 8 * 1024 * 1024
_POLL_S = 0.25
_MOST_POLLS_A_SECOND = 200
# When a worker cannot load a function, the scheduler passes the error on as text, in a plain Exception.
_CANNOT_LOAD = re.compile(r"(Exception\(.)?(ModuleNotFound|Import|Attribute)Error\(")


async def require_same_edition(who: str, ask: Callable[[], Awaitable[str]]) -> None:
    try:
        theirs = await ask()
    except CallFailed as error:
        if not _CANNOT_LOAD.match(repr(error.cause)):
            raise
        theirs = f"no pitspit, or another version ({error.cause})"
    if theirs != (ours := cluster_worker.edition()):
        raise InputError(
            f"The {who} has {printable(theirs, 200)}, and this is {ours}. "
            'Install the same there with `pip install ".[cluster]"`, and restart it.'
        )


def require_tls(address: str, entries: Sequence[Entry]) -> None:
    zips = [entry.name for entry in entries if entry.kind == "zip"]
    if zips and not address.startswith(TLS):
        raise InputError(
            f"{address} has no TLS, so a zip's build could make the cluster run anything, outside the "
            f"sandbox. Use TLS or, if you trust {zips[0]} and any other zips, pass --insecure-cluster."
        )


class Member:
    """InputError from a method means that the worker is unfit; MachineError, that it failed."""

    def __init__(self, link: ClusterLink, address: str, insecure: bool, warn: Warn) -> None:
        self.address = address
        self.busy = 0
        """How many of its threads are taken."""
        self.failures_in_a_row = 0
        self.is_ready = False
        self._link = link
        self._insecure = insecure
        self._warn = warn
        self._warned = False
        self._facts: Facts | None = None
        self._getting_ready = trio.Lock()

    async def vet(self, entry: Entry, stage: Stage) -> LeftOut | None:
        await self._admit([entry], stage.conditions)
        return None if entry.kind == "builtin" else await self._build(Building((entry,), vet=True), stage)

    async def get_ready(self, entries: Sequence[Entry], stage: Stage) -> None:
        async with self._getting_ready:
            if self.is_ready:
                return
            await self._admit(entries, stage.conditions)
            if refusal := await self._build(Building(tuple(entries), vet=False), stage):
                raise InputError(f"The worker {self.address} cannot build {refusal.name}. {refusal.reason}")
            self.is_ready = True

    async def play(self, batch: Batch, stage: Stage, on_played: OnPlayed) -> None:
        def on_news(news: News) -> None:
            if isinstance(news, Played):
                self.failures_in_a_row = 0
                on_played(news)
            elif isinstance(news, Printed):
                _append(log_path(stage.logs, news.bot, batch.name), news.output)

        await self._follow(batch, stage.conditions, on_news)

    async def _admit(self, entries: Sequence[Entry], conditions: Conditions) -> None:
        if not self._insecure:
            require_tls(self.address, entries)
        ask = partial(self._link.ask, self.address)
        await require_same_edition(f"worker {self.address}", partial(ask, cluster_worker.own_edition))
        self._facts = await self._link.ask(self.address, cluster_worker.facts)
        zips = [entry.name for entry in entries if entry.kind == "zip"]
        if zips and conditions.sandbox and (problem := self._facts.sandbox_problem) is not None:
            raise InputError(
                f"The worker {self.address} has no sandbox. {problem} "
                f"Or, if you trust {zips[0]} and any other zips, start an event with --no-sandbox."
            )

    async def _build(self, building: Building, stage: Stage) -> LeftOut | None:
        assert self._facts is not None
        # Not before a bot is about to run: a zip later in the field may yet stop the event.
        if stage.conditions.sandbox and (problem := self._facts.sandbox_problem) and not self._warned:
            self._warned = True
            self._warn(f"Your bots run with no sandbox on the worker {self.address}. {problem}")
        for entry in await self._link.ask(self.address, cluster_worker.lacking, building.entries):
            await self._send(entry, stage.store)
        news: list[News] = []
        await self._follow(building, stage.conditions, news.append)
        return next((item for item in news if isinstance(item, LeftOut)), None)

    async def _send(self, entry: Entry, store: Path) -> None:
        ticket = uuid.uuid4().hex
        with package_path(store, entry).open("rb") as package:
            while True:
                part = package.read(_PART_BYTES)
                if problem := await self._link.ask(self.address, cluster_worker.receive, entry, ticket, part):
                    raise MachineError(f"The worker {self.address} refused {entry.name}'s files: {problem}.")
                if not part:
                    return

    async def _follow(
        self, job: Batch | Building, conditions: Conditions, on_news: Callable[[News], None]
    ) -> None:
        """Run a task, and pass on its news in order while it runs."""
        assert self._facts is not None
        ticket = f"pitspit-{uuid.uuid4().hex}"
        sandbox = conditions.sandbox and self._facts.sandbox_problem is None
        conditions = replace(conditions, sandbox=sandbox, hidden=())
        # As one opaque function, since Dask would search a task's arguments for keys.
        task = partial(cluster_worker.work, ticket, self._facts.worker_id, job, conditions)

        def pass_on(items: list[News]) -> None:
            for news in items:
                if isinstance(news, InputError | MachineError):
                    kind = InputError if isinstance(news, InputError) else MachineError
                    raise kind(f"On the worker {self.address}: {news}")
                on_news(news)

        pause_s = max(_POLL_S, sum(self._link.threads.values()) / _MOST_POLLS_A_SECOND)
        with self._link.occupying(self.address, ticket, task) as running:
            while not await running.ends_within(pause_s):
                pass_on(await self._link.ask(self.address, cluster_worker.collect_news, ticket))
            pass_on(await running.result())


def _append(log: Path, output: bytes) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as file:
        file.write(output)
