"""A Dask cluster as a venue. Each batch goes to a free thread of a worker that has built every bot.

Batches are placed here and not by the scheduler, since Dask would start a dead worker's batch again from its
first game. A worker that is unfit at the start stops the event; one that joins later is only left idle.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Self, TypeVar

import trio

from referee.bots.entries import Entry, LeftOut
from referee.errors import InputError, MachineError
from referee.tournament import cluster_worker
from referee.tournament.admission import Warn
from referee.tournament.batch import Batch
from referee.tournament.cluster_access import ClusterAccess
from referee.tournament.cluster_link import ClusterLink, WorkerGone
from referee.tournament.cluster_member import Member, require_same_edition, require_tls
from referee.tournament.running import run
from referee.tournament.settings import MAX_JOBS
from referee.tournament.venue import OnPlayed, Stage, VenueLost

_LOOK_S = 0.05
_ROUNDS = 3
_FAILURES_TO_RETIRE = 2

ResultT = TypeVar("ResultT")


class Cluster:
    """Use it in a `with` block. It connects when it is first needed."""

    def __init__(self, access: ClusterAccess, jobs: int | None, warn: Warn) -> None:
        # With no limit there is a slot for every thread that may yet join. The spare ones wait in `play`.
        self.slots = jobs or MAX_JOBS
        self._link = ClusterLink(access)
        self._insecure = access.insecure
        self._warn = warn
        self._connected = False
        self._members: dict[str, Member] = {}
        self._retired: set[Member] = set()
        self._queue = trio.StrictFIFOLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._link.close()

    def vet(self, entry: Entry, stage: Stage) -> LeftOut | None:
        """A bot must do on every worker, or else which games it can play would be a matter of luck."""
        answers: dict[str, LeftOut | None]
        answers = run(self._on_every_worker, [entry], lambda member: member.vet(entry, stage))
        for address, refusal in answers.items():
            if refusal is not None:
                where = "" if all(answers.values()) else f" That is so on the worker {address}, not on all."
                return replace(refusal, reason=refusal.reason + where)
        return None

    def prepare(self, entries: list[Entry], stage: Stage) -> None:
        self._entries, self._stage = entries, stage
        run(self._on_every_worker, entries, lambda member: member.get_ready(entries, stage))

    async def play(self, batch: Batch, on_played: OnPlayed) -> None:
        member = await self._take_ready_thread()
        try:
            await member.play(batch, self._stage, on_played)
        except (InputError, MachineError) as error:
            self._link.check()
            self._blame(member, error)
            raise MachineError(str(error)) from None
        finally:
            member.busy -= 1

    async def close(self) -> None:
        """Each task has ended with its `play`."""

    async def _on_every_worker(
        self, entries: Sequence[Entry], action: Callable[[Member], Awaitable[ResultT]]
    ) -> dict[str, ResultT]:
        await self._open(entries)
        answers: dict[str, ResultT] = {}

        async def act(member: Member) -> None:
            try:
                answers[member.address] = await action(member)
            except WorkerGone as error:
                self._warn(str(error))

        for _ in range(_ROUNDS):  # again only if every worker left meanwhile
            members = await self._present_within(self._link.timeout_s)
            async with trio.open_nursery() as nursery:
                for member in members:
                    nursery.start_soon(act, member)
            if answers or not members:
                break
        if not answers:
            raise InputError(
                f"The Dask scheduler at {self._link.address} has no workers. "
                f"Start one with: dask worker {self._link.address}"
            )
        return dict(sorted(answers.items()))

    async def _open(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            if not entry.sha256:
                raise InputError(
                    f"{entry.name} cannot play on a cluster: {entry.kind} needs this terminal. "
                    "Leave it out, or play without a cluster."
                )
        if not self._insecure:
            require_tls(self._link.address, entries)
        if not self._connected:
            await self._link.connect()
            await require_same_edition("scheduler", lambda: self._link.ask_scheduler(cluster_worker.edition))
            self._connected = True

    def _present(self) -> list[Member]:
        """The workers that may be given work."""
        self._link.check()
        self._members = {
            address: self._members.get(address) or Member(self._link, address, self._insecure, self._warn)
            for address in self._link.threads
        }
        self._retired.intersection_update(self._members.values())
        return [member for member in self._members.values() if member not in self._retired]

    async def _present_within(self, seconds: float) -> list[Member]:
        with trio.move_on_after(seconds):
            while not self._present():
                await trio.sleep(_LOOK_S)
        return self._present()

    async def _take_ready_thread(self) -> Member:
        while True:
            member = await self._take_thread()
            try:
                await member.get_ready(self._entries, self._stage)
            except (InputError, MachineError) as error:
                member.busy -= 1
                self._link.check()
                self._blame(member, error)
            else:
                return member

    async def _take_thread(self) -> Member:
        async with self._queue:
            while True:
                members = self._present() or await self._wait_for_a_worker()
                free = [member for member in members if member.busy < self._threads(member)]
                if free:
                    member = min(free, key=lambda member: (not member.is_ready, member.busy))
                    member.busy += 1
                    return member
                await trio.sleep(_LOOK_S)

    def _threads(self, member: Member) -> int:
        """One batch at first: the others need not wait for a newcomer's builds."""
        return self._link.threads.get(member.address, 0) if member.is_ready else 1

    async def _wait_for_a_worker(self) -> list[Member]:
        patience_s = self._link.patience_s
        self._warn(f"The cluster has no worker that can play. Waiting up to {patience_s:g} s for one.")
        if members := await self._present_within(patience_s):
            return members
        raise VenueLost(f"The Dask scheduler at {self._link.address} has no worker left that can play.")

    def _blame(self, member: Member, error: Exception) -> None:
        """Stop using a worker that is unfit or keeps failing, so that it cannot stop the event."""
        # A worker's threads all fail when it does, and that counts once.
        member.failures_in_a_row += member.is_ready or not member.busy
        member.is_ready = False  # what answers at its address next may be a new process, with no bots
        if member in self._retired or member.address not in self._link.threads:
            return
        if isinstance(error, InputError) or member.failures_in_a_row >= _FAILURES_TO_RETIRE:
            self._retired.add(member)
            self._warn(f"{error} That worker gets no more games until it is restarted.")
